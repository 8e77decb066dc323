"""The words between two phrases: how they join them, and whether any may be passed over."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from semdb.english.tokens import Question
from semdb.english.weights import Features, score
from semdb.english.words import base, data, is_participle, phrases, root, word_set

_COUNTING = frozenset(("exactly", "only", "just", "than", "least", "most", "with", "has", "have"))
_RANKING = frozenset(("top", "bottom", "highest", "lowest", "first", "last"))
_SUBJECTS = frozenset(("do", "they", "who", "that", "with"))


@dataclass(frozen=True, slots=True)
class Joint:
    kinds: frozenset[str]
    name: str
    skipped: tuple[int, ...]
    """The tokens that are passed over, other than joining words."""
    features: Features
    score: float


NO_JOINT = Joint(frozenset(), "none", (), (), 0.0)


def joint_of(word: str) -> str | None:
    return _joints().get(word)


def is_operator(word: str) -> bool:
    return word in _operators()


def is_verb(word: str) -> bool:
    """Suppliers, payments and sites are no verbs, though they have the roots of some."""
    is_form = is_participle(word) and root(word) in _verbs()
    return is_form or base(word) in word_set("lexicon", "harmless", "verbs")


class Joints:
    """`echoes` are the tokens that may repeat a word of a name, and `values` those of cells.

    A word that could be a condition is never passed over: the question is declined instead.
    """

    def __init__(self, question: Question, echoes: set[int], values: set[int]) -> None:
        self._question, self._values = question, values
        self._kinds = [joint_of(token.key) for token in question.tokens]
        self.excuses = [self._excuse(at, at in echoes) for at in range(len(question))]
        self.between = cache(self._between)

    def _between(self, start: int, end: int) -> Joint | None:
        kinds, skipped, features = set(), [], []
        for at in range(start, end):
            excuse, token = self.excuses[at], self._question.tokens[at]
            if excuse is None:
                return None
            kinds.add(self._kinds[at] or ("verb" if excuse.startswith("verb") else "none"))
            kinds |= {token.key} & {"only"}
            if not self._kinds[at]:
                skipped.append(at)
                features.append(f"passes {excuse}")
            features += [f"passes '{token.key}'"] * (token.key in _operators())
            features += ["passes a capital"] * (token.capital and token.key != "i")
            features += ["passes a value"] * (at in self._values)
        name = next((kind for kind in data("lexicon")["joints"] if kind in kinds), "none")
        return Joint(frozenset(kinds), name, (*skipped,), (*features,), score((*features,)))

    def _excuse(self, at: int, echoes: bool) -> str | None:
        """Why a token need not be part of any phrase, if it need not."""
        tokens = self._question.tokens
        token = tokens[at]
        if token.key == "one" and at and tokens[at - 1].key in _COUNTING:
            return None
        if token.key in ("%", "percent") and at > 1 and tokens[at - 2].key in _RANKING:
            return None
        if joint_of(token.key):
            return "joint"
        if token.kind != "word" or at in self._values:
            return None
        after_number = any(t.kind == "number" for t in tokens[max(at - 3, 0) : at])
        if after_number and token.base in word_set("lexicon", "harmless", "units"):
            return "unit"
        if token.base in word_set("lexicon", "harmless", "words"):
            return "harmless word"
        if token.key in phrases(data("lexicon")["harmless"]["light"]) and not self._is_adjective(
            at
        ):
            return "harmless word"
        if is_verb(token.key) and (place := self._verb_place(at)):
            return f"verb, {place}"
        return "echo" if echoes else None

    def _verb_place(self, at: int) -> str | None:
        """None where it may be a state: "sold cars", "which cars were sold?"."""
        if self._is_adjective(at):
            return None
        if [*self._kinds, "stop"][at + 1] not in ("stop", "and"):
            return "linking"
        has_subject = _SUBJECTS.intersection(self._kinds[1:at]) or not self._kinds[at - 1]
        return "closing" if has_subject else None

    def _is_adjective(self, at: int) -> bool:
        opens = not at or self._kinds[at - 1] in ("ask", "all", "some", "of", "their", "for")
        return opens or self._question.tokens[at - 1].key in ("the", "many", "which", "each", "per")


@cache
def _joints() -> dict[str, str]:
    listed = reversed(data("lexicon")["joints"].items())
    return {word: kind for kind, words in listed for word in words.split()}


@cache
def _verbs() -> frozenset[str]:
    return frozenset(map(root, word_set("lexicon", "harmless", "verbs")))


@cache
def _operators() -> frozenset[str]:
    listed = ",".join(data("lexicon")["operators"].values())
    return frozenset(phrase.strip() for phrase in listed.split(","))
