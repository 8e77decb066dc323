"""Which place each cell of a column means."""

import numpy as np
import pyarrow as pa

from semdb.errors import Error
from semdb.world import columns
from semdb.world.candidates import ELSEWHERE, Candidates
from semdb.world.gazetteer import CAPITAL, CITY, gazetteer
from semdb.world.hints import find, mentions
from semdb.world.places import Places
from semdb.world.words import lists, title_words

ROUNDS = 4
# Multiples of a grouping's inertia. The larger suit a column whose names are scattered.
SCATTERS = np.array([1, 3, 10, 30, 100])
RAREST_SHARE = 0.004  # Lest one name make a tiny country thousands of times likelier.
TITLE_WEIGHT = 30.0  # How much likelier a place is when it is of the kind the title announces.


def link(names: pa.Array, hints: pa.Table | None = None, *, title: str = "") -> Places | None:
    """Link a column to cities, regions or countries; None if it does not hold places.

    `title` is the column's name, and `hints` are any other columns of the same rows.
    """
    if hints is not None and hints.num_columns and len(hints) != len(names):
        raise Error(f"There are {len(names)} names but {len(hints)} rows of hints.")
    if not columns.is_text(names):
        return None
    strings, name = columns.distinct(names)
    found = columns.read(strings, title)
    if found is None:
        return None
    if (kind := columns.kind_in(title)) is not None:
        found.weight /= np.where(gazetteer().kind[found.place] == kind, 1, TITLE_WEIGHT)
    if "capital" in title_words(title):
        found.weight /= np.where(gazetteer().renown[found.place] == CAPITAL, 1, TITLE_WEIGHT)
    useful = [] if hints is None else find(hints, found, name)
    found, rows, mention = mentions(found, name, useful)
    for hint in useful:
        found.confine(*hint.judge(found, rows))
    _settle(found, name[rows])
    if kind != CITY and not title_words(title).isdisjoint(lists()["unlisted_titles"]):
        # A town is then only a namesake of what is meant.
        is_town = gazetteer().kind[found.place] == CITY
        found.doubt = found.doubt + ELSEWHERE * found.total(found.chances() * is_town)
    return Places(found, mention)


def lift(
    votes: np.ndarray, total: np.ndarray, share: np.ndarray, inertia: np.ndarray | float
) -> np.ndarray:
    """How much commoner a group of places is among the votes than its `share` of the world."""
    return (votes / share.clip(RAREST_SHARE) + inertia) / (total + inertia)


def _settle(found: Candidates, name: np.ndarray) -> None:
    """Favour the kinds, sizes, countries and regions that the column's other names favour."""
    world = gazetteer()
    alone, voter = found.weight, name[found.owner]
    vote = 1 / np.bincount(name)[voter]
    prior = found.chances() * vote
    everywhere = np.zeros(len(world.kind), dtype=int)
    size = np.digitize(world.weight, [3e3, 1e4, 5e4, 3e5]) * (world.kind == CITY)
    size = np.where(world.renown, 4 + world.renown, size)
    region = np.where(world.region < 0, world.country, world.region)
    # A grouping, the grouping it divides, and how many names it takes to outweigh the world's
    # own proportions. A column may well hold one country, but seldom a single region.
    groupings = [
        _Grouping(world.kind, everywhere, 1, found.place, voter),
        _Grouping(world.kind * 7 + size, world.kind, 5, found.place, voter),
        _Grouping(world.country, everywhere, 3, found.place, voter),
        _Grouping(region, world.country, 10, found.place, voter),
    ]
    for _ in range(ROUNDS):
        votes = found.chances() * vote
        found.weight = alone * np.prod([each.lift(votes, prior) for each in groupings], axis=0)


class _Grouping:
    """A way to sort places into groups, of which a column may prefer some."""

    def __init__(
        self,
        group: np.ndarray,
        parent: np.ndarray,
        inertia: float,
        place: np.ndarray,
        voter: np.ndarray,
    ) -> None:
        weight = gazetteer().weight
        self._inertias, self._voter = inertia * SCATTERS[:, None], voter
        self._levels = [
            (level[place], np.unique(voter * 2**16 + level[place], return_inverse=True)[1])
            for level in (group, parent)
        ]
        share = np.bincount(group, weight)[group[place]]
        self._share = share / np.bincount(parent, weight)[parent[place]]

    def lift(self, votes: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """How much commoner each candidate's group is among the other names than in the world."""
        in_group, in_parent = (
            np.maximum(np.bincount(group, votes)[group] - np.bincount(own, votes)[own], 0)
            for group, own in self._levels
        )
        # Any column may hold an exception.
        lifts = 0.98 * lift(in_group, in_parent, self._share, self._inertias) + 0.02
        # Each inertia counts by how well, with it, the other names foretell each name.
        fits = [np.log1p(np.bincount(self._voter, prior * (each - 1))).sum() for each in lifts]
        credits = np.exp(fits - np.max(fits)) / SCATTERS
        return credits @ lifts / credits.sum()
