"""Holding examples out in the way that the gaps are missing, so that confidence carries over."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.context.clues import Clue
from semdb.relations.features.hashing import MISSING, keys_of, mix

FOLDS = 16
PERIODS = 4
SURPRISE = np.log(1000)
LEAST_NEW = 0.15
LEAST_HIDDEN = 0.03
HIDDEN_STEPS = np.array([0.1, 0.25, 0.5, 0.75, 0.9, 1])


@dataclass(frozen=True)
class Holdout:
    """How the gaps differ from the filled rows, in steps so coarse that a few rows change none."""

    group: str | None = None
    """The clue whose values in the gaps are mostly new."""
    in_periods: bool = False
    """The gaps lie beyond its known range, so whole stretches of it are held out."""
    grouped_share: float = 1.0
    hidden: tuple[tuple[str, float], ...] = ()
    """Clues that the gaps lack more often, and the share of examples to hide them from."""

    @classmethod
    def like(cls, gaps: pa.Table, examples: pa.Table, clues: list[Clue]) -> Holdout:
        hidden, groups = [], []
        for clue in clues if len(gaps) else []:
            known, asked = examples[clue.name].combine_chunks(), gaps[clue.name].combine_chunks()
            lacking = _excess(asked.null_count, len(asked), known.null_count, len(known))
            if lacking >= LEAST_HIDDEN:
                step = np.searchsorted(HIDDEN_STEPS, lacking - LEAST_HIDDEN)
                hidden.append((clue.name, float(HIDDEN_STEPS[step])))
            known, asked = known.drop_null(), asked.drop_null()
            if (
                clue.kind in ("bag", "kin")
                or min(len(known) / len(examples), len(asked) / len(gaps)) < 0.5
            ):
                continue
            values, counts = np.unique(keys_of(known), return_counts=True)
            new = np.count_nonzero(~np.isin(keys_of(asked), values))
            if len(values) > 1 and (alone := np.sum(counts == 1)) < 0.9 * len(known):
                groups.append(
                    (_excess(new, len(asked), alone, len(known)), len(values), clue.name, False)
                )
            if clue.is_numeric and len(values) > PERIODS:
                known, asked = known.to_numpy(), asked.to_numpy()
                beyond = np.sum((asked < known.min()) | (asked > known.max()))
                groups.append(
                    (_excess(beyond, len(asked), 2, len(known)), PERIODS, clue.name, True)
                )
        most = max((excess for excess, *_ in groups), default=0)
        if most < LEAST_NEW:
            return cls(hidden=tuple(hidden))
        # Holding out the coarsest grouping holds out the finer ones within it.
        _, _, name, in_periods = min((g for g in groups if g[0] >= 0.8 * most), key=lambda g: g[1:])
        return cls(name, in_periods, 1.0 if most > 0.65 else 0.5, tuple(hidden))

    def units(self, examples: pa.Table) -> np.ndarray:
        """A key for each example; those with the same key are held out together."""
        alone = mix(np.arange(len(examples)), 1)
        if self.group is None:
            return alone
        cells = examples[self.group].combine_chunks()
        keys = keys_of(cells)
        if self.in_periods:
            numbers = cells.to_numpy(zero_copy_only=False)
            edges = np.nanquantile(numbers, np.linspace(0, 1, PERIODS + 1)[1:-1])
            return np.where(keys == MISSING, alone, mix(np.searchsorted(edges, numbers), 2))
        together = (keys != MISSING) & (mix(keys, 3) % 100 < 100 * self.grouped_share)
        return np.where(together, keys, alone)

    def hide(self, examples: pa.Table) -> pa.Table:
        # One lot for each row, since cells tend to go missing together.
        lots = mix(np.arange(len(examples)), 4) % 1000 / 1000
        for name, share in self.hidden:
            if name in examples.column_names:
                cells = examples[name].take(pa.array(np.arange(len(lots)), mask=lots < share))
                examples = examples.set_column(examples.column_names.index(name), name, cells)
        return examples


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
