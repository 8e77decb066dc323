"""What can be said without the model: the examples, and the answers already worked out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from semdb.relations.judges.doubt import Doubt
from semdb.relations.streams import as_stream, as_table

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
        "spread": pa.float64(),
        "evidence": pa.string(),
        "predicted": pa.bool_(),
    }
)
TAUGHT = "given as an example"


@dataclass
class Remembered:
    doubt: Doubt | None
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
        return Remembered(self.doubt, self.uses_hints, keys[order], as_stream(table))


def taught(tails: list[str], schema: pa.Schema) -> pa.Table:
    common = {"evidence": TAUGHT, "predicted": False, "confidence": 1.0, "chances": [1.0]}
    convert = float if schema is NUMBERS else str
    rows = [{"value": convert(tail), "candidates": [tail], **common} for tail in tails]
    return pa.Table.from_pylist(rows, schema)


def unanswered(reasons: list[str], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist([{"evidence": why, "predicted": True} for why in reasons], schema)
