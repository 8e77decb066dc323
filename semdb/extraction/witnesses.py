"""What speaks for each label of a pair. Scores have the shape (pairs, labels)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mode

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

from semdb.extraction.given import SIGNS
from semdb.extraction.grammar import DOUBTS, Reading
from semdb.extraction.words import kinds_of
from semdb.space import Space

Scores = dict[str, np.ndarray]
Readings = np.ndarray
"""Of `Reading` objects, so that masks can choose among them."""

# One plain example outweighs what a looser likeness says by this much.
EXAMPLE_WEIGHT = 4.0
LEAST_LIKENESS = 0.55
HASHES = 2**17
NEAR = 4
# Words in a sentence, fillers aside.
SHORT = 8
ACTIVE = ("asserted", True)


@dataclass
class Precedents:
    """The examples' votes, by ever closer likeness: the same sign, verb, and wording."""

    labels: list[str]
    votes: dict[str, list[float]]
    """For each label, and last for none."""
    verbs: list[str]
    """Those of the facts that have no sign."""
    forms: list[tuple[str, bool]]
    """For each label, the stance and direction that it usually has."""

    @classmethod
    def learn(cls, readings: Readings, answers: np.ndarray, labels: list[str]) -> Precedents:
        votes: dict[str, list[float]] = defaultdict(lambda: [0.0] * (len(labels) + 1))
        for reading, answer in zip(readings, answers, strict=True):
            # A tangled sentence may be "other" for reasons that lie not in its verb.
            is_fact = answer < len(labels)
            weight = np.exp(-np.dot(reading.doubts, [*DOUBTS.values()]) / (1 + is_fact))
            *likes, same = _keys(reading, reading.verb.text)
            for key in likes:
                votes[key][answer] += float(weight)
            votes[same][answer] += 1
        verbs = {r.verb.text for r in readings[answers < len(labels)] if r.verb.kind in "uw"}
        forms = [mode([ACTIVE, *map(_form, readings[answers == at])]) for at in range(len(labels))]
        return cls(labels, dict(votes), sorted(verbs), forms)

    def hear(self, readings: Readings, space: Space) -> Scores:
        signs = np.array([SIGNS.get(label, np.nan) for label in self.labels])
        plain = [r.sign * (r.head_acts and r.stance == "asserted") for r in readings]
        shares = 1.0 * (np.array(plain)[:, None] == signs)
        scores = {"grammar": shares}
        kin = self._nearest_verbs(readings, space)
        keys = [_keys(reading, kin.get(reading.verb.text, "")) for reading in readings]
        for level, name in enumerate(("like verbs", "same verb", "same wording")):
            votes = EXAMPLE_WEIGHT * self._votes([key[level] for key in keys])
            untold = 1 / (votes.sum(axis=1, keepdims=True) + 1)
            closer = (votes[:, :-1] + shares) * untold
            scores[name], shares = closer - shares, closer
        scores["no support"] = 1 - shares
        # Little doubt is left about a wording that is among the examples.
        doubts = np.reshape([r.doubts for r in readings], (-1, len(DOUBTS))) * untold
        scores |= {doubt: doubts[:, [place]] * shares for place, doubt in enumerate(DOUBTS)}
        scores["doubts"] = (doubts @ [*DOUBTS.values()])[:, None] * (1 - shares)
        # However plain the wording, the rest of a long sentence may take it back.
        lengths = np.log([max(len(reading.words) / SHORT, 1) for reading in readings])
        scores["long sentence"] = lengths[:, None] * np.ones_like(shares)
        for place, name in enumerate(("other stance", "other direction")):
            unlike = [[_form(r)[place] != form[place] for form in self.forms] for r in readings]
            scores[name] = np.reshape(unlike, shares.shape) * untold
        return scores

    def _votes(self, keys: list[str]) -> np.ndarray:
        none = [0.0] * (len(self.labels) + 1)
        return np.array([self.votes.get(key, none) for key in keys]).reshape(-1, len(none))

    def _nearest_verbs(self, readings: Readings, space: Space) -> dict[str, str]:
        verbs = sorted({reading.verb.text for reading in readings if not reading.sign})
        if not (verbs and self.verbs and {*self.labels} - {*SIGNS} and space.available()):
            return {}
        cosines = space.encode(pa.array(verbs)) @ space.encode(pa.array(self.verbs)).T
        near = np.flatnonzero(cosines.max(axis=1) >= LEAST_LIKENESS)
        return {verbs[at]: self.verbs[cosines[at].argmax()] for at in near}


def _form(reading: Reading) -> tuple[str, bool]:
    return reading.stance, reading.head_acts


def _keys(reading: Reading, kin: str) -> tuple[str, str, str]:
    form = f"{reading.sign} {reading.head_acts} {reading.stance}"
    return (
        f"like {form} {'' if reading.sign else kin or '?'}",
        f"verb {form} {reading.verb.stem}",
        reading.wording,
    )


@dataclass
class Words:
    """A linear model of the words around a pair, as log odds against no fact."""

    weights: sparse.csr_array

    @classmethod
    def learn(cls, clues: sparse.csr_array, answers: np.ndarray, count: int) -> Words:
        weights, used = np.zeros((count + 1, HASHES), np.float32), np.unique(clues.indices)
        if len(known := np.unique(answers)) > 1:
            fitted = LogisticRegression(C=0.3, max_iter=300, tol=1e-3).fit(clues[:, used], answers)
            weights[np.ix_(known[-len(fitted.coef_) :], used)] = fitted.coef_
        return cls(sparse.csr_array(weights[:-1] - weights[-1]))

    def hear(self, clues: sparse.csr_array) -> Scores:
        return {"words": (clues @ self.weights.T).toarray()}


def clues_of(readings: Readings) -> sparse.csr_array:
    hasher = FeatureHasher(HASHES, input_type="string", alternate_sign=False)
    # The hasher refuses an empty list, so it is given one row more.
    return sparse.csr_array(hasher.transform([*(set(_clues(r)) for r in readings), [""]]))[:-1]


def _clues(reading: Reading) -> Iterator[str]:
    kinds = kinds_of(reading.words)
    a, b = kinds.index("A"), kinds.index("B")
    stems = [word.stem or word.text for word in reading.words]
    form = f"{reading.sign} {reading.head_acts} {reading.stance}"
    yield from (form, f"{form} {reading.verb.stem}", reading.wording, kinds[a:b])
    yield from (f"{form} {doubt} {round(size)}" for doubt, size in enumerate(reading.doubts))
    for place in range(max(0, a - NEAR), min(len(stems), b + NEAR + 1)):
        side = f"{stems[a]} {(place > a) + (place > b)}"
        yield f"{side} {stems[place]}"
        yield " ".join(stems[place : place + 2])
        yield f"{side} {kinds[place : place + 3]}"
