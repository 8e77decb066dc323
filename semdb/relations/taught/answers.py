"""Answers as tables: the examples' own, those already worked out, and their final form."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt
from semdb.relations.streams import as_stream, as_table
from semdb.relations.taught.given import TYPES, Given
from semdb.result.text import cut

CHOICES = pa.schema(
    {
        "value": pa.string(),
        "confidence": pa.float64(),
        "evidence": pa.string(),
        "candidates": pa.list_(pa.string()),
        "chances": pa.list_(pa.float64()),
        "predicted": pa.bool_(),
    }
)
NUMBERS = pa.schema(
    {
        "value": pa.float64(),
        "blend": pa.int64(),
        "belonging": pa.float64(),
        "evidence": pa.string(),
        "predicted": pa.bool_(),
    }
)
TAUGHT = "given as an example"
LONGEST_QUOTE = 80
WORTH_CAVEAT = 0.8


@dataclass
class Remembered:
    doubts: list[Doubt]
    """For numbers: that of each blend."""
    uses_hints: bool
    keys: np.ndarray
    """In ascending order: a hash of each head that was asked, with its hints."""
    stream: np.ndarray

    @cached_property
    def table(self) -> pa.Table:
        return as_table(self.stream)

    def plus(self, keys: np.ndarray, answers: pa.Table) -> Remembered:
        keys = np.concatenate([self.keys, keys])
        order = np.argsort(keys)
        table = pa.concat_tables([self.table, answers]).take(order)
        return Remembered(self.doubts, self.uses_hints, keys[order], as_stream(table))


def taught(tails: list[str], schema: pa.Schema) -> pa.Table:
    common = {"evidence": TAUGHT, "predicted": False, "confidence": 1.0, "chances": [1.0]}
    convert = float if schema is NUMBERS else str
    rows = [{"value": convert(tail), "candidates": [tail], **common} for tail in tails]
    return pa.Table.from_pylist(rows, schema)


def unanswered(reasons: list[str], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([{"evidence": why, "predicted": True} for why in reasons], schema)


def quoted(example: str) -> str:
    return repr(cut(example, LONGEST_QUOTE))


def with_caveats(reasons: list[str], belonging: np.ndarray) -> list[str]:
    caveats = np.where(belonging < WORTH_CAVEAT, "; but the head is unlike the examples", "")
    return [reason + caveat for reason, caveat in zip(reasons, caveats, strict=True)]


def as_choices(found: pa.Table, given: Given) -> pa.Table:
    type = TYPES[given.type]
    for name, wanted in (("value", type), ("candidates", pa.list_(type))):
        found = found.set_column(found.column_names.index(name), name, found[name].cast(wanted))
    return found


def as_numbers(
    found: pa.Table, given: Given, doubts: list[Doubt], level: float, tolerance: float | None
) -> pa.Table:
    values, blends, belonging = (found[name].to_numpy() for name in ("value", "blend", "belonging"))
    confidence = np.where(found["predicted"].to_numpy(), np.nan, 1.0)
    low, high = values * confidence, values * confidence
    if tolerance is None:
        tolerance = np.ptp(np.quantile(np.array(given.tails, float), [0.25, 0.75])) / 4
    for blend, doubt in enumerate(doubts):
        rows = blends == blend
        spreads = belonging[rows].clip(min=1e-6) ** -0.5
        confidence[rows] = doubt.confidence(np.ones(rows.sum()), tolerance) * belonging[rows]
        low[rows], high[rows] = values[rows] + doubt.offsets(spreads, level)
    if given.type == "BIGINT":
        ends = np.stack([values.round(), np.floor(low), np.ceil(high)])
        values, low, high = np.where(np.abs(ends) < 2.0**63, ends, np.nan)
        confidence[np.isnan(values)] = np.nan

    def column(numbers: np.ndarray, type: str = given.type) -> pa.Array:
        return pa.array(numbers, mask=np.isnan(numbers)).cast(TYPES[type], safe=False)

    return pa.table(
        {
            "value": column(values),
            "confidence": column(confidence, "DOUBLE"),
            "evidence": found["evidence"],
            "low": column(low),
            "high": column(high),
            "predicted": found["predicted"],
        }
    )
