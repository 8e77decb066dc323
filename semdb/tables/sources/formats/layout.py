"""Where the table lies in a grid of text, among titles, empty rows and footers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.tables.sources import arrays
from semdb.tables.sources.incoming import column_names
from semdb.tables.sources.options import ReadOptions

_LOOK = 60
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?", re.I)
_REMARK = re.compile(r"(sources?|notes?) ?:|[#*©] |\(?\d+ (rows?|records?)\b|\x1a|\W{3,}$", re.I)
_UNIT = re.compile(r"\[.*\]|\(\D.*\)|(?!(?i:n/?a|nan|null|none)$)[^\d\s?]{1,5}[23]?")
_NO_UNIT = re.compile(r"[(\[]?[-\u2013\u2014]*[)\]]?")
_NUMBER = re.compile(r"[-+]?\d[\d.,/:-]*")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Rows and columns of the grid, counted from 0."""

    header: int | None
    rows: np.ndarray
    columns: dict[str, int]
    notes: tuple[str, ...]

    def cut(self, grid: pa.Table) -> pa.Table:
        table = grid.select(list(self.columns.values())).rename_columns(list(self.columns))
        first = int(self.rows[0]) if len(self.rows) else 0
        if not len(self.rows) or self.rows[-1] - first + 1 == len(self.rows):
            return table.slice(first, len(self.rows))
        return table.take(arrays.integers(self.rows))


def find_header(grid: pa.Table, origin: str, options: ReadOptions) -> int | None:
    """The first row that is about as wide as the table."""
    if options.header_row is not None:
        if options.header_row > len(grid):
            raise Error(f"header_row is {options.header_row}, but {origin} ends before that row.")
        return options.header_row - 1 if options.header_row else None
    start = int(np.concatenate([_occupied(grid[:1000]), [0]])[0])
    rows = rows_of(grid, start, start + _LOOK)
    counts = [sum(map(bool, row)) for row in rows]
    widths = sorted(filter(None, counts)) or [0]
    usual = widths[len(widths) * 3 // 4]
    for at, (row, count) in enumerate(zip(rows, counts, strict=True)):
        set_apart = counts[at + 1 : at + 2] == [0] or any(cell.endswith(":") for cell in row)
        unnamed_index = count == usual - 1 and not row[0] and not set_apart
        title = count <= usual / 2 or (count <= 2 and count < widths[-1] and set_apart)
        if count and (unnamed_index or not title):
            return start + at
    return start


def doubt(grid: pa.Table, header: int | None, origin: str, options: ReadOptions) -> str | None:
    """Why the header that was found may be the first row of a table without one."""
    if header is None or options.header_row:
        return None
    row = rows_of(grid, header, header + 1)[0]
    if not _NUMBER.fullmatch(row[0]) or row == [str(at) for at in range(len(row))]:
        return None
    return (
        f"Row {header + 1} of {origin} begins with {row[0]!r}, which looks more like data than "
        "the name of a column. Pass header_row=0 (--header-row 0) if the columns have no names, "
        f"or the row that has them, such as header_row={header + 1} (--header-row {header + 1})."
    )


def lay_out(grid: pa.Table, header: int | None, names: Sequence[str] | None = None) -> Layout:
    """The table under a header. `names` stands in for a header of two rows."""
    top = -1 if header is None else header
    heading = [""] * grid.num_columns if header is None else rows_of(grid, top, top + 1)[0]
    occupied = _occupied(grid)
    rows = occupied[occupied > top]
    if grid.num_columns == 1 and len(rows):  # an empty row is the only way to have a gap
        rows = np.arange(top + 1, rows[-1] + 1)
    skipped = list(occupied[occupied < top - bool(names)])
    units = [] if header is None else _units(grid, rows)
    aside = [*units, *_repeated_headers(grid, top, heading), *_footers(grid, rows)]
    if aside:
        rows = np.setdiff1d(rows, aside, assume_unique=True)
    notes = [
        f"Row {at + 1} is not data: {' '.join(filter(None, rows_of(grid, at, at + 1)[0]))[:60]!r}."
        for at in [*skipped, *sorted(aside)][:20]
    ]
    notes += _inner_totals(grid, rows)
    columns = {}
    headers = names or heading
    for at, name in enumerate(column_names(headers)):
        if headers[at]:
            columns[name] = at
        elif len(used := np.intersect1d(_occupied(grid.select([at])), rows, assume_unique=True)):
            columns[name] = at
            if header is not None:
                notes.append(f"Row {used[0] + 1} has a value under no heading, kept in {name}.")
    return Layout(header, rows, columns, tuple(notes))


def rows_of(grid: pa.Table, start: int, stop: int) -> list[Row]:
    columns = (column[start:stop].to_pylist() for column in grid.columns)
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]


def _occupied(grid: pa.Table) -> np.ndarray:
    """The rows that hold anything."""
    masks = []
    for column in grid.columns:
        masks.append(pc.and_kleene(column.is_valid(), pc.invert(pc.utf8_is_space(column))))
        if pc.all(masks[-1]).as_py():
            return np.arange(len(grid))
    return arrays.where(reduce(pc.or_, masks))


def _units(grid: pa.Table, rows: np.ndarray) -> list[int]:
    """A first row with nothing but dashes, and the likes of `[kg]` over numbers."""
    if len(rows) < 2 or grid.num_columns < 2:
        return []
    first = int(rows[0])
    units, *below = rows_of(grid, first, first + 5)
    said = {at: cell for at, cell in enumerate(units) if not _NO_UNIT.fullmatch(cell)}
    if not said:
        return [first]
    under = [row[at] for row in below for at in said if row[at]]
    are_units = 0 not in said and all(map(_UNIT.fullmatch, said.values()))
    return [first] if are_units and under and all(map(_NUMBER.fullmatch, under)) else []


def _repeated_headers(grid: pa.Table, top: int, heading: Row) -> list[int]:
    """As left by printing in pages, or by joining files."""
    named = [at for at, name in enumerate(heading) if name]
    if len(named) < 2:
        return []
    same = [pc.equal(grid[at], grid[at][top]) for at in named[:2]]
    candidates = arrays.where(pc.and_(*same))
    rows = {at: rows_of(grid, at, at + 1)[0] for at in candidates if at > top}
    return [
        at
        for at, row in rows.items()
        if all(cell in (name, "") for cell, name in zip(row, heading, strict=True))
    ]


def _inner_totals(grid: pa.Table, rows: np.ndarray) -> list[str]:
    """A note, and no more: among the rows, `Total` may be a category like any other."""
    is_total = pc.match_substring_regex(grid[0], f"^({_TOTAL.pattern})$", ignore_case=True)
    if not len(found := np.intersect1d(arrays.where(is_total), rows, assume_unique=True)):
        return []
    more = f", like {len(found) - 1:,} more," * (len(found) > 1)
    return [f"Row {found[0] + 1}{more} may be a total of other rows, and is kept as data."]


def _footers(grid: pa.Table, rows: np.ndarray) -> list[int]:
    """Totals and remarks at the end. A last row that has only its key filled is still data."""
    if len(rows) < 2 or grid.num_columns < 2:
        return []
    start = int(rows[-_LOOK:][0])
    tail = rows_of(grid, start, min(int(rows[-1]) + 1, start + 100 * _LOOK))
    filled = [at for at, row in enumerate(tail) if any(row)]
    body = [row for row in tail if sum(map(bool, row)) > 1]
    footers: list[int] = []
    for at in reversed(filled[1:]):
        place, first = next((place, cell) for place, cell in enumerate(tail[at]) if cell)
        others = [cell for cell in tail[at][place + 1 :] if cell]
        above = [row[place] for row in body if row is not tail[at]]
        if others:
            figures = not any(re.search("[A-Za-z]{4}", cell) for cell in others)
            footer = figures and bool(_TOTAL.fullmatch(first)) and first not in above
        else:
            last_of_body = max((i for i in range(at) if sum(map(bool, tail[i])) > 1), default=at)
            set_apart = not all(map(any, tail[last_of_body:at]))
            words = max((len(cell.split()) for cell in above), default=1)
            codes = bool(above) and all(re.fullmatch(r"\S*\d\S*", cell) for cell in above)
            out_of_place = codes or len(first.split()) > 2 * words + 1
            prose = " " in first and (set_apart or (out_of_place and place == 0))
            footer = prose or bool(_REMARK.match(first) or _TOTAL.fullmatch(first))
        if not footer:
            break
        footers.append(start + at)
    return footers
