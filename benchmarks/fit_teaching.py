"""Fit the usual weights of a taught relation's witnesses, and print the table of `weights.py`.

    python benchmarks/fit_teaching.py DATA

DATA holds `pairs/`, as for `pairs.py`. None of the relations that `pairs.py` scores takes part,
nor any other list of capitals or currencies.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from pairs import EXAMPLES, read

from semdb.relations.judges import softmax
from semdb.relations.taught.given import Given, key_of
from semdb.relations.taught.hearing import Heard, Hearing
from semdb.relations.taught.judge import CERTAIN, Case
from semdb.relations.taught.sources import Sources
from semdb.relations.taught.weights import WEIGHTS, column_of
from semdb.space import DEFAULT_LANGUAGE_MODEL, Space
from semdb.space.language import language_model
from semdb.store import Store

SEEDS, TESTED, DRAWN = (1, 2, 3), 50, 200
NAMES = list(WEIGHTS)
# The spread of a weight before any relation is seen.
VAGUE = 3.0
# Set by hand: the least weight of a witness, and in which columns. `weights.py` says why.
FLOORS = {
    "letters": (0, np.s_[:4]),
    "words": (0, np.s_[:4]),
    "neighbours": (1.5, np.s_[:]),
    "fact": (2, np.s_[:]),
}


@dataclass
class Trial:
    """A relation taught once: its cases, and which of their candidates are right."""

    relation: str
    held_out: tuple[Case, np.ndarray]
    tested: tuple[Case, np.ndarray]


def relations(data: Path) -> Iterator[tuple[str, pd.DataFrame, bool]]:
    """The name, the pairs, and whether world facts are heard."""
    jobs, firms = read(data, "onet/job_title_occupation"), read(data, "sp500/company_industry")
    towns, kin = read(data, "google_analogy/city-in-state"), read(data, "google_analogy/family")
    cities, seats = read(data, "geonames/city_continent"), read(data, "sp500/company_hq_state")
    north = read(data, "geonames/city_latitude").astype({"tail": float})
    zones = pd.cut(north["tail"], [-90, 15, 35, 90], labels=["zone A", "zone B", "zone C"])
    yield "occupation", jobs, False
    yield "occupation", commonest(jobs, 20), False
    yield "industry", firms, False
    yield "industry", commonest(firms, 12), False
    yield "headquarters", seats, False
    yield "state", towns, False
    yield "city", reverse(towns), False
    yield "feminine", kin, False
    yield "masculine", reverse(kin), False
    yield "continent", cities, False
    yield "continent", read(data, "geonames/country_continent"), False
    yield "continent", cities, True
    yield "state", towns, True
    yield "koeppen", read(data, "climate/city_koeppen"), True
    yield "zone", north.assign(tail=zones.astype(str)), True
    # Only some heads are places, so that a fact is sure of those and silent on the others.
    yield "home_state", pd.concat([towns, seats[: len(towns) // 2]]), True


def commonest(pairs: pd.DataFrame, count: int) -> pd.DataFrame:
    return pairs[pairs["tail"].isin(pairs["tail"].value_counts().index[:count])]


def reverse(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.rename(columns={"head": "tail", "tail": "head"}).drop_duplicates("head")


def trial(name: str, pairs: pd.DataFrame, listed: bool, sources: Sources) -> Trial:
    examples, test = pairs[:EXAMPLES], pairs[EXAMPLES : EXAMPLES + TESTED]
    given = Given.of(examples[["head", "tail"]], set(pairs["tail"]) if listed else None)
    hearing, held_out = Hearing.learn(replace(given, name=name), sources)
    assert held_out is not None

    def judged(heard: Heard, tails: list[str]) -> tuple[Case, np.ndarray]:
        case, candidates = hearing.case(heard, sources)
        answers = np.array([key_of(text) for text in candidates.answers.texts])[candidates.places]
        return case, case.present & (answers == np.array([[key_of(tail)] for tail in tails]))

    heard = hearing.hear(test["head"].tolist(), None, sources)
    return Trial(name, judged(held_out, given.tails), judged(heard, test["tail"].tolist()))


def trials(data: Path, space: Space) -> Iterator[Trial]:
    languages = language_model(DEFAULT_LANGUAGE_MODEL), None
    for name, pairs, world in relations(data):
        for seed, listed, language in product(SEEDS, (True, False), languages):
            drawn = pairs.sample(min(len(pairs), DRAWN), random_state=seed)
            yield trial(name, drawn, listed, Sources(space, language, world))


def column(trial: Trial) -> int:
    return column_of(list(trial.tested[0].scores))


def likeliest(trials: list[Trial], usual: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The weights for trials of one column, drawn towards the `usual` ones."""
    cases = [case for trial in trials for case in (trial.held_out, trial.tested)]
    shape = sum(len(right) for _, right in cases), max(right.shape[1] for _, right in cases)
    features = np.zeros((*shape, len(NAMES) + 1))
    present, rightly, row = np.zeros(shape, bool), np.zeros(shape, bool), 0
    for case, right in cases:
        block = np.s_[row : row + len(right), : right.shape[1]]
        present[block], rightly[block], row = case.present, right, row + len(right)
        for place, name in enumerate(NAMES):
            features[block][..., place] = case.scores.get(name, 0)
    # The last feature is a constant whose weight cannot move, as in the judge.
    features[..., -1], scale = 1, np.append(spread, 1e-3)
    start = np.append(usual, 0 if "any" in cases[0][0].scores else CERTAIN) / scale
    return (softmax.fit(features * scale, present, rightly, start, 1.0) * scale)[:-1]


def table(trials: list[Trial]) -> dict[str, tuple[float, ...]]:
    columns, departures, counts = list[np.ndarray](), np.zeros(len(NAMES)), np.zeros(len(NAMES))
    for number in range(6):
        some = [trial for trial in trials if column(trial) == number]
        # Few relations are sought in the vocabulary, so they start from the other open ones.
        start = columns[number - 2] if number >= 4 else np.zeros(len(NAMES))
        usual = likeliest(some, start, np.full(len(NAMES), VAGUE))
        columns.append(usual)
        for relation in sorted({trial.relation for trial in some}):
            own = [trial for trial in some if trial.relation == relation]
            moved = likeliest(own, usual, 1 + 0.6 * np.abs(usual)) - usual
            departures += moved**2
            counts += np.abs(moved) > 1e-6
    rows = np.column_stack([np.sqrt(departures / counts.clip(min=1)), *columns])
    for name, (least, where) in FLOORS.items():
        row = rows[NAMES.index(name), 1:]
        row[where] = row[where].clip(min=least)
    return dict(zip(NAMES, map(tuple, rows.round(2) + 0.0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    found = list(trials(parser.parse_args().data, Space(None, Store(None))))
    for name, row in table(found).items():
        print(f"""    {f'"{name}":':<13} ({", ".join(f"{weight:6.2f}" for weight in row)}),""")


if __name__ == "__main__":
    main()
