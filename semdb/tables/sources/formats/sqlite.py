"""SQLite files, whose columns may hold anything, whatever they declare."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa

from semdb.errors import Error
from semdb.tables.quoting import quote
from semdb.tables.sources.cells import TypedColumn, incoming, type_values
from semdb.tables.sources.incoming import Incoming, Key
from semdb.tables.sources.options import ReadOptions

_TABLES = r"""
    SELECT name FROM pragma_table_list
    WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name
"""
_DECLARED = {
    "INT|BOOL": pa.int64(),
    "CHAR|CLOB|TEXT": pa.string(),
    "BLOB": pa.binary(),
    "REAL|FLOA|DOUB|NUM|DEC": pa.float64(),
    "DATETIME|TIMESTAMP": pa.timestamp("us"),
    "DATE": pa.date32(),
}
_UNDECODED = "\ufffd"


def read_sqlite(path: Path, options: ReadOptions) -> list[Incoming]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda raw: raw.decode(options.encoding or "utf-8", "replace")
            db.execute("BEGIN")
            names = [name for (name,) in db.execute(_TABLES)]
            tables = {name: _read_table(db, name, path, options) for name in names}
            return [replace(table, keys=_keys(db, name, tables)) for name, table in tables.items()]
    except sqlite3.Error as error:
        raise Error(f"{path} cannot be read: {error}. Close or repair it in SQLite.") from None


def _read_table(db: sqlite3.Connection, name: str, path: Path, options: ReadOptions) -> Incoming:
    declared = dict(db.execute("SELECT name, type FROM pragma_table_xinfo(?)", [name]))
    typed: dict[str, pa.Array] = {}
    loose: dict[str, list[Any]] = {}
    notes = []
    for column, declaration in declared.items():
        query = f"SELECT {quote(column)} FROM {quote(name)} NOT INDEXED"
        values = [value for (value,) in db.execute(query)]
        kinds = set(map(type, values)) - {type(None)}
        kind = next((t for p, t in _DECLARED.items() if re.search(p, declaration, re.I)), None)
        if not kinds:
            typed[column] = pa.nulls(len(values), kind or pa.string())
        elif _are_alike(values, kinds) and (kinds != {str} or kind == pa.string()):
            if options.missing:
                values = [None if str(value) in options.missing else value for value in values]
            typed[column] = pa.array(values, kind if kinds == {str} else None)
        else:  # dates, or numbers among text such as '' and 'NULL'
            loose[column] = values
        if str in kinds and any(isinstance(v, str) and _UNDECODED in v for v in values):
            notes.append(
                f"{column} has characters that were lost, shown as {_UNDECODED}. If it is not "
                "UTF-8, name its encoding, such as encoding='cp1252' (--encoding cp1252)."
            )
    columns = type_values(loose, f"table {name} of {path}", options, refuse=False)
    columns |= {column: TypedColumn({None: pa.chunked_array([v])}) for column, v in typed.items()}
    return incoming(name, {column: columns[column] for column in declared}, notes)


def _are_alike(values: list[Any], kinds: set[type]) -> bool:
    if kinds == {int, float}:
        return all(abs(value) <= 2**53 for value in values if isinstance(value, int))
    return len(kinds) == 1


def _keys(db: sqlite3.Connection, name: str, tables: dict[str, Incoming]) -> tuple[Key, ...]:
    """Foreign keys are spelled as their tables spell them, and left out if they name nothing."""
    keys = [Key(primary)] if (primary := _primary_key(db, name)) else []
    query = 'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq'
    for _, parts in groupby(db.execute(query, [name]).fetchall(), key=lambda part: part[0]):
        _, (written, *_), columns, targets = zip(*parts, strict=True)
        for parent in _spelled([written], list(tables)):
            targets = targets if all(targets) else _primary_key(db, parent)
            targets = _spelled(targets, tables[parent].rows.column_names)
            if len(targets) == len(columns):
                keys.append(Key(_spelled(columns, tables[name].rows.column_names), parent, targets))
    return tuple(dict.fromkeys(keys))


def _primary_key(db: sqlite3.Connection, table: str) -> tuple[str, ...]:
    query = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
    return tuple(name for (name,) in db.execute(query, [table]))


def _spelled(names: Iterable[str], known: list[str]) -> tuple[str, ...]:
    spellings = {name.lower(): name for name in known}
    return tuple(spellings[name.lower()] for name in names if name.lower() in spellings)
