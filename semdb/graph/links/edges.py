"""The recorded edges, and an index that follows them in both directions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

# With fewer heads, it may be by chance that none has more tails.
FEWEST_FULL = 10
MOST_TABLED = 1 << 23


@dataclass(frozen=True)
class Edges:
    """Distinct recorded edges."""

    heads: np.ndarray
    relations: np.ndarray
    tails: np.ndarray
    entity_count: int
    relation_count: int
    kinds: np.ndarray | None = None
    """Of each entity. A relation's candidates are of the kinds seen at that end."""

    def __len__(self) -> int:
        return len(self.heads)

    def only(self, chosen: np.ndarray) -> Edges:
        heads, relations, tails = self.heads[chosen], self.relations[chosen], self.tails[chosen]
        return replace(self, heads=heads, relations=relations, tails=tails)

    def both_ways(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Heads, relations and tails. A relation plus `relation_count` is its inverse."""
        return (
            np.concatenate([self.heads, self.tails]),
            np.concatenate([self.relations, self.relations + self.relation_count]),
            np.concatenate([self.tails, self.heads]),
        )


class Adjacency:
    """Edges and their inverses in fans. A fan is the tails of one head under one relation.

    Fans are ordered by head, then relation. One more, the last, is empty.
    """

    def __init__(self, edges: Edges) -> None:
        self.entity_count, self.relation_count = edges.entity_count, 2 * edges.relation_count
        self.kinds = np.zeros(self.entity_count, int) if edges.kinds is None else edges.kinds
        self._codes = np.sort(self._code(*edges.both_ways()))
        keys, tails = np.divmod(self._codes, self.entity_count)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        self._keys = keys[starts]
        self.heads, self.relations = np.divmod(self._keys, self.relation_count)
        self.tails = tails.astype(np.int32)
        self.starts = np.append(starts, [len(keys), len(keys)]).astype(np.int32)
        self.sizes = np.diff(self.starts)
        self.degrees = np.bincount(self.tails, minlength=self.entity_count)
        self.reflexive = np.isin(
            np.arange(self.relation_count) % edges.relation_count,
            edges.relations[edges.heads == edges.tails],
        )
        self.first_fans = np.searchsorted(self.heads, np.arange(self.entity_count + 1))

    def inverse(self, relations: np.ndarray | int) -> np.ndarray:
        return (np.asarray(relations) + self.relation_count // 2) % self.relation_count

    def fans(self, heads: np.ndarray, relations: np.ndarray | int) -> np.ndarray:
        if self.entity_count * self.relation_count <= MOST_TABLED:
            return self._fan_by_key[self._key(heads, relations)]
        places, found = find(self._keys, self._key(heads, relations))
        return np.where(found, places, len(self._keys))

    def fans_of(self, relation: int) -> np.ndarray:
        order, starts = self._by_relation
        return order[starts[relation] : starts[relation + 1]]

    def has(self, heads: np.ndarray, relations: np.ndarray | int, tails: np.ndarray) -> np.ndarray:
        return find(self._codes, self._code(heads, relations, tails))[1]

    def spread(self, fans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For every edge of `fans`: its fan's place among them, and its tail."""
        owners, places = ranges(self.starts[fans], self.sizes[fans])
        return owners, self.tails[places]

    def links(self, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """How many edges lead from each head to each of its `tails`, and how many lead back."""
        owners, fans = ranges(self.first_fans[heads], np.diff(self.first_fans)[heads])
        places, ends = self.spread(fans)
        back = 2 * self.relations[fans[places]] // self.relation_count
        found = np.zeros((2, len(heads), self.entity_count), np.float32)
        np.add.at(found, (back, owners[places], ends), 1)
        return np.take_along_axis(found, tails[None], 2)

    def may_head(self, relation: int) -> np.ndarray:
        """Whether each entity is of a kind that heads `relation`."""
        seen = np.zeros(self.kinds.max() + 1, bool)
        seen[self.kinds[self.heads[self.fans_of(relation)]]] = True
        return seen[self.kinds]

    def has_room(self, relation: int) -> np.ndarray:
        """Whether each entity may have a tail that is not recorded.

        Where most heads have one tail and none has two, as with a foreign key, a head with its
        tail is full. The same goes for any other number, such as two parents.
        """
        found, fans = self.may_head(relation), self.fans_of(relation)
        fullest = fans[self.sizes[fans] == self.sizes[fans].max(initial=0)]
        if len(fullest) >= max(FEWEST_FULL, len(fans) / 2):
            found[self.heads[fullest]] = False
        return found

    @cached_property
    def matrix(self) -> csr_array:
        """Fans by tails."""
        ones = np.ones(len(self.tails), np.float32)
        return csr_array((ones, self.tails, self.starts), (len(self.sizes), self.entity_count))

    @cached_property
    def _fan_by_key(self) -> np.ndarray:
        table = np.full(self.entity_count * self.relation_count, len(self._keys), np.int32)
        table[self._keys] = np.arange(len(self._keys))
        return table

    @cached_property
    def _by_relation(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.relations, kind="stable")
        return order, np.searchsorted(self.relations[order], np.arange(self.relation_count + 1))

    def _key(self, heads: np.ndarray, relations: np.ndarray | int) -> np.ndarray:
        return np.asarray(heads, np.int64) * self.relation_count + relations

    def _code(
        self, heads: np.ndarray, relations: np.ndarray | int, tails: np.ndarray
    ) -> np.ndarray:
        return self._key(heads, relations) * self.entity_count + tails


def find(ordered: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A place in `ordered` for each of `wanted`, and whether it is there."""
    if not len(ordered):
        return np.zeros(np.shape(wanted), int), np.zeros(np.shape(wanted), bool)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted


def ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ranges end to end: which range each number is from, and the number."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]
