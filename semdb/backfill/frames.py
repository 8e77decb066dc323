"""Proposed cells written into a copy of a pandas, Polars or Arrow table."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.backfill.proposals import Proposal, chosen, is_all
from semdb.errors import Error
from semdb.plan import Path
from semdb.relations.library import Library
from semdb.tables.recorded import MOST_MARKED, confidence_column
from semdb.tables.schema import Column, Table
from semdb.tables.sources.arrays import with_cells

_WAYS_OUT = {
    "LazyFrame": "Call .collect() first.",
    "Series": "Pass the whole frame, whose other columns are the clues.",
    "Result": "Call .df() first.",
    "ndarray": "For an array, use semdb.Imputer.",
}


def check_frame(frame: Any) -> None:
    if not (_is(frame, "pandas") or _is(frame, "polars") or isinstance(frame, pa.Table)):
        raise Error(
            f"fill takes a pandas, Polars or Arrow table, not {type(frame).__name__}. "
            + _WAYS_OUT.get(type(frame).__name__, "For a file, run `semdb fill FILE -o OUT`.")
        )


def columns_of(library: Library, frame: Any, table: Table, wanted: Any) -> list[Column | Path]:
    """The table's columns for one of the frame's labels, several, or all. Never the index."""
    own = _own_columns(frame, table)
    if is_all(wanted):
        return [column for column in chosen(library, table, None) if column in own]
    labels = list(frame.column_names if isinstance(frame, pa.Table) else frame.columns)
    is_one = isinstance(wanted, str) or not isinstance(wanted, Iterable)
    if is_one or (isinstance(wanted, tuple) and wanted in labels):
        wanted = [wanted]
    found = chosen(
        library, table, [own[labels.index(w)].name if w in labels else w for w in wanted]
    )
    if index := [c.name for c in table.columns if c in found and c not in own]:
        raise Error(f"{index[0]} is in the index, which fill keeps. Call reset_index() first.")
    return found


def filled_copy(frame: Any, table: Table, proposals: list[Proposal]) -> Any:
    own = _own_columns(frame, table)
    if _is(frame, "pandas"):
        frame, put = frame.copy(), _put_pandas
    elif _is(frame, "polars"):
        frame, put = frame.clone(), _put_polars
    else:
        put = _put_arrow
    for proposal in proposals:
        column, cells = proposal.column, proposal.cells
        name = f"{column.name}_confidence"
        beside = table.find(name)
        if column not in table.columns:
            if not cells:
                continue
            frame, own = _with_column(frame, column.name, cells["value"].type), [*own, column]
        if not beside:
            frame, own = _with_column(frame, name, pa.float64()), [*own, replace(column, name=name)]
        if not cells:
            continue
        place = own.index(beside) if beside else frame.shape[1] - 1
        if beside and not (beside.type in ("FLOAT", "DOUBLE") and confidence_column(table, column)):
            frame = _as_floats(frame, place, beside.name)
        rows = cells["row"].to_numpy()
        confidence = pc.min_element_wise(cells["confidence"], MOST_MARKED, skip_nulls=False)
        frame = put(frame, own.index(column), rows, cells["value"].combine_chunks())
        frame = put(frame, place, rows, confidence.combine_chunks())
    return frame


def _own_columns(frame: Any, table: Table) -> list[Column]:
    # In the table that a frame was loaded as, the index comes before the columns.
    return list(table.columns[len(table.columns) - frame.shape[1] :])


def _is(frame: Any, library: str) -> bool:
    return library in sys.modules and isinstance(frame, sys.modules[library].DataFrame)


def _with_column(frame: Any, name: str, type: pa.DataType) -> Any:
    empty = pa.nulls(len(frame), type)
    if _is(frame, "pandas"):
        label = (name, *[""] * (frame.columns.nlevels - 1)) if frame.columns.nlevels > 1 else name
        frame[label] = empty.to_pandas().array
        return frame
    if _is(frame, "polars"):
        return frame.with_columns(sys.modules["polars"].Series(name, empty))
    return frame.append_column(name, empty)


def _as_floats(frame: Any, place: int, name: str) -> Any:
    if _is(frame, "pandas"):
        frame.isetitem(place, frame.iloc[:, place].to_numpy(float, na_value=np.nan))
        return frame
    if _is(frame, "polars"):
        return frame.replace_column(place, frame.to_series(place).cast(float))
    return frame.set_column(place, name, frame[place].cast(pa.float64()))


def _put_pandas(frame: Any, place: int, rows: np.ndarray, values: pa.Array) -> Any:
    old, new = frame.iloc[:, place], values.to_pandas()
    series = old.sparse.to_dense() if hasattr(old, "sparse") else old.copy()
    if series.dtype == object or (pa.types.is_string(values.type) and series.dtype != new.dtype):
        # What Arrow has no type for was loaded as text.
        originals = {str(value): value for value in series.dropna()}
        cells = [originals.get(str(value), value) for value in new.astype(object)]
        new = sys.modules["pandas"].Series(cells, dtype=object)
    if series.dtype == "category" and len(unseen := new[~new.isin(series.cat.categories)]):
        series = series.cat.add_categories(unseen.unique())
    series.iloc[rows] = new.astype(series.dtype).array
    frame.isetitem(place, series.astype(old.dtype) if hasattr(old, "sparse") else series)
    return frame


def _put_polars(frame: Any, place: int, rows: np.ndarray, values: pa.Array) -> Any:
    series = frame.to_series(place)
    merged = with_cells(series.rechunk().to_arrow(), rows, values)
    polars = sys.modules["polars"]
    return frame.replace_column(place, polars.Series(series.name, merged).cast(series.dtype))


def _put_arrow(frame: pa.Table, place: int, rows: np.ndarray, values: pa.Array) -> pa.Table:
    merged = with_cells(frame[place].combine_chunks(), rows, values)
    return frame.set_column(place, frame.field(place), merged)
