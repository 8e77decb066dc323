"""The model of a relation whose answers are numbers."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.optimize import nnls

from semdb.relations.judges.doubt import Doubt
from semdb.relations.taught.given import Given
from semdb.relations.taught.judge import PARTS
from semdb.relations.taught.neighbours import MOST_EXAMPLES, Neighbours, Voices
from semdb.relations.taught.sources import Sources
from semdb.relations.taught.texts import Texts
from semdb.world import Atlas, Places

NUMBER = re.compile(r"(?:(?<!\w)-)?\d{1,15}(?:\.\d+)?")
FEWEST_FOR_LINE = 3
USUAL_WEIGHTS = np.array([0.6, 0.2, 0.3, 0.0])
REASONS = [
    "like the example {}",
    "like the example {}",
    "near the example {}",
    "in line with its {}",
]


@dataclass
class Line:
    """The tail as a linear function of a measure of the head."""

    measure: str
    slope: float
    level: float

    @classmethod
    def learn(cls, measure: str, xs: np.ndarray, tails: np.ndarray) -> tuple[Line, np.ndarray]:
        """The line, and its estimate for each example if held out; NaN where there is none."""
        known, estimates = ~np.isnan(xs), np.full(len(xs), np.nan)
        x, y = xs[known], tails[known]
        parts = np.arange(len(x)) % PARTS
        estimates[known] = np.choose(
            parts, [np.polyval(_fit(x[parts != p], y[parts != p]), x) for p in range(PARTS)]
        )
        return cls(measure, *_fit(x, y)), estimates


@dataclass
class Blend:
    """Weights for the witnesses' departures from the mean, and the usual size of a miss."""

    weights: np.ndarray
    spread: float

    @classmethod
    def learn(cls, departures: np.ndarray, goals: np.ndarray) -> tuple[Blend, np.ndarray]:
        """The blend, and its held-out misses."""
        misses, parts = np.zeros(len(goals)), np.arange(len(goals)) % PARTS
        for part in np.unique(parts):
            held = parts == part
            misses[held] = goals[held] - departures[held] @ _weights(
                departures[~held], goals[~held]
            )
        return cls(_weights(departures, goals), float(np.abs(misses).mean()) + 1e-9), misses


@dataclass
class NumberModel:
    examples: Neighbours
    tails: np.ndarray
    atlas: Atlas | None
    points: np.ndarray
    line: Line | None
    blends: list[Blend]
    """For a head that is only a text, and for one that has a place or a measure as well."""
    doubt: Doubt | None

    @classmethod
    def learn(cls, given: Given, sources: Sources) -> NumberModel:
        heads, tails = given.heads[:MOST_EXAMPLES], np.array(given.tails[:MOST_EXAMPLES], float)
        examples = Neighbours(Texts.of(heads, sources.space))
        atlas = Atlas.learn(heads) if sources.world else None
        places = atlas.link(heads) if atlas else None
        points, voices = _points(places, len(heads)), examples.held_out(len(heads))
        means = voices.even @ tails
        lines = [
            Line.learn(measure, xs, tails)
            for measure, xs in _measures(heads, places).items()
            if len(np.unique(xs[~np.isnan(xs)])) >= FEWEST_FOR_LINE and np.isnan(xs).mean() < 0.5
        ]
        line, on_line = min(
            [(None, means * np.nan), *lines],
            key=lambda found: np.abs(tails - np.where(np.isnan(found[1]), means, found[1])).sum(),
        )
        model = cls(examples, tails, atlas, points, line, [], None)
        departures, is_measured = model._departures(voices, points, on_line)
        plain, misses = Blend.learn(departures * [1, 1, 0, 0], tails - means)
        model.blends = [plain, plain]
        if is_measured.sum() >= FEWEST_FOR_LINE:
            goals = (tails - means)[is_measured]
            model.blends[1], misses[is_measured] = Blend.learn(departures[is_measured], goals)
        if len(tails) > 1:
            model.doubt = Doubt.learn(model._spreads(is_measured), misses)
        return model

    @property
    def uses_hints(self) -> bool:
        return self.atlas is not None

    def predict(self, texts: list[str], hints: pa.Table | None, sources: Sources) -> pa.Table:
        heads = Texts.of(texts, sources.space)
        places = self.atlas.link(texts, hints) if self.atlas else None
        voices, points = self.examples.on(heads), _points(places, len(texts))
        on_line, line = np.full(len(texts), np.nan), self.line
        if line:
            on_line = line.slope * _measures(texts, places)[line.measure] + line.level
        departures, is_measured = self._departures(voices, points, on_line)
        parts = departures * np.array([blend.weights for blend in self.blends])[is_measured * 1]
        values = self.tails.mean() + parts.sum(axis=1)
        if (self.tails >= 0).all() and not line:
            values = values.clip(min=0)
        alike, near = voices.likeness.argmax(axis=1), (points @ self.points.T).argmax(axis=1)
        names, evidence = self.examples.heads.texts, []
        for row, witness in enumerate(np.abs(parts).argmax(axis=1)):
            about = [*(repr(names[i[row]]) for i in (alike, alike, near)), line and line.measure]
            reason = REASONS[witness].format(about[witness])
            evidence.append(reason if parts[row].any() else "the mean of the examples")
        return pa.table(
            {
                "value": values,
                "spread": self._spreads(is_measured),
                "evidence": evidence,
                "known": heads.vectors.any(axis=1) | is_measured,
            }
        )

    def _departures(
        self, voices: Voices, points: np.ndarray, on_line: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How far each witness moves from the mean, and which heads have a place or measure."""
        weights = voices.by_meaning, voices.by_letters, voices.by_nearness(points, self.points)
        line = np.nan_to_num(on_line - voices.even @ self.tails)
        departures = np.column_stack([*(each @ self.tails for each in weights), line])
        return departures, ~np.isnan(on_line) if self.line else np.abs(points).sum(axis=1) > 0

    def _spreads(self, is_measured: np.ndarray) -> np.ndarray:
        return np.where(is_measured, self.blends[1].spread, self.blends[0].spread)


def _points(places: Places | None, count: int) -> np.ndarray:
    return places.points() if places else np.zeros((count, 3))


def _measures(heads: list[str], places: Places | None) -> dict[str, np.ndarray]:
    found = {"number": np.array([m[0] if (m := NUMBER.search(h)) else "nan" for h in heads], float)}
    if places:
        found |= {fact: places.numbers(fact) for fact in ("latitude", "longitude", "population")}
        found["distance from the equator"] = np.abs(found["latitude"])
    return found


def _fit(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The line with the least absolute error, so that one namesake cannot tilt it."""
    trust = np.ones(len(x))
    for _ in range(10):
        dx, dy = x - np.average(x, weights=trust), y - np.average(y, weights=trust)
        slope = trust @ (dx * dy) / (trust @ dx**2 + 1e-300)
        sizes = np.abs(dy - slope * dx)
        level, trust = (
            np.average(y - slope * x, weights=trust),
            1 / (sizes + 0.01 * sizes.mean() + 1e-12),
        )
    return float(slope), float(level)


def _weights(departures: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """None negative, and drawn towards the usual ones by as much as the best witness misses."""
    usual = USUAL_WEIGHTS * departures.any(axis=0)
    if not len(goals):
        return usual
    pull = 2 * np.median(np.abs(goals[:, None] - departures), axis=0).min() + 1e-12
    trust = np.ones(len(goals))
    for _ in range(5):
        rows = np.vstack([departures * trust[:, None], pull * np.eye(len(usual))])
        weights = nnls(rows, np.append(goals * trust, pull * usual), maxiter=1000)[0]
        trust = np.sqrt(pull / np.abs(goals - departures @ weights).clip(min=pull))
    return weights
