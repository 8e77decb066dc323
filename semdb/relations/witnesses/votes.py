"""Votes: the answers of the rows that share a value with this one, or are linked to it."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.features.hashing import MISSING, keys_of, mix, positions
from semdb.relations.witnesses.testimony import Target, Testimony, at, one_hot, scaled, shortlist

MOST_POLLS = 7
PAIRED = 4
MOST_PAIRS = 3
PRIOR_VOTERS = 2
LEAST_WORTH = 0.002


@dataclass
class Tally:
    """For each key, how many examples have it and the sum of their answers."""

    keys: np.ndarray
    voters: np.ndarray
    sums: sparse.csr_array

    @classmethod
    def learn(
        cls, keys: np.ndarray, target: Target, first: int
    ) -> tuple[Tally, np.ndarray, sparse.csr_array]:
        """The tally, and for the `first` examples the voters and sums from other folds."""
        known, places = np.unique(keys, return_inverse=True)
        cells, own = np.unique(
            places * (target.folds.max() + 1) + target.folds, return_inverse=True
        )
        voters, sums = np.bincount(places), one_hot(places, len(known)).T.tocsr() @ target.matrix
        tally = cls(
            known, voters * (known != MISSING), sums if target.is_numeric else shortlist(sums)
        )
        own_sums = one_hot(own, len(cells)).T.tocsr() @ target.matrix
        key_of_cell = cells // (target.folds.max() + 1)
        others = tally.sums[key_of_cell] - own_sums
        if not target.is_numeric:
            others = others.maximum(0)
        other_voters = (tally.voters[key_of_cell] - np.bincount(own)).clip(min=0)
        return tally, other_voters[own[:first]], others[own[:first]]

    def of(self, keys: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        places = positions(self.keys, keys)
        return np.where(places < 0, 0, self.voters[places]), self.sums[places]


def ballot(name: str, voters: np.ndarray, sums: sparse.csr_array) -> Testimony:
    shares = scaled(sums, (voters > 0) / np.maximum(voters, 1))
    return Testimony({f"votes {name}": shares}, {f"voters {name}": voters.astype(np.float32)})


@dataclass
class Poll:
    clues: list[str]
    tally: Tally

    @property
    def name(self) -> str:
        return " and ".join(self.clues)


@dataclass
class Votes:
    polls: list[Poll]

    @classmethod
    def learn(
        cls, clues: list[str], examples: pa.Table, target: Target, crowd: tuple[pa.Table, Target]
    ) -> tuple[Votes, Testimony]:
        """Polls on the clues, and pairs of clues, that say most.

        The `crowd` begins with the examples, and goes on with more rows in the clues that it has.
        """
        keys = {clue: keys_of(examples[clue].combine_chunks()) for clue in clues}
        tried = []

        def attempt(names: list[str]) -> None:
            if set(names) <= set(crowd[0].column_names):
                voting, answers = _keys(crowd[0], names), crowd[1]
            else:
                voting, answers = _joint([keys[name] for name in names]), target
            tally, voters, sums = Tally.learn(voting, answers, len(examples))
            poll = Poll(names, tally)
            if (worth := _worth(voters, sums, target)) > LEAST_WORTH:
                tried.append((worth, poll, ballot(poll.name, voters, sums)))

        for clue in clues:
            attempt([clue])
        singles = sorted(tried, key=lambda entry: -entry[0])[:MOST_POLLS]
        tried.clear()
        best = [poll.clues[0] for _, poll, _ in singles[:PAIRED]]
        for first, second in itertools.combinations(best, 2):
            attempt([first, second])
        chosen = singles + sorted(tried, key=lambda entry: -entry[0])[:MOST_PAIRS]
        return cls([poll for _, poll, _ in chosen]), Testimony.of_all(t for _, _, t in chosen)

    def hear(self, rows: pa.Table) -> Testimony:
        return Testimony.of_all(
            ballot(poll.name, *poll.tally.of(_keys(rows, poll.clues))) for poll in self.polls
        )


def _keys(rows: pa.Table, clues: list[str]) -> np.ndarray:
    return _joint([keys_of(rows[clue].combine_chunks()) for clue in clues])


def _joint(keys: list[np.ndarray]) -> np.ndarray:
    first, *others = keys
    for other in others:
        first = np.where((first == MISSING) | (other == MISSING), MISSING, mix(first, other))
    return first


def _worth(voters: np.ndarray, sums: sparse.csr_array, target: Target) -> float:
    """The share of the constant guess's squared error that these votes take away."""
    usual = target.matrix.mean(axis=0)
    doubt = PRIOR_VOTERS / (voters + PRIOR_VOTERS)
    lift = scaled(sums, (voters > 0) / (voters + PRIOR_VOTERS))
    if target.is_numeric:
        guesses = lift.toarray()[:, 0] + doubt * usual[0]
        return 1 - np.mean((target.answers - guesses) ** 2) / max(target.answers.var(), 1e-12)
    right = at(lift, target.answers[:, None])[:, 0] + doubt * usual[target.answers]
    length = lift.power(2).sum(axis=1) + 2 * doubt * (lift @ usual) + doubt**2 * (usual @ usual)
    return 1 - np.mean(1 - 2 * right + length) / max(1 - usual @ usual, 1e-12)
