"""Holding examples out in the way that the gaps are missing, so that confidence carries over."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from semdb.relations.context.clues import Clue
from semdb.relations.features.hashing import MISSING, keys_of, mix, positions

FOLDS = 16
PERIODS = 4
FEWEST_NEAR = 50
SURPRISE = np.log(1000)
LEAST_NEW = 0.15
LEAST_HIDDEN = 0.03
HIDDEN_STEPS = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 1])


@dataclass(frozen=True)
class Holdout:
    """How the gaps differ from the filled rows, in steps so coarse that a few rows change none."""

    group: str | None = None
    """The clue whose values in the gaps are mostly new."""
    beyond: int = 0
    """1 if the gaps lie above its known range and -1 if below: whole periods are then held out."""
    grouped_share: float = 1.0
    hidden: tuple[tuple[str, float], ...] = ()
    """Clues that the gaps lack more often, and the share of examples to hide them from."""

    @classmethod
    def like(cls, gaps: pa.Table, examples: pa.Table, clues: list[Clue]) -> Holdout:
        hidden = []
        groupings: list[_Grouping] = []
        for clue in clues if len(gaps) else []:
            known, asked = examples[clue.name].combine_chunks(), gaps[clue.name].combine_chunks()
            lacking = _excess(asked.null_count, len(asked), known.null_count, len(known))
            if lacking >= LEAST_HIDDEN:
                step = np.searchsorted(HIDDEN_STEPS, lacking - LEAST_HIDDEN)
                hidden.append((clue.name, float(HIDDEN_STEPS[step])))
            sparse = any(cells.null_count > len(cells) / 2 for cells in (known, asked))
            if clue.kind not in ("bag", "kin") and not sparse:
                groupings += _groupings(clue, known.drop_null(), asked.drop_null())
        most = max((grouping.excess for grouping in groupings), default=0)
        if most < LEAST_NEW:
            return cls(hidden=tuple(hidden))
        # Holding out the coarsest grouping holds out the finer ones within it.
        best = min((g for g in groupings if g.excess >= 0.8 * most), key=lambda g: g.groups)
        return cls(best.clue, best.beyond, 1.0 if most > 0.65 else 0.5, tuple(hidden))

    def units(self, examples: pa.Table) -> np.ndarray:
        """A key for each example; those with the same key are held out together."""
        alone = mix(np.arange(len(examples)), 1)
        if self.group is None:
            return alone
        cells = examples[self.group].combine_chunks()
        keys = keys_of(cells)
        if self.beyond:
            return np.where(keys == MISSING, alone, mix(_periods(cells), 2))
        together = (keys != MISSING) & (mix(keys, 3) % 100 < 100 * self.grouped_share)
        return np.where(together, keys, alone)

    def like_gaps(self, examples: pa.Table) -> np.ndarray:
        """All the examples or, if the gaps lie beyond them, those of the nearest period."""
        if not self.beyond:
            return np.ones(len(examples), bool)
        periods = _periods(examples[self.group].combine_chunks())
        known = periods[periods >= 0]
        nearest = periods == (known.max() if self.beyond > 0 else known.min())
        return nearest if nearest.sum() >= FEWEST_NEAR else np.ones(len(examples), bool)

    def hide(self, examples: pa.Table) -> pa.Table:
        # One lot for each row, since cells tend to go missing together.
        lots = mix(np.arange(len(examples)), 4) % 1000 / 1000
        for name, share in self.hidden:
            if name in examples.column_names:
                cells = examples[name].take(pa.array(np.arange(len(lots)), mask=lots < share))
                examples = examples.set_column(examples.column_names.index(name), name, cells)
        return examples


class _Grouping(NamedTuple):
    excess: float
    groups: int
    clue: str
    beyond: int


def _groupings(clue: Clue, known: pa.Array, asked: pa.Array) -> Iterator[_Grouping]:
    """The ways in which the gaps' values may be new, and how many more than usual are."""
    values, counts = np.unique(keys_of(known), return_counts=True)
    if len(values) > 1 and (alone := np.sum(counts == 1)) < 0.9 * len(known):
        new = int(np.sum(positions(values, keys_of(asked)) < 0))
        yield _Grouping(_excess(new, len(asked), alone, len(known)), len(values), clue.name, 0)
    for side in (1, -1) if clue.is_numeric and len(values) > PERIODS else ():
        outside = np.sum(side * asked.to_numpy() > np.max(side * known.to_numpy()))
        yield _Grouping(_excess(outside, len(asked), 1, len(known)), PERIODS, clue.name, side)


def _periods(cells: pa.Array) -> np.ndarray:
    numbers = cells.to_numpy(zero_copy_only=False)
    edges = np.nanquantile(numbers, np.linspace(0, 1, PERIODS + 1)[1:-1])
    periods = np.searchsorted(edges[edges < np.nanmax(numbers)], numbers)
    # Where the greatest value is very common, it is a period of its own.
    periods += (numbers == np.nanmax(numbers)) & (edges[-1] == np.nanmax(numbers))
    return np.where(np.isnan(numbers), -1, periods)


def folds_of(units: np.ndarray) -> np.ndarray:
    """Deals the units out to folds, back and forth from the largest, to keep the folds even."""
    _, places, sizes = np.unique(units, return_inverse=True, return_counts=True)
    turn = np.argsort(np.argsort(-sizes, kind="stable")) % (2 * FOLDS)
    return np.minimum(turn, 2 * FOLDS - 1 - turn)[places]


def _excess(hits: int, trials: int, usual_hits: int, usual_trials: int) -> float:
    """The share of trials that hit beyond the usual rate, or 0 if chance may explain them."""
    rate, usual = hits / trials, (usual_hits + 0.5) / (usual_trials + 1)
    if rate <= usual:
        return 0.0
    pooled = (hits + usual_hits + 0.5) / (trials + usual_trials + 1)
    surprise = trials * _divergence(rate, pooled) + usual_trials * _divergence(usual, pooled)
    return float((rate - usual) / (1 - usual)) if surprise > SURPRISE else 0.0


def _divergence(rate: float, expected: float) -> float:
    pairs = ((rate, expected), (1 - rate, 1 - expected))
    return sum(p * np.log(p / q) for p, q in pairs if p > 0)
