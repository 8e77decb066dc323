"""An open source with what is learned from it: the ground that `Database` and `fill` stand on."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from semdb.backfill.loaded import log_loaded
from semdb.errors import Error
from semdb.relations.library import Library
from semdb.space import DEFAULT_LANGUAGE_MODEL, Space
from semdb.store import Store
from semdb.tables import sources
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
        self.read_only = False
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
        self.read_only = read_only

    @contextmanager
    def reading(self) -> Iterator[Library]:
        with self.library.connection.reading():
            yield self.library
        self.library.store.flush()

    @contextmanager
    def writing(self) -> Iterator[Library]:
        if self.read_only:
            raise Error(
                "The database was opened with read_only=True. Open it without to change it."
            )
        with self.reading() as library, library.connection.writing():
            yield library

    def load(
        self, source: Any, name: str | None, if_exists: str, options: sources.ReadOptions
    ) -> list[sources.Loaded]:
        with self.writing() as library:
            connection = library.connection
            loaded = sources.load(connection, source, name, if_exists=if_exists, options=options)
            log_loaded(library, loaded)
        for done in loaded:
            for note in done.notes:
                log.warning("%s: %s", done.table, note)
        return loaded

    def save(self, path: PathLike) -> None:
        target = Path(path).expanduser()
        copy_to_file(self.library.connection, target)
        self.close()
        self.opened = sources.open_source(target, read_only=self.read_only)
        self.library.connection = self.opened.connection
        self.library.store.move_to(target.with_suffix(STORE_SUFFIX))

    def close(self) -> None:
        if self.opened.owned:
            with self.opened.connection.direct() as duck:
                duck.close()


def _store_path(database: Path | None, store: PathLike | None) -> Path | None:
    if store is None:
        return database and database.with_suffix(STORE_SUFFIX)
    path = Path(store).expanduser()
    name = database.stem if database else "memory"
    return path / f"{name}{STORE_SUFFIX}" if path.is_dir() else path
