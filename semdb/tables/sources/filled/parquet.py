"""Parquet: the same schema, metadata and compression."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from semdb.tables.sources.filled.edits import Filled, check_tables, edits
from semdb.tables.sources.frames import read_frame
from semdb.tables.sources.options import ReadOptions
from semdb.tables.sources.parquet import read_parquet


def with_fills(path: Path, filled: Filled, options: ReadOptions) -> bytes:
    check_tables(filled, [path.stem])
    table = read_parquet(path)
    loaded = read_frame(table, path.stem).rows
    read = dict(zip(loaded.column_names, loaded.columns, strict=True))
    for edit in edits(filled.get(path.stem, {}), read):
        if edit.column not in read:
            kind = pa.float64() if edit.is_confidence else pa.infer_type(list(edit.cells.values()))
            column = _with_cells(pa.chunked_array([pa.nulls(len(table), kind)]), edit.cells)
            table = table.append_column(edit.column, column)
            continue
        at = loaded.column_names.index(edit.column)
        column = table[at]
        if edit.is_confidence and not pa.types.is_floating(column.type):
            column = column.cast(pa.float64())
        elif pa.types.is_null(column.type):
            column = read[edit.column]
        column = _with_cells(column, edit.cells)
        table = table.set_column(at, table.field(at).with_type(column.type), column)
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression=_compression(path))
    return sink.getvalue()


def _with_cells(column: pa.ChunkedArray, cells: dict[int, Any]) -> pa.ChunkedArray:
    order = np.arange(len(column))
    order[list(cells)] = len(column) + np.arange(len(cells))
    new = pa.array(cells.values(), column.type)
    return pa.chunked_array([*column.chunks, new]).take(order)


def _compression(path: Path) -> str:
    about = pq.read_metadata(path)
    codec = about.row_group(0).column(0).compression if about.num_row_groups else "SNAPPY"
    return {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec)
