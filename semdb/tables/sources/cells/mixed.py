"""Columns of a workbook, JSON or SQLite, in which typed values may stand among text."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from typing import Any

import pyarrow as pa

from semdb.tables.sources.cells.columns import TypedColumn, type_columns
from semdb.tables.sources.options import ReadOptions

_DECIMAL_COMMA = re.compile(r"\D{0,4}[\d.\s]*\d,(\d{1,2}|\d{4,})\D{0,4}")


def type_values(
    columns: Mapping[str, Sequence[Any]],
    origin: str,
    options: ReadOptions,
    *,
    keep_text: Collection[str] = (),
    refuse: bool = True,
) -> dict[str, TypedColumn]:
    """Spells the typed values as the text beside them is spelled, then types each column whole."""
    marks = {
        name: options.decimal or _decimal_mark(values)
        for name, values in columns.items()
        if float in map(type, values)
    }
    table = pa.table({name: as_text(v, marks.get(name, ".")) for name, v in columns.items()})
    return type_columns(table, origin, options, keep_text=keep_text, marks=marks, refuse=refuse)


def as_text(values: Sequence[Any], mark: str = ".") -> pa.Array:
    cells = [(v or None) if v is None or type(v) is str else _text(v, mark) for v in values]
    return pa.array(cells, pa.string())


def _decimal_mark(values: Sequence[Any]) -> str:
    return "," if any(isinstance(v, str) and _DECIMAL_COMMA.fullmatch(v) for v in values) else "."


def _text(value: Any, mark: str) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():  # many digits before the point would pass for an identifier
            return (repr(value) if abs(value) < 1e15 else f"{value:.16e}").replace(".", mark)
        case timedelta():  # as a spreadsheet shows it, in hours past 24
            hours, rest = divmod(abs(value), timedelta(hours=1))
            return f"{'-' * (value.days < 0)}{hours}{str(rest)[1:]}"
        case bytes():
            return f"x'{value.hex()}'"
    return str(value)
