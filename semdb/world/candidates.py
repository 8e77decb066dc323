"""The places that a string may mean, judged by that string alone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from semdb.world.gazetteer import CODE, gazetteer
from semdb.world.words import fold, lists

# All weights are counted in inhabitants, so they compare with the size of a town.
UNLISTED = 40.0  # A place of this name that the tables lack.
STRAY = 0.002  # How much of a word's other use reaches a column of places.
SLIP = 0.004  # The chance of one particular slip of the pen, against the right spelling.
# Short strings are spelt like some village by chance. By length, the last for all longer ones.
COINCIDENCE = np.array([1e9, 1e9, 1e7, 2e5, 2e4, 3e3, 1e3, 300])
AGREES, CONTRADICTS = 30.0, 1e-4
ELSEWHERE = 1.5  # The odds against a string's candidates, where something says it is none of them.

_SEPARATOR = re.compile(r"[,;/()\[\]]| [-\u2013] ")


@dataclass
class Candidates:
    """The places that each of several strings, their owners, may mean."""

    # A row for each candidate, in the order of the owners.
    owner: np.ndarray
    place: np.ndarray
    weight: np.ndarray
    # A row for each owner.
    nowhere: np.ndarray  # The weight of its being no listed place, though it stands among places.
    placeness: np.ndarray  # The chance that the string, met anywhere, names a place.
    doubt: np.ndarray  # The odds against all its candidates, however heavy they are.

    def total(self, weight: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner, weight, len(self.nowhere)).astype(float)

    def chances(self) -> np.ndarray:
        return self.weight / (self.total(self.weight) * (1 + self.doubt) + self.nowhere)[self.owner]

    def best(self) -> np.ndarray:
        """The heaviest candidate of each owner that has any."""
        order = np.lexsort((-self.weight, self.owner))
        return order[np.diff(self.owner[order], prepend=-1) > 0]

    def confine(self, agrees: np.ndarray, told: np.ndarray) -> None:
        """Favour the candidates that agree with what is `told` of their owners."""
        self.weight = self.weight * np.where(
            told[self.owner], np.where(agrees, AGREES, CONTRADICTS), 1
        )
        # However large the namesake elsewhere, the row says that it is another place.
        self.doubt = self.doubt + ELSEWHERE * (told & (self.total(agrees) == 0))

    def within(self, areas: Sequence[Sequence[int]]) -> np.ndarray:
        """Whether each candidate lies in one of the areas listed for its owner."""
        world = gazetteer()
        size = len(world.kind) + 1
        allowed = [owner * size + area for owner, listed in enumerate(areas) for area in listed]
        return np.isin(self.owner * size + world.country[self.place], allowed) | np.isin(
            self.owner * size + world.region[self.place], allowed
        )


def exact(keys: Sequence[str], near: Sequence[tuple[int, str, int]] = ()) -> Candidates:
    """The places listed under each key, and under `near` keys given as (owner, key, slips)."""
    world = gazetteer()
    owners = np.array([*range(len(keys)), *(owner for owner, _, _ in near)], dtype=int)
    slips = np.array([0] * len(keys) + [count for _, _, count in near], dtype=int)
    asked, entries = world.entries([*keys, *(key for _, key, _ in near)])
    owner, slips = owners[asked], slips[asked]
    weight = world.mass(entries) * SLIP**slips

    rival = np.zeros(len(keys))
    np.maximum.at(rival, owner[slips == 0], world.rival(entries[slips == 0]))
    # A letter of a script such as Chinese says as much as several Latin ones.
    lengths = np.array([len(key.encode()) for key in keys], dtype=int)
    rival += COINCIDENCE[np.minimum(lengths, len(COINCIDENCE) - 1)]
    mass = np.bincount(owner, weight, len(keys))
    kept = np.flatnonzero(weight > 0)
    kept = kept[np.argsort(owner[kept], kind="stable")]
    place = world.place[entries[kept]]
    nowhere, placeness = UNLISTED + STRAY * rival, mass / (mass + rival)
    return Candidates(owner[kept], place, weight[kept], nowhere, placeness, np.zeros(len(keys)))


def named(names: Sequence[str], *, misspelt: bool, codes: bool = False) -> Candidates:
    """The candidates for names such as "Köln" and "Paris (TX)"; if asked, "Lodnon" and "TX"."""
    world = gazetteer()
    areas_called = cache(world.areas_called)
    placeholders = set(lists()["placeholders"])
    keys = [fold(name) for name in names]
    qualifiers: dict[int, list[str]] = {}
    for unlisted in _unlisted(keys):
        head, *rest = _parts(names[unlisted], keys[unlisted])
        if rest:
            keys[unlisted], qualifiers[unlisted] = head, rest[:3]
    keys = ["" if key in placeholders else key for key in keys]
    near = _near(keys) if misspelt else []
    if codes:
        near += [(n, CODE + keys[n], 0) for n, name in enumerate(names) if name.isupper()]
    found = exact(keys, near)

    for depth in range(max(map(len, qualifiers.values()), default=0)):
        areas: list[list[int]] = [[] for _ in names]
        unread = np.zeros(len(names), dtype=bool)
        for owner, rest in qualifiers.items():
            if depth < len(rest):
                areas[owner] = areas_called(rest[depth])
                unread[owner] = not areas[owner]
        agrees = found.within(areas)
        found.confine(agrees, np.array([bool(listed) for listed in areas]))
        # "Leeds, West Yorkshire" is probably Leeds; "Lincoln, Abraham" is no sign of places.
        found.doubt += 0.2 * unread
        if depth == 0:
            found.placeness[list(qualifiers)] *= 0.4
        found.placeness[found.total(agrees) > 0] = 1
    return found


def _unlisted(keys: Sequence[str]) -> list[int]:
    listed, _ = gazetteer().entries(keys)
    return np.flatnonzero(np.bincount(listed, minlength=len(keys)) == 0).tolist()


def _parts(name: str, key: str) -> list[str]:
    """A name, then what follows it to say where it lies."""
    if _SEPARATOR.search(name):
        parts = [fold(part) for part in _SEPARATOR.split(name)]
        # Postal codes often follow: "Austin, TX 78701".
        parts = [" ".join(filter(str.isalpha, part.split())) for part in parts]
        return list(filter(None, parts)) or [key]
    words = key.split()
    if len(words) <= 5:
        for cut in range(max(len(words) - 2, 1), len(words)):
            if (tail := " ".join(words[cut:])).encode() in _area_keys():
                return [" ".join(words[:cut]), tail]
    return [key]


@cache
def _area_keys() -> frozenset[bytes]:
    """The usual names and the codes of countries and regions."""
    world = gazetteer()
    entries = np.flatnonzero(world.place < np.count_nonzero(world.kind))
    entries = entries[world.mass(entries) > 0.2 * world.weight[world.place[entries]]]
    return frozenset(key.lstrip(b"#") for key in world.keys[entries].tolist())


def _near(keys: Sequence[str]) -> list[tuple[int, str, int]]:
    """The listed keys within a slip or two of each key that is neither a place nor a word."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    by_length = defaultdict(list)
    for owner in _unlisted(keys):
        if len(keys[owner]) >= 4 and sum(map(str.isdigit, keys[owner])) <= 1:
            by_length[len(keys[owner])].append(owner)
    near = []
    for length, owners in by_length.items():
        slips = 1 if length < 8 else 2
        known = [k for n in range(length - slips, length + slips + 1) for k in _well_known(n)]
        for start in range(0, len(owners) if known else 0, 256):
            batch = owners[start : start + 256]
            asked = [keys[owner] for owner in batch]
            apart = cdist(asked, known, scorer=OSA.distance, score_cutoff=slips, dtype=np.uint8)
            rows, columns = np.divmod(np.flatnonzero(apart <= slips), len(known))
            near += [(batch[r], known[c], apart[r, c]) for r, c in zip(rows, columns, strict=True)]
    return near


@cache
def _well_known(length: int) -> list[str]:
    keys, lengths = _keys_worth_misspelling()
    return [key.decode(errors="ignore") for key in keys[lengths == length].tolist()]


@cache
def _keys_worth_misspelling() -> tuple[np.ndarray, np.ndarray]:
    world = gazetteer()
    keys = world.keys[world.mass(np.arange(len(world.keys))) >= 5000]
    keys = keys[np.append(True, keys[1:] != keys[:-1]) & ~np.strings.startswith(keys, b"#")]
    letters = keys.view(np.uint8).reshape(len(keys), -1)
    # In UTF-8 the bytes 10xxxxxx continue a letter.
    return keys, np.count_nonzero((letters > 0) & (letters >> 6 != 2), axis=1)
