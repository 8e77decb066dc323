"""Heads as places. The examples alone say what kind of place to expect, and in which countries,
so that no head is read differently for being asked with others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from semdb import world
from semdb.world.candidates import Candidates, exact, named
from semdb.world.columns import distinct, is_text
from semdb.world.gazetteer import CODE, gazetteer
from semdb.world.hints import Coordinates
from semdb.world.locating import _within
from semdb.world.words import fold

# How many examples it takes to outweigh the world's own proportions of kinds and of countries.
KIND_INERTIA, COUNTRY_INERTIA = 0.3, 5.0
RAREST_SHARE = 0.004
FEWEST_MENTIONS = 0.25
CELL = "grid cell"

Reading = Literal["names", "codes", "mentions"]
"""Heads such as "Leeds", such as "GB", or such as "Leeds Town Hall"."""


@dataclass
class Atlas:
    reading: Reading
    kinds: np.ndarray
    """How much likelier than in the world at large each kind of place is."""
    countries: np.ndarray

    @classmethod
    def learn(cls, heads: list[str]) -> Atlas | None:
        """None if the examples neither are places nor mention any."""
        if (reading := _reading(heads)) is None:
            return None
        found, places = _candidates(heads, reading), gazetteer()

        def lift(groups: np.ndarray, inertia: float) -> np.ndarray:
            shares = (np.bincount(groups, places.weight) / places.weight.sum()).clip(RAREST_SHARE)
            votes = np.bincount(groups[found.place], found.chances(), len(shares))
            return (votes / shares + inertia) / (votes.sum() + inertia)

        return cls(reading, lift(places.kind, KIND_INERTIA), lift(places.country, COUNTRY_INERTIA))

    def link(self, heads: list[str], hints: pa.Table | None = None) -> world.Places:
        """`hints` are as `telling` leaves them."""
        found, places = _candidates(heads, self.reading), gazetteer()
        lifts = self.kinds[places.kind[found.place]] * self.countries[places.country[found.place]]
        found.weight = found.weight * lifts
        rows = np.arange(len(heads))
        for name in hints.column_names if hints is not None else []:
            assert hints is not None
            if name == CELL:
                agrees, _ = Coordinates(hints[name].to_numpy()).judge(found, rows)
            else:
                areas = [
                    places.areas_called(cell) if cell else [] for cell in hints[name].to_pylist()
                ]
                agrees = found.within(areas)
            # A cell that fits no candidate may be about something else altogether.
            found.confine(agrees, found.total(agrees) > 0)
        return world.Places(found, rows)


def telling(hints: pa.Table) -> pa.Table | None:
    """Only what may settle a place: cells that name a country or region, and coordinates."""
    kept, degrees = {}, {}
    for number, (name, column) in enumerate(zip(hints.column_names, hints.columns, strict=True)):
        if is_text(column):
            strings, which = distinct(column)
            keys = [fold(string) if len(string) <= 60 else "" for string in strings]
            names = _name_areas(keys)
            if names.any():
                kept[f"area {number}"] = pa.array(np.where(names, np.array(keys, object), "")).take(
                    which
                )
        elif (fact := world.fact_called(name)) and (
            pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
        ):
            degrees[fact.name] = column.cast(pa.float64(), safe=False).to_numpy()
    if {"latitude", "longitude"} <= degrees.keys():
        kept[CELL] = pa.array(Coordinates.of(degrees["latitude"], degrees["longitude"]).values)
    return pa.table(kept) if kept else None


def points(places: world.Places) -> np.ndarray:
    """On the unit sphere; zeros for a head that is no place."""
    north, east = (np.radians(numbers(places, name)) for name in ("latitude", "longitude"))
    around = np.cos(north)
    return np.nan_to_num(
        np.column_stack([around * np.cos(east), around * np.sin(east), np.sin(north)])
    )


def numbers(places: world.Places, fact: str) -> np.ndarray:
    return places.fact(fact)["value"].to_numpy().astype(float)


def nearness(heads: np.ndarray, examples: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """Weights that favour the examples nearest on the globe, and sum to 0 like a ridge's."""
    heard = heard * np.outer(heads.any(axis=1), examples.any(axis=1))
    weights = heard / (2 - 2 * heads @ examples.T + 1e-5) ** 1.5
    shares = [w / w.sum(axis=1, keepdims=True).clip(min=1e-9) for w in (weights, heard)]
    return shares[0] - shares[1]


def _reading(heads: list[str]) -> Reading | None:
    if not heads:
        return "mentions"
    mentioned = np.mean(_within(heads).placeness > 0.5)
    if world.link(pa.array(heads, pa.string())) is None:
        return "mentions" if mentioned >= FEWEST_MENTIONS else None
    if all(len(head) <= 3 and head.isupper() for head in heads):
        return "codes"
    found = named(heads, misspelt=True)
    return "names" if np.mean(found.total(found.chances()) > 0.5) >= mentioned else "mentions"


def _candidates(heads: list[str], reading: Reading) -> Candidates:
    if reading == "codes":
        return exact([CODE + head.lower() for head in heads])
    return named(heads, misspelt=True) if reading == "names" else _within(heads)


def _name_areas(keys: list[str]) -> np.ndarray:
    places = gazetteer()
    owners, entries = places.entries([*keys, *(CODE + key for key in keys)])
    is_area = (places.kind[places.place[entries]] > 0) & (places.mass(entries) > 0)
    return np.bincount(owners[is_area] % len(keys), minlength=len(keys)) > 0
