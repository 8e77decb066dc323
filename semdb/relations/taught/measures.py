"""Numbers that go with a head: those written in it, and those of the place that it names."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

from semdb.world import FACTS, Places

# A number, and the word or sign after it.
NUMBER = re.compile(
    r"((?:(?<!\w)-)?(?:[1-9]\d{0,2}(?:,\d{3}){1,5}(?!\d)|\d{1,18}|(?<!\w)(?=\.\d))"
    r"(?:\.\d+)?(?:e[-+]?\d\d?\b)?) ?([^\W\d]+|%|)"
)
# What stands before the last part of "1,5 kg", "3-4 kg", "2 x 3 kg" or "1/2 kg".
JOINED = re.compile(r"\d(,| ?[-\u2013/x*\u00d7] ?)$")
# In these, case tells mega from milli.
MEGA = ("MW", "MWh", "MV", "MVA", "MPa", "MHz", "MJ", "MN", "M\N{GREEK CAPITAL LETTER OMEGA}")
FEWEST_VALUES = 3


class Measures:
    def __init__(self, heads: list[str], places: Places | None) -> None:
        self._written = [_written(head) for head in heads]
        self._of_places: dict[str, np.ndarray] = {}
        if places:
            facts = (fact.name for fact in FACTS.values() if fact.is_number)
            self._of_places = {fact.replace("_", " "): places.numbers(fact) for fact in facts}
            self._of_places["distance from the equator"] = np.abs(self._of_places["latitude"])

    def __getitem__(self, name: str) -> np.ndarray:
        """NaN for a head that lacks it."""
        if name in self._of_places:
            return self._of_places[name]
        return np.array([numbers.get(name, np.nan) for numbers in self._written])

    def usable(self) -> list[str]:
        """Those that most heads have and that vary, the most particular first."""
        counts = Counter(name for numbers in self._written for name in numbers)
        common = [name for name, count in counts.items() if 2 * count > len(self._written)]
        names = [*sorted(common, key=lambda name: (name == "number", name)), *self._of_places]
        known = {name: self[name][~np.isnan(self[name])] for name in names}
        return [
            name
            for name, values in known.items()
            if 2 * len(values) > len(self._written) and len(set(values)) >= FEWEST_VALUES
        ]


def _written(head: str) -> dict[str, float]:
    """Each number by its unit, so that volts are not taken for kilovolts; and the first."""
    numbers: dict[str, float] = {}
    for found in NUMBER.finditer(head):
        number, unit = float(found[1].replace(",", "")), found[2]
        numbers.setdefault("number", number)
        if unit and not JOINED.search(head[max(0, found.start() - 4) : found.start()]):
            numbers.setdefault(f"figure in {unit if unit in MEGA else unit.lower()}", number)
    return numbers
