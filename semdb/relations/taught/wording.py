"""How examples are put to the language model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from semdb.space.decoder import Decoder

MOST_CHARACTERS = 120
NOUNS_TRIED = 3
DASH = "\N{EN DASH}"

Pairs = list[tuple[str, str]]


@dataclass
class Wording:
    """What stands before a head, and between it and its tail."""

    before: str = "*"
    between: str = DASH

    @classmethod
    def best(cls, decoder: Decoder, shots: Pairs, others: Pairs, name: str) -> Wording:
        """The plain list, or "The author of Emma is Jane Austen", whichever fits the examples.

        The noun is the relation's name, or one that the model supplies. From a list alone, a
        small model drifts to any related word.
        """
        plain = cls()
        if not others:
            return plain
        questions = [f"{plain.question(head)} {clipped(tail)}, the" for head, tail in shots]
        state = decoder.ask(plain.lines([]), questions).states.mean(axis=0)
        nouns = [word for word in decoder.likeliest(state, NOUNS_TRIED) if word.isalpha()]
        return max(
            [plain, *(cls(f"The {noun} of", "is") for noun in dict.fromkeys([name, *nouns]))],
            key=lambda way: way._fit(decoder, shots, others) + way._fit(decoder, others, shots),
        )

    def _fit(self, decoder: Decoder, shots: Pairs, others: Pairs) -> float:
        """How well the shots, so worded, lead the model to begin the others' tails."""
        states = decoder.ask(self.lines(shots), [self.question(head) for head, _ in others]).states
        firsts = [tokens[0] for tokens in decoder.tokens([f" {tail}" for _, tail in others])]
        logits = np.einsum("ij,ij->i", states, decoder.token_vectors(firsts))
        # Chances rather than their logs, which the few tails that it cannot know would rule.
        return float(np.exp(logits - decoder.normalisers(states)).sum())

    def question(self, head: str) -> str:
        return f" {clipped(head)} {self.between}"

    def lines(self, pairs: Pairs) -> str:
        """The examples, and the start of the next line."""
        lines = (f"{self.before}{self.question(head)} {clipped(tail)}\n" for head, tail in pairs)
        return "".join(lines) + self.before


def clipped(text: str) -> str:
    return text[:MOST_CHARACTERS]
