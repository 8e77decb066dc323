"""Measure the linking of place names: accuracy, calibration, false alarms and speed.

    python benchmarks/places.py [--others FILE...] [--real FILE:NAME:FACT:TRUTH[:HINT...] ...]

The generated columns are drawn from the packaged tables, so they test linking, not the tables.
`--others` lists the text columns of CSV or Parquet files that are taken for places.
`--real` links the column NAME, and compares a FACT with the column TRUTH.
"""

import argparse
import string
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa

from semdb import world
from semdb.world import facts
from semdb.world.columns import is_text
from semdb.world.gazetteer import CITY, gazetteer
from semdb.world.words import fold

rng = np.random.default_rng(0)


def draw(among: np.ndarray, count: int, power: float = 1) -> np.ndarray:
    """Distinct towns, each as likely as its population to this power."""
    weight = gazetteer().weight ** power * among * (gazetteer().kind == CITY)
    return rng.choice(len(weight), count, replace=False, p=weight / weight.sum())


def misspell(name: str) -> str:
    at, letter = rng.integers(1, max(len(name) - 1, 2)), rng.choice(list(string.ascii_lowercase))
    head, tail = name[:at], name[at:]
    slips = [tail[1:], letter + tail, letter + tail[1:], tail[1:2] + tail[:1] + tail[2:]]
    return head + slips[rng.integers(4)]


def report(task: str, right: np.ndarray, confidence: np.ndarray) -> None:
    """Accuracy counts an unlinked row as wrong; calibration is over the linked rows."""
    linked = ~np.isnan(confidence)
    bins = np.minimum(confidence[linked] * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, right[linked] - confidence[linked])).sum() / linked.sum()
    print(
        f"{task:44} right {right.mean():.3f}  linked {linked.mean():.3f}  of those right "
        f"{right[linked].mean():.3f}, confidence {confidence[linked].mean():.3f}, ECE {error:.3f}"
    )


def measure(task: str, columns: list[np.ndarray], *, slips: float = 0, hint: str = "") -> None:
    """A link is right if it gives the town's latitude."""
    right, confidence = [], []
    for towns in columns:
        names = facts.values("name", towns).to_pylist()
        names = [misspell(name) if rng.random() < slips else name for name in names]
        hints = pa.table({fact: facts.values(fact, towns) for fact in hint.split()})
        places = world.link(pa.array(names), hints, title="city")
        if places is None:
            right.append(np.zeros(len(towns), dtype=bool))
            confidence.append(np.full(len(towns), np.nan))
            continue
        got = places.fact("latitude")
        right.append(got["value"].to_numpy() == gazetteer().latitude[towns])
        confidence.append(got["confidence"].to_numpy())
    report(task, np.concatenate(right), np.concatenate(confidence))


def generated() -> None:
    known = gazetteer()
    anywhere = np.ones(len(known.kind), dtype=bool)
    codes = facts.values("country_code", np.arange(len(known.kind))).to_numpy(False)
    national = [draw(codes == code, 100) for code in ("US", "CA", "GB", "BR", "DE", "IN", "AU")]
    worldwide = [draw(anywhere, 200) for _ in range(5)]
    measure("worldwide, by population", worldwide)
    measure("worldwide, any size alike", [draw(anywhere, 200, 0) for _ in range(5)])
    measure("one country", national)
    measure("worldwide, a fifth misspelt", worldwide, slips=0.2)
    measure("worldwide, all misspelt", worldwide, slips=1)
    measure("one country, all misspelt", national, slips=1)

    names = np.asarray(facts.values("name", np.arange(len(codes))).dictionary_encode().indices)
    shared = np.bincount(names, known.kind == CITY)[names] > 1
    ambiguous = [draw(shared, 200) for _ in range(5)]
    for hint in ("", "country_code", "region", "latitude longitude"):
        measure(f"shared names, hints: {hint or 'none'}", ambiguous, hint=hint)

    towns = rng.choice(draw(anywhere, 2000), 100_000)
    column = facts.values("name", towns)
    hints = pa.table({fact: facts.values(fact, towns) for fact in ("country", "region")})
    start = time.perf_counter()
    world.link(column, hints).fact("climate")
    print(f"100,000 rows, 2,000 names, two hints: {time.perf_counter() - start:.2f} s")


def false_alarms() -> None:
    """The packaged words and people's names are known to the linker; `--others` tries new ones."""
    known = gazetteer()
    rival = known.rival(np.arange(len(known.keys)))
    words, first = np.unique(known.keys, return_index=True)
    letters = list(string.ascii_uppercase)
    for size in (5, 50):
        makers = {
            "words and people's names": lambda n: [
                word.decode() for word in rng.choice(words, n, p=rival[first] / rival[first].sum())
            ],
            "two-letter codes": lambda n: ["".join(rng.choice(letters, 2)) for _ in range(n)],
        }
        for name, make in makers.items():
            alarms = sum(world.link(pa.array(make(size))) is not None for _ in range(50))
            print(f"{size} {name}: {alarms} of 50 columns taken for places")


def read(path: str | Path) -> pa.Table:
    return duckdb.sql(f"FROM '{path}' LIMIT 20000").to_arrow_table()


def others(paths: list[Path]) -> None:
    seconds = []
    for path in paths:
        table = read(path)
        for title, column in zip(table.column_names, table.columns, strict=True):
            if is_text(column):
                some = column.unique()[:300]
                start = time.perf_counter()
                quick = world.places_in(some)
                seconds.append(time.perf_counter() - start)
                places = world.link(column)
                if places or quick:
                    kind = places and places.kind
                    print(f"{path.stem}.{title}: {kind}, {quick}: {some[:3].to_pylist()}"[:130])
    print(f"{len(seconds)} text columns; places_in takes {np.mean(seconds) * 1000:.1f} ms each")


def real(task: str) -> None:
    path, name, fact, truth, *hints = task.split(":")
    table = read(path)
    table = table.select([name, truth, *(hint for hint in hints if hint != truth)]).drop_null()
    got = world.link(table[name], table.select(hints), title=name).fact(fact)
    ways = {v: world.spellings(fact, v) for v in got["value"].drop_null().unique().to_pylist()}
    pairs = zip(got["value"].to_pylist(), table[truth].to_pylist(), strict=True)
    right = [fold(label) in map(fold, ways.get(value, [])) for value, label in pairs]
    task = f"{Path(path).stem}.{name} to {fact} {' '.join(hints)}"
    report(task, np.array(right), got["confidence"].to_numpy())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", nargs="+", type=Path, default=[])
    parser.add_argument("--real", nargs="+", default=[])
    arguments = parser.parse_args()
    if arguments.others:
        others(arguments.others)
    for each in arguments.real:
        real(each)
    if not arguments.others and not arguments.real:
        generated()
        false_alarms()
