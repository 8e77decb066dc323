"""The chance that a context holds for a fact, learned from examples that tell their contexts."""

from __future__ import annotations

from collections import Counter, defaultdict
from statistics import fmean

import numpy as np
import pyarrow as pa
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from semdb.extraction.judge import FEWEST_TO_MEASURE
from semdb.extraction.setting import Document, Setting
from semdb.space import Space

# Names vote for each other by this power of their cosine.
SHARPNESS = 6
SMOOTHING = 0.1

Told = list[tuple[Setting, set[str]]]


def context_chances(told: Told, asked: list[Setting], space: Space) -> list[np.ndarray] | None:
    """For the candidates of each that is asked, or None if the examples cannot tell."""
    told = [(setting, held) for setting, held in told if setting.candidates]
    right = [name in held for setting, held in told for name in setting.candidates]
    if len(told) < FEWEST_TO_MEASURE or len(set(right)) < 2 or not asked:
        return None
    settings = [setting for setting, _ in told]
    habits = _Habits(told, [*settings, *asked], space)
    # The facts of one document say less than as many apart.
    documents = [setting.document for setting in settings for _ in setting.candidates]
    sizes = Counter(documents)
    weights = np.array([sizes[document] ** -0.5 for document in documents])
    model = LogisticRegression(solver="newton-cholesky").fit(
        np.vstack([_features(setting, habits) for setting in settings]),
        right,
        sample_weight=weights / weights.mean(),
    )
    surest = 1 - 1 / (len(told) + 2)
    return [
        expit(_features(setting, habits) @ model.coef_[0] + model.intercept_).clip(max=surest)
        if setting.candidates
        else np.zeros(0)
        for setting in asked
    ]


class _Habits:
    """How often names of like meaning were the context, in documents other than a fact's own."""

    def __init__(self, told: Told, settings: list[Setting], space: Space) -> None:
        outcomes: dict[Document, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for setting, held in told:
            for name in setting.candidates:
                outcomes[setting.document][name].append(name in held)
        known = list(dict.fromkeys(name for names in outcomes.values() for name in names))
        names = list(dict.fromkeys([*known, *(n for s in settings for n in s.candidates)]))
        self._places = {name: place for place, name in enumerate(names)}
        self._likeness = np.eye(len(names), len(known), dtype=np.float32)
        if space.available():
            vectors = space.encode(pa.array(names))
            self._likeness = (vectors @ vectors[: len(known)].T).clip(min=0) ** SHARPNESS
        self._own = {
            document: (
                [self._places[name] for name in names],
                np.array([[fmean(held) ** 0.5, 1] for held in names.values()]),
            )
            for document, names in outcomes.items()
        }
        totals = np.zeros((len(known), 2))
        for places, votes in self._own.values():
            totals[places] += votes
        self._votes = self._likeness @ totals + SMOOTHING * totals.sum(axis=0) / totals[:, 1].sum()

    def of(self, setting: Setting) -> np.ndarray:
        rows = [self._places[name] for name in setting.candidates]
        places, own = self._own.get(setting.document, ([], np.zeros((0, 2))))
        votes = self._votes[rows] - self._likeness[np.ix_(rows, places)] @ own
        return np.log(votes[:, 0] / votes[:, 1] + 0.02)


def _features(setting: Setting, habits: _Habits) -> np.ndarray:
    """Each measure, and how far it is behind the best candidate's."""
    nearness, counts = (np.log1p(measures) for measures in setting.measures())
    habit = habits.of(setting)[:, None]
    compared = np.hstack([counts, counts + 2 * habit])
    return np.hstack([nearness, counts, habit, compared - compared.max(axis=0)])
