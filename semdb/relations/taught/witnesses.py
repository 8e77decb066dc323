"""What the space, the examples and the language model say of each candidate.

Every score has the shape heads by candidates, and rests on that head and the examples alone.
"""

from __future__ import annotations

import numpy as np
from scipy.special import logsumexp

from semdb.relations.taught.candidates import Candidates
from semdb.relations.taught.given import key_of
from semdb.relations.taught.neighbours import Neighbours, Voices
from semdb.relations.taught.prompt import Said
from semdb.relations.taught.texts import Texts, around, overlap
from semdb.space.model import unit

Scores = dict[str, np.ndarray]
LOWEST_LOG_CHANCE = -12


def tally(weights: np.ndarray, tails: np.ndarray, candidates: Candidates) -> np.ndarray:
    """The sum of the weights of the examples that have each candidate as their tail."""
    sums = np.zeros((len(candidates.answers), len(weights)))
    np.add.at(sums, tails, weights.T)
    return candidates.pick(sums.T)


def novelty(counts: np.ndarray) -> np.ndarray:
    """The chance of an answer that no example has: Good-Turing's share of those seen once."""
    return ((counts == 1).sum(axis=-1) + 0.5) / (counts.sum(axis=-1) + 1)


def frequency(counts: np.ndarray, labels: int) -> np.ndarray:
    """The log odds of each answer against one that no example has."""
    new = novelty(counts[:, : labels or None])[:, None]
    unseen = (labels - np.count_nonzero(counts, axis=1)).clip(min=1)[:, None] if labels else 1
    seen = (1 - new) * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    return np.log(np.where(counts > 0, seen * unseen / new, 1))


def of_space(
    heads: Texts,
    examples: Neighbours,
    tails: np.ndarray,
    voices: Voices,
    candidates: Candidates,
    centre: np.ndarray,
) -> Scores:
    answers, pick = candidates.answers, candidates.pick
    head_mean = voices.even @ examples.heads.vectors
    tail_mean = voices.even @ answers.vectors[tails]
    apart = around(answers.vectors, centre)
    same = np.equal.outer(*(_keys(texts) for texts in (heads, answers)))
    return {
        "vector": pick(unit(heads.vectors + tail_mean - head_mean) @ answers.vectors.T),
        "likeness": pick(around(heads.vectors, examples.centre) @ apart.T),
        "kind": pick(unit(tail_mean - head_mean) @ answers.vectors.T),
        "ridge": pick(voices.by_meaning @ apart[tails] @ apart.T),
        "neighbours": tally(voices.by_meaning, tails, candidates),
        "spelling": tally(voices.by_letters, tails, candidates),
        "letters": pick(overlap(heads.letters, answers.letters) * ~same),
        "words": pick(overlap(heads.words, answers.words) * ~same),
        "itself": pick(same.astype(float)),
    }


def of_language(
    said: Said, firsts: np.ndarray, means: np.ndarray, candidates: Candidates, present: np.ndarray
) -> Scores:
    pick = candidates.pick
    logits = np.where(present, pick(said.states @ firsts.T), -1e9)
    likely = logits - logsumexp(logits, axis=1, keepdims=True)
    return {
        "likely": likely.clip(min=LOWEST_LOG_CHANCE),
        "evoked": pick((said.states - said.usual) @ means.T),
        "written": np.sqrt(candidates.chances(said.written)),
        **{name: pick(score) for name, score in said.of_labels.items()},
    }


def _keys(texts: Texts) -> np.ndarray:
    return np.array([key_of(text) for text in texts.texts], object)
