"""What names say: of a column's content, and of the table that it points to."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

from semdb.tables.discovery import words as vocabulary

_WORD = re.compile(r"[A-Z]+s?(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")
_PLURALS = (
    ("people", "person"),
    ("movies", "movie"),
    ("ies", "y"),
    ("sses", "ss"),
    ("tuses", "tus"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("xes", "x"),
)
_MARKERS = vocabulary.IDENTIFYING | vocabulary.NUMBERING
_TABLE_PREFIXES = {"tbl", "dim", "ref", "lkp", "stg", "raw"}


class Name:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = words = _split(text)
        self.stem = tuple(w for w in words if w not in _MARKERS and w not in _TABLE_PREFIXES)
        """The words that say of what: ('ship', 'method') in ShipMethodID."""
        first, last = (words[0], words[-1]) if words else ("", "")
        self.numbering = last in vocabulary.NUMBERING
        """`order_no` may identify, while `page_number` may count."""
        self.identifying = last in vocabulary.IDENTIFYING or first in ("id", "fk", "pk")
        self.coded = self.identifying or last in vocabulary.CODES or first in vocabulary.POSTAL
        self.coded |= words[-2:-1] == ("code",)
        counts = len(words) > 1 and first in (*vocabulary.NUMBERING, "n", "total", "count")
        measures = not vocabulary.MEASURES.isdisjoint(words)
        self.measure = not self.coded and (counts or (measures and not self.numbering))
        self.row_number = bool(words) and set(words) - _MARKERS <= vocabulary.ROW_NUMBERS
        self.row_number = (self.row_number and bool(self.stem)) or words == ("row", "name")
        self.generic = self.row_number or set(self.stem) <= vocabulary.LABELS
        """`id`, `code` or `name`, which two tables share without meaning the same."""

    def ends_in(self, words: frozenset[str]) -> bool:
        return bool(self.words) and self.words[-1] in words

    def mentions(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)


class Likeness(IntEnum):
    NONE = 0
    PARTLY = 1  # ShipVia and Shippers; manager_id and employees
    ENDING = 2  # original_language_id and language
    WHOLLY = 3  # language_id and language


def likeness(name: Name, other: Name) -> Likeness:
    """How far a column's name says that it holds what `other`, a table or column, is named for."""
    return _likeness(name.stem, other.stem)


@lru_cache(maxsize=2**16)
def _likeness(mine: tuple[str, ...], theirs: tuple[str, ...]) -> Likeness:
    if not mine or not theirs:
        return Likeness.NONE
    if mine[-1] in vocabulary.LABELS and len(mine) > 1 and theirs[-1] not in vocabulary.LABELS:
        mine = mine[:-1]
    joined, wanted = "".join(mine), "".join(theirs)
    if joined == wanted:
        return Likeness.WHOLLY
    if any("".join(mine[at:]) == wanted for at in range(1, len(mine))):
        return Likeness.ENDING
    initials = "".join(word[0] for word in theirs)
    if joined == initials or any(_akin(a, b) for a in mine for b in theirs):
        return Likeness.PARTLY
    return Likeness.NONE


@lru_cache(maxsize=2**16)
def _akin(one: str, other: str) -> bool:
    """Whether one word is the other, cut short (cust), contracted (dept) or in a compound."""
    short, long = sorted((one, other), key=len)
    if len(short) < 3:
        return False
    if long.startswith(short) or (len(short) > 3 and long.endswith(short)):
        return True
    letters = iter(long)
    contracted = len(short) <= 4 and not set("aeiou") & set(short[2:]) and short[0] == long[0]
    return contracted and short[-1] == long[-1] and all(letter in letters for letter in short)


def _split(text: str) -> tuple[str, ...]:
    words = [_singular(word.lower()) for word in _WORD.findall(text)]
    last = words[-1] if words else ""
    if last not in _MARKERS | vocabulary.CODES | vocabulary.ENDING_IN_ID:
        # Names run together, as in `customerid`, `deptno` and `tailnum`.
        suffixes = ("id", "code", "key", "num", "number", "name")
        for suffix in suffixes:
            if last.endswith(suffix) and len(last) > len(suffix) + 3 * (suffix == "key"):
                words[-1:] = [_singular(last.removesuffix(suffix)), suffix]
        if re.fullmatch(r".*[^aeiouhg]no", last):
            words[-1:] = [last.removesuffix("no"), "no"]
    return tuple(words)


def _singular(word: str) -> str:
    for plural, singular in _PLURALS:
        if word.endswith(plural):
            return word.removesuffix(plural) + singular
    if len(word) > 2 and not word.endswith(("ss", "us", "is")) and word not in vocabulary.CODES:
        return word.removesuffix("s")
    return word
