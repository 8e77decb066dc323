"""Parquet: the same schema, metadata and compression."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from semdb.tables.sources.arrays import with_cells
from semdb.tables.sources.filled.edits import Filled, check_tables, edits
from semdb.tables.sources.formats.parquet import read_parquet
from semdb.tables.sources.frames import read_frame
from semdb.tables.sources.options import ReadOptions


def with_fills(path: Path, filled: Filled, options: ReadOptions) -> bytes:
    check_tables(filled, [path.stem])
    table = read_parquet(path)
    loaded = read_frame(table, path.stem).rows
    read = dict(zip(loaded.column_names, loaded.columns, strict=True))
    for edit in edits(filled.get(path.stem, {}), read):
        rows = np.array(list(edit.cells))
        values = pa.array(edit.cells.values(), pa.float64() if edit.is_confidence else None)
        if edit.column not in read:
            column = with_cells(pa.nulls(len(table), values.type), rows, values)
            table = table.append_column(edit.column, column)
            continue
        at = loaded.column_names.index(edit.column)
        column = table[at].combine_chunks()
        is_unfit = edit.is_confidence and not pa.types.is_floating(column.type)
        if is_unfit or pa.types.is_null(column.type):
            column = column.cast(values.type)
        column = with_cells(column, rows, values)
        table = table.set_column(at, table.field(at).with_type(column.type), column)
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression=_compression(path))
    return sink.getvalue()


def _compression(path: Path) -> str:
    about = pq.read_metadata(path)
    codec = about.row_group(0).column(0).compression if about.num_row_groups else "SNAPPY"
    return {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4"}.get(codec, codec)
