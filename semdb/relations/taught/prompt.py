"""The language model as a witness: it reads a few examples, then a head, and finishes the line."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.space.language import LanguageModel

SHOTS = 10
MOST_CHARACTERS = 120
# They say nothing, and so show what the prompt favours by itself.
BLANKS = ["N/A", "Other", "?"]
ANSWERS_WRITTEN = 3

Pairs = list[tuple[str, str]]


@dataclass
class Said:
    """A row for each head. A state times a token's vector is the logit of that token."""

    states: np.ndarray
    usual: np.ndarray
    """The mean state after other heads: what would have been said anyway."""
    written: list[dict[str, float]]


@dataclass
class Prompt:
    text: str
    usual: np.ndarray
    writes: bool

    @classmethod
    def learn(
        cls, model: LanguageModel, pairs: Pairs, labels: list[str], judged: int, writes: bool
    ) -> tuple[Prompt, Said]:
        """The prompt, and what is said of the first examples by a prompt that lacks them."""
        heads, shots = [head for head, _ in pairs[:judged]], min(SHOTS, (len(pairs) + 1) // 2)
        # Without examples, the labels show the form of an answer.
        text = _lines(pairs[:shots] or [(label, label) for label in labels[: 3 * SHOTS]])
        usual, said = _trial(model, text, heads[shots:], writes)
        if shots and judged:
            _, first = _trial(model, _lines(pairs[shots : 2 * shots]), heads[:shots], writes)
            said = Said(
                np.vstack([first.states, said.states]),
                np.vstack([first.usual, said.usual]),
                first.written + said.written,
            )
        return cls(text, usual, writes), said

    def hear(self, model: LanguageModel, heads: list[str]) -> Said:
        states, written = _ask(model, self.text, heads, self.writes)
        return Said(states, np.broadcast_to(self.usual, states.shape), written)


def answer_vectors(model: LanguageModel, answers: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of each answer's first token, and the mean over its tokens.

    One state then scores any number of answers, where reading each would take a pass of its own.
    """
    assert model.decoder is not None
    tokens = model.decoder.tokens([f" {answer[:MOST_CHARACTERS]}" for answer in answers])
    vectors = [model.decoder.token_vectors(answer).astype(float) for answer in tokens]
    return np.array([v[0] for v in vectors]), np.array([v.mean(axis=0) for v in vectors])


def _trial(
    model: LanguageModel, text: str, heads: list[str], writes: bool
) -> tuple[np.ndarray, Said]:
    states, written = _ask(model, text, heads + BLANKS, writes)
    others = (states.sum(axis=0) - states) / (len(states) - 1)
    count = len(heads)
    return states.mean(axis=0), Said(states[:count], others[:count], written[:count])


def _ask(
    model: LanguageModel, text: str, heads: list[str], writes: bool
) -> tuple[np.ndarray, list[dict[str, float]]]:
    assert model.decoder is not None
    questions, which = np.unique([f"{head[:MOST_CHARACTERS]}:" for head in heads], False, True)
    reply = model.decoder.ask(text, questions.tolist(), ANSWERS_WRITTEN * writes)
    return reply.states[which].astype(float), [reply.written[row] for row in which]


def _lines(pairs: Pairs) -> str:
    return "".join(f"{head[:MOST_CHARACTERS]}: {tail[:MOST_CHARACTERS]}\n" for head, tail in pairs)
