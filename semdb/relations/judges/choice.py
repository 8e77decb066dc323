"""The judge of categories and links: a probability for each of a row's best candidates.

Support is never let count against an answer. It may seem to, because leaving a fold out lowers
the share of that fold's own answers, and a judge that learned this would only fool itself.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.judges import softmax
from semdb.relations.judges.boosting import LEAST_GAIN, Boosted
from semdb.relations.judges.checking import FEWEST_TO_BOOST, Checking
from semdb.relations.witnesses.testimony import Testimony, at

GUESSES = ("hop", "hop on wording", "forest", "boosting")
MOST_ALIKE = 25
# Boosting can only add to support, so it starts from a verdict that is too cautious.
HEAD_START = 0.5
PULL = 2.0
# Boosting spends no time on candidates that the linear verdict has all but settled.
SETTLED = 0.004
SUREST = 0.999
FLATTERY = 8
PLAIN = 0.95


@dataclass
class Case:
    """Rows by candidates, and all that was said about them."""

    candidates: np.ndarray
    priors: np.ndarray
    testimony: Testimony
    measures: np.ndarray

    def __post_init__(self) -> None:
        self.present = self.candidates >= 0
        self.support = {name: at(s, self.candidates) for name, s in self.testimony.scores.items()}

    def is_plain(self) -> np.ndarray:
        """The rows on which a large poll is all but unanimous."""
        plain = np.zeros(len(self.candidates), bool)
        for name, voters in self.testimony.facts.items():
            if name.startswith("voters "):
                share = self.support[name.replace("voters", "votes", 1)].max(axis=1)
                plain |= share * voters > PLAIN * (voters + 1)
        return plain

    def linear(self) -> tuple[np.ndarray, np.ndarray]:
        """Features for the linear verdict, and their weights where examples are too few to say."""
        log_prior = np.log(self.priors)
        weighted = [(np.ones_like(log_prior), 3.0), (log_prior, 0.3)]
        for name, support in self.support.items():
            if name.startswith("votes "):
                voters = self.testimony.facts[name.replace("votes", "voters", 1)][:, None]
                smooth = (support * voters + self.priors) / (voters + 1)
                weighted += [(np.log(smooth) - log_prior, 0.0), (smooth * (voters > 0), 0.0)]
            elif name in GUESSES:
                weighted += [(np.log(support + 0.01), 0.3), (support, 0.5)]
            else:
                # An answer that the row names may be one that no other witness has met.
                weighted.append((support, 3.0 * name.startswith(("words ", "letters ", "span"))))
        features, usual = zip(*weighted, strict=True)
        return np.stack(features, axis=2, dtype=np.float32), np.array(usual)

    def detailed(self, first: np.ndarray, open_: np.ndarray) -> tuple[np.ndarray, list[int]]:
        """Features for boosting, of the candidates still `open_`, and 1 for each that supports."""
        supports = [first, _lead(first), self.priors, *self.support.values()]
        supports += [_lead(s) for name, s in self.support.items() if name in (*GUESSES, "nearest")]
        of_rows = np.column_stack([*self.testimony.facts.values(), self.measures])
        columns = [feature[open_] for feature in [*supports, self.candidates]]
        features = np.column_stack([*columns, of_rows[np.nonzero(open_)[0]]]).astype(np.float32)
        return features, [int(i < len(supports)) for i in range(features.shape[1])]


@dataclass
class ChoiceJudge:
    weights: np.ndarray
    boosted: Boosted | None
    calibration: np.ndarray
    checked: int
    """How many rows the calibration rests on."""

    @classmethod
    def learn(
        cls, case: Case, right: np.ndarray, checking: Checking
    ) -> tuple[ChoiceJudge, np.ndarray, np.ndarray]:
        """The judge, the rows that it was checked on, and its held-out chances for them."""
        weights, chances = _linear(case, right, checking)
        boosted, checked, open_ = None, checking.like_gaps, _open(chances)
        owners = np.nonzero(open_)[0]
        cases = len(np.unique(owners))
        parts = checking.parts(owners, cases)
        if checking.may_boost and cases >= FEWEST_TO_BOOST and parts:
            start, labels = _logit(chances[open_]), right[open_]
            (detailed, rising), held = case.detailed(chances, open_), np.any(parts, axis=0)
            trees, added = Boosted.learn(
                detailed,
                labels,
                HEAD_START * start,
                parts,
                objective="binary",
                monotone_constraints=rising,
            )
            before, after = (
                _loss(logits, labels)[held].mean() for logits in (start, HEAD_START * start + added)
            )
            if after < (1 - LEAST_GAIN) * before:
                boosted, chances = trees, _corrected(chances, open_, added)
                checked = checked & np.isin(checking.folds, checking.folds[owners[held]])

        chances, right = chances[checked], right[checked]
        best = chances.argmax(axis=1)[:, None]
        tops = _top_features(np.take_along_axis(chances, best, axis=1))
        wins = np.take_along_axis(right, best, axis=1)
        as_it_is, least = np.array([1.0, 0.0]), np.array([0.0, -np.inf])
        calibration = softmax.fit(tops, np.ones_like(wins), wins, as_it_is, PULL, least=least)
        # A few rows are often sorted into right and wrong by luck, so they sharpen nothing much.
        calibration[0] = min(calibration[0], 1 + len(right) / FEWEST_TO_BOOST)
        judge = cls(weights, boosted, calibration, len(right))
        return judge, checked, judge._calibrated(chances, case.present[checked])

    def weigh(self, case: Case) -> np.ndarray:
        chances = softmax.chances(case.linear()[0], case.present, self.weights)
        if self.boosted:
            open_ = _open(chances)
            chances = _corrected(
                chances, open_, self.boosted.added(case.detailed(chances, open_)[0])
            )
        return self._calibrated(chances, case.present)

    def _calibrated(self, chances: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Moves the best candidate's chance. The others pay for a rise, and share in a fall."""
        chances = chances.astype(float)
        top = chances.max(axis=1, keepdims=True)
        logits = _top_features(top) @ self.calibration
        # The witnesses were chosen on the same rows, which flatters them where those are few.
        logits = np.minimum(logits, logits * self.checked / (self.checked + FLATTERY))
        moved = np.minimum(_sigmoid(logits), min(SUREST, 1 - 1 / (self.checked + 2)))
        raised = np.where(chances == top, moved, chances * (1 - moved) / (1 - top).clip(min=1e-9))
        # It falls at most to just above the others' level, or it would not be the best.
        level = chances.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(min=1)
        kept = ((moved - level) / (top - level).clip(min=1e-9)).clip(0.01, 1)
        lowered = (level + kept * (chances - level)) * present
        lowered = np.where(present.sum(axis=1, keepdims=True) > 1, lowered, moved * present)
        return np.where(
            moved > top, raised / raised.sum(axis=1, keepdims=True).clip(min=1), lowered
        )


def _linear(case: Case, right: np.ndarray, checking: Checking) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the linear verdict, and its held-out chances."""
    features, usual = case.linear()
    least = np.append(-np.inf, np.zeros(len(usual) - 1))
    # Rows of one group say less than as many apart.
    pull = PULL * min(len(right) / checking.units, MOST_ALIKE) ** 0.5
    weights = softmax.fit(features, case.present, right, usual, pull, least=least)
    chances = softmax.chances(features, case.present, weights)
    for part in checking.parts():
        rest = features[~part], case.present[~part], right[~part]
        others = softmax.fit(*rest, usual, pull, start=weights, least=least)
        chances[part] = softmax.chances(features[part], case.present[part], others)
    return weights, chances


def _open(chances: np.ndarray) -> np.ndarray:
    return (chances > SETTLED) & (chances < 1 - SETTLED)


def _corrected(chances: np.ndarray, open_: np.ndarray, added: np.ndarray) -> np.ndarray:
    corrected = chances.astype(float)
    corrected[open_] = _sigmoid(HEAD_START * _logit(chances[open_]) + added)
    # What the linear verdict left for "none of these" keeps its part.
    none = (1 - chances.sum(axis=1, keepdims=True)).clip(min=0)
    return corrected / (corrected.sum(axis=1, keepdims=True) + none)


def _lead(values: np.ndarray) -> np.ndarray:
    """How far each candidate is ahead of the best of the others."""
    second, best = np.sort(np.pad(values, ((0, 0), (1, 0))), axis=1)[:, -2:].T[..., None]
    return values - np.where(values == best, second, best)


def _top_features(top: np.ndarray) -> np.ndarray:
    return np.stack([_logit(top), np.ones(top.shape)], axis=2)


def _logit(chances: np.ndarray) -> np.ndarray:
    chances = chances.astype(float).clip(1e-4, 1 - 1e-4)
    return np.log(chances / (1 - chances))


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(-30, 30)))


def _loss(logits: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, np.where(right, -logits, logits))
