"""Arrow helpers. They avoid `pa.array` and `pa.scalar`, which take 0.3 s to import pandas."""

import re
from collections.abc import Sequence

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
