"""Measures similar pairs, the joint space and tuning. Times are process CPU time.

Usage: python benchmarks/space.py DATA [pairs] [capitals] [facts] [scale] [tune]
"""

import csv
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from gensim.models import KeyedVectors

import semdb
from semdb.demo.utility import STORY_TOWER, make

T = TypeVar("T")


def timed(what: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{what}: {time.process_time() - start:.2f} s, process peak so far {peak:.0f} MB")
    return result


def pairs(data: Path) -> None:
    vectors = KeyedVectors(384)
    words = [f"w{number}" for number in range(20_000)]
    vectors.add_vectors(words, np.random.default_rng(0).standard_normal((len(words), 384), "f"))
    db = semdb.connect(space=vectors)
    for call in ("first", "second"):
        timed(f"20,000 random words, {call} call", lambda: db.similar_pairs("w0", "w1"))


def capitals(data: Path) -> None:
    with (data / "pairs/google_analogy/capital-world.csv").open(encoding="utf-8") as stream:
        true = {frozenset(row[:2]) for row in csv.reader(stream)}
    for space in (data / "vectors/googlenews_places.txt", None):
        db = semdb.connect(space=space)
        for call in ("first", "second"):
            found = timed(f"{call} call", lambda db=db: db.similar_pairs("China", "Beijing"))
        named = [(head.title(), tail.title()) for head, tail, _ in found.fetchall()]
        others = [pair for pair in named if frozenset(pair) not in true]
        print(f"{space or 'default model'}: {20 - len(others)} of 20 listed; the rest: {others}")


def facts(data: Path) -> None:
    sources = {"demo": make()} | {name: data / "tables" / name for name in ("northwind", "chinook")}
    for name, source in sources.items():
        db = semdb.connect(source)
        db.describe()
        db.vector("warm", kind="word")
        timed(f"{name}, learning", lambda db=db: db.nearest("London"))
        recall(db, by_column=name == "demo")
    print("demo in the word vectors:")
    recall(semdb.connect(make(), space=data / "vectors/googlenews_places.txt"), by_column=False)


def recall(db: semdb.Database, by_column: bool, most: int = 3_000) -> None:
    """How often row + relation is nearest to the recorded tail, in the file that gensim loads."""
    with tempfile.TemporaryDirectory() as folder:
        db.export_space(path := Path(folder, "space.bin"))
        space = KeyedVectors.load_word2vec_format(path, binary=True)
    vectors, totals = space.get_normed_vectors(), np.zeros(3)
    triples = db.triples().df().replace(r"\s", "_", regex=True)
    for relation, group in triples[triples["relation"].isin(space.index_to_key)].groupby(
        "relation"
    ):
        heads, tails = (group[side].map(space.key_to_index).to_numpy() for side in ("head", "tail"))
        own, picked = np.unique(tails), np.random.default_rng(0).permutation(len(tails))[:most]
        scores = (vectors[heads[picked]] + space[relation]) @ vectors.T
        in_column = (own[scores[:, own].argmax(axis=1)] == tails[picked]).sum()
        counts = np.array([len(picked), in_column, (scores.argmax(axis=1) == tails[picked]).sum()])
        totals += counts
        if by_column or counts[2] < 0.9 * counts[0]:
            show(relation, counts)
    show(f"all, of {len(space):,} entities", totals)


def show(name: str, counts: np.ndarray) -> None:
    asked, own, anywhere = counts
    print(f"  {name:32}{asked:7.0f}  column {own / asked:.2%}  everything {anywhere / asked:.2%}")


def scale(data: Path) -> None:
    for towers in (15_000, 65_000):
        db = semdb.connect(tables := make(towers=towers))
        db.describe()
        db.vector("warm", kind="word")
        timed(f"{sum(map(len, tables.values())):,} rows", lambda db=db: db.vector(STORY_TOWER))
        timed("nearest", lambda db=db: db.nearest(STORY_TOWER))
        recall(db, by_column=False, most=100)


def tune(data: Path) -> None:
    print(timed("tuning on the demo", semdb.connect(make()).tune))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pairs, capitals, facts, scale, tune)}
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
