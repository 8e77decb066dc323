"""The model of a relation whose answers are numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt
from semdb.relations.taught.answers import quoted, with_caveats
from semdb.relations.taught.fits import Blend, Line
from semdb.relations.taught.given import Given
from semdb.relations.taught.measures import Measures
from semdb.relations.taught.neighbours import MOST_EXAMPLES, Neighbours, Voices
from semdb.relations.taught.sources import Sources
from semdb.relations.taught.texts import Texts
from semdb.world import Atlas, Places

FEWEST_FOR_LINE = 3
# In interquartile ranges beyond the quartiles.
OUTLYING = 3
REASONS = [
    "like the example {}",
    "like the example {}",
    "near the example {}",
    "in line with its {}",
]


@dataclass
class NumberModel:
    examples: Neighbours
    tails: np.ndarray
    """With outliers drawn in, lest one carry every estimate."""
    atlas: Atlas | None
    points: np.ndarray
    line: Line | None
    blends: list[Blend]
    """For a head that is only a text, and for one that has a place or a measure as well."""
    doubts: list[Doubt]

    @classmethod
    def learn(cls, given: Given, sources: Sources) -> NumberModel:
        heads, tails = given.heads[:MOST_EXAMPLES], np.array(given.tails[:MOST_EXAMPLES], float)
        examples = Neighbours(Texts.of(heads, sources.space))
        atlas = Atlas.learn(heads) if sources.world else None
        places = atlas.link(heads) if atlas else None
        points, voices = _points(places, len(heads)), examples.held_out(len(heads))
        tamed = _tamed(tails)
        means = voices.even @ tamed
        measures = Measures(heads, places)
        lines = [Line.learn(name, measures[name], tails) for name in measures.usable()]
        line, on_line = min(
            [(None, means * np.nan), *lines],
            key=lambda found: np.abs(tails - np.where(np.isnan(found[1]), means, found[1])).sum(),
        )
        model = cls(examples, tamed, atlas, points, line, [], [])
        departures, is_measured = model._departures(voices, points, on_line)
        everyone = np.ones(len(tails), bool)
        kinds = [(departures * [1, 1, 0, 0], everyone), (departures, is_measured)]
        for heard, rows in kinds if is_measured.sum() >= FEWEST_FOR_LINE else kinds[:1] * 2:
            blend, misses = Blend.learn(heard[rows], (tails - means)[rows])
            model.blends.append(blend)
            # A whole number is answered by one, and rounding error is no miss.
            misses = misses.round() if given.type == "BIGINT" else misses
            misses[np.abs(misses) <= 1e-9 * np.abs(tails[rows])] = 0
            if given.varies:
                model.doubts.append(Doubt.learn(np.ones(len(misses)), misses))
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
            xs = Measures(texts, places)[line.measure]
            on_line = line.slope * xs + line.level
        departures, is_measured = self._departures(voices, points, on_line)
        parts = departures * np.array([blend.weights for blend in self.blends])[is_measured * 1]
        levels = np.array([blend.level for blend in self.blends])[is_measured * 1]
        values = self.tails.mean() + levels + parts.sum(axis=1)
        trust = line.belonging(xs) if line and self.blends[1].weights[-1] else 1
        belonging = np.where(is_measured, trust, self.examples.belonging(heads))
        if (self.tails >= 0).all() and not line:
            values = values.clip(min=0)
        alike, near = voices.likeness.argmax(axis=1), (points @ self.points.T).argmax(axis=1)
        names, evidence = self.examples.heads.texts, []
        for row, witness in enumerate(np.abs(parts).argmax(axis=1)):
            about = [*(quoted(names[i[row]]) for i in (alike, alike, near)), line and line.measure]
            reason = REASONS[witness].format(about[witness])
            evidence.append(reason if parts[row].any() else "typical of the examples")
        return pa.table(
            {
                "value": values,
                "blend": is_measured * 1,
                "belonging": belonging,
                "evidence": with_caveats(evidence, belonging),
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


def _tamed(tails: np.ndarray) -> np.ndarray:
    low, high = np.quantile(tails, [0.25, 0.75])
    reach = OUTLYING * (high - low) or np.inf
    return tails.clip(low - reach, high + reach)


def _points(places: Places | None, count: int) -> np.ndarray:
    return places.points() if places else np.zeros((count, 3))
