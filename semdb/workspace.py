"""An open source with what is learned from it: the ground that `Database` and `fill` stand on."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from semdb.backfill.loaded import log_loaded
from semdb.relations.library import Library
from semdb.result import Result
from semdb.result.export import as_incoming
from semdb.result.text import harmless
from semdb.space import DEFAULT_LANGUAGE_MODEL, Space
from semdb.sql.guarded import run_followed, run_read_only
from semdb.store import Store
from semdb.store import file as store_file
from semdb.tables import sources
from semdb.tables.connection import Params
from semdb.tables.saving import PathLike, as_path, copy_database

STORE_SUFFIX = ".semdb.h5"
log = logging.getLogger("semdb")


class Workspace:
    def __init__(
        self,
        source: Any,
        *,
        space: Any = None,
        store: PathLike | None = None,
        world: bool = True,
        language_model: str | None = DEFAULT_LANGUAGE_MODEL,
        read_only: bool = False,
        options: sources.ReadOptions,
    ) -> None:
        self.opened = sources.open_source(source, read_only=read_only)
        self.read_only = read_only
        try:
            kept = Store(_store_path(self.opened.path, store))
            self.library = Library(
                self.opened.connection, Space(space, kept), kept, world, language_model
            )
            if not sources.is_database(source):
                self.load(source, None, "error", options)
        except BaseException:
            self.close()
            raise
        self._protect()

    @contextmanager
    def reading(self) -> Iterator[Library]:
        with self.library.connection.reading():
            yield self.library
        self.library.store.flush()

    @contextmanager
    def writing(self) -> Iterator[Library]:
        with self.library.connection.writing():
            yield self.library
        # The change may outdate the schema, which alone is not worth writing the whole store for.
        self.library.store.flush(unless_only="schema")

    def sql(self, query: str, params: Params) -> Result:
        is_our_file = self.opened.owned and self.opened.path  # which DuckDB keeps read-only itself
        run = run_read_only if self.read_only and not is_our_file else run_followed
        result = run(self.library, query, _plain(params))
        self.library.store.flush()
        return result

    def load(
        self, source: Any, name: str | None, if_exists: str, options: sources.ReadOptions
    ) -> list[sources.Loaded]:
        with self.writing() as library:
            connection, tables = library.connection, _without_results(source)
            loaded = sources.load(connection, tables, name, if_exists=if_exists, options=options)
            log_loaded(library, loaded)
            for table, result in _results(source, loaded):
                from semdb.sql.plain_copies import trace_result

                trace_result(library, result, table)
        for done in loaded:
            for note in done.notes:
                log.warning("%s", harmless(f"{done.table}: {note}"))
        return loaded

    def save(self, path: PathLike) -> None:
        target = as_path(path)
        sources.check_database_name(target)
        store_file.check(store := target.with_suffix(STORE_SUFFIX))
        copy_database(self.library.connection, target)
        self.close()
        self.opened = sources.open_source(target, read_only=self.read_only)
        self._protect()
        self.library.connection = self.opened.connection
        self.library.store.move_to(store)

    def close(self) -> None:
        if self.opened.owned:
            self.opened.connection.close()

    def _protect(self) -> None:
        if self.read_only:
            self.opened.connection.refusal = (
                "The database was opened with read_only=True. Open it without to change it."
            )


def _plain(params: Any) -> Any:
    """DuckDB takes no set, nor a frame's column, nor the NumPy scalar that is one of its cells."""
    if isinstance(params, dict):
        return {name: _plain(value) for name, value in params.items()}
    if isinstance(params, list | tuple | Set) or hasattr(params, "to_list"):
        return [_plain(value) for value in params]
    return params.item() if isinstance(params, np.number | np.bool_) else params


def _without_results(source: Any) -> Any:
    if isinstance(source, Mapping):
        return {name: _without_results(item) for name, item in source.items()}
    return as_incoming(source) if isinstance(source, Result) else source


def _results(source: Any, loaded: list[sources.Loaded]) -> list[tuple[str, Result]]:
    """The tables whose last rows have just come from a result."""
    items = source if isinstance(source, Mapping) else {done.table: source for done in loaded}
    changed = {done.table.lower() for done in loaded if done.action != "unchanged"}
    results = ((str(name), item) for name, item in items.items() if isinstance(item, Result))
    return [(name, result) for name, result in results if name.lower() in changed]


def _store_path(database: Path | None, store: PathLike | None) -> Path | None:
    if store is None:
        return database and database.with_suffix(STORE_SUFFIX)
    path = as_path(store)
    name = database.stem if database else "memory"
    return path / f"{name}{STORE_SUFFIX}" if path.is_dir() else path
