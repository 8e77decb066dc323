"""How one word may be like another: as its stem, a slip, or a short form."""

from __future__ import annotations

from rapidfuzz.distance import OSA

from semdb.english.naming import is_whole
from semdb.english.words import base, bases, is_participle, is_word, root, senses, word_set


def likeness(word: str, other: str) -> str | None:
    """How a question's word is like `other`, the base of a word in a name."""
    if base(word) == other:
        return "exact"
    short, long = sorted((root(word), root(other)), key=len)
    if word in ("not", "count"):
        return None
    # An action is no actor, though one who acted is.
    is_firm = len(short) > 3 or short in (base(word), other) or is_participle(word)
    if (short == long and is_firm) or (len(short) >= 5 and long.startswith(short)):
        return "stem"
    if len(word) < 4 or not other.isalpha():
        return None
    is_proper = is_word(readable(other))
    slips = (len(other) >= 4) + (len(other) >= 8)
    if OSA.distance(base(word), other, score_cutoff=2) <= slips and not (
        is_word(word) and is_proper
    ):
        return "typo"
    if len(other) >= 3 and word.startswith(other):
        return "prefix" if is_proper else "abbreviation"
    letters = iter(word)
    if not is_whole(other) and not is_proper and 1 < len(other) <= 4 and other[0] == word[0]:
        return "contraction" if all(letter in letters for letter in other) else None
    return "compound" if len(word) > 4 and other.endswith(base(word)) else None


def are_apart(word: str, other: str) -> bool:
    """Weight and height are near in the space, but the thesaurus knows both, and apart."""
    alike = senses("synonyms")
    is_telling = other in alike and other not in word_set("thesaurus", "vague")
    return is_telling and word in alike and other not in map(bases, alike[word])


def readable(word: str) -> str:
    """A word that has this base."""
    spellings = (word, word + "e", word.removesuffix("i") + "y")
    return next(filter(is_word, reversed(spellings) if word[-1] == "i" else spellings), word)
