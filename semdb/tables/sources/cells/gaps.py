"""Cells that hold no value: blanks, and placeholders such as `N/A`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.tables.sources import arrays

_ANYWHERE = [
    *["", "N/A", "n/a", "N/a", "N.A.", "n.a.", "NULL", r"\N", "-", "--", "---", "\u2013", "\u2014"],
    *["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"],
]
# Among words these are values: NA is Namibia, and None a kind of basement.
_ONLY_AMONG_NUMBERS = [
    *["NA", "na", "NaN", "nan", "NaT", "<NA>", "None", "none", "null"],
    *["?", ".", ".."],
]
# Programs write these for an empty cell, so they say no more than a blank does.
_BLANKS = arrays.texts(["", "NULL", "null", r"\N", "NaN", "nan", "NaT", "<NA>", "None"])
_DOUBTFUL = arrays.texts(["NA", "NaN", "nan", "<NA>", "null", "?"])
_AMONG_WORDS = arrays.texts(_ANYWHERE)
_AMONG_NUMBERS = arrays.texts(_ANYWHERE + _ONLY_AMONG_NUMBERS)
_PLUS, _MINUS = arrays.texts(["+", "-"])


def among_numbers(trimmed: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.is_in(trimmed, value_set=_AMONG_NUMBERS)


def among_words(trimmed: pa.ChunkedArray) -> pa.ChunkedArray:
    absent = pc.is_in(trimmed, value_set=_AMONG_WORDS)
    if arrays.any_of(absent) and arrays.any_of(pc.equal(trimmed, _PLUS)):
        return pc.and_not(absent, pc.equal(trimmed, _MINUS))
    return absent


def doubtful(words: pa.ChunkedArray) -> str | None:
    """The first that is kept as a value, though it may well stand for none."""
    rows = arrays.where(pc.is_in(words, value_set=_DOUBTFUL))
    return words[rows[0]].as_py() if len(rows) else None


def without_named(cells: pa.ChunkedArray, missing: Sequence[str]) -> pa.ChunkedArray:
    named = pc.is_in(pc.utf8_trim_whitespace(cells), value_set=arrays.texts(missing))
    return without(cells, named)


def without(cells: pa.ChunkedArray, absent: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(absent, arrays.NO_TEXT, cells) if arrays.any_of(absent) else cells


def placeholders(name: str, trimmed: pa.ChunkedArray, absent: pa.ChunkedArray) -> pa.Table | None:
    if not arrays.any_of(absent):
        return None
    rows = arrays.where(pc.and_not(absent, pc.is_in(trimmed, value_set=_BLANKS)))
    positions = arrays.integers(rows)
    names = arrays.texts([name]).take(arrays.integers(np.zeros_like(rows)))
    columns = [positions, names, trimmed.take(positions)]
    return pa.Table.from_arrays(columns, ["rowid", "column", "text"])
