"""Numbers as people type them: 1,200, 2.5k, minus 3, twenty-five, a million."""

from __future__ import annotations

import math
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from semdb.english.catalog import Profile
from semdb.english.linking.item import Item
from semdb.english.tokens import Question
from semdb.english.words import base, data, phrases

MOST_DIGITS = 30
AS_NEAR = 1.0
"""A unit may be the column's unless it leaves a number this much further off, in logs."""


class Quantity(Decimal):
    unit = ""
    """The word after it, which may be one."""

    def measured_as(self, profile: Profile) -> list[Decimal]:
        """In the unit that the column's name gives. Else as typed, and in any that fits as well."""
        units = data("lexicon")["numbers"]["units"].values()
        sizes: dict[str, float] = next((sizes for sizes in units if self.unit in sizes), {})
        if unit := next((word for word in reversed(profile.words) if word in sizes), None):
            return [self._converted(sizes, unit)]
        smaller = data("lexicon")["numbers"]["smaller"].get(self.unit)
        if not (smaller and profile.typical and self > 0):
            return [self]
        other = self._converted(sizes, smaller)
        own_gap, other_gap = (abs(math.log(float(n) / profile.typical)) for n in (self, other))
        return [self, other] if other_gap < own_gap + AS_NEAR else [self]

    def _converted(self, sizes: dict[str, float], unit: str) -> Decimal:
        converted = self * Decimal(str(sizes[self.unit])) / Decimal(str(sizes[unit]))
        return Decimal(f"{converted.normalize():f}")


def numbers(question: Question) -> Iterator[Item]:
    ordinals = phrases(data("lexicon")["numbers"]["ordinals"])
    times = phrases(data("lexicon")["numbers"]["times"])
    keys, start = [*(token.key for token in question.tokens), ""], 0
    while start < len(question):
        key, end = keys[start], start + 1
        if key in ordinals:
            yield Item.of(start, end, "ordinal", ordinals.index(key) + 2)
        elif key in times:
            yield Item.of(start, end, "times", Decimal(times.index(key) + 1))
        elif key.isdecimal() and keys[end] in ("nd", "rd", "th") and question.is_glued(end):
            yield Item.of(start, end + 1, "ordinal", int(key))
        elif not question.is_glued(start):
            for end, value in _from(question, keys, start):
                first = start - _is_signed(question, start)
                number = Quantity(value if first == start else -value)
                number.unit = base(keys[end])
                yield Item.of(first, end, "number", number, *("number word",) * (end - first))
        start = end


def _from(question: Question, keys: list[str], start: int) -> list[tuple[int, Decimal]]:
    """The longest number that starts here; for `40m`, which may be metres, the shorter too."""
    key, end, multiples = keys[start], start + 1, data("lexicon")["numbers"]["multiples"]
    if question.tokens[start].kind == "quoted":
        key = question.tokens[start].text
    if key.replace(",", "").replace(".", "", 1).isdecimal() and len(key) <= MOST_DIGITS:
        value = Decimal(key.replace(",", ""))
    elif key in _words() or (key == "a" and len(keys[end]) > 2 and keys[end] in multiples):
        value = Decimal(_words().get(key, 1))
        units = end + (keys[end] == "-")
        if value >= 20 and 0 < _words().get(keys[units], 0) < 10:
            value, end = value + Decimal(_words()[keys[units]]), units + 1
    else:
        return []
    shorter = [(end, value)] if keys[end] == "m" else []
    while keys[end] in multiples:
        value, end = value * int(multiples[keys[end]]), end + 1
    return [*shorter, (end, Decimal(int(value)) if value == int(value) else value)]


def _is_signed(question: Question, start: int) -> bool:
    if start == 0:
        return False
    sign = question.tokens[start - 1]
    stands_apart = not question.text[sign.start - 1 : sign.start].isalnum()
    is_dash = sign.key == "-" and stands_apart and sign.end == question.tokens[start].start
    return is_dash or sign.key in ("minus", "negative")


@cache
def _words() -> dict[str, float]:
    lists = data("lexicon")["numbers"]
    small = {word: value for value, word in enumerate(phrases(lists["small"]))}
    tens = {word: 10 * value for value, word in enumerate(phrases(lists["tens"]), 2)}
    return small | tens | lists["others"]
