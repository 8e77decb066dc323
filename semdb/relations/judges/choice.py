"""The judge of categories and links: a probability for each of a row's best candidates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.judges import softmax
from semdb.relations.judges.boosting import PARTS, Boosted, parts_of
from semdb.relations.witnesses.testimony import Testimony, at

FEWEST_TO_BOOST = 400
PULL = 2.0
# Boosting spends no time on candidates that the linear verdict has all but settled.
SETTLED = 0.004
SUREST = 0.999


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

    def linear(self) -> tuple[np.ndarray, np.ndarray]:
        """Features for the linear verdict, and their weights where examples are too few to say."""
        log_prior = np.log(self.priors)
        weighted = [(np.ones_like(log_prior), 3.0), (log_prior, 0.3)]
        for name, support in self.support.items():
            if name.startswith("votes "):
                voters = self.testimony.facts[name.replace("votes", "voters", 1)][:, None]
                smooth = (support * voters + self.priors) / (voters + 1)
                weighted += [(np.log(smooth) - log_prior, 0.0), (smooth * (voters > 0), 0.0)]
            elif name in ("hop", "forest"):
                weighted += [(np.log(support + 0.01), 0.3), (support, 0.5)]
            else:
                # An answer that the row names may be one that no other witness has met.
                weighted.append((support, 3.0 * name.startswith(("words ", "letters ", "span"))))
        features, usual = zip(*weighted, strict=True)
        return np.stack(features, axis=2, dtype=np.float32), np.array(usual)

    def detailed(self, first: np.ndarray, open_: np.ndarray) -> np.ndarray:
        """Features for boosting, of the candidates that are still `open_`."""
        of_candidates = [first, _lead(first), self.candidates, self.priors, *self.support.values()]
        of_candidates += [_lead(self.support[name]) for name in ("hop", "forest", "nearest")]
        of_rows = np.column_stack([*self.testimony.facts.values(), self.measures])
        columns = [feature[open_] for feature in of_candidates]
        return np.column_stack([*columns, of_rows[np.nonzero(open_)[0]]]).astype(np.float32)


@dataclass
class ChoiceJudge:
    weights: np.ndarray
    boosted: Boosted | None
    calibration: np.ndarray
    surest: float

    @classmethod
    def learn(
        cls, case: Case, right: np.ndarray, folds: np.ndarray, like_gaps: np.ndarray
    ) -> tuple[ChoiceJudge, np.ndarray, np.ndarray]:
        """The judge, the rows that it was checked on, and its held-out chances for them."""
        features, usual = case.linear()
        weights = softmax.fit(features, case.present, right, usual, PULL)
        chances, checked = softmax.chances(features, case.present, weights), like_gaps
        for part in parts_of(folds, 0):
            rest = features[~part], case.present[~part], right[~part]
            others = softmax.fit(*rest, usual, PULL, start=weights)
            chances[part] = softmax.chances(features[part], case.present[part], others)

        boosted, open_ = None, _open(chances)
        owners = np.nonzero(open_)[0]
        parts = parts_of(folds[owners], len(np.unique(owners)) if like_gaps.all() else 0)
        if len(np.unique(owners)) >= FEWEST_TO_BOOST and parts:
            start = _logit(chances[open_])
            detailed = case.detailed(chances, open_)
            trees, added = Boosted.learn(detailed, right[open_], start, parts, objective="binary")
            held = np.any(parts, axis=0)
            if (
                _loss(start + added, right[open_])[held].mean()
                < 0.995 * _loss(start, right[open_])[held].mean()
            ):
                boosted, chances = trees, _corrected(chances, open_, added)
                checked = like_gaps & np.isin(folds % PARTS, folds[owners][held] % PARTS)

        chances, right = chances[checked], right[checked]
        best = chances.argmax(axis=1)[:, None]
        tops = _top_features(np.take_along_axis(chances, best, axis=1))
        wins = np.take_along_axis(right, best, axis=1)
        calibration = softmax.fit(tops, np.ones_like(wins), wins, np.array([1.0, 0.0]), PULL)
        judge = cls(weights, boosted, calibration, min(SUREST, 1 - 1 / (len(right) + 2)))
        return judge, checked, judge._calibrated(chances)

    def weigh(self, case: Case) -> np.ndarray:
        chances = softmax.chances(case.linear()[0], case.present, self.weights)
        if self.boosted:
            open_ = _open(chances)
            chances = _corrected(chances, open_, self.boosted.added(case.detailed(chances, open_)))
        return self._calibrated(chances)

    def _calibrated(self, chances: np.ndarray) -> np.ndarray:
        """Moves the best candidate's chance, and the others' with what it leaves them."""
        best = chances.argmax(axis=1)[:, None]
        top = np.take_along_axis(chances, best, axis=1).astype(float)
        moved = np.minimum(_sigmoid(_top_features(top) @ self.calibration), self.surest)
        others = np.minimum(chances * (1 - moved) / (1 - top).clip(min=1e-6), 0.999 * moved)
        np.put_along_axis(others, best, moved, axis=1)
        return others


def _open(chances: np.ndarray) -> np.ndarray:
    return (chances > SETTLED) & (chances < 1 - SETTLED)


def _corrected(chances: np.ndarray, open_: np.ndarray, added: np.ndarray) -> np.ndarray:
    corrected = chances.astype(float)
    corrected[open_] = _sigmoid(_logit(chances[open_]) + added)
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
