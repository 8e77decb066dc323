"""MATCH on graphs with edges held out: its ranking, its confidence, and the ESR2 question's time.

    python benchmarks/graph_queries.py DATA [shapes] [confidence] [esr2] [--valid] [--queries 100]

DATA/graphs holds codex-s and hetionet_side_effects. The recorded edges are train.tsv and valid.tsv,
and test.tsv is held out; with --valid they are train.tsv, and valid.tsv is held out.

shapes: queries are kept if 1 to 100 answers need a held-out edge. Only those answers count, each
ranked among the entities that are no answer, with ties against the engine.

confidence: queries of two hops or more are drawn from the recorded edges alone, as by a user who
cannot know where the gaps are. The best predicted answer is right if held-out edges make it so.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice, product
from pathlib import Path

import numpy as np
from fill_semdb import calibration_error
from graph_shapes import ONE, SHAPES, Tails, Triples, answers, as_match, sampled, tails_of, triples

import semdb
from semdb.graph import links

MOST_HARD = 100
ESR2_IN_ENGLISH = "Which drugs cause shortness of breath and treat a disease associated with ESR2?"
ESR2 = """
MATCH ({name: 'ESR2'})<-[:associates]-(disease)<-[:treats]-(drug)-[:causes]->({name: 'Dyspnoea'})
RETURN drug, CONFIDENCE(drug) LIMIT 10"""

Scores = Callable[[tuple], dict[str, float]]


def with_gaps(recorded: Tails, whole: Tails, shape: tuple, wanted: int) -> list[tuple]:
    """Each is a query, its answers, and those of them that need a held-out edge."""
    queries: Iterable[tuple] = sampled(whole, shape)
    if shape == ONE:  # as is usual, from all that have a held-out edge
        asked = [key for key in sorted(whole) if whole[key] - recorded.get(key, set())]
        drawn = random.Random(0).sample(asked, min(wanted, len(asked)))
        queries = [("p", ("e", head), *step) for head, *step in drawn]
    every = ((query, answers(whole, query)) for query in queries)
    found = ((query, ends, ends - answers(recorded, query)) for query, ends in every)
    return list(islice((each for each in found if 0 < len(each[2]) <= MOST_HARD), wanted))


def composed_transe(edges: Triples) -> Scores:
    """A projection adds the relation's vector, an intersection is a mean, and unions come last."""
    table = np.array(edges)
    names, ends = np.unique(table[:, [0, 2]], return_inverse=True)
    relations, kinds = np.unique(table[:, 1], return_inverse=True)
    coded = (column.astype(np.int32) for column in (ends[:, 0], kinds, ends[:, 1]))
    learned = links.learn(links.Edges(*coded, len(names), len(relations)), "transe").embedding
    points, moves = learned.entities, learned.own["vector"]

    def places(query: tuple) -> list[np.ndarray]:
        kind, *parts = query
        if kind == "e":
            return [points[names.searchsorted(parts[0])]]
        if kind == "p":
            move = moves[relations.searchsorted(parts[1]) + parts[2] * len(relations)]
            return [place + move for place in places(parts[0])]
        found = [place for part in parts for place in places(part)]
        return found if kind == "u" else [np.mean(found, axis=0)]

    def scores(query: tuple) -> dict[str, float]:
        far = np.min([np.square(points - place).sum(axis=1) for place in places(query)], axis=0)
        # As for the other engines, an anchor is no candidate for its own tail.
        hops = [query] if query[0] == "p" else query[1:]
        own = {hop[1][1]: -np.inf for hop in hops if hop[1][0] == "e"}
        return dict(zip(names.tolist(), -far, strict=True)) | own

    return scores


def measured(scores: Scores, queries: list[tuple], entities: set[str]) -> tuple[float, list]:
    """The mean reciprocal rank, and for each query its best unrecorded answer's score and truth."""
    ranks, bests = [], []
    for query, every, hard in queries:
        given = defaultdict(lambda: -np.inf, scores(query))
        wrong = np.array([given[entity] for entity in entities - every])
        ranks.append(np.mean([1 / (1 + (wrong >= given[entity]).sum()) for entity in hard]))
        best = max(given[entity] for entity in hard)
        bests.append((max(best, wrong.max(), 0), best > wrong.max()))
    return float(np.mean(ranks)), bests


def files_of(options: argparse.Namespace, graph: str) -> tuple[list[Path], Path]:
    """Those that are recorded, and the one held out."""
    names = ("train", "valid", "test")[: 3 - options.valid]
    *known, held = [options.data / "graphs" / graph / f"{name}.tsv" for name in names]
    return known, held


def learned(options: argparse.Namespace, graph: str, engine: str) -> semdb.Database:
    known, held = files_of(options, graph)
    db = semdb.connect(store=options.keep and options.keep / f"{graph}-{engine}-{held.stem}.h5")
    db.load(known, triples=True)
    db.learn_graph(None if engine == "default" else engine)
    return db


def shapes(options: argparse.Namespace) -> None:
    known, held = files_of(options, "codex-s")
    edges = triples(*known)
    recorded, whole = tails_of(edges), tails_of(edges + triples(held))
    entities = {entity for entity, *_ in whole}
    queries = {n: with_gaps(recorded, whole, s, options.queries) for n, s in SHAPES.items()}
    print(f"{'':10}", *(f"{name:>5}" for name in [*SHAPES, "mean"]), " calibration  training")
    means = {}
    for engine in options.engines:
        began = time.process_time()
        if engine == "transe":
            scores = composed_transe(edges)
        else:
            db = learned(options, "codex-s", engine)

            def scores(query: tuple, db: semdb.Database = db) -> dict[str, float]:
                return dict(db.sql(as_match(query)).fetchall())

        spent = time.process_time() - began
        mrrs, bests = zip(*(measured(scores, q, entities) for q in queries.values()), strict=True)
        means[engine], every = np.mean(mrrs), [best for part in bests for best in part]
        error = "" if engine == "transe" else f"{calibration_error(*np.array(every).T):.3f}"
        figures = (f"{mrr:.3f}" for mrr in [*mrrs, means[engine]])
        print(f"{engine:10}", *figures, f"{error:>12}  {spent:.0f} CPU s", flush=True)
    if {"default", "query2box"} <= means.keys():
        print(f"default / query2box: {means['default'] / means['query2box']:.2f}")


def confidence(options: argparse.Namespace) -> None:
    print("| Graph | Engine | Error | Below 0.3 | 0.3 to 0.6 | 0.6 to 0.8 | 0.8 or more |")
    for graph, engine in product(options.graphs, options.engines):
        if engine == "transe":
            continue
        known, held = files_of(options, graph)
        recorded, whole = tails_of(triples(*known)), tails_of(triples(*known, held))
        db, bests = learned(options, graph, engine), []
        for shape in [shape for shape in SHAPES.values() if shape != ONE]:
            for query in islice(sampled(recorded, shape), options.queries):
                best = db.sql(f"{as_match(query)} LIMIT 1")
                bests += [(chance, name in answers(whole, query)) for name, chance in best]
        chances, right = np.array(bests).T
        bands = (np.digitize(chances, [0.3, 0.6, 0.8]) == band for band in range(4))
        cells = (
            f"{chances[b].mean():.2f}: {right[b].mean():.2f} of {b.sum()}" if b.any() else ""
            for b in bands
        )
        error = f"{calibration_error(chances, right):.3f}"
        print("|", " | ".join([graph, engine, error, *cells]), "|", flush=True)


def esr2(options: argparse.Namespace) -> None:
    folder = options.data / "graphs" / "hetionet_side_effects"
    db = semdb.connect(store=options.keep and options.keep / "esr2.h5")
    db.load(folder / "train.tsv", triples=True, labels=folder / "entity_labels.tsv")
    print(db.learn_graph(seconds=options.seconds))
    # Recorded answers may fill the first, and never fill the second.
    for query in (ESR2, ESR2.replace(" LIMIT 10", ", EVIDENCE(drug)"), ESR2_IN_ENGLISH):
        times = []
        for _ in range(11):
            began = time.perf_counter(), time.process_time()
            result = db.ask(query) if query == ESR2_IN_ENGLISH else db.sql(query)
            times.append((time.perf_counter() - began[0], time.process_time() - began[1]))
        wall, cpu = (1000 * statistics.median(each) for each in zip(*times[1:], strict=True))
        predicted = result.predicted.iloc[:, 0].sum()
        print(f"{query}\n{len(result)} answers, {predicted} predicted: first {times[0][0]:.2f} s,")
        print(f"then {wall:.0f} ms ({cpu:.0f} CPU ms)")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shapes, confidence, esr2)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--queries", type=int, default=100, help="of each shape")
    parser.add_argument("--engines", nargs="+", default=["default", "query2box", "transe"])
    parser.add_argument("--graphs", nargs="+", default=["codex-s"], help="for confidence")
    parser.add_argument("--seconds", type=float, help="to learn hetionet in")
    parser.add_argument("--keep", type=Path, help="a folder for what is learned")
    arguments = parser.parse_args()
    for part in arguments.parts or parts:
        parts[part](arguments)
