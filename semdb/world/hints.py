"""What the rest of a row says about where its place lies."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pyarrow as pa

from semdb.world.candidates import Candidates
from semdb.world.columns import distinct, is_text, sample
from semdb.world.facts import fact_called
from semdb.world.gazetteer import CITY, CODE, gazetteer, spans
from semdb.world.words import fold

TRUSTED = 0.7  # The share of names that a column must agree with to be about their places.
NEARBY = 0.75  # Degrees of latitude, about 80 km.
CELLS_A_DEGREE = 4  # Coordinates are rounded, so that the rows of one town share their work.
LONGEST_AREA = 60  # In characters.


@dataclass
class Areas:
    """A column of countries or regions: each row's value, and the areas each value may mean."""

    values: np.ndarray
    areas: list[list[int]]

    @classmethod
    def of(cls, strings: list[str], values: np.ndarray) -> "Areas":
        return cls(values, [gazetteer().areas_called(fold(string)) for string in strings])

    def judge(self, found: Candidates, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        areas = [self.areas[value] for value in self.values[rows]]
        return found.within(areas), np.array([bool(listed) for listed in areas], dtype=bool)


@dataclass
class Coordinates:
    """A pair of columns: each row's cell of a grid over the globe, or 0 for none."""

    values: np.ndarray

    @classmethod
    def of(cls, latitude: np.ndarray, longitude: np.ndarray) -> "Coordinates":
        north, east = (np.round(x * CELLS_A_DEGREE) + 1000 for x in (latitude, longitude))
        # Zero for both is how many tables write "unknown".
        given = (
            (abs(latitude) <= 90) & (abs(longitude) <= 180) & (np.hypot(latitude, longitude) > 0)
        )
        return cls(np.where(given, north * 2000 + east, 0).astype(np.int64))

    def judge(self, found: Candidates, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        world = gazetteer()
        cells = np.divmod(self.values[rows][found.owner], 2000)
        latitude, longitude = ((cell - 1000) / CELLS_A_DEGREE for cell in cells)
        east = (longitude - world.longitude[found.place] + 180) % 360 - 180
        apart = np.hypot(
            latitude - world.latitude[found.place], east * np.cos(np.radians(latitude))
        )
        agrees = (apart < NEARBY) & (world.kind[found.place] == CITY)
        # A region or a country is wide and only its centre is known, so nothing contradicts it.
        is_area = found.total(found.chances() * (world.kind[found.place] != CITY)) > 0.5
        return agrees, (self.values[rows] > 0) & ~(is_area & (found.total(agrees) == 0))


Hint = Areas | Coordinates


def mentions(
    found: Candidates, name: np.ndarray, hints: list[Hint]
) -> tuple[Candidates, np.ndarray, np.ndarray]:
    """The candidates of each distinct name with hints; a row for each; and each row's mention."""
    mention = name
    for hint in hints:
        mention = np.unique(mention * (hint.values.max() + 1) + hint.values, return_inverse=True)[1]
    _, rows, mention = np.unique(mention, return_index=True, return_inverse=True)
    names = name[rows]
    owner, copied = spans(found.owner.searchsorted(names), found.owner.searchsorted(names, "right"))
    copies = Candidates(
        owner,
        found.place[copied],
        found.weight[copied],
        found.nowhere[names],
        found.placeness[names],
        found.doubt[names],
    )
    return copies, rows, mention


def find(table: pa.Table, found: Candidates, name: np.ndarray) -> list[Hint]:
    """The columns that say where the places lie, told by their agreeing with the names."""

    def agreement(hint: Hint) -> float:
        copies, rows, mention = mentions(found, name, [hint])
        agrees, told = hint.judge(copies, rows)
        told &= copies.total(copies.weight) > 0
        # Each name has one vote, shared among its rows.
        votes = np.bincount(mention) * told
        votes = votes / np.maximum(np.bincount(name[rows], votes), 1)[name[rows]]
        return float(votes @ (copies.total(agrees) > 0) / max(votes.sum(), 1))

    areas = (_areas(column) for column in table.columns if is_text(column))
    hints: list[Hint] = [hint for hint in areas if hint and agreement(hint) >= TRUSTED]
    degrees = [numbers for column in table.columns if (numbers := _degrees(column)) is not None]
    plausible = [pair for pair in permutations(degrees, 2) if _may_pair(found, name, *pair)]
    pairs = [Coordinates.of(*pair) for pair in plausible]
    if pairs and agreement(best := max(pairs, key=agreement)) >= TRUSTED:
        hints.append(best)
    return hints


def telling(table: pa.Table) -> pa.Table | None:
    """Only the cells that may settle a place, each judged alone: areas, and coordinates."""
    kept, degrees = [], {}
    for title, column in zip(table.column_names, table.columns, strict=True):
        if is_text(column):
            strings, which = distinct(column)
            keys = [fold(string) if len(string) <= LONGEST_AREA else "" for string in strings]
            if (is_area := _are_areas(keys)).any():
                kept.append(pa.array(np.where(is_area, np.array(keys, object), "")).take(which))
        elif (fact := fact_called(title)) and (numbers := _fractions(column)) is not None:
            degrees[fact.name] = numbers
    if {"latitude", "longitude"} <= degrees.keys():
        kept.append(pa.array(Coordinates.of(degrees["latitude"], degrees["longitude"]).values))
    return pa.table({f"hint {n}": column for n, column in enumerate(kept)}) if kept else None


def told_by(table: pa.Table) -> list[Hint]:
    """The hints in what `telling` has left."""
    return [
        Areas.of(*distinct(column)) if is_text(column) else Coordinates(column.to_numpy())
        for column in table.columns
    ]


def _are_areas(keys: list[str]) -> np.ndarray:
    world = gazetteer()
    owners, entries = world.entries([*keys, *(CODE + key for key in keys)])
    is_area = (world.kind[world.place[entries]] != CITY) & (world.mass(entries) > 0)
    return np.bincount(owners[is_area] % len(keys), minlength=len(keys)) > 0


def _areas(column: pa.ChunkedArray) -> Areas | None:
    strings, values = distinct(column)
    called = gazetteer().areas_called
    some = sample(strings, 50)
    if sum(bool(called(fold(string))) for string in some) < max(0.3 * len(some), 1):
        return None
    return Areas.of(strings, values)


def _fractions(column: pa.ChunkedArray) -> np.ndarray | None:
    if not (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return None
    return column.cast(pa.float64(), safe=False).to_numpy()


def _degrees(column: pa.ChunkedArray) -> np.ndarray | None:
    if (numbers := _fractions(column)) is None:
        return None
    given = numbers[np.isfinite(numbers)]
    if not len(given) or np.mean(abs(given) <= 180) < 0.9:
        return None
    return np.where(abs(numbers) <= 180, numbers, np.nan)


def _may_pair(found: Candidates, name: np.ndarray, north: np.ndarray, east: np.ndarray) -> bool:
    """A cheap first test on the rows of a few names, since a wide table has many pairs."""
    few = name % max((name.max() + 1) // 40, 1) == 0
    hint = Coordinates.of(north[few], east[few])
    copies, rows, mention = mentions(found, name[few], [hint])
    agrees, told = hint.judge(copies, rows)
    told &= copies.total(copies.weight) > 0
    return bool((copies.total(agrees) > 0)[mention].sum() > 0.3 * told[mention].sum())
