"""Votes: the answers of the rows that share a value with this one, or are linked to it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.examples import Examples
from semdb.relations.features.hashing import MISSING, keys_of, mix, positions
from semdb.relations.holdout import FOLDS
from semdb.relations.threads import side_by_side
from semdb.relations.witnesses.testimony import Target, Testimony, at, one_hot, scaled, shortlist

MOST_POLLS = 7
PAIRED = 4
MOST_PAIRS = 3
PRIOR_VOTERS = 2
LEAST_WORTH = 0.002
SETTLED = 0.999

Coded = Callable[[pa.Array], np.ndarray]


@dataclass
class Tally:
    """For each key, how many examples have it and the sum of their answers."""

    keys: np.ndarray
    voters: np.ndarray
    sums: sparse.csr_array

    @classmethod
    def learn(
        cls, keys: np.ndarray, target: Target, first: int, counts: np.ndarray | None = None
    ) -> tuple[Tally, np.ndarray, sparse.csr_array]:
        """The tally, and for the `first` examples the voters and sums from other folds.

        An example may stand for several, as its entry in `counts` says.
        """
        answers = target.matrix if counts is None else scaled(target.matrix, counts)
        known, places = np.unique(keys, return_inverse=True)
        sums = one_hot(places, len(known)).T.tocsr() @ answers
        voters = np.bincount(places, counts) * (known != MISSING)
        tally = cls(known, voters, sums if target.is_numeric else shortlist(sums))

        folds = target.folds.max() + 1
        cells, own = np.unique(places * folds + target.folds, return_inverse=True)
        asked, which = np.unique(own[:first], return_inverse=True)
        own_sums = one_hot(own, len(cells)).T.tocsr()[asked] @ answers
        others = tally.sums[cells[asked] // folds] - own_sums
        if not target.is_numeric:
            others = others.maximum(0)
        other_voters = voters[cells[asked] // folds] - np.bincount(own, counts)[asked]
        return tally, other_voters.clip(min=0)[which], others[which]

    def of(self, keys: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        places = positions(self.keys, keys)
        return np.where(places < 0, 0, self.voters[places]), self.sums[places]


def ballot(name: str, voters: np.ndarray, sums: sparse.csr_array) -> Testimony:
    shares = scaled(sums, (voters > 0) / np.maximum(voters, 1e-9))
    return Testimony({f"votes {name}": shares}, {f"voters {name}": voters.astype(np.float32)})


@dataclass
class Crowd:
    """The examples and all further rows, in the clues that have too many values for a sample."""

    examples: Examples
    target: Target
    coded: Coded

    def knows(self, clues: list[str]) -> bool:
        return set(clues) <= set(self.examples.crowd.column_names)

    def tally(self, clues: list[str]) -> tuple[Tally, np.ndarray, sparse.csr_array]:
        keys, target, counts = _joint(_keys(self.examples.crowd, clues), clues), self.target, None
        if len(clues) == 1 and (census := self.examples.census.get(clues[0])):
            counts = np.append(np.ones(len(keys)), census["count"])
            keys = np.append(keys, keys_of(census["value"].combine_chunks()))
            answers = np.append(target.answers, self.coded(census["answer"].combine_chunks()))
            # They have a fold of their own, which is never held out.
            folds = np.append(target.folds, np.full(len(census), FOLDS))
            target = Target(answers, target.choices, folds)
        return Tally.learn(keys, target, len(self.examples.rows), counts)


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
        cls, clues: list[str], examples: pa.Table, target: Target, crowd: Crowd
    ) -> tuple[Votes, Testimony]:
        """Polls on the clues, and pairs of clues, that say most."""
        keys = _keys(examples, clues)

        def attempt(names: list[str]) -> tuple[float, Poll, Testimony]:
            if crowd.knows(names):
                tally, voters, sums = crowd.tally(names)
            else:
                tally, voters, sums = Tally.learn(_joint(keys, names), target, len(examples))
            poll = Poll(names, tally)
            return _worth(voters, sums, target), poll, ballot(poll.name, voters, sums)

        def best(options: list[list[str]], most: int) -> list[tuple[float, Poll, Testimony]]:
            tried = [entry for entry in side_by_side(attempt, options) if entry[0] > LEAST_WORTH]
            return sorted(tried, key=lambda entry: -entry[0])[:most]

        chosen = best([[clue] for clue in clues], MOST_POLLS)
        pairs = itertools.combinations([poll.clues[0] for _, poll, _ in chosen[:PAIRED]], 2)
        chosen += best(list(map(list, pairs)), MOST_PAIRS)
        return cls([poll for _, poll, _ in chosen]), Testimony.of_all(t for _, _, t in chosen)

    def hear(self, rows: pa.Table) -> Testimony:
        keys = _keys(rows, {clue for poll in self.polls for clue in poll.clues})
        return Testimony.of_all(
            ballot(poll.name, *poll.tally.of(_joint(keys, poll.clues))) for poll in self.polls
        )


def are_settled(said: Testimony, target: Target) -> bool:
    """Whether one poll is unanimous, and right, about next to every example."""
    errors = ((shares - target.matrix).power(2).sum(axis=1) for shares in said.scores.values())
    return any(np.mean(error < 1e-10) >= SETTLED for error in errors)


def _keys(rows: pa.Table, clues: Iterable[str]) -> dict[str, np.ndarray]:
    return {clue: keys_of(rows[clue].combine_chunks()) for clue in clues}


def _joint(keys: dict[str, np.ndarray], clues: list[str]) -> np.ndarray:
    first, *others = (keys[clue] for clue in clues)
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
