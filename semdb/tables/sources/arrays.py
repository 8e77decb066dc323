"""Arrow helpers. They avoid `pa.array` and `pa.scalar`, which take 0.3 s to import pandas."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NO_TEXT = pa.nulls(1, pa.string())[0]
_SAMPLE = 10


def integers(values: np.ndarray) -> pa.Array:
    data = pa.py_buffer(np.ascontiguousarray(values, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, data])


def texts(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def cells(fields: Sequence[str]) -> pa.Array:
    """Text in which an empty field is a gap."""
    written = texts(fields)
    return pc.if_else(pc.binary_length(written).cast(pa.bool_()), written, NO_TEXT)


def from_records(records: Sequence[Sequence[Any]], **types: type) -> pa.Table:
    """Columns of `str`, `int` and `bool`."""
    columns = []
    for at, kind in enumerate(types.values()):
        values = [record[at] for record in records]
        column = cells(values) if kind is str else integers(np.array(values))
        columns.append(column.cast(pa.bool_()) if kind is bool else column)
    return pa.Table.from_arrays(columns, list(types))


def with_cells(column: pa.Array, rows: np.ndarray, values: pa.Array) -> pa.Array:
    """The column in its own type, with `values` at `rows`."""
    if pa.types.is_dictionary(column.type):
        # A predicted number may be new. The rest of the dictionary stays, in its order.
        known, values = column.dictionary, values.cast(column.dictionary.type)
        new = values.filter(pc.invert(pc.is_in(values, known))).unique()
        known = pa.concat_arrays([known, new])
        indices = with_cells(column.indices, rows, pc.index_in(values, known))
        return pa.DictionaryArray.from_arrays(indices, known, ordered=column.type.ordered)
    sources = np.arange(len(column))
    sources[rows] = len(column) + np.arange(len(rows))
    # Arrow cannot take from string views.
    plain = pa.large_string() if pa.types.is_string_view(column.type) else column.type
    both = pa.concat_arrays([column.cast(plain), values.cast(plain)])
    return both.take(sources).cast(column.type)


def where(mask: pa.ChunkedArray) -> np.ndarray:
    """The positions at which a mask is true."""
    if not any_of(mask):
        return np.empty(0, np.int64)
    return np.from_dlpack(pc.indices_nonzero(mask)).astype(np.int64)


def any_of(mask: pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())


def any_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    return any_of(pc.match_substring_regex(cells, pattern))


def all_match(cells: pa.ChunkedArray, pattern: str) -> bool:
    """Whether every filled cell is wholly of this form. Most columns fail on their first cells."""
    if not all(re.fullmatch(pattern, cell) for cell in cells[:_SAMPLE].to_pylist() if cell):
        return False
    return bool(pc.all(pc.match_substring_regex(cells, f"^(?:{pattern})$")).as_py())
