"""A phrase for each row, put together in Arrow."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.tables.values import SECONDS_A_DAY

LONGEST_QUOTE = 40

Piece: TypeAlias = str | pa.Array


def shown(values: pa.Array, is_date: bool) -> pa.Array:
    if not pa.types.is_floating(values.type):
        return quoted(values)
    if not is_date:
        return values.cast(pa.string())
    seconds = pc.round(pc.multiply(values, SECONDS_A_DAY)).cast(pa.int64(), safe=False)
    return pc.replace_substring(seconds.cast(pa.timestamp("s")).cast(pa.string()), " 00:00:00", "")


def quoted(texts: pa.Array) -> pa.Array:
    texts = texts.cast(pa.string())
    cut = _join(pc.utf8_slice_codeunits(texts, 0, LONGEST_QUOTE - 1), "…")
    return _join("'", pc.if_else(pc.greater(pc.utf8_length(texts), LONGEST_QUOTE), cut, texts), "'")


def whole(numbers: np.ndarray) -> pa.Array:
    return pa.array(np.rint(numbers).astype(np.int64)).cast(pa.string())


def as_list(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def when(spoken: np.ndarray, *pieces: Piece) -> pa.Array:
    """The pieces joined in those rows, and NULL in the others."""
    if not spoken.any():
        return pa.nulls(len(spoken), pa.string())
    return pc.if_else(spoken, _join(*pieces), pa.scalar(None, pa.string()))


def listed(reasons: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*reasons, "; ", null_handling="skip")


def _join(*pieces: Piece) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")
