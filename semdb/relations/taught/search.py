"""Looking for new answers among the space's own words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.taught.candidates import Candidates
from semdb.relations.taught.texts import Texts, around
from semdb.space import Space
from semdb.space.model import unit

MOST_WORDS = 50_000
WORDS_PROPOSED = 8
# The vocabulary is searched if it holds this share of the examples' tails.
WORTH_SEARCHING = 0.3
# How much being of the right kind counts beside being related.
KIND = 0.6
# The mean cosine between offsets at which they show one direction.
AGREEMENT = 0.3
ROWS_AT_ONCE = 256


def agree(offsets: np.ndarray) -> bool:
    cosines = (unit(offsets) @ unit(offsets).T)[np.triu_indices(len(offsets), 1)]
    return bool(cosines.sum() >= AGREEMENT * len(cosines))


def holds(space: Space, tails: list[str]) -> bool:
    if not space.available():
        return False
    words = {word.lower() for word in space.vocabulary()[:MOST_WORDS].to_pylist()}
    return sum(tail.lower() in words for tail in tails) >= WORTH_SEARCHING * len(tails)


@dataclass
class Search:
    words: Texts
    head_mean: np.ndarray
    tail_mean: np.ndarray

    @classmethod
    def of(cls, space: Space, heads: np.ndarray, tails: np.ndarray) -> Search:
        words = Texts.of(space.vocabulary()[:MOST_WORDS].to_pylist(), space)
        return cls(words, heads.mean(axis=0), tails.mean(axis=0))

    def proposals(self, heads: Texts, like: list[str]) -> list[list[str]]:
        """Words for each head, with capitals if the answers `like` them have those."""
        scores = _toward(heads.vectors, self.head_mean, self.tail_mean) @ self.words.vectors.T
        count = min(WORDS_PROPOSED, len(self.words))
        nearest = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
        capitals = 2 * sum(text[0].isupper() for text in like) > len(like)
        found = [[self.words.texts[place] for place in row] for row in nearest]
        return [[w.title() if capitals and w.islower() else w for w in row] for row in found]

    def way_back(self, heads: Texts, candidates: Candidates) -> np.ndarray:
        """How far the head trails the word that a candidate leads back to.

        Bamako is near Senegal, but nearer to Mali.
        """
        answers, inverse = np.unique(candidates.answers.vectors, axis=0, return_inverse=True)
        targets, best = _toward(answers, self.tail_mean, self.head_mean), []
        for start in range(0, len(answers), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            # The candidate itself, if it is a word, is no rival.
            own = np.einsum("ij,ij->i", targets[rows], answers[rows])[:, None]
            scores = targets[rows] @ self.words.vectors.T
            best.append(np.where(np.abs(scores - own) < 1e-9, -1, scores).max(axis=1))
        trailing = heads.vectors @ targets.T - np.concatenate(best)
        return candidates.pick(trailing[:, inverse]).clip(-0.3, 0)


def _toward(vectors: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return around(vectors, start) + KIND * unit(end - start)
