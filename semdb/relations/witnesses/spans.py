"""Answers read off the row's text, by where answers usually stand in it. They may be new."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from semdb.relations.features.hashing import Letters, mix, ranges
from semdb.relations.features.tokens import padded
from semdb.relations.witnesses.testimony import Target, leading
from semdb.relations.witnesses.votes import Tally

SLOTS = 2
LONGEST = 3
FIRST_WORDS = 20
SAMPLE = 4000
LEAST_FOUND = 0.15
# Where new answers hardly occur, the known ones have witnesses enough.
LEAST_NEW = 0.005
CASES = {"lower": pc.utf8_lower, "upper": pc.utf8_upper}


def spelling_keys(strings: pa.Array) -> np.ndarray:
    return Letters(pc.utf8_lower(pc.utf8_trim_whitespace(strings))).whole()


@dataclass
class Spotted:
    """Each row's `SLOTS` likeliest spans, with their texts laid end to end."""

    keys: np.ndarray
    chances: np.ndarray
    texts: pa.Array


class Cuts:
    """Every run of a few words near the start of each text."""

    def __init__(self, texts: pa.Array) -> None:
        self.rows = len(texts)
        words = pc.list_slice(pc.ascii_split_whitespace(pc.fill_null(texts, "")), 0, FIRST_WORDS)
        self.words = pc.utf8_trim(words.flatten(), ",;:()[]{}\"'!?")
        counts = pc.list_value_length(words).to_numpy()
        owners, places = ranges(counts)
        first, extra = ranges(np.minimum(LONGEST, counts[owners] - places))
        self.first, self.lengths, self.owners = first, extra + 1, owners[first]

        text = padded(pc.utf8_lower(self.words))
        hashes = np.append(text.whole(), np.uint64(0))
        last, place = first + extra, places[first]
        before = np.where(place > 0, hashes[first - 1], 0)
        left = counts[self.owners] - place - self.lengths
        after = np.where(left > 0, hashes[last + 1], 0)
        self.keys = spelling_keys(self.texts(np.arange(len(first))))
        self.traits = [
            mix(place.clip(max=5), self.lengths),
            mix(left.clip(max=3), self.lengths),
            mix(before, 1),
            mix(after, 1),
            mix(hashes[last], self.lengths > 1),
            mix(self.keys, 1),
        ]

    def texts(self, cuts: np.ndarray) -> pa.Array:
        """The text of each cut, and "" for -1."""
        lengths = np.append(self.lengths, 0)[cuts]
        owners, places = ranges(lengths)
        words = self.words.take(self.first[cuts[owners]] + places)
        lists = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(lengths)), words)
        return pc.binary_join(lists, pa.scalar(" ", words.type))


@dataclass
class Spans:
    clue: str
    tallies: list[Tally]
    rate: float
    case: str
    """The Arrow function that spells text as the known answers are spelt, if one does."""

    @classmethod
    def learn(
        cls, clue: str, texts: pa.Array, values: pa.Array, target: Target
    ) -> tuple[Spans, Spotted] | None:
        in_fold = np.zeros((target.choices, target.folds.max() + 1), bool)
        in_fold[target.answers, target.folds] = True
        if np.mean(in_fold.sum(axis=1)[target.answers] == 1) < LEAST_NEW:
            return None
        answers, cuts = spelling_keys(values)[target.answers], Cuts(texts[:SAMPLE])
        right = cuts.keys == answers[cuts.owners]
        if len(np.unique(cuts.owners[right])) < LEAST_FOUND * cuts.rows:
            return None
        cuts = Cuts(texts)
        right = cuts.keys == answers[cuts.owners]
        marked = Target(right.astype(float), 0, target.folds[cuts.owners])
        learned = [Tally.learn(trait, marked, len(right)) for trait in cuts.traits]
        alike = (
            name
            for name, spell in CASES.items()
            if pc.mean(pc.equal(spell(values), values)).as_py() > 0.95
        )
        spans = cls(clue, [tally for tally, *_ in learned], float(right.mean()), next(alike, ""))
        return spans, spans._spot(cuts, [counts for _, *counts in learned])

    def hear(self, texts: pa.Array) -> Spotted:
        cuts = Cuts(texts)
        return self._spot(
            cuts, [t.of(keys) for t, keys in zip(self.tallies, cuts.traits, strict=True)]
        )

    def _spot(self, cuts: Cuts, counted: list) -> Spotted:
        odds = np.ones(len(cuts.keys))
        for voters, sums in counted:
            hits = sums.toarray()[:, 0] * (voters > 0)
            odds *= (hits + 2 * self.rate) / (voters + 2) / self.rate
        # The traits overlap, so their product overstates; 1 stands for "none of these".
        odds = odds**0.7
        chances = odds / (1 + np.bincount(cuts.owners, odds, cuts.rows))[cuts.owners]
        by_row = sparse.csr_array(
            (chances, (cuts.owners, np.arange(len(odds)))), (cuts.rows, len(odds) + 1)
        )
        best, chances = leading(by_row, SLOTS)
        texts = cuts.texts(best.ravel())
        keys = np.append(cuts.keys, np.uint64(0))[best]
        return Spotted(keys, chances * (keys != 0), CASES[self.case](texts) if self.case else texts)
