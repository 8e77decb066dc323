"""JSON files: a list of records, lists of them under names, or one record a line."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semdb.errors import Error
from semdb.tables.sources.cells import TypedColumn, incoming, type_values
from semdb.tables.sources.encoding import encoding_of, notes_on, read_text
from semdb.tables.sources.incoming import Incoming, column_names
from semdb.tables.sources.limits import check_span
from semdb.tables.sources.options import ReadOptions

Record = dict[str, Any]
_SPACE = re.compile("[ \t\r\n\ufeff]*")


@dataclass(frozen=True)
class JsonTable:
    name: str
    under: str | None
    """The member of the outermost object that lists the records, if there is such an object."""
    records: list[Record]
    keys: dict[str, str]
    """The key behind each column."""
    columns: dict[str, TypedColumn]
    nested: list[str]
    notes: tuple[str, ...]

    def incoming(self) -> Incoming:
        table = incoming(self.name, self.columns, self.notes)
        return replace(table, types=dict.fromkeys(self.nested, "JSON"))


def read_json(
    path: Path, options: ReadOptions, text_columns: Callable[[str], Collection[str]] = lambda _: ()
) -> list[JsonTable]:
    encoding = encoding_of(path, options)
    text = read_text(path, encoding)
    try:
        lists, notes = _lists(path, [value for _, value in documents(text)])
        notes += notes_on(path, encoding, options)
        names = {under: under if under and len(lists) > 1 else path.stem for under in lists}
        return [
            _table(path, name, under, lists[under], notes, options, text_columns(name))
            for under, name in names.items()
        ]
    except RecursionError:
        raise Error(f"{path} is nested too deeply. Flatten its records first.") from None
    except ValueError as error:
        raise Error(f"{path} is not valid JSON: {error}. Correct it there.") from None


def documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each outermost value and where it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    end = 0
    while (start := skip_space(text, end)) < len(text):
        value, end = decoder.raw_decode(text, start)
        yield start, value


def skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"an object has the key {max(keys, key=keys.count)!r} twice")
    return record


def _lists(path: Path, values: list[Any]) -> tuple[dict[str | None, list[Record]], tuple[str, ...]]:
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], dict) and path.suffix.lower() == ".json":
        outer = values[0]
        if lists := {key: value for key, value in outer.items() if _are_records(value)}:
            others = ", ".join(repr(key) for key in outer if key not in lists)
            return lists, (f"Left out, as they list no records: {others}.",) if others else ()
        if all(isinstance(value, dict | list) for value in outer.values()):
            values = []  # by row or by column: there is no telling
    if not _are_records(values):
        raise Error(
            f'{path} holds no list of records such as [{{"id": 1}}, {{"id": 2}}]. '
            "From pandas, save it with to_json(orient='records')."
        )
    return {None: values}, ()


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _table(
    path: Path,
    name: str,
    under: str | None,
    records: list[Record],
    notes: tuple[str, ...],
    options: ReadOptions,
    keep_text: Collection[str],
) -> JsonTable:
    written = list(dict.fromkeys(key for record in records for key in record))
    check_span(path, len(records), len(written))
    keys = dict(zip(column_names(written), written, strict=True))
    cells, nested = {}, []
    for column, key in keys.items():
        values = [record.get(key) for record in records]
        if set(map(type, values)) & {dict, list}:
            nested.append(column)
            values = [None if v is None else json.dumps(v, ensure_ascii=False) for v in values]
        cells[column] = values
    columns = type_values(cells, str(path), options, keep_text=keep_text)
    return JsonTable(name, under, records, keys, columns, nested, notes)
