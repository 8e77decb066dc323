"""Where a text names things, and where its sentences end."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

LONGEST_SENTENCE = 1_000
LONGEST_CODE = 4

_TOKEN = re.compile(r"[^\W_]+|[^\w\s-]")
# Taken off, so that "leaks", "crashes" and "caches" meet their singulars.
_PLURAL = re.compile(r"(?:(?<=ss|ch|sh)|(?<=x))es?$|(?<!s)s$")
_ABBREVIATIONS = ("e.g", "i.e", "al", "vs", "cf", "ca", "approx", "fig", "dr", "mr", "mrs", "st")
_END = re.compile(
    "[.!?]"
    + "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
    + r"[\"”)]?\s"
    # A line that goes on in lower case was only wrapped.
    + r"|\n(?!(?-i:[a-z]))|[。！？]",  # noqa: RUF001
    re.IGNORECASE,
)


class Mention(NamedTuple):
    start: int
    end: int
    name: str

    def moved(self, by: int) -> Mention:
        return Mention(self.start + by, self.end + by, self.name)


Finder = Callable[[str], list[Mention]]
"""The mentions in a text, in order."""


class Names:
    """Finds the longest names in one pass, whatever their case, hyphens or plural ending."""

    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` gives the name that each spelling stands for."""
        self._names: dict[tuple[str, ...], tuple[str, str]] = {}
        for spelling, name in names.items():
            self._names.setdefault(tuple(map(_key, _TOKEN.findall(spelling))), (spelling, name))
        self._beginnings = {key[:n] for key in self._names for n in range(1, len(key) + 1)}

    def __call__(self, text: str) -> list[Mention]:
        tokens = list(_TOKEN.finditer(text))
        keys, found, first = [_key(token[0]) for token in tokens], [], 0
        while first < len(keys):
            longest, stop, after = None, first + 1, first + 1
            while stop <= len(keys) and (key := tuple(keys[first:stop])) in self._beginnings:
                start, end = tokens[first].start(), tokens[stop - 1].end()
                if key in self._names and _may_spell(text[start:end], self._names[key][0]):
                    longest, after = Mention(start, end, self._names[key][1]), stop
                stop += 1
            if longest:
                found.append(longest)
            first = after
        return found


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. One that runs on is cut between words."""
    start = 0
    for end in [*(found.end() for found in _END.finditer(text)), len(text)]:
        while start < end:
            limit = start + LONGEST_SENTENCE
            stop = end if end <= limit else text.rfind(" ", start, limit) + 1 or limit
            if words := text[start:stop].lstrip():
                yield stop - len(words), stop - len(words) + len(words.rstrip())
            start = stop


@lru_cache(maxsize=65_536)
def _key(token: str) -> str:
    token = token.casefold()
    if len(token) <= 3:
        return token
    stem = _PLURAL.sub("", token)
    return stem[:-2] + "y" if stem.endswith("ie") else stem  # "batteries"


def _may_spell(text: str, spelling: str) -> bool:
    """In a short code case counts, or NO, As and WAS would be found everywhere."""
    is_code = len(spelling) <= (LONGEST_CODE if spelling.isupper() else 2) and spelling.isalpha()
    return not is_code or text.startswith(spelling)
