"""A masked sentence as plain words, each with its kind, its sign and its stem."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

ARTICLES = ("the", "a", "an")

_TOKEN = re.compile(r"HEAD|TAIL|OTHER|-[a-z]{3,}ed\b|[^\W_A-Z]+(?:\.\d+)?|[,;:?=&]")
_ASIDE = re.compile(r"\([^()]*\)")
_ENDING = re.compile(r"(?<=...)(ing|ed|en|es|e|s)$")
# Entities in a list, or side by side. A comma alone may as well end a phrase.
_LIST = re.compile(r"[ABE](?:(?:,?w?[ABE])*,?kw{0,2}[ABE]|[ABE])+")
_FINITE = re.compile(r"x?[vihu]")


class Word(NamedTuple):
    text: str
    kind: str
    """A letter, as english.toml explains."""
    sign: int = 0
    stem: str = ""


def words_of(masked: str) -> list[Word]:
    """Without asides and fillers, and with a list of entities as one."""
    for phrase, plain in _phrases():
        masked = phrase.sub(plain, masked)
    masked = _ASIDE.sub(lambda a: a[0] if re.search("HEAD|TAIL", a[0]) else " ", masked)
    order = iter("AB")
    words = [
        Word(text, next(order)) if text in ("HEAD", "TAIL") else _word(text)
        for text in _TOKEN.findall(masked)
    ]
    return _without_lists([word for word in _in_place(words) if word.kind != "-"])


def kinds_of(words: list[Word]) -> str:
    return "".join(word.kind for word in words)


def is_name(text: str) -> bool:
    """Whether it could name a thing, as "no", "12" or "salt caused rust" could not."""
    inner = map(_word, text.lower().split()[1:-1])
    is_clause = any(w.kind in "ihx" or (w.kind == "v" and w.text[-1] in "dst") for w in inner)
    return any(map(str.isalpha, text)) and text.lower() not in _lexicon() and not is_clause


def has_verb(text: str) -> bool:
    return any(_word(token).kind in "vui" for token in _TOKEN.findall(text.lower()))


def is_valuing(word: Word) -> bool:
    return word.stem in _english()["valuing"]


def is_unknown_deed(word: Word) -> bool:
    is_deed = word.kind in "uw" and word.text.endswith(("ing", "ed"))
    return is_deed and word.stem not in _english()["applying"]


def _in_place(words: list[Word]) -> Iterator[Word]:
    edge = [Word("", "-")]
    for before, word, after in zip(edge + words, words, words[1:] + edge, strict=False):
        kind = _kind_between(before, word, after)
        yield word if kind == word.kind else word._replace(kind=kind)


def _kind_between(before: Word, word: Word, after: Word) -> str:
    """What only its neighbours tell of a word."""
    is_past = word.text.endswith(("ed", "fell", "rose", "grew", "en"))
    is_attribute = before.text in ("", *ARTICLES, "of", "in", "with") or before.kind == "v"
    if word.kind in "vg" and after.text in ("in", "of") and not is_past:
        return "n"  # an increase in
    if word.kind in "vu" and (is_attribute or (word.text == "lower" and before.kind in "ihut")):
        return "j" if word.sign else "w"  # the reduced flow
    if word.kind == "m" and before.kind == "A" and word.sign:
        return "v"  # A-induced B
    if word.kind == "w" and before.kind in "ix" and after.kind == "b":
        return "u"  # is driven by
    if word.kind == "w" and word.text.endswith("s") and after.text in ARTICLES:
        return "u"  # drives the
    if word.text == "to" and after.kind == "v" and before.text not in _english()["attesting"]:
        return "q"  # fitted to reduce
    return word.kind


def _without_lists(words: list[Word]) -> list[Word]:
    kinds, kept, place = kinds_of(words), [], 0
    for found in _LIST.finditer(kinds):
        start, end = found.span()
        # In "A cut B and C rose", the last entity begins a clause.
        if "k" in found[0] and re.search("[vu][^ct,]{0,3}$", kinds[max(0, start - 4) : start]):
            end = start + found[0].rindex("k") if _FINITE.match(kinds, end) else end
        named = [word for word in words[start:end] if word.kind in "AB"]
        if len(named) < 2:
            kept += [*words[place:start], *(named or [words[start]])]
            place = end
    return kept + words[place:]


@lru_cache(maxsize=65_536)
def _word(text: str) -> Word:
    if known := _lexicon().get(text):
        return known
    if text.startswith("-"):
        return _word(text[1:])._replace(text=text, kind="m")
    if text[0].isdigit() or (len(text) > 6 and text.endswith("ly")):
        return Word(text, "-")
    is_verb = len(text) > 4 and text.endswith("ed") and not text.endswith("eed")
    return Word(text, "u" if is_verb else "w", 0, _ENDING.sub("", text))


@cache
def _lexicon() -> dict[str, Word]:
    english, words = _english(), []
    for way, sign in (("up", 1), ("down", -1)):
        for kind, endings in reversed(english["endings"].items()):
            stems = english[way].split()
            words += [Word(stem + end, kind, sign, stem) for stem in stems for end in endings]
        for kind, texts in english["irregular"][way].items():
            words += [Word(text, kind, sign, text) for text in texts.split()]
    for kind, texts in english["kinds"].items():
        words += [Word(text, kind, 0, text) for text in texts.split()]
    return {word.text: word for word in [*words, Word("OTHER", "E")]}


@cache
def _phrases() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(phrase), plain) for phrase, plain in _english()["phrases"].items()]


@cache
def _english() -> dict[str, Any]:
    return tomllib.loads(files("semdb.extraction").joinpath("english.toml").read_text("utf-8"))
