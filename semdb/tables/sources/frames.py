"""pandas, Polars and Arrow tables. They are typed already, so they are taken as they are."""

import sys
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.tables.sources.incoming import Incoming, column_names
from semdb.tables.sources.limits import check_width


def read_frame(frame: Any, name: str) -> Incoming:
    table = _arrow(frame)
    check_width(name, table.num_columns)
    columns = [_with_gaps(column) for column in table.columns]
    return Incoming(name, pa.Table.from_arrays(columns, _usable(table.column_names)))


def _arrow(frame: Any) -> pa.Table:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame)
    if polars and isinstance(frame, polars.DataFrame | polars.LazyFrame):
        return frame.lazy().collect().to_arrow()
    if isinstance(frame, pa.Table):
        return frame
    try:
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except (TypeError, pa.ArrowInvalid):
        raise Error(
            f"A {type(frame).__name__} cannot be loaded. Pass the path of a file or folder, "
            "a pandas, Polars or Arrow table, or a dict of those by table name."
        ) from None


def _from_pandas(frame: Any) -> pa.Table:
    levels = [
        (label, frame.index.get_level_values(at))
        for at, label in enumerate(frame.index.names)
        if label is not None and label not in frame.columns
    ]
    names, columns = [], []
    for label, values in [*levels, *frame.items()]:
        names.append(" ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label))
        try:
            columns.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):  # objects of several types
            pairs = zip(values, values.isna(), strict=True)
            columns.append(pa.array([None if gap else str(v) for v, gap in pairs], pa.string()))
    return pa.Table.from_arrays(columns, names)


def _with_gaps(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """NaN as NULL, in a type that DuckDB can fill."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type):
        return column.cast(pa.string())
    if pa.types.is_float16(column.type):
        column = column.cast(pa.float32())
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), pa.nulls(1, column.type)[0], column)
    return column


def _usable(names: list[str]) -> list[str]:
    """The frame's own names, spaces and all, unless DuckDB could not tell them apart."""
    distinct = {name.lower() for name in names if name}
    return names if len(distinct) == len(names) else column_names(names)
