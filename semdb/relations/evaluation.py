"""How well a column can be filled, from the examples that were held out while it was learned."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.column import ColumnRelation
from semdb.relations.features.hashing import keys_of
from semdb.relations.holdout import Holdout

BARS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
BINS = 10
LEAST_RELIANCE = 0.03


@dataclass(frozen=True, repr=False)
class Figures:
    column: str
    examples: int
    held_out: str
    accuracy: float
    """The share that was right: equal, or for a number or date within `tolerance`."""
    constant_accuracy: float
    error: float | None
    """The mean absolute error, for a number or, in days, a date."""
    constant_error: float | None
    tolerance: float | None
    beats_constant: bool
    calibration: float
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    coverage: dict[float, tuple[float, float | None]]
    """For each bar of confidence: the share of rows that reach it, and their accuracy."""
    relies_on: dict[str, float]
    shift: float
    """How far the empty rows differ from the filled ones, from 0 to 1, in `differs_in`."""
    differs_in: str | None


def figures(relation: ColumnRelation, tolerance: float | None) -> Figures:
    record, lesson = relation.record, relation.lesson
    confidences, scale = record.confidences, record.scale
    if scale:
        tolerance = scale.tolerance if tolerance is None else tolerance
        confidences = scale.confidence(scale.values, scale.spreads, tolerance)
    reach = tolerance * (1 + 1e-9) if scale and tolerance else 0
    right = record.misses <= reach
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    reached = {bar: confidences >= bar for bar in BARS}
    shifts = {
        clue.name: _shift(lesson.sample.values[clue.name], relation.gaps.values[clue.name])
        for clue in lesson.clues
        if clue.kind not in ("bag", "kin") and len(relation.gaps.digests)
    }
    differs_in = max((c for c in shifts if shifts[c] > 0), key=lambda c: shifts[c], default=None)
    return Figures(
        column=f"{lesson.table}.{lesson.column}",
        examples=record.examples,
        held_out=_in_words(lesson.holdout),
        accuracy=float(right.mean()),
        constant_accuracy=float(np.mean(record.constant_misses <= reach)),
        error=float(record.misses.mean()) if scale else None,
        constant_error=float(record.constant_misses.mean()) if scale else None,
        tolerance=tolerance if scale else None,
        beats_constant=record.beats_constant,
        calibration=float(np.abs(np.bincount(bins, right - confidences)).sum() / len(right)),
        coverage={
            bar: (float(rows.mean()), float(right[rows].mean()) if rows.any() else None)
            for bar, rows in reached.items()
        },
        relies_on={c: share for c, share in record.reliance.items() if share >= LEAST_RELIANCE},
        shift=shifts[differs_in] if differs_in else 0.0,
        differs_in=differs_in,
    )


def _shift(filled: pa.ChunkedArray, empty: pa.ChunkedArray) -> float:
    """The share of rows that must change for the two to agree, beyond what chance gives."""
    both = pa.concat_arrays([*filled.chunks, *empty.chunks])
    if pa.types.is_floating(both.type) and both.null_count < len(both):
        numbers = both.to_numpy(zero_copy_only=False)
        edges = np.nanquantile(numbers, np.linspace(0, 1, BINS + 1)[1:-1])
        groups = np.where(np.isnan(numbers), BINS, np.searchsorted(edges, numbers))
    else:
        groups = np.unique(keys_of(both), return_inverse=True)[1]

    def distance(groups: np.ndarray) -> float:
        parts = np.split(groups, [len(filled)])
        first, second = (np.bincount(p, minlength=groups.max() + 1) / len(p) for p in parts)
        return float(np.abs(first - second).sum() / 2)

    rng = np.random.default_rng(0)
    chance = max(distance(rng.permutation(groups)) for _ in range(8))
    return max(0.0, (distance(groups) - chance) / (1 - chance)) if chance < 0.9 else 0.0


def _in_words(holdout: Holdout) -> str:
    words = "rows at random"
    if holdout.beyond:
        words = f"whole stretches of {holdout.group}, as the gaps lie beyond its known range"
    elif holdout.group:
        words = f"whole groups by {holdout.group}, as the gaps have values of it never seen filled"
    if hidden := [name for name, _ in holdout.hidden]:
        more = f" and {len(hidden) - 3} more" if len(hidden) > 3 else ""
        words += f", with {', '.join(hidden[:3])}{more} hidden as often as the gaps lack them"
    return words
