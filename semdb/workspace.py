"""An open source with what is learned from it: the ground that `Database` and `fill` stand on."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semdb.backfill.loaded import log_loaded
from semdb.relations.library import Library
from semdb.result import Result
from semdb.result.export import as_incoming
from semdb.result.text import harmless
from semdb.space import DEFAULT_LANGUAGE_MODEL, Space
from semdb.sql.guarded import run_followed, run_read_only
from semdb.store import Store
from semdb.tables import sources
from semdb.tables.connection import Params
from semdb.tables.saving import copy_to_file

PathLike = str | os.PathLike[str]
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
        with self.reading() as library, library.connection.writing():
            yield library

    def sql(self, query: str, params: Params) -> Result:
        is_our_file = self.opened.owned and self.opened.path  # which DuckDB keeps read-only itself
        run = run_read_only if self.read_only and not is_our_file else run_followed
        result = run(self.library, query, params)
        self.library.store.flush()
        return result

    def load(
        self, source: Any, name: str | None, if_exists: str, options: sources.ReadOptions
    ) -> list[sources.Loaded]:
        with self.writing() as library:
            connection, tables = library.connection, _without_results(source)
            loaded = sources.load(connection, tables, name, if_exists=if_exists, options=options)
            log_loaded(library, loaded)
            if isinstance(source, Result) and loaded[0].action != "unchanged":
                from semdb.sql.plain_copies import trace_result

                trace_result(library, source, loaded[0].table)
        for done in loaded:
            for note in done.notes:
                log.warning("%s", harmless(f"{done.table}: {note}"))
        return loaded

    def save(self, path: PathLike) -> None:
        target = Path(path).expanduser()
        copy_to_file(self.library.connection, target)
        self.close()
        self.opened = sources.open_source(target, read_only=self.read_only)
        self._protect()
        self.library.connection = self.opened.connection
        self.library.store.move_to(target.with_suffix(STORE_SUFFIX))

    def close(self) -> None:
        if self.opened.owned:
            with self.opened.connection.direct() as duck:
                duck.close()

    def _protect(self) -> None:
        if self.read_only:
            self.opened.connection.refusal = (
                "The database was opened with read_only=True. Open it without to change it."
            )


def _without_results(source: Any) -> Any:
    if isinstance(source, Mapping):
        return {name: _without_results(item) for name, item in source.items()}
    return as_incoming(source) if isinstance(source, Result) else source


def _store_path(database: Path | None, store: PathLike | None) -> Path | None:
    if store is None:
        return database and database.with_suffix(STORE_SUFFIX)
    path = Path(store).expanduser()
    name = database.stem if database else "memory"
    return path / f"{name}{STORE_SUFFIX}" if path.is_dir() else path
