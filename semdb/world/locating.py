"""Where a string lies, judged by that string alone, so that no row depends on another."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from semdb.world import facts
from semdb.world.candidates import AGREES, UNLISTED, Candidates, exact, named
from semdb.world.columns import SAMPLE, distinct, is_text, sample
from semdb.world.gazetteer import CITY, CODE, gazetteer, spans
from semdb.world.words import fold, lists

LOCATED = ("latitude", "longitude", "country", "region", "climate_group")
LIKELY = 0.3  # A place less likely than this is too doubtful to give.
LONGEST_PLACE, LONGEST_NAME = 4, 14  # In words. Anything longer than a name is prose.
_LONGEST_TEXT = 120


def locate(names: pa.Array, *, within_text: bool) -> pa.Table:
    """The `LOCATED` facts of each name, or of a place named within it."""
    strings, name = distinct(names)
    place = _likeliest(named(strings, misspelt=False))
    if within_text:
        inner = _likeliest(mentioned(strings))
        place = np.where(inner >= 0, inner, place)
    return pa.table({fact: facts.values(fact, place) for fact in LOCATED}).take(name)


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
    if len(short) > 32 and np.count_nonzero(mentioned(short[:32]).placeness > 0.5) < 3:
        return None
    if named(short, misspelt=False).placeness.sum() >= 0.5 * len(some):
        return "whole"
    return "within" if np.sum(mentioned(short).placeness > 0.8) >= 0.3 * len(some) else None


def _likeliest(found: Candidates) -> np.ndarray:
    best = found.best()
    best = best[found.chances()[best] >= LIKELY]
    place = np.full(len(found.nowhere), -1)
    place[found.owner[best]] = found.place[best]
    return place


def mentioned(texts: Sequence[str], *, expected: bool = False) -> Candidates:
    """The candidates of all the phrases in each text that are likely to name a place.

    Where places are `expected`, a whole text such as "Hull" is one, though it is also a word.
    """
    listed = [(n, key, words) for n, text in enumerate(texts) for key, words in _phrases(text)]
    phrases = exact([key for _, key, _ in listed])
    text, words = np.array([(n, words) for n, _, words in listed], dtype=int).reshape(-1, 2).T
    phrase, count = phrases.owner, len(texts)
    if expected:
        sizes = np.array([len(fold(each[:_LONGEST_TEXT]).split()) for each in texts], int)
        phrases.placeness[(words + 1 == 2.0 ** sizes[text]) & (phrases.placeness > 0)] = 1
    found = Candidates(
        text[phrase],
        phrases.place,
        phrases.weight,
        np.full(count, UNLISTED),
        np.zeros(count),
        np.zeros(count),
    )
    is_area = gazetteer().kind[found.place] != CITY
    confirmed = _confirmed(found, is_area, phrase, words)
    placeness = phrases.placeness[phrase]
    placeness = np.where(confirmed, 1 - (1 - placeness) / (1 + placeness * AGREES), placeness)
    placeness *= _standing(phrases, text, words)[phrase]
    np.maximum.at(found.placeness, found.owner, placeness)
    # A town says more than the area that it lies in.
    favour = np.where(confirmed, 1e4, np.where(is_area, 0.3, 1))
    found.weight = found.weight * favour * placeness * (placeness > 0.5)
    return found


def _phrases(text: str) -> Iterator[tuple[str, int]]:
    """Each run of words that may name a place, with a bit set for each word that it covers."""
    words = fold(text).split() if len(text) <= _LONGEST_TEXT else []
    if len(words) > LONGEST_NAME:
        return
    for stop in range(1, len(words) + 1):
        if stop == len(words) or words[stop] not in lists()["streets"]:
            for start in range(max(stop - LONGEST_PLACE, 0), stop):
                if (key := " ".join(words[start:stop])) not in lists()["placeholders"]:
                    yield key, (1 << stop) - (1 << start)
    # A closing code, as in "Paris Municipal, TX", covers nothing: it can only confirm a town.
    if len(words) > 1 and text.rstrip(" .)").endswith(words[-1].upper()):
        yield CODE + words[-1], 0


def _standing(phrases: Candidates, text: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The phrases that are not part of a longer place name, as "York" is of "New York"."""
    likely = np.flatnonzero(phrases.placeness > 0.5)
    inner, outer = spans(text[likely].searchsorted(text), text[likely].searchsorted(text, "right"))
    outer = likely[outer]
    standing = words > 0
    standing[inner[(words[outer] | words[inner] == words[outer]) & (outer != inner)]] = False
    return standing


def _confirmed(
    found: Candidates, is_area: np.ndarray, phrase: np.ndarray, words: np.ndarray
) -> np.ndarray:
    """The candidates that lie in the last area their text names: "Texas" confirms "Paris"."""
    last = np.full(len(found.nowhere), -1)
    np.maximum.at(last, found.owner[is_area], phrase[is_area])
    last = last[found.owner]
    areas: list[list[int]] = [[] for _ in found.nowhere]
    for row in np.flatnonzero(is_area & (phrase == last)):
        areas[found.owner[row]].append(int(found.place[row]))
    # "Madrid" is also a province, which cannot vouch for the same word.
    return found.within(areas) & (words[phrase] & words[last] == 0) & (phrase != last)
