"""Where a string lies, judged by that string alone, so that no row depends on another."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from semdb.world import facts
from semdb.world.candidates import AGREES, Candidates, exact, named
from semdb.world.columns import SAMPLE, distinct, is_text, sample
from semdb.world.gazetteer import CITY, CODE, gazetteer, spans
from semdb.world.words import fold, lists

LIKELY = 0.3  # A place less likely than this is too doubtful to give.
LONGEST_PLACE, LONGEST_NAME = 4, 14  # In words. Anything longer than a name is prose.
_LONGEST_TEXT = 120


def locate(names: pa.Array, *, within_text: bool) -> pa.Table:
    """The latitude, longitude, country and region of each name, or of a place named within it."""
    strings, name = distinct(names)
    place = _likeliest(named(strings, misspelt=False))
    if within_text:
        inner = _likeliest(_within(strings))
        place = np.where(inner >= 0, inner, place)
    wanted = ("latitude", "longitude", "country", "region")
    return pa.table({fact: facts.values(fact, place) for fact in wanted}).take(name)


def places_in(names: pa.Array) -> Literal["whole", "within"] | None:
    """Whether a column's strings are places, or name places within them. Quick and rough."""
    if not is_text(names):
        return None
    strings = names.drop_null().unique()[:SAMPLE].to_pylist()
    some = sample(strings, 100)
    short = [string for string in some if len(string) <= _LONGEST_TEXT]
    if not short:
        return None
    # Most columns are dismissed on a third of the sample.
    if len(short) > 32 and np.count_nonzero(_within(short[:32]).placeness > 0.5) < 3:
        return None
    if named(short, misspelt=False).placeness.sum() >= 0.5 * len(some):
        return "whole"
    return "within" if np.sum(_within(short).placeness > 0.8) >= 0.3 * len(some) else None


def _likeliest(found: Candidates) -> np.ndarray:
    best = found.best()
    best = best[found.chances()[best] >= LIKELY]
    place = np.full(len(found.nowhere), -1)
    place[found.owner[best]] = found.place[best]
    return place


def _within(texts: Sequence[str]) -> Candidates:
    """The candidates of all the phrases in each text that are likely to name a place."""
    world = gazetteer()
    streets, placeholders = set(lists()["streets"]), set(lists()["placeholders"])
    keys, extents = [], []
    for number, text in enumerate(texts):
        words = fold(text).split() if len(text) <= _LONGEST_TEXT else []
        for stop in range(1, len(words) + 1 if len(words) <= LONGEST_NAME else 0):
            if stop == len(words) or words[stop] not in streets:
                for start in range(max(stop - LONGEST_PLACE, 0), stop):
                    key = " ".join(words[start:stop])
                    keys.append("" if key in placeholders else key)
                    extents.append((number, (1 << stop) - (1 << start)))
        if 1 < len(words) <= LONGEST_NAME and text.rstrip(" .)").endswith(words[-1].upper()):
            # A closing code, as in "Paris Municipal, TX", can only confirm another phrase.
            keys.append(CODE + words[-1])
            extents.append((number, 0))
    phrases = exact(keys)
    text_of, covers = np.array(extents, dtype=int).reshape(-1, 2).T
    listed = np.flatnonzero(phrases.total(phrases.weight))

    # Pair the candidates of one text. "York" gives way to "New York"; "Texas" confirms "Paris".
    outer, inner = _pairs(text_of[listed])
    outer, inner = listed[outer], listed[inner]
    covered = (covers[outer] | covers[inner] == covers[outer]) & (outer != inner)
    standing = covers > 0
    standing[inner[covered & (phrases.placeness[outer] > 0.5)]] = False
    owner, place, phrase = text_of[phrases.owner], phrases.place, phrases.owner
    is_area = world.kind[place] != CITY
    areas: list[list[int]] = [[] for _ in texts]
    # An area named by a town's own phrase, such as the province of Madrid, confirms nothing.
    last = np.full(len(texts), -1)
    np.maximum.at(last, owner[is_area], phrase[is_area])
    for row in np.flatnonzero(is_area & (phrase == last[owner])):
        areas[owner[row]].append(int(place[row]))
    found = Candidates(
        owner, place, phrases.weight, np.full(len(texts), 40.0), np.zeros(len(texts))
    )
    confirmed = found.within(areas) & (covers[phrase] & covers[last[owner]] == 0)
    confirmed &= phrase != last[owner]
    placeness = phrases.placeness[phrase]
    placeness = np.where(confirmed, 1 - (1 - placeness) / (1 + placeness * AGREES), placeness)
    placeness *= standing[phrase]
    np.maximum.at(found.placeness, owner, placeness)
    # A town says more than the area that it lies in.
    favour = np.where(confirmed, 1e4, np.where(is_area, 0.3, 1))
    found.weight = phrases.weight * favour * placeness * (placeness > 0.5)
    return found


def _pairs(group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every ordered pair of positions in the same group, given sorted groups."""
    return spans(group.searchsorted(group), group.searchsorted(group, "right"))
