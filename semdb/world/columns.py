"""Whether a column holds places, by its values and its title."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.world.candidates import UNLISTED, Candidates, exact, named
from semdb.world.gazetteer import CITY, CODE, COUNTRY, KINDS, gazetteer
from semdb.world.words import fold, lists, title_words

SAMPLE = 300
# The share of all codes of two and of three letters that are a country's, or a region's in
# some one country.
_BY_CHANCE = {(True, 2): 0.37, (True, 3): 0.015, (False, 2): 0.07, (False, 3): 0.003}


def distinct(column: pa.Array | pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """A column's distinct strings in sorted order, and each row's number among them."""
    strings = column.cast(pa.large_string()).fill_null("")
    values = strings.unique().sort()
    return values.to_pylist(), np.asarray(pc.index_in(strings, values)).astype(np.int64)


def is_text(column: pa.Array | pa.ChunkedArray) -> bool:
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def sample(names: Sequence[str], size: int = SAMPLE) -> list[str]:
    """The same spread of the names, whatever their order."""
    return sorted(filter(None, names), key=lambda name: (crc32(name.encode()), name))[:size]


def kind_in(title: str) -> int | None:
    """The kind of place that a title announces."""
    words = title_words(title)
    kinds = (k for k, kind in enumerate(KINDS) if words.intersection(lists()["kind_titles"][kind]))
    return next(kinds, None)


def read(names: Sequence[str], title: str) -> Candidates | None:
    """The candidates for a column's distinct names, or None if it does not hold places."""
    words = title_words(title)
    announced = kind_in(title) is not None or not words.isdisjoint(lists()["place_titles"])
    denied = not announced and not words.isdisjoint(lists()["other_titles"])
    placeholders = {"", *lists()["placeholders"]}
    some = [name for name in sample(names) if fold(name) not in placeholders]
    if not some:
        return None
    if np.mean([_is_code(name) for name in some]) >= 0.8:
        odds = 0 if announced else 12 if denied else 6
        if found := _codes(names, kind_in(title), odds):
            return found
    # A few codes prove little: a "state" may be ON or OFF.
    of_areas = kind_in(title) not in (None, CITY)
    found = named(some, misspelt=True, codes=of_areas and len(some) >= 5)
    # A short list of people's names can look like towns by luck.
    bar = 0.2 if announced else 0.85 if denied else 0.45 + 0.25 / len(some) ** 0.5
    if found.placeness.mean() < bar:
        return None
    of_areas |= bool(np.mean(gazetteer().kind[found.place[found.best()]] != CITY) > 0.6)
    return named(names, misspelt=True, codes=of_areas)


def _is_code(name: str) -> bool:
    code = name.strip()
    return len(code) in (2, 3) and code.isascii() and code.isalpha()


def _codes(names: Sequence[str], kind: int | None, odds: float) -> Candidates | None:
    """The candidates if the names are codes: with more than these log odds against chance."""
    world = gazetteer()
    codes = [name.strip().lower() if _is_code(name) else "" for name in names]
    found = exact([CODE + code for code in codes])
    # A system is the codes of all countries (-1), or those of one country's regions.
    system = np.where(world.kind[found.place] == COUNTRY, -1, world.country[found.place])
    given = set(codes) - {""}
    valid = {each: {codes[n] for n in found.owner[system == each]} for each in set(system)}
    evidence = {each: _evidence(given, valid[each], each < 0, kind) for each in sorted(valid)}
    if max(evidence.values(), default=0) <= odds:
        return None
    best = max(evidence, key=evidence.__getitem__)
    # A second system may share the column, as Canada's provinces do with the US states.
    floor = {each: 0.01 * (len(valid[each] - valid[best]) >= 3) for each in valid}
    found.weight *= [max(np.exp(evidence[each] - evidence[best]), floor[each]) for each in system]
    # Where many codes are unknown the scheme is another, and the known ones may be coincidences.
    unknown = 1 - len(set().union(*(valid[e] for e in valid if e == best or floor[e]))) / len(given)
    found.doubt[:] = unknown**2 / (1 - unknown)
    found.nowhere[:] = UNLISTED
    return found


def _evidence(given: set[str], valid: set[str], of_countries: bool, kind: int | None) -> float:
    """The log odds of one system of codes against random letters."""
    evidence = -8.0 if kind is not None and (kind == COUNTRY) != of_countries else 0.0
    for code in sorted(given):
        chance = _BY_CHANCE[of_countries, len(code)]
        evidence += np.log(0.95 / chance if code in valid else 0.05 / (1 - chance))
    return evidence
