"""CSV and TSV: the file's own text, with only the changed fields written anew."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from semdb.tables.sources.encoding import read_text
from semdb.tables.sources.filled.edits import Edit, Filled, check_tables, edits, encode_like
from semdb.tables.sources.formats.delimited import Delimited, read_delimited
from semdb.tables.sources.options import ReadOptions


def with_fills(path: Path, filled: Filled, options: ReadOptions) -> bytes:
    check_tables(filled, [path.stem])
    file = read_delimited(path, options)
    layout = file.layout
    records = _Records(read_text(path, file.encoding), file.delimiter, file.spaced)
    rows = layout.rows.tolist()
    places = dict(layout.columns)
    changes: dict[int, dict[int, str]] = defaultdict(dict)
    read = {name: column.values for name, column in file.columns.items()}
    for edit in edits(filled.get(path.stem, {}), read):
        if edit.column not in places:
            places[edit.column] = last = max(places.values()) + 1
            if layout.header is not None:
                quoted = records.quotes(last - 1, [layout.header])
                changes[layout.header][last] = records.field(edit.column, quoted)
        place, spell = places[edit.column], _style(file, edit)
        quoted = records.quotes(place, rows[:1000])
        for row, value in edit.cells.items():
            changes[rows[row]][place] = records.field("" if value is None else spell(value), quoted)
    if places != layout.columns:
        records.widen(rows, max(places.values()) + 1)
    for at, fields in changes.items():
        records.change(at, fields)
    return encode_like(path, records.text(), file.encoding)


def _style(file: Delimited, edit: Edit) -> Callable[[Any], str]:
    column = file.columns.get(edit.column)
    if column and column.kind != "text" and not edit.is_confidence:
        return column.style()
    marks = (c.convention for c in file.columns.values() if c.kind == "number" and c.convention)
    mark = next(marks, "," if file.delimiter == ";" else ".")
    return lambda value: str(value).replace(".", mark if isinstance(value, float) else ".")


class _Records:
    """The records of a file as they are written, line ends included."""

    def __init__(self, text: str, delimiter: str, spaced: bool) -> None:
        lines = list(io.StringIO(text, newline=""))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced)
        self.written: list[str] = []
        self.widths: list[int] = []
        start = 0
        for record in reader:
            self.written.append("".join(lines[start : reader.line_num]))
            self.widths.append(len(record) or 1)
            start = reader.line_num
        self.delimiter = delimiter
        self.separator = delimiter + " " * spaced
        mark, space = re.escape(delimiter), " *" * spaced
        self.fields = re.compile(f'(^|{mark}{space})((?:"(?:[^"]|"")*")?[^{mark}]*)')

    def text(self) -> str:
        return "".join(self.written)

    def quotes(self, place: int, rows: list[int]) -> bool:
        """Whether a column's cells are quoted, whether or not they need it."""
        cells = (self._split(at)[place][1] for at in rows if place < self.widths[at])
        sample = list(islice(filter(None, cells), 20))
        return bool(sample) and all(cell.startswith('"') for cell in sample)

    def field(self, text: str, quoted: bool) -> str:
        if quoted or any(mark in text for mark in (self.delimiter, '"', "\r", "\n")):
            return '"' + text.replace('"', '""') + '"'
        return text

    def widen(self, rows: list[int], width: int) -> None:
        for at in rows:
            body = self.written[at].rstrip("\r\n")
            padding = self.separator * (width - self.widths[at])
            self.written[at] = body + padding + self.written[at][len(body) :]
            self.widths[at] = max(width, self.widths[at])

    def change(self, at: int, changes: dict[int, str]) -> None:
        self.widen([at], max(changes) + 1)
        end = self.written[at][len(self.written[at].rstrip("\r\n")) :]
        fields = enumerate(self._split(at))
        self.written[at] = "".join(lead + changes.get(i, old) for i, (lead, old) in fields) + end

    def _split(self, at: int) -> list[tuple[str, str]]:
        """Each field, after the delimiter that leads to it."""
        return self.fields.findall(self.written[at].rstrip("\r\n"))
