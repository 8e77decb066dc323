"""The words between two phrases: how they join them, and whether any may be passed over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from semdb.english.tokens import Question
from semdb.english.weights import Features, score
from semdb.english.words import data, root, word_set

_COUNTING = frozenset(("exactly", "only", "just", "than", "least", "most", "with", "has", "have"))
_SUBJECTS = frozenset(("do", "they", "that", "with"))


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


def is_verb(word: str) -> bool:
    return root(word) in _verbs()


class Joints:
    """`names(token)` says whether it may echo a name, and `is_value` whether it is a cell's value.

    A word that could be a condition is never passed over: the question is declined instead.
    """

    def __init__(
        self, question: Question, names: Callable[[int], bool], is_value: Callable[[int], bool]
    ) -> None:
        self._question, self._is_value = question, is_value
        self.excuses = [self._excuse(at, names(at)) for at in range(len(question))]
        self.between = cache(self._between)

    def _between(self, start: int, end: int) -> Joint | None:
        kinds, skipped, features = set(), [], []
        for at in range(start, end):
            excuse, token = self.excuses[at], self._question.tokens[at]
            if excuse is None:
                return None
            if kind := joint_of(token.key):
                kinds.add(kind)
                features += ["passes a capital"] * (token.capital and token.key != "i")
                features += [f"passes '{token.key}'"] * (token.key in _operators())
            else:
                skipped.append(at)
                kinds.add("verb" if excuse.startswith("verb") else "none")
                features += [f"passes {excuse}", *["passes a capital"] * token.capital]
                features += [f"passes '{token.key}'"] * (token.key in _operators())
            features += ["passes a value"] * self._is_value(at)
        name = next((kind for kind in data("lexicon")["joints"] if kind in kinds), "none")
        return Joint(frozenset(kinds), name, (*skipped,), (*features,), score((*features,)))

    def _excuse(self, at: int, echoes: bool) -> str | None:
        """Why a token need not be part of any phrase, if it need not."""
        tokens = self._question.tokens
        token = tokens[at]
        if token.key == "one" and at and tokens[at - 1].key in _COUNTING:
            return None
        if joint_of(token.key):
            return "joint"
        if token.kind != "word" or self._is_value(at):
            return None
        after_number = any(t.kind == "number" for t in tokens[max(at - 3, 0) : at])
        if after_number and token.base in word_set("lexicon", "harmless", "units"):
            return "unit"
        if token.base in word_set("lexicon", "harmless", "words"):
            return "harmless word"
        if is_verb(token.key) and (place := self._verb_place(at)):
            return f"verb, {place}"
        return "echo" if echoes else None

    def _verb_place(self, at: int) -> str | None:
        """None where it may be an adjective or a state: "sold cars", "which cars were sold?"."""
        kinds = [joint_of(token.key) for token in self._question.tokens]
        before = kinds[at - 1] if at else "ask"
        after = kinds[at + 1] if at + 1 < len(kinds) else "stop"
        if before in ("ask", "all", "some", "of", "their", "for") or (
            at and self._question.tokens[at - 1].key in ("the", "many")
        ):
            return None
        if after not in ("stop", "and"):
            return "linking"
        return "closing" if _SUBJECTS.intersection(kinds[1:at]) or not before else None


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
