"""JSON: the file's own text, with values spliced into it."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from semdb.tables.sources.encoding import encoding_of, read_text
from semdb.tables.sources.filled.edits import Edit, Filled, check_tables, edits, encode_like
from semdb.tables.sources.formats.json_file import JsonTable, documents, read_json, skip_space
from semdb.tables.sources.options import ReadOptions

Splice = tuple[int, int, str]
_decode = json.JSONDecoder().raw_decode


class Member(NamedTuple):
    """A member of an object or a list, and where its parts lie in the text."""

    key: str | None
    lead: str
    colon: str
    start: int
    end: int


def with_fills(path: Path, filled: Filled, options: ReadOptions) -> bytes:
    tables = {table.name: table for table in read_json(path, options)}
    check_tables(filled, tables)
    encoding = encoding_of(path, options)
    text = read_text(path, encoding)
    escaped = text.isascii()
    splices: list[Splice] = []
    for name, columns in filled.items():
        table = tables[name]
        changes: dict[int, dict[str, str]] = defaultdict(dict)
        for edit in edits(columns, {n: column.values for n, column in table.columns.items()}):
            key, spell = table.keys.get(edit.column, edit.column), _style(table, edit)
            for row, value in edit.cells.items():
                changes[row][key] = json.dumps(spell(value), ensure_ascii=escaped, default=str)
        starts = _record_starts(text, table.under)
        for row, values in changes.items():
            splices += _splices(text, starts[row], values, escaped)
    pieces, done = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[done:start], new]
        done = end
    return encode_like(path, "".join(pieces) + text[done:], encoding)


def _style(table: JsonTable, edit: Edit) -> Callable[[Any], Any]:
    """Where the file has its numbers in quotes, so are the filled ones."""
    column = table.columns.get(edit.column)
    if column and not edit.is_confidence:
        known = column.values.is_valid().to_pylist()
        key = table.keys[edit.column]
        recorded = [record[key] for record, has in zip(table.records, known, strict=True) if has]
        if edit.column in table.nested:
            return json.loads
        if all(isinstance(value, str) for value in recorded):
            return column.style()
        if column.kind == "text":  # numbers among words were read as text
            originals = dict(zip(column.values.drop_null().to_pylist(), recorded, strict=True))
            return lambda value: originals.get(value, value)
    return lambda value: value


def _record_starts(text: str, under: str | None) -> list[int]:
    starts = [start for start, _ in documents(text)]
    if under is not None:
        starts = [member.start for member in _members(text, starts[0]) if member.key == under]
    if text[starts[0]] == "[":
        return [member.start for member in _members(text, starts[0])]
    return starts


def _members(text: str, opening: int) -> Iterator[Member]:
    at = opening
    while text[at] not in "]}" and text[start := skip_space(text, at + 1)] not in "]}":
        key, lead, colon = None, text[at + 1 : start], ""
        if text[opening] == "{":
            key, after_key = _decode(text, start)
            start = skip_space(text, skip_space(text, after_key) + 1)
            colon = text[after_key:start]
        _, end = _decode(text, start)
        yield Member(key, lead, colon, start, end)
        at = skip_space(text, end)


def _splices(text: str, opening: int, values: dict[str, str], escaped: bool) -> Iterator[Splice]:
    members = list(_members(text, opening))
    present = {member.key: member for member in members}
    last = members[-1] if members else Member(None, "", ": ", opening + 1, opening + 1)
    added = ""
    for key, value in values.items():
        if key in present:
            yield present[key].start, present[key].end, value
        else:
            added += f",{last.lead}{json.dumps(key, ensure_ascii=escaped)}{last.colon}{value}"
    yield last.end, last.end, added if members else added[1:]
