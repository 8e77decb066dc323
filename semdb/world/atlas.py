"""Linking strings one by one, as some examples suggest.

`link` lets a column's names settle each other. Here the examples alone say what kind of place to
expect, and in which countries, so that no string is read differently for being asked with others.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from semdb.world.candidates import Candidates, exact, named
from semdb.world.gazetteer import CODE, gazetteer
from semdb.world.hints import told_by
from semdb.world.linking import lift, link
from semdb.world.locating import mentioned
from semdb.world.places import Places

# How many examples it takes to outweigh the world's own proportions.
KIND_INERTIA, COUNTRY_INERTIA, RENOWN_INERTIA = 0.3, 5.0, 5.0
FEWEST_MENTIONS = 0.25

Reading = Literal["names", "codes", "mentions"]
"""Strings such as "Leeds", such as "GB", or such as "Leeds Town Hall"."""


@dataclass
class Atlas:
    reading: Reading
    kinds: np.ndarray
    """How much likelier than in the world at large each kind of place is."""
    countries: np.ndarray
    renowns: np.ndarray

    @classmethod
    def learn(cls, examples: list[str]) -> "Atlas | None":
        """None if the examples neither are places nor mention any."""
        if (reading := _reading(examples)) is None:
            return None
        found, world = _candidates(examples, reading), gazetteer()

        def lifts(groups: np.ndarray, inertia: float) -> np.ndarray:
            shares = np.bincount(groups, world.weight) / world.weight.sum()
            votes = np.bincount(groups[found.place], found.chances(), len(shares))
            return lift(votes, votes.sum(), shares, inertia)

        # The fewer of the examples share a country, the less they say of the next.
        homes = world.country[found.place[found.best()]]
        scatter = (len(homes) + 1) / (len(homes) + 1 - len(set(homes)))
        return cls(
            reading,
            lifts(world.kind, KIND_INERTIA),
            lifts(world.country, COUNTRY_INERTIA * scatter),
            lifts(world.renown, RENOWN_INERTIA),
        )

    def link(self, strings: list[str], hints: pa.Table | None = None) -> Places:
        """`hints` are the rest of the strings' rows, as `telling` leaves them."""
        found, world = _candidates(strings, self.reading), gazetteer()
        rows = np.arange(len(strings))
        lifts = self.kinds[world.kind[found.place]] * self.countries[world.country[found.place]]
        found.weight = found.weight * lifts * self.renowns[world.renown[found.place]]
        for hint in [] if hints is None else told_by(hints):
            agrees, _ = hint.judge(found, rows)
            # A cell that fits no candidate may be about something else altogether.
            found.confine(agrees, found.total(agrees) > 0)
        return Places(found, rows)


def _reading(examples: list[str]) -> Reading | None:
    if not examples:
        return "mentions"
    mentions = np.mean(mentioned(examples).placeness > 0.5)
    if link(pa.array(examples, pa.string())) is None:
        return "mentions" if mentions >= FEWEST_MENTIONS else None
    if all(len(example) <= 3 and example.isupper() for example in examples):
        return "codes"
    found = named(examples, misspelt=True)
    return "names" if np.mean(found.total(found.chances()) > 0.5) >= mentions else "mentions"


def _candidates(strings: list[str], reading: Reading) -> Candidates:
    if reading == "codes":
        return exact([CODE + string.lower() for string in strings])
    if reading == "names":
        return named(strings, misspelt=True)
    return mentioned(strings, expected=True)
