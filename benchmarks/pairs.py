"""Teach semdb relations from 20 pairs each, and score it on up to 200 others.

    python benchmarks/pairs.py DATA [listed|open|labels|two|capitals|numbers|speed ...] [--seed N]

DATA holds `pairs/`, with CSV files of head and tail, and `vectors/`. The `grounded` relations
come from the same reference tables that semdb links to, so they test the linking of names and
labels, not knowledge. Times are CPU seconds.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import semdb
from semdb import world

RELATIONS = {
    "learned": {
        "onet/job_title_group": "occupation_group",
        "sp500/company_sector": "sector",
        "drug_class/drug_class": "drug_class",
        "lre_relations/landmark_in_country": "country",
        "lre_relations/product_by_company": "maker",
        "lre_relations/object_superclass": "kind",
        "lre_relations/person_plays_pro_sport": "sport",
    },
    "grounded": {
        "geonames/city_country": "country",
        "geonames/country_currency": "currency",
        "climate/city_climate_group": "climate",
    },
}
EXAMPLES, TESTED, DRAWN = 20, 200, 520
DRAWS = 3


def read(data: Path, name: str) -> pd.DataFrame:
    pairs = pd.read_csv(data / "pairs" / f"{name}.csv", dtype=str, keep_default_na=False)
    return pairs.iloc[:, :2].set_axis(["head", "tail"], axis=1).drop_duplicates("head")


def draw(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    return pairs.sample(min(len(pairs), DRAWN), random_state=seed)


def predict(
    name: str,
    pairs: pd.DataFrame,
    *,
    listed: bool = False,
    examples: int = EXAMPLES,
    **options: Any,
) -> pd.DataFrame:
    """The answers for the pairs that follow the examples, with the true `tail` beside them."""
    test = pairs[EXAMPLES : EXAMPLES + TESTED]
    with semdb.connect(**options) as db:
        labels = sorted(set(pairs["tail"])) if listed else None
        found = db.teach(name, pairs[:examples], labels=labels).predict(test["head"]).df()
    return found.assign(tail=test["tail"].to_numpy())


def score(name: str, found: pd.DataFrame, right: pd.Series | None = None) -> tuple[float, float]:
    """The share of right answers, and how far the mean confidence lies from it."""
    share = (found["value"] == found["tail"] if right is None else right).mean()
    confidence = found["confidence"].astype(float).mean()
    print(f"{name}: right {share:.3f}, confidence {confidence:.3f}", flush=True)
    return share, abs(share - confidence)


def relations(data: Path, seed: int, **how: Any) -> dict[str, float]:
    results = {
        group: [
            score(file, predict(name, draw(read(data, file), seed), **how))
            for file, name in names.items()
        ]
        for group, names in RELATIONS.items()
    }
    summary = {group: np.mean([share for share, _ in found]) for group, found in results.items()}
    gaps = [gap for found in results.values() for _, gap in found]
    return summary | {"worst_confidence_gap": max(gaps)}


def capitals(data: Path, seed: int) -> dict[str, float]:
    """Without world facts or a list of answers, as the mean of several draws."""
    pairs = read(data, "geonames/country_capital")
    people = world.link(pa.array(pairs["head"]), title="country").fact("population")["value"]
    populous = pairs.assign(people=people.to_numpy()).nlargest(150, "people")[["head", "tail"]]
    path = data / "vectors" / "googlenews_places.txt"
    words = {line.split()[0] for line in path.read_text().splitlines()}
    analogies = read(data, "google_analogy/capital-world").set_axis(["tail", "head"], axis=1)
    held = analogies[analogies.isin(words).all(axis=1)][["head", "tail"]]
    settings = {
        "populous": (populous, {}),
        "word2vec": (held, {"space": path}),
        "word2vec_alone": (held, {"space": path, "language_model": None}),
    }
    return {
        name: np.mean(
            [
                score(name, predict("capital", draw(pairs, seed + n), world=False, **options))[0]
                for n in range(DRAWS)
            ]
        )
        for name, (pairs, options) in settings.items()
    }


def numbers(data: Path, seed: int) -> dict[str, float]:
    pairs = draw(read(data, "geonames/city_latitude").astype({"tail": float}), seed)
    low, high = pairs["tail"][:EXAMPLES].quantile([0.25, 0.75])
    errors = {"constant": (pairs["tail"] - pairs["tail"][:EXAMPLES].median()).abs().mean()}
    for name, uses_world in [("with_world", True), ("without_world", False)]:
        found = predict("latitude", pairs, world=uses_world)
        misses = (found["value"] - found["tail"]).abs()
        score(f"latitude {name}", found, misses <= (high - low) / 4)
        errors[name] = misses.mean()
    return errors


def speed(data: Path, seed: int) -> dict[str, float]:
    """Seconds for 100,000 rows with 2,000 distinct heads, learning included."""
    seconds = {}
    for name, listed in [("onet/job_title_group", True), ("geonames/city_country", False)]:
        pairs = read(data, name).sample(EXAMPLES + 2_000, random_state=seed)
        heads = pairs["head"][EXAMPLES:].tolist() * 50
        labels = sorted(set(pairs["tail"])) if listed else None
        start = time.process_time()
        with semdb.connect() as db:
            db.teach("taught", pairs[:EXAMPLES], labels=labels).predict(heads)
        seconds[name] = time.process_time() - start
    return seconds


PARTS = {
    "listed": partial(relations, listed=True),
    "open": relations,
    "labels": partial(relations, listed=True, examples=0),
    "two": partial(relations, listed=True, examples=2),
    "capitals": capitals,
    "numbers": numbers,
    "speed": speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["listed"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts:
        figures = PARTS[part](arguments.data, arguments.seed)
        print(part, json.dumps({name: round(float(x), 3) for name, x in figures.items()}))


if __name__ == "__main__":
    main()
