"""Link prediction on graphs with edges held out. Prints a Markdown table.

    graph_links.py DATA GRAPH... [--valid] [--models NAME ...] [--peers-python PYTHON]

DATA/graphs/GRAPH holds train.tsv, valid.tsv, test.tsv and perhaps entity_labels.tsv. semdb loads
train.tsv and the labels alone. Each edge of test.tsv (of valid.tsv with --valid) is asked in both
directions, and ranked among the entities that no file gives as an answer, with ties against semdb.
An entity that semdb never met ranks last. "Scorer alone" leaves out the rules and the judge.
Calibration is that of each query's best unrecorded tail, which is right if any file has it.

With --peers-python, PyKEEN runs first (see graph_peers.py), and semdb gets a fifth of its time.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
import torch  # noqa: F401  (the peer's time leaves imports out too)
from fill_semdb import calibration_error
from graph_shapes import triples

import semdb
from semdb.graph import learning
from semdb.graph.graph import Graph
from semdb.graph.links.edges import Adjacency, Edges
from semdb.graph.network import Network

HEADS_AT_ONCE = 256


def coded(network: Network, *files: Path) -> Edges:
    """Without the edges of entities that semdb never met."""
    nodes = network.graph.nodes
    ids = network.graph.library.connection.rows(
        f"SELECT node, id FROM {nodes.of(range(len(nodes.kinds)))}"
    )
    numbers = network.entities(np.array([node for node, _ in ids]))
    entity = {id: number for (_, id), number in zip(ids, numbers, strict=True) if number >= 0}
    relation = {name: number for number, name in enumerate(network.relations)}
    rows = {
        (entity[head], relation[name], entity[tail])
        for head, name, tail in triples(*files)
        if head in entity and tail in entity
    }
    heads, relations, tails = np.array(sorted(rows)).T
    return Edges(heads, relations, tails, len(network.nodes), len(relation))


def measured(network: Network, folder: Path, split: str) -> dict[str, float]:
    predictor = learning.predictor(network)
    embedding = predictor.link_model.embedding
    known = Adjacency(coded(network, *(folder / f"{n}.tsv" for n in ("train", "valid", "test"))))
    heads, relations, tails = coded(network, folder / f"{split}.tsv").both_ways()
    reciprocals, confidence, right = np.zeros(2), [], []
    for relation in np.unique(relations):
        asked = np.flatnonzero(relations == relation)
        for some in np.array_split(asked, -(-len(asked) // HEADS_AT_ONCE)):
            each, vectors = np.arange(len(some)), embedding.entities
            chances = predictor.chances(heads[some], relation)
            best = np.where(chances < 1, chances, -1).argmax(axis=1)
            confidence.append(chances[each, best])
            right.append(known.has(heads[some], relation, best))

            alone = embedding.scores(vectors[heads[some]], relations[some], vectors)
            alone[chances == 0] = -np.inf
            for place, scores in enumerate([chances, alone]):
                of_answer = scores[each, tails[some], None]
                scores[known.spread(known.fans(heads[some], relation))] = -np.inf
                reciprocals[place] += np.sum(1 / (1 + (scores >= of_answer).sum(axis=1)))
    mrr, alone = reciprocals / (2 * len(triples(folder / f"{split}.tsv")))
    calibration = calibration_error(np.concatenate(confidence), np.concatenate(right))
    return {"MRR": mrr, "Scorer alone": alone, "Calibration": calibration}


def run(folder: Path, split: str, model: str | None, seconds: float | None) -> dict:
    labels = folder / "entity_labels.tsv"
    with semdb.connect() as db:
        db.load(folder / "train.tsv", triples=True, labels=labels if labels.exists() else None)
        began, began_on_processor = time.perf_counter(), time.process_time()
        learned = db.learn_graph(model, seconds=seconds)
        times = {"Seconds": time.perf_counter() - began}
        times["Processor seconds"] = time.process_time() - began_on_processor
        with db._workspace.reading() as library:
            figures = measured(Network.of(Graph.of(library)), folder, split)
    return (
        {"Graph": folder.name, "Scorer": learned.model, "Steps": str(learned.steps)}
        | figures
        | times
    )


def beside_peer(python: str, folder: Path, split: str) -> dict:
    command = [python, Path(__file__).with_name("graph_peers.py"), folder]
    command += ["--valid"] * (split == "valid")
    peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    ours = run(folder, split, None, peer["seconds"] / 5)
    return ours | {
        "PyKEEN's MRR": peer["mrr"],
        "Its seconds": peer["seconds"],
        "Its processor seconds": peer["processor"],
        "Share of its time": ours["Seconds"] / peer["seconds"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--models", nargs="+", default=[None])
    parser.add_argument("--peers-python")
    args = parser.parse_args()
    split = "valid" if args.valid else "test"
    runs = [(args.data / "graphs" / name, model) for name in args.graphs for model in args.models]
    for number, (folder, model) in enumerate(runs):
        if args.peers_python:
            row = beside_peer(args.peers_python, folder, split)
        else:
            row = run(folder, split, model, None)
        if number == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        cells = (cell if isinstance(cell, str) else f"{cell:.3f}" for cell in row.values())
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
