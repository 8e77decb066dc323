"""The language model as a witness: it reads a few examples, then a head, and finishes the line.

A head costs one short pass however many labels there are, since its last state is compared with
vectors that stand for them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from semdb.relations.taught.given import Given
from semdb.relations.taught.wording import Pairs, Wording, clipped
from semdb.space.model import unit

if TYPE_CHECKING:
    from semdb.space.decoder import Decoder

SHOTS = 10
# They say nothing, and so show what the prompt favours by itself.
BLANKS = ["N/A", "Other", "?"]
ANSWERS_WRITTEN = 3
MOST_LABELS_READ = 200


@dataclass
class Said:
    """A row for each head. A state times a token's vector is the logit of that token."""

    states: np.ndarray
    usual: np.ndarray
    """The mean state after other heads: what would have been said anyway."""
    written: list[dict[str, float]]
    of_labels: dict[str, np.ndarray]

    def __add__(self, other: Said) -> Said:
        return Said(
            np.vstack([self.states, other.states]),
            np.vstack([self.usual, other.usual]),
            self.written + other.written,
            {name: np.vstack([s, other.of_labels[name]]) for name, s in self.of_labels.items()},
        )


@dataclass
class LabelStates:
    """The labels as the model reads them, once."""

    as_heads: np.ndarray
    as_cues: np.ndarray
    """After the examples turned round, where a head of that label should follow."""
    normalisers: np.ndarray

    @classmethod
    def read(cls, decoder: Decoder, shots: Pairs, labels: list[str]) -> LabelStates:
        cues, _ = _ask(decoder, Wording(), [(tail, head) for head, tail in shots], labels)
        heads, _ = _ask(decoder, Wording(), shots, labels)
        return cls(unit(heads - heads.mean(axis=0)), cues, decoder.normalisers(cues))

    def score(self, tokens: np.ndarray, lifts: np.ndarray) -> dict[str, np.ndarray]:
        recalled = tokens @ self.as_cues.T - self.normalisers
        return {
            "kindred": unit(lifts) @ self.as_heads.T,
            "recalled": recalled - recalled.mean(axis=1, keepdims=True),
        }


@dataclass
class Prompt:
    wording: Wording
    shots: Pairs
    usual: np.ndarray
    writes: bool
    labels: LabelStates | None

    @classmethod
    def learn(
        cls, decoder: Decoder, given: Given, judged: int, writes: bool
    ) -> tuple[Prompt, Said]:
        """The prompt, and what is said of the first examples by a prompt that lacks them."""
        pairs, labels = list(zip(given.heads, given.tails, strict=True)), given.labels
        heads, count = given.heads[:judged], min(SHOTS, (len(pairs) + 1) // 2)
        # Without examples, the labels show the form of an answer.
        shots = pairs[:count] or [(label, label) for label in labels[: 3 * SHOTS]]
        others = pairs[count : 2 * count]
        wording = Wording.best(decoder, shots, others, given.noun) if writes else Wording()
        prompt, said = cls._tried(decoder, wording, shots, labels, heads[count:], writes)
        if judged:
            _, first = cls._tried(decoder, wording, others, labels, heads[:count], writes)
            said = first + said
        return prompt, said

    @classmethod
    def _tried(
        cls,
        decoder: Decoder,
        wording: Wording,
        shots: Pairs,
        labels: list[str],
        heads: list[str],
        writes: bool,
    ) -> tuple[Prompt, Said]:
        is_worth_reading = 0 < len(labels) <= MOST_LABELS_READ
        read = LabelStates.read(decoder, shots, labels) if is_worth_reading else None
        count = len(heads)
        states, written = _ask(decoder, wording, shots, heads + BLANKS, writes)
        others = (states.sum(axis=0) - states) / (len(states) - 1)
        prompt = cls(wording, shots, states.mean(axis=0), writes, read)
        return prompt, prompt._said(decoder, heads, states[:count], others[:count], written[:count])

    def hear(self, decoder: Decoder, heads: list[str]) -> Said:
        states, written = _ask(decoder, self.wording, self.shots, heads, self.writes)
        return self._said(
            decoder, heads, states, np.broadcast_to(self.usual, states.shape), written
        )

    def _said(
        self,
        decoder: Decoder,
        heads: list[str],
        states: np.ndarray,
        usual: np.ndarray,
        written: list[dict[str, float]],
    ) -> Said:
        if not (self.labels and heads):
            return Said(states, usual, written, {})
        _, tokens = token_vectors(decoder, heads)
        return Said(states, usual, written, self.labels.score(tokens, states - usual))


def token_vectors(decoder: Decoder, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of each text's first token, and the mean over its tokens."""
    tokens = decoder.tokens([f" {clipped(text)}" for text in texts])
    vectors = [decoder.token_vectors(text).astype(float) for text in tokens]
    return np.array([v[0] for v in vectors]), np.array([v.mean(axis=0) for v in vectors])


def _ask(
    decoder: Decoder, wording: Wording, shots: Pairs, heads: list[str], writes: bool = False
) -> tuple[np.ndarray, list[dict[str, float]]]:
    asked = [wording.question(head) for head in heads]
    questions, which = np.unique(np.array(asked, object), return_inverse=True)
    reply = decoder.ask(wording.lines(shots), questions.tolist(), ANSWERS_WRITTEN * writes)
    return reply.states[which].astype(float), [reply.written[row] for row in which]
