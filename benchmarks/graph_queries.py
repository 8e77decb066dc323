"""MATCH on graphs with edges held out: the query shapes of CoDEx-S, and the ESR2 question.

    python benchmarks/graph_queries.py DATA [shapes] [esr2] [--valid] [--queries 200]

DATA/graphs holds codex-s and hetionet_side_effects. The recorded edges are train.tsv and valid.tsv,
and test.tsv is held out; with --valid they are train.tsv, and valid.tsv is held out. Queries are
sampled backwards from an answer, and kept if 1 to 100 answers need a held-out edge. Only those
answers count, each ranked among the entities that are no answer, with ties against the engine.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np

import semdb
from semdb.graph import links

# "e" is an anchor, ("p", shape) a projection, and ("i", ...) and ("u", ...) join shapes.
ONE = ("p", "e")
SHAPES = {
    "1p": ONE,
    "2p": ("p", ONE),
    "3p": ("p", ("p", ONE)),
    "2i": ("i", ONE, ONE),
    "3i": ("i", ONE, ONE, ONE),
    "pi": ("i", ("p", ONE), ONE),
    "ip": ("p", ("i", ONE, ONE)),
    "2u": ("u", ONE, ONE),
    "up": ("p", ("u", ONE, ONE)),
}
MOST_HARD = 100
ESR2_IN_ENGLISH = "Which drugs cause shortness of breath and treat a disease associated with ESR2?"
ESR2 = """
MATCH ({name: 'ESR2'})<-[:associates]-(disease)<-[:treats]-(drug)-[:causes]->({name: 'Dyspnoea'})
RETURN drug, CONFIDENCE(drug) LIMIT 10"""

Triples = list[list[str]]
Tails = dict[tuple[str, str, bool], set[str]]
"""By head, relation, and whether it is followed backwards."""
Scores = Callable[[tuple], dict[str, float]]


def triples(*files: Path) -> Triples:
    return [line.split("\t") for file in files for line in file.read_text().splitlines()]


def tails_of(edges: Triples) -> Tails:
    tails: Tails = defaultdict(set)
    for head, relation, tail in edges:
        tails[head, relation, False].add(tail)
        tails[tail, relation, True].add(head)
    return tails


def answers(tails: Tails, query: tuple) -> set[str]:
    kind, *parts = query
    if kind == "e":
        return set(parts)
    if kind == "p":
        return set().union(*(tails.get((e, *parts[1:]), ()) for e in answers(tails, parts[0])))
    return (set.intersection if kind == "i" else set.union)(*(answers(tails, p) for p in parts))


def sampled(recorded: Tails, whole: Tails, shape: tuple, wanted: int) -> list[tuple]:
    """Each is a query, its answers, and those of them that need a held-out edge."""
    draw, into = random.Random(0), defaultdict(lambda: defaultdict(list))
    for (head, relation, backwards), tails in sorted(whole.items()):
        for tail in sorted(tails):
            into[tail][relation, backwards].append(head)

    def ending_in(entity: str, shape: tuple | str, onward: tuple | None = None) -> tuple:
        if shape == "e":
            return "e", entity
        if shape[0] == "p":
            relation, backwards = step = draw.choice(list(into[entity]))
            if onward == (relation, not backwards):
                raise LookupError  # straight back, as in "the citizens of her country"
            return "p", ending_in(draw.choice(into[entity][step]), shape[1], step), *step
        parts = [ending_in(entity, part, onward) for part in shape[1:]]
        if len(set(parts)) < len(parts):
            raise LookupError
        return shape[0], *parts

    found, entities = {}, sorted(into)
    if shape == ONE:  # as is usual, from all that have a held-out edge
        asked = [key for key in sorted(whole) if whole[key] - recorded.get(key, set())]
        for head, *step in draw.sample(asked, min(wanted, len(asked))):
            every = answers(whole, query := ("p", ("e", head), *step))
            found[query] = query, every, every - answers(recorded, query)
        return list(found.values())
    while len(found) < wanted:
        try:
            query = ending_in(draw.choice(entities), shape)
        except LookupError:
            continue
        every = answers(whole, query)
        if 0 < len(hard := every - answers(recorded, query)) <= MOST_HARD:
            found[query] = query, every, hard
    return list(found.values())


def as_match(query: tuple) -> str:
    paths, conditions, numbers = [], [], count()

    def hop(query: tuple, end: str) -> str:
        _, inner, relation, backwards = query
        start = f"{{id: '{inner[1]}'}}" if inner[0] == "e" else f"v{next(numbers)}"
        if inner[0] != "e":
            bind(inner, start)
        return f"({start}){'<' * backwards}-[:{relation}]-{'>' * (not backwards)}({end})"

    def bind(query: tuple, name: str) -> None:
        if query[0] == "u":
            paths.append(f"({name})")
            conditions.append(" OR ".join(hop(part, name) for part in query[1:]))
        else:
            paths.extend([hop(part, name) for part in (query[1:] if query[0] == "i" else [query])])

    bind(query, "x")
    where = f"WHERE {conditions[0]}" if conditions else ""
    return f"MATCH {', '.join(paths)} {where} RETURN x, CONFIDENCE(x) WITH CONFIDENCE 0"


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


def calibration_error(bests: list) -> float:
    chances, right = np.array(bests).T
    bins = np.minimum(chances * 10, 9).astype(int)
    return np.abs(np.bincount(bins, chances - right)).sum() / len(bests)


def connected(options: argparse.Namespace, name: str) -> semdb.Database:
    split = "valid" if options.valid else "test"
    return semdb.connect(store=options.keep and options.keep / f"{name}-{split}.h5")


def shapes(options: argparse.Namespace) -> None:
    folder = options.data / "graphs" / "codex-s"
    *known, held = [folder / f"{n}.tsv" for n in ("train", "valid", "test")][: 3 - options.valid]
    edges = triples(*known)
    recorded, whole = tails_of(edges), tails_of(edges + triples(held))
    entities = {entity for entity, *_ in whole}
    queries = {n: sampled(recorded, whole, s, options.queries) for n, s in SHAPES.items()}
    print(f"{'':10}", *(f"{name:>5}" for name in [*SHAPES, "mean"]), " calibration  training")
    means = {}
    for engine in options.engines:
        began = time.process_time()
        if engine == "transe":
            scores = composed_transe(edges)
        else:
            db = connected(options, f"codex-{engine}")
            db.load(known, triples=True)
            db.learn_graph(None if engine == "default" else engine)

            def scores(query: tuple, db: semdb.Database = db) -> dict[str, float]:
                return dict(db.sql(as_match(query)).fetchall())

        spent = time.process_time() - began
        mrrs, bests = zip(*(measured(scores, q, entities) for q in queries.values()), strict=True)
        means[engine], every = np.mean(mrrs), [best for part in bests for best in part]
        error = "" if engine == "transe" else f"{calibration_error(every):.3f}"
        figures = (f"{mrr:.3f}" for mrr in [*mrrs, means[engine]])
        print(f"{engine:10}", *figures, f"{error:>12}  {spent:.0f} CPU s", flush=True)
    if {"default", "query2box"} <= means.keys():
        print(f"default / query2box: {means['default'] / means['query2box']:.2f}")


def esr2(options: argparse.Namespace) -> None:
    folder, db = options.data / "graphs" / "hetionet_side_effects", connected(options, "hetionet")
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=["shapes", "esr2"])
    parser.add_argument("--valid", action="store_true")
    parser.add_argument("--queries", type=int, default=200, help="of each shape")
    parser.add_argument("--engines", nargs="+", default=["default", "query2box", "transe"])
    parser.add_argument("--seconds", type=float, help="to learn hetionet in")
    parser.add_argument("--keep", type=Path, help="a folder for what is learned")
    arguments = parser.parse_args()
    for part in arguments.parts or ["shapes", "esr2"]:
        {"shapes": shapes, "esr2": esr2}[part](arguments)
