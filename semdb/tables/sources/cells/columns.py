"""Columns of text become typed columns. Every cell counts, and what fits no type stays text."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.tables.sources import arrays
from semdb.tables.sources.cells import gaps
from semdb.tables.sources.cells.dates import DateStyle, is_dotted, read_dates
from semdb.tables.sources.cells.numbers import NumberStyle, read_numbers, shared_unit
from semdb.tables.sources.incoming import Incoming
from semdb.tables.sources.options import ReadOptions

Kind = Literal["text", "boolean", "number", "date"]
Readings = Mapping[Any, pa.ChunkedArray]
"""A column's values by convention: the decimal mark, whether the day is first, or None for any."""

_WORTH_THREADS = 20_000
_EXAMPLES = 5000
_FIGURE = "^[-+]?[0-9][0-9.,]*$"


@dataclass(frozen=True)
class TypedColumn:
    readings: Readings
    kind: Kind = "text"
    examples: pa.ChunkedArray = None
    """Some of the cells as they are written."""
    placeholders: pa.Table | None = None
    note: str | None = None

    @property
    def convention(self) -> Any:
        (only,) = self.readings
        return only

    @property
    def values(self) -> pa.ChunkedArray:
        return self.readings[self.convention]

    def style(self) -> Callable[[Any], str]:
        """Writes a value as this column's cells are written."""
        if self.kind == "number":
            return NumberStyle(self.examples.to_pylist(), self.convention or ".")
        if self.kind == "date":
            return DateStyle(self.examples.to_pylist(), self.convention is not False)
        if self.kind == "boolean":
            example = self.examples[0].as_py()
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
    marks: Mapping[str, str] | None = None,
    refuse: bool = True,
) -> dict[str, TypedColumn]:
    """Types a table of text. `marks` has the columns whose decimal mark is known.

    A column that reads two ways follows the others. Failing that it is refused, or stays text.
    """
    marks, names = marks or {}, table.column_names
    if options.missing:
        cells = [gaps.without_named(column, options.missing) for column in table.columns]
        table = pa.Table.from_arrays(cells, names)

    def read(name: str) -> TypedColumn:
        is_text = name.lower() in keep_text or name.lower() in map(str.lower, options.text)
        return (_as_text if is_text else _read)(name, table[name])

    with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
        each = pool.map if len(table) > _WORTH_THREADS else map
        columns = dict(zip(names, each(read, names), strict=True))
    witnesses = [column for name, column in columns.items() if name not in marks]
    decimal = options.decimal or _agreed(witnesses, "number", usual_decimal)
    day_first = _agreed(witnesses, "date", None) if options.day_first is None else options.day_first
    for name, column in columns.items():
        readings = column.readings
        convention = {"number": marks.get(name, decimal), "date": day_first}.get(column.kind)
        if convention is None and column.kind == "date" and is_dotted(column.examples):
            convention = True
        if None in readings:
            columns[name] = replace(column, readings={convention: readings[None]})
        elif convention in readings:
            columns[name] = replace(column, readings={convention: readings[convention]})
        elif convention == ".":  # where numbers have points, "1,2" is a list
            columns[name] = _as_text(name, table[name])
        elif len(readings) > 1:
            doubt = _ambiguity(origin, name, table[name], column)
            if refuse:
                raise Error(doubt)
            columns[name] = replace(_as_text(name, table[name]), note=f"Kept as text. {doubt}")
    return columns


def incoming(name: str, columns: Mapping[str, TypedColumn], notes: Collection[str]) -> Incoming:
    rows = pa.Table.from_arrays([column.values for column in columns.values()], list(columns))
    found = [column.placeholders for column in columns.values() if column.placeholders]
    notes = (*notes, *(column.note for column in columns.values() if column.note), *_kept(columns))
    return Incoming(name, rows, pa.concat_tables(found) if found else None, notes)


def _kept(columns: Mapping[str, TypedColumn]) -> Iterator[str]:
    """Notes on words that were kept as values, though R and others write them for a gap."""
    holders = defaultdict(list)
    for name, column in columns.items():
        if pa.types.is_string(column.values.type) and (word := gaps.doubtful(column.values)):
            holders[word].append(name)
    for word, names in holders.items():
        listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
        yield (
            f"{word!r} is kept as a value in {listed}. If it stands for a gap, pass "
            f"missing={word!r} (--missing {word!r})."
        )


def _agreed(columns: Iterable[TypedColumn], kind: Kind, otherwise: Any) -> Any:
    """The convention of the columns that can be read in only one way, if they share it."""
    sure = {c.convention for c in columns if c.kind == kind and len(c.readings) == 1} - {None}
    return sure.pop() if len(sure) == 1 else otherwise


def _read(name: str, written: pa.ChunkedArray) -> TypedColumn:
    trimmed = pc.utf8_trim_whitespace(written)
    absent = gaps.among_numbers(trimmed)
    cells = gaps.without(trimmed, absent)
    examples = _examples(cells)
    if examples and _TYPED_START.match(examples[0].as_py()):
        for kind, reader in _READERS.items():
            if readings := reader(cells):
                found = gaps.placeholders(name, trimmed, absent)
                return TypedColumn(readings, kind, examples, found, _unsaid(name, examples))
    return replace(_as_text(name, written), note=_stray_word(name, cells, examples))


def _examples(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A copy of the first filled cells, as a slice would keep the whole column in memory."""
    filled = cells[:_EXAMPLES].drop_null() or cells.drop_null()[:_EXAMPLES]
    return pa.chunked_array([pa.concat_arrays([*filled.chunks, arrays.texts([])])])


def _as_text(name: str, written: pa.ChunkedArray) -> TypedColumn:
    trimmed = pc.utf8_trim_whitespace(written)
    absent = gaps.among_words(trimmed)
    found = gaps.placeholders(name, trimmed, absent)
    return TypedColumn({None: gaps.without(written, absent)}, placeholders=found)


def _read_booleans(cells: pa.ChunkedArray) -> Readings:
    return {None: cells.cast(pa.bool_())} if arrays.all_match(cells, "(?i:true|false)") else {}


_TYPED_START = re.compile(r"\D{0,10}\d|-?inf$|(?i:true|false)$")
_READERS: dict[Kind, Callable[[pa.ChunkedArray], Readings]] = {
    "number": read_numbers,
    "date": read_dates,
    "boolean": _read_booleans,
}


def _stray_word(name: str, cells: pa.ChunkedArray, examples: pa.ChunkedArray) -> str | None:
    """Why a column that is nearly all numbers is text."""
    if sum(bool(re.match(_FIGURE, cell)) for cell in examples[:10].to_pylist()) < 5:
        return None
    strays = arrays.where(pc.invert(pc.match_substring_regex(cells, _FIGURE)))
    if not 0 < len(strays) <= max(1, (len(cells) - cells.null_count) // 20):
        return None
    row = int(strays[0])
    return f"{name} is kept as text, as its row {row + 1} has {cells[row].as_py()[:60]!r}."


def _unsaid(name: str, examples: pa.ChunkedArray) -> str | None:
    """What the cells say and their numbers do not: a unit, or that 1.1 and 1.10 are two codes."""
    if unit := shared_unit(examples):
        return f"{name} is read as numbers, in {unit.strip()}."
    written = {cell for cell in examples.unique().to_pylist() if "." in cell}
    if not (twin := min((cell for cell in written if f"{cell}0" in written), default=None)):
        return None
    return (
        f"{twin!r} and '{twin}0' are read as one number in {name}. If they are codes, pass "
        f"text={name!r} (--text {name!r})."
    )


def _ambiguity(origin: str, name: str, written: pa.ChunkedArray, column: TypedColumn) -> str:
    one, other = column.readings.values()
    row = int(arrays.where(pc.not_equal(one.cast(other.type, safe=False), other))[0])
    if column.kind == "number":
        way_out = "decimal='.' (--decimal .) for the first or decimal=',' (--decimal ,)"
    else:
        way_out = "day_first=True (--day-first) for the first or day_first=False (--month-first)"
    return (
        f"In {origin}, {written[row].as_py()!r} in row {row + 1} of column {name!r} could be "
        f"{one[row]} or {other[row]}, and nothing else in the table settles it. "
        f"Pass {way_out} for the second."
    )
