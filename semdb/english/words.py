"""The word lists, and the forms in which words are compared."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

DATA = Path(__file__).with_name("data")
_WORD = re.compile(r"[^\W_]+")
_SUFFIX = re.compile(r"(?<=\w{3})(ment|ance|ence|ion|ing|ed|er|or|al|e)$")


@cache
def data(name: str) -> dict[str, Any]:
    return tomllib.loads((DATA / f"{name}.toml").read_text(encoding="utf-8"))


def phrases(listed: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listed.split(",") if phrase.strip()]


def fold(text: str) -> str:
    """Without case, accents or punctuation. `fold_sql` must agree with it."""
    letters = unicodedata.normalize("NFD", text.lower())
    return " ".join(_WORD.findall("".join(c for c in letters if not unicodedata.combining(c))))


def fold_sql(text: str) -> str:
    return rf"trim(regexp_replace(lower(strip_accents({text})), '[^\pL\pN]+', ' ', 'g'))"


@lru_cache(maxsize=2**16)
def base(word: str) -> str:
    """One form for a singular and its plural, which need not be a word."""
    word = _regular().get(word, word)
    if len(word) > 2 and not word.endswith(("ss", "us", "is")):
        word = word.removesuffix("s")
    return re.sub(r"(?<=\w\w[sxzhio])e$", "", re.sub(r"(?<=\w[^aeiou])y$", "i", word))


@lru_cache(maxsize=2**16)
def root(word: str) -> str:
    """One form for `enrol`, `enrolled` and `enrollment`."""
    return re.sub(r"(.)\1$", r"\1", base(_SUFFIX.sub("", _SUFFIX.sub("", base(word)))))


def bases(phrase: str) -> str:
    return " ".join(map(base, phrase.split()))


@cache
def word_set(file: str, *keys: str) -> frozenset[str]:
    """The bases of a list's words."""
    listed = data(file)
    for key in keys:
        listed = listed[key]
    return frozenset(map(bases, phrases(str(listed))))


@cache
def senses(section: str) -> dict[str, set[str]]:
    """By its bases, the phrases that share a line of the thesaurus with each phrase."""
    alike: dict[str, set[str]] = defaultdict(set)
    for line in data("thesaurus")[section].splitlines():
        for phrase in phrases(line):
            alike[bases(phrase)] |= set(phrases(line)) - {phrase}
    return dict(alike)


@lru_cache(maxsize=2**16)
def is_word(word: str) -> bool:
    """Whether it is an ordinary word or name, and so neither a slip nor an abbreviation."""
    from semdb.world.gazetteer import gazetteer

    return len(word) > 3 and len(gazetteer().entries([word, word.removesuffix("s")])[1]) > 0


def is_participle(word: str) -> bool:
    """Whether it is a form of a verb such as "sold" or "costing". Some nouns look the same."""
    is_irregular = word in _regular() and _regular()[word] not in data("lexicon")["irregular nouns"]
    return is_irregular or (len(word) > 4 and re.search("([^e]ed|ing)$", word) is not None)


@cache
def _regular() -> dict[str, str]:
    forms = data("lexicon")["irregular nouns"] | data("lexicon")["irregular verbs"]
    return {form: word for word, listed in forms.items() for form in phrases(listed)}
