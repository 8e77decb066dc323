"""Which reader a source needs. Each is imported when it is first met."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from semdb.errors import Error
from semdb.tables.sources.incoming import Incoming
from semdb.tables.sources.kinds import kind_of, table_files
from semdb.tables.sources.options import ReadOptions

TextColumns = Callable[[str], Collection[str]]
"""The columns of a table, in lower case, whose cells must not be taken for numbers or dates."""


def read(
    source: Any, name: str | None, options: ReadOptions, text_columns: TextColumns
) -> Iterator[Incoming]:
    """The tables of a source, one at a time."""
    if isinstance(source, Mapping):
        _refuse_name(name, "A dict")
        for key, item in source.items():
            yield from read(item, str(key), options, text_columns)
    elif isinstance(source, Incoming):
        yield replace(source, name=name or source.name)
    elif not isinstance(source, str | os.PathLike):
        from semdb.tables.sources.frames import read_frame

        yield read_frame(source, name or "data")
    elif (path := Path(source).expanduser()).is_dir():
        _refuse_name(name, "A folder")
        for file in table_files(path):
            yield from read(file, None, options, text_columns)
    else:
        try:
            tables = _read_file(path, options, lambda table: text_columns(name or table))
        except OSError as error:
            raise Error(f"{path} cannot be read: {error.strerror or error}.") from None
        if len(tables) > 1:
            _refuse_name(name, str(path))
        for table in tables:
            yield replace(table, name=name or table.name)


def _read_file(path: Path, options: ReadOptions, text_columns: TextColumns) -> list[Incoming]:
    match kind_of(path):
        case "delimited":
            from semdb.tables.sources.cells import incoming
            from semdb.tables.sources.formats.delimited import read_delimited

            file = read_delimited(path, options, text_columns(path.stem))
            return [incoming(path.stem, file.columns, file.layout.notes)]
        case "workbook":
            from semdb.tables.sources.cells import incoming
            from semdb.tables.sources.formats.workbook import read_workbook

            sheets = read_workbook(path, options, text_columns)
            return [incoming(s.table, s.columns, s.layout.notes) for s in sheets]
        case "json":
            from semdb.tables.sources.formats.json_file import read_json

            return [table.incoming() for table in read_json(path, options, text_columns)]
        case "parquet":
            from semdb.tables.sources.formats.parquet import read_parquet
            from semdb.tables.sources.frames import read_frame

            return [read_frame(read_parquet(path), path.stem)]
        case "sqlite":
            from semdb.tables.sources.formats.sqlite import read_sqlite

            return read_sqlite(path, options)
        case "duckdb":
            from semdb.tables.sources.formats.duckdb_file import read_duckdb

            return read_duckdb(path)


def _refuse_name(name: str | None, source: str) -> None:
    if name is not None:
        raise Error(f"{source} holds several tables with names of their own. Leave out {name!r}.")
