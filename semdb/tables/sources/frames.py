"""pandas, Polars and Arrow tables. They are typed already, so they are taken as they are."""

import sys
from collections.abc import Iterator
from contextlib import suppress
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
        return _from_polars(frame.lazy().collect())
    if isinstance(frame, pa.Table):
        return frame
    try:
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except (TypeError, pa.ArrowInvalid):
        raise Error(
            f"A {type(frame).__name__} cannot be loaded. Pass the path of a file or folder, "
            "a pandas, Polars or Arrow table, or a dict of those by table name."
        ) from None


def _from_polars(frame: Any) -> pa.Table:
    for name, kind in frame.schema.items():
        if str(kind) in ("Object", "Int128", "UInt128"):
            raise Error(f"{name} is of type {kind}, which Arrow cannot hold. Cast it, or drop it.")
    return frame.to_arrow()


def _from_pandas(frame: Any) -> pa.Table:
    names, columns = [], []
    for label, values in [*_index_levels(frame), *frame.items()]:
        names.append(" ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label))
        columns.append(_from_series(values))
    return pa.Table.from_arrays(columns, names)


def _index_levels(frame: Any) -> Iterator[tuple[Any, Any]]:
    """All that say something. Whole numbers without a name only count the rows."""
    for at, label in enumerate(frame.index.names):
        values = frame.index.get_level_values(at)
        if label is None and len(values) and values.inferred_type != "integer":
            is_free = frame.index.nlevels == 1 and "index" not in frame.columns
            yield "index" if is_free else f"level_{at}", values
        elif label is not None and label not in frame.columns:
            yield label, values


def _from_series(values: Any) -> pa.Array:
    if hasattr(values, "sparse"):
        values = values.sparse.to_dense()
    with suppress(pa.ArrowException, OverflowError):
        cells = pa.array(values, from_pandas=True)
        if "extension<pandas." not in str(cells.type):
            return cells
    # Objects of several types; and periods and intervals, which Arrow holds in a code of pandas'.
    texts = map(str, values.dropna())
    return pa.array([None if gap else next(texts) for gap in values.isna()], pa.string())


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
