"""The packaged tables of places and of their names, read on first use."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

DATA = Path(__file__).with_name("data")
KINDS = ("city", "region", "country")
CITY, REGION, COUNTRY = range(3)
KNOWN_ABROAD, CAPITAL = 1, 2  # The renown of a town; that of other places is 0.
KEY_BYTES = 32
CODE = "#"  # Starts the key of a code, so that the word "in" is not India.


@cache
def table(name: str) -> pa.Table:
    with pa.OSFile(str(DATA / f"{name}.arrow")) as file:
        return pa.ipc.open_file(file).read_all()


def _numbers(source: str, name: str, dtype: str) -> np.ndarray:
    """A column without gaps, as a view. Arrow's own conversion would import pandas."""
    return np.frombuffer(table(source)[name].chunk(0).buffers()[1], dtype, len(table(source)))


def as_keys(folded: Sequence[str]) -> np.ndarray:
    return np.array([name.encode() for name in folded], dtype=f"S{KEY_BYTES}")


def spans(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position within each range, and before it the number of its range."""
    counts = stops - starts
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (stops - np.cumsum(counts))[owner]


class Gazetteer:
    """Places are numbered, countries first, then regions, then cities."""

    def __init__(self) -> None:
        self.kind = _numbers("places", "kind", "i1")
        # A country is its own country and a region its own region; -1 is no region.
        # A county is of the kind of a region, and lies in one.
        self.country = _numbers("places", "country", "i2")
        self.region = _numbers("places", "region", "i2")
        self.latitude = _numbers("places", "latitude", "i2") / 100
        self.longitude = _numbers("places", "longitude", "i2") / 100
        self.renown = _numbers("places", "renown", "i1")
        # How often a place is spoken of, counted in inhabitants.
        self.weight = np.maximum(_numbers("places", "population", "i4"), 500).astype(float)
        areas = _numbers("areas", "weight", "f8")
        self.weight[: len(areas)] = areas

        # The index has an entry for each name of each place, sorted by key. An ordinary word
        # that names no place has one entry, with no usage.
        self.keys = _numbers("names", "key", f"S{KEY_BYTES}")
        self.place = _numbers("names", "place", "i4")
        self._usage = _numbers("names", "usage", "u1")
        self._rival = _numbers("names", "rival", "u2")

    def entries(self, folded: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The entries under each name, and before them the number of that name."""
        keys = as_keys(folded)
        return spans(self.keys.searchsorted(keys), self.keys.searchsorted(keys, "right"))

    def mass(self, entries: np.ndarray) -> np.ndarray:
        """How often an entry's place is called by its name."""
        return self.weight[self.place[entries]] * self._usage[entries] / 100

    def rival(self, entries: np.ndarray) -> np.ndarray:
        """How often an entry's name is a word or a person's name, on the scale of `mass`."""
        return self._rival[entries] * 1000.0

    def areas_called(self, folded: str) -> list[int]:
        """The countries and regions with this name or code. A county stands for its region."""
        _, entries = self.entries([folded, CODE + folded.replace(" ", "")])
        places = self.place[entries[self._usage[entries] > 0]]
        areas = places[self.kind[places] != CITY]
        return np.where(self.kind[areas] == REGION, self.region[areas], areas).tolist()


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer()
