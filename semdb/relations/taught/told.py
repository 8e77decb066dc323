"""What a fact or a measure tells of some heads, and how far it is to be believed."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

Chances = dict[str, float]
LEAST_EXPLAINED = 0.1
# Many facts and measures are tried, so one must beat guessing by so many standard deviations.
SURE_LEAD = 2.0


@dataclass
class Told:
    """A row for each head."""

    answers: list[Chances]
    evidence: list[str]

    def record(self, tails: list[str]) -> Record:
        """How held-out answers for the first examples compare with a guess by frequency."""
        counts, tails = Counter(tails), tails[: len(self.answers)]
        guesses = np.array([counts[tail] - 1 for tail in tails]) / max(counts.total() - 1, 1)
        given = np.array([sum(chances.values()) for chances in self.answers])
        right = sum(chances.get(tail, 0) for chances, tail in zip(self.answers, tails, strict=True))
        gain = float(right - given @ guesses)
        explained = gain / (np.sum(1 - guesses) + 0.5)
        luck = np.sqrt(given**2 @ (guesses * (1 - guesses)))
        is_sound = explained >= LEAST_EXPLAINED and gain >= SURE_LEAD * luck
        return Record(gain / (given @ (1 - guesses) + 0.5), explained * is_sound)


@dataclass(frozen=True)
class Record:
    trust: float = 1.0
    """How often the answers are right, beyond what guessing would get."""
    explained: float = 0.0
    """The same over all examples, those without an answer included. 0 if it may be luck."""
