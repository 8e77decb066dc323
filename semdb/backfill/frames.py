"""Proposed cells written into a copy of a pandas, Polars or Arrow table."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
import pyarrow as pa

from semdb.backfill.proposals import Proposal
from semdb.errors import Error
from semdb.tables.recorded import confidence_column
from semdb.tables.schema import Table

_NO_CELLS = pa.schema({"row": pa.int64(), "value": pa.null(), "confidence": pa.float64()})


def check_frame(frame: Any) -> None:
    if not (_is(frame, "pandas") or _is(frame, "polars") or isinstance(frame, pa.Table)):
        raise Error(
            f"fill takes a pandas, Polars or Arrow table, not {type(frame).__name__}. For a file, "
            "use the command `semdb fill FILE -o OUT`."
        )


def filled_copy(frame: Any, table: Table, proposals: list[Proposal]) -> Any:
    """`table` is the frame as it was loaded, where a named index comes before the columns."""
    put = (
        _put_pandas if _is(frame, "pandas") else _put_polars if _is(frame, "polars") else _put_arrow
    )
    frame = (
        frame.copy() if _is(frame, "pandas") else frame.clone() if _is(frame, "polars") else frame
    )
    in_index = len(table.columns) - frame.shape[1]
    for proposal in proposals:
        column, cells = proposal.column, proposal.cells or _NO_CELLS.empty_table()
        if (place := table.columns.index(column) - in_index) < 0:
            continue
        name, marks = f"{column.name}_confidence", confidence_column(table, column)
        if not marks and table.find(name):
            raise Error(
                f"The column {name} is needed to mark predictions, but holds something else. Rename it."
            )
        rows = cells["row"].to_numpy()
        if len(rows):
            frame = put(frame, place, rows, cells["value"].combine_chunks())
        if not marks:
            frame = _with_empty(frame, name)
        place = table.columns.index(marks) - in_index if marks else frame.shape[1] - 1
        frame = put(frame, place, rows, cells["confidence"].combine_chunks())
    return frame


def _is(frame: Any, library: str) -> bool:
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def _with_empty(frame: Any, name: str) -> Any:
    empty = pa.nulls(len(frame), pa.float64())
    if _is(frame, "pandas"):
        frame[name] = np.nan
        return frame
    if _is(frame, "polars"):
        return frame.with_columns(sys.modules["polars"].Series(name, empty))
    return frame.append_column(name, empty)


def _put_pandas(frame: Any, place: int, rows: np.ndarray, values: pa.Array) -> Any:
    series, new = frame.iloc[:, place].copy(), values.to_pandas()
    if series.dtype == "category":
        known = series.cat.categories
        series = series.cat.add_categories(new[~new.isin(known)].unique())
    elif series.dtype == object:
        # Objects of several types were loaded as text.
        originals = {str(value): value for value in series.dropna()}
        new = new.astype(object).map(lambda value: originals.get(str(value), value))
    series.iloc[rows] = new.astype(series.dtype).array
    frame.isetitem(place, series)
    return frame


def _put_polars(frame: Any, place: int, rows: np.ndarray, values: pa.Array) -> Any:
    series = frame.to_series(place)
    merged = sys.modules["polars"].Series(series.name, _merged(series.to_arrow(), rows, values))
    return frame.replace_column(place, merged.cast(series.dtype))


def _put_arrow(frame: pa.Table, place: int, rows: np.ndarray, values: pa.Array) -> pa.Table:
    merged = _merged(frame[place].combine_chunks(), rows, values)
    return frame.set_column(place, frame.field(place), merged.cast(frame.field(place).type))


def _merged(cells: pa.Array, rows: np.ndarray, values: pa.Array) -> pa.Array:
    cells = cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
    sources = np.arange(len(cells))
    sources[rows] = len(cells) + np.arange(len(rows))
    return pa.concat_arrays([cells, values.cast(cells.type)]).take(sources)
