"""Words that mean the same over any database: operators and adjectives."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from semdb.english.linking.item import Item
from semdb.english.tokens import Question
from semdb.english.words import base, data, is_word, phrases

LONGEST = 6


@dataclass(frozen=True)
class Scale:
    """What an adjective measures, and in which direction."""

    name: str
    sign: int
    columns: tuple[str, ...] = ()
    dates: int = 0
    """1 if a later date is more of it, -1 if less, and 0 if it does not measure dates."""

    @property
    def is_plain(self) -> bool:
        """Whether it measures anything at all, as "high" and "most" do."""
        return self.name in ("", "number")

    def times(self, sign: int) -> Scale:
        return Scale(self.name, self.sign * sign, self.columns, self.dates)


def operators(question: Question) -> Iterator[Item]:
    keys = [_respelt(token.key) for token in question.tokens]
    for start in range(len(keys)):
        for end in range(start + 1, min(start + LONGEST, len(keys)) + 1):
            phrase = " ".join(keys[start:end])
            for symbol, meaning in _meanings().get(phrase, ()):
                if phrase in ("least", "most") and keys[start - 1 : start] == ["at"]:
                    continue
                if symbol == "plain" and keys[start - 1 : start] == ["how"]:
                    if phrase == "many":
                        continue
                    symbol = "asked"
                if phrase in ("top", "bottom") and any(
                    t.kind == "number" for t in question.tokens[end : end + 1]
                ):
                    symbol = "leading"
                length = ("operator word",) * (end - start)
                item = Item.of(start, end, symbol, meaning, f"{symbol} '{phrase}'", *length)
                item.cue = phrase
                yield item


@cache
def scale_called(name: str) -> Scale:
    [scale] = [scale for scale in data("lexicon")["scales"] if scale.get("name", "") == name]
    return Scale(name, 1, tuple(map(base, phrases(scale["columns"]))), scale.get("dates", 0))


def _respelt(word: str) -> str:
    if len(word) < 5 or word in _meanings() or is_word(word):
        return word
    near = process.extractOne(word, list(_meanings()), scorer=OSA.distance, score_cutoff=1)
    return near[0] if near else word


@cache
def _meanings() -> dict[str, list[tuple[str, Any]]]:
    found: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for name, listed in data("lexicon")["operators"].items():
        symbol, _, meaning = name.partition(":")
        for phrase in phrases(listed):
            found[phrase].append((symbol, meaning or symbol))
    for entry in data("lexicon")["scales"]:
        for unit in phrases(entry.get("units", "")):
            found[unit].append(("unit", scale_called(entry["name"])))
        for side, sign in (("up", 1), ("down", -1)):
            scale = scale_called(entry.get("name", "")).times(sign)
            for forms in phrases(entry.get(side, "")):
                for symbol, spellings in zip(("plain", "more", "most"), forms.split(), strict=True):
                    for word in spellings.split("/"):
                        found[word].append((symbol, scale))
                        if symbol == "more" and f"or {word}" not in found:
                            found[f"or {word}"].append(("orelse", scale))
    return dict(found)
