"""Columns of text become typed columns. Every cell counts, and what fits no type stays text."""

from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.tables.sources import arrays
from semdb.tables.sources.dates import DateStyle, is_dotted, read_dates
from semdb.tables.sources.incoming import Incoming
from semdb.tables.sources.numbers import NumberStyle, read_numbers
from semdb.tables.sources.options import ReadOptions

_PLACEHOLDERS = arrays.texts(
    [
        *["N/A", "n/a", "N/a", "N.A.", "n.a.", "NULL", r"\N", "-", "--", "---", "\u2013", "\u2014"],
        *["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"],
    ]
)
# Among words these are values: NA is Namibia, and None a kind of basement.
_AMONG_NUMBERS = arrays.texts(
    ["NA", "na", "NaN", "nan", "NaT", "<NA>", "None", "none", "null", "Null", "?", ".", ".."]
)
_EMPTY = arrays.texts([""])
_NOT_NUMBERS = pa.concat_arrays([_EMPTY, _PLACEHOLDERS, _AMONG_NUMBERS])
_NOT_WORDS = pa.concat_arrays([_EMPTY, _PLACEHOLDERS])
_PLUS, _MINUS = arrays.texts(["+", "-"])
_WORTH_THREADS = 20_000

Kind = Literal["text", "boolean", "number", "date"]


@dataclass(frozen=True)
class Column:
    kind: Kind
    cells: pa.ChunkedArray
    """The text of the cells that hold a value."""
    readings: Mapping[Any, pa.ChunkedArray]
    """The values under each decimal mark or order of day and month that fits."""
    placeholders: pa.Table | None


@dataclass(frozen=True)
class TypedColumn:
    values: pa.ChunkedArray
    placeholders: pa.Table | None = None
    kind: Kind = "text"
    cells: pa.ChunkedArray = None
    convention: Any = None
    """The decimal mark of numbers, or whether dates have the day first."""

    def style(self) -> Callable[[Any], str]:
        """Writes a value as this column's cells are written."""
        if self.kind == "number":
            return NumberStyle(self.cells, self.convention or ".")
        if self.kind == "date":
            return DateStyle(self.cells, self.convention is not False)
        if self.kind == "boolean":
            example = arrays.first_filled(self.cells, 1)[0]
            case = str.upper if example.isupper() else str.lower if example.islower() else str
            return lambda value: case(str(value))
        return str


def type_columns(
    table: pa.Table,
    origin: str,
    options: ReadOptions,
    *,
    usual_decimal: str | None = ".",
    keep_text: Collection[str] = (),
    from_floats: Collection[str] = (),
) -> dict[str, TypedColumn]:
    """Types a table of text. A column that reads two ways follows the others, or is refused.

    The columns `from_floats` hold numbers that `as_text` wrote, whose decimal mark is known.
    """

    def read(name: str) -> Column:
        column = _read(name, table[name], keep_text=name.lower() in keep_text)
        if name in from_floats and (mark := options.decimal or ".") in column.readings:
            return replace(column, readings={None: column.readings[mark]})
        return column

    names = table.column_names
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        each = pool.map if len(table) > _WORTH_THREADS else map
        columns = dict(zip(names, each(read, names), strict=True))
    marks, orders = _settled(columns, "number"), _settled(columns, "date")
    decimal = options.decimal or (min(marks) if len(marks) == 1 else usual_decimal)
    day_first = options.day_first
    if day_first is None and len(orders) == 1:
        day_first = min(orders)
    typed = {}
    for name, column in columns.items():
        if decimal == "." and column.readings.keys() == {","}:  # among points, "1,2" is a list
            column = _read(name, table[name], keep_text=True)
        convention = decimal if column.kind == "number" else day_first
        typed[name] = _choose(column, convention, origin, name)
    return typed


def as_text(value: Any, options: ReadOptions) -> str | None:
    """A typed cell of a workbook or a JSON file, which may share its column with text."""
    if value is None or isinstance(value, str):
        return value or None
    if isinstance(value, float):
        text = repr(value) if abs(value) < 1e15 else f"{value:.16e}"
        return text.replace(".", options.decimal or ".")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _choose(column: Column, convention: Any, origin: str, name: str) -> TypedColumn:
    readings = column.readings
    if None in readings:
        values = readings[None]
    else:
        if len(readings) == 1:
            (convention,) = readings
        elif convention is None and column.kind == "date" and is_dotted(column.cells):
            convention = True
        elif convention is None:
            raise _ambiguous(origin, name, column)
        values = readings[convention]
    return TypedColumn(values, column.placeholders, column.kind, column.cells, convention)


def incoming(name: str, columns: Mapping[str, TypedColumn], notes: Collection[str]) -> Incoming:
    rows = pa.Table.from_arrays([column.values for column in columns.values()], list(columns))
    found = [column.placeholders for column in columns.values() if column.placeholders]
    return Incoming(name, rows, pa.concat_tables(found) if found else None, tuple(notes))


def _settled(columns: Mapping[str, Column], kind: Kind) -> set[Any]:
    """The conventions of the columns that can be read in only one way."""
    sure = (c.readings for c in columns.values() if c.kind == kind and len(c.readings) == 1)
    return {convention for readings in sure for convention in readings} - {None}


def _read(name: str, written: pa.ChunkedArray, *, keep_text: bool) -> Column:
    trimmed = pc.utf8_trim_whitespace(written)
    absent = pc.is_in(trimmed, value_set=_NOT_NUMBERS)
    cells = _without(trimmed, absent)
    if not keep_text and cells.null_count < len(cells):
        for kind, reader in _READERS.items():
            if readings := reader(cells):
                return Column(kind, cells, readings, _placeholders(name, trimmed, absent))
    absent = pc.is_in(trimmed, value_set=_NOT_WORDS)
    if arrays.any_of(absent) and arrays.any_of(pc.equal(trimmed, _PLUS)):
        absent = pc.and_not(absent, pc.equal(trimmed, _MINUS))
    cells = _without(written, absent)
    return Column("text", cells, {None: cells}, _placeholders(name, trimmed, absent))


def _read_booleans(cells: pa.ChunkedArray) -> dict[None, pa.ChunkedArray]:
    return {None: cells.cast(pa.bool_())} if arrays.all_match(cells, "(?i:true|false)") else {}


_READERS: dict[Kind, Callable[[pa.ChunkedArray], Mapping[Any, pa.ChunkedArray]]] = {
    "number": read_numbers,
    "date": read_dates,
    "boolean": _read_booleans,
}


def _without(cells: pa.ChunkedArray, absent: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(absent, arrays.NO_TEXT, cells) if arrays.any_of(absent) else cells


def _placeholders(name: str, trimmed: pa.ChunkedArray, absent: pa.ChunkedArray) -> pa.Table | None:
    if not arrays.any_of(absent):
        return None
    rows = arrays.where(pc.and_(absent, pc.not_equal(trimmed, _EMPTY[0])))
    positions = arrays.integers(rows)
    names = arrays.texts([name]).take(arrays.integers(np.zeros_like(rows)))
    columns = [positions, names, trimmed.take(positions)]
    return pa.Table.from_arrays(columns, ["rowid", "column", "text"])


def _ambiguous(origin: str, name: str, column: Column) -> Error:
    one, other = column.readings.values()
    row = int(arrays.where(pc.not_equal(one.cast(other.type, safe=False), other))[0])
    if column.kind == "number":
        way_out = "decimal='.' (--decimal .) for the first or decimal=',' (--decimal ,)"
    else:
        way_out = "day_first=True (--day-first) for the first or day_first=False (--month-first)"
    return Error(
        f"In {origin}, {column.cells[row].as_py()!r} in row {row + 1} of column {name!r} could be "
        f"{one[row]} or {other[row]}, and nothing else in the table settles it. "
        f"Pass {way_out} for the second."
    )
