"""Texts, lists and tables as users hand them to `teach`, `extract` and `nearest`."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from semdb.errors import Error
from semdb.result import Result
from semdb.tables.sources.frames import read_frame

log = logging.getLogger("semdb")


def text_of(value: Any) -> str:
    """On one line. A gap of any kind is the empty text."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Real | Decimal) and not isinstance(value, Integral):
        return str(float(value)).removesuffix(".0") if math.isfinite(value) else ""
    if isinstance(value, list | tuple | set | dict):
        raise Error(f"Expected one text or number, not {value!r:.80}.")
    return " ".join(str(value).split())


def values_of(values: Any, what: str) -> list[Any]:
    """A list, series, array or table of one column as a list."""
    if is_table(values):
        table = table_of(values, what)
        if table.num_columns != 1:
            raise Error(f"Give {what} as a list or one column, not {table.num_columns} columns.")
        values = table[0]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.to_pylist()
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise Error(f"Give {what} as a list, not {values!r:.80}.")
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def is_table(value: Any) -> bool:
    return hasattr(type(value), "columns")


def table_of(table: Any, what: str) -> pa.Table:
    if isinstance(table, Result):
        return table.arrow()
    # A pandas index counts as a column only beside a single one.
    if hasattr(table, "reset_index") and table.shape[1] == 2:
        table = table.reset_index(drop=True)
    return read_frame(table, what).rows


def to_learn_from(table: Any, what: str) -> pa.Table:
    """The table less its rows that hold predictions."""
    rows = table_of(table, what)
    if isinstance(table, Result) and (guessed := table.predicted.any(axis=1).to_numpy()).any():
        log.warning("Left out %d %s that are predictions themselves.", guessed.sum(), what)
        return rows.filter(~guessed)
    return rows


def check_count(count: Any, name: str) -> None:
    if not isinstance(count, Integral) or count < 1:
        raise Error(f"{name} must be a whole number from 1 up, not {count!r:.80}.")
