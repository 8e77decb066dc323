"""The public face of a database. Each method hands its work to the part that does it."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from semdb import sql
from semdb.backfill import history
from semdb.backfill.placeholders import note_placeholders
from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.space import Space
from semdb.store import Store
from semdb.tables import sources, stated
from semdb.tables.connection import Connection, Params
from semdb.tables.description import describe
from semdb.tables.recorded import recorded
from semdb.tables.saving import copy_to_file
from semdb.tables.triples import triples_sql

if TYPE_CHECKING:
    from semdb.backfill.evaluation import Evaluation
    from semdb.backfill.report import Report, Undone
    from semdb.tables.schema import Role

PathLike = str | os.PathLike[str]
log = logging.getLogger("semdb")


def connect(
    source: Any = None,
    *,
    space: Any = None,
    store: PathLike | None = None,
    read_only: bool = False,
    **reading: Any,
) -> Database:
    """Opens a DuckDB file or connection, or copies any other source into memory.

    `space` is a sentence-transformers name or folder, or word vectors. `store` is where to keep
    what is learned. `reading` settles how a file is read: encoding, delimiter, decimal,
    day_first, header_row.
    """
    opened = sources.open_source(source, read_only=read_only)
    kept = Store(_store_path(opened.path, store))
    database = Database(opened, Library(opened.connection, Space(space, kept), kept))
    if not sources.is_database(source):
        database.load(source, **reading)
    database._read_only = read_only
    return database


class Database:
    """Made by `semdb.connect`."""

    def __init__(self, opened: sources.Opened, library: Library) -> None:
        self._opened, self._library, self._read_only = opened, library, False

    def load(
        self,
        source: Any,
        name: str | None = None,
        *,
        if_exists: Literal["error", "replace", "append"] = "error",
        **reading: Any,
    ) -> Result:
        """Adds a source's tables, and lists them. Loading the same content again does nothing."""
        import pyarrow as pa

        options = sources.ReadOptions.of(reading)
        with self._writing() as connection:
            loaded = sources.load(connection, source, name, if_exists=if_exists, options=options)
            note_placeholders(self._library, loaded)
        for done in loaded:
            for note in done.notes:
                log.warning("%s: %s", done.table, note)
        rows = [{"table": done.table, "rows": done.rows, "action": done.action} for done in loaded]
        return Result(pa.Table.from_pylist(rows))

    def describe(self) -> Result:
        """A row for each column: its type, role, key, link and gaps."""
        with self._reading():
            return Result(describe(self._library.schema))

    def link(self, column: str | Sequence[str], parent: str | Sequence[str] | None) -> None:
        """States that `table.column` names rows of `parent.column` or, with None, that it does not."""
        with self._writing() as connection:
            stated.state_link(connection, self._library.schema, column, parent)

    def role(self, column: str, role: Role) -> None:
        """States the role of `table.column`. "ignore" keeps it out of every prediction."""
        with self._writing() as connection:
            stated.state_role(connection, self._library.schema, column, role)

    def triples(self) -> Result:
        """The recorded cells as head, relation, tail."""
        with self._reading() as connection:
            query = triples_sql(self._library.schema, lambda table: recorded(connection, table))
            return Result(connection.arrow(query))

    def sql(self, query: str, params: Params = None) -> Result:
        """Runs DuckDB's SQL, with PREDICT and semdb's other forms."""
        result = sql.run(self._library, query, params)
        self._library.store.flush()
        return result

    def evaluate(self, table: str, column: str, *, tolerance: float | None = None) -> Evaluation:
        """How well the column can be filled, measured on rows held out from learning."""
        from semdb.backfill.evaluation import Evaluation
        from semdb.backfill.proposals import Terms
        from semdb.relations.evaluation import figures

        with self._reading():
            found = self._library.schema.table(table)
            relation = self._library.relation(found, found.column(column))
            return Evaluation(**vars(figures(relation, Terms(tolerance=tolerance).tolerance)))

    def backfill(
        self,
        table: str,
        columns: str | Sequence[str],
        *,
        min_confidence: float | None = 0.8,
        dry_run: bool = False,
        tolerance: float | None = None,
        all_gaps: bool = False,
    ) -> Report:
        """Writes predictions into the gaps of one column, several, or "*", and logs each.

        `all_gaps` also fills those that may be empty because they do not apply.
        """
        from semdb.backfill import writing
        from semdb.backfill.proposals import Terms, propose

        terms = Terms(min_confidence, tolerance, all_gaps)
        if self._opened.copy_of and not dry_run:
            raise Error(
                f"This is a copy of {self._opened.copy_of} in memory, so a backfill would be lost. "
                "For a filled file, run `semdb fill FILE -o OUT`, or use semdb.fill(frame). To "
                "work on a database, call db.save('NAME.duckdb') first."
            )
        with self._reading() if dry_run else self._writing() as connection:
            found = self._library.schema.table(table)
            proposals = propose(self._library, found, columns, terms)
            report = writing.report(connection, found, proposals, dry_run)
            if dry_run:
                return report
            return replace(report, run=writing.write(connection, found, proposals))

    def history(self) -> Result:
        """The backfill runs, oldest first."""
        with self._reading() as connection:
            return history.history(connection)

    def confirm(self, run: int | None = None) -> None:
        """Accepts a run's cells, by default the latest's, as recorded values."""
        with self._writing() as connection:
            history.confirm(connection, run)

    def undo(self, run: int | None = None) -> Undone:
        """Empties a run's cells again, by default the latest's. Cells edited since are kept."""
        with self._writing() as connection:
            return history.undo(connection, self._library.schema, run)

    def forget(self) -> None:
        """Erases the log and all that was learned. Backfilled cells then count as recorded."""
        with self._writing() as connection:
            history.erase(connection, self._library.schema)
        self._library.store.clear()

    def save(self, path: PathLike) -> None:
        """Keeps the database as a new DuckDB file with its store, and works on that from now on."""
        target = Path(path).expanduser()
        copy_to_file(self._library.connection, target)
        self.close()
        self._opened = sources.open_source(target, read_only=self._read_only)
        self._library.connection = self._opened.connection
        self._library.store.move_to(target.with_suffix(STORE_SUFFIX))

    def close(self) -> None:
        """Closes the database, unless it is the user's own connection."""
        if self._opened.owned:
            with self._library.connection.direct() as duck:
                duck.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<semdb.Database {self._opened.path or 'in memory'}>"

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self._library.connection.reading():
            yield self._library.connection
        self._library.store.flush()

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        if self._read_only:
            raise Error(
                "The database was opened with read_only=True. Open it without to change it."
            )
        with self._reading() as connection, connection.writing():
            yield connection


STORE_SUFFIX = ".semdb.h5"


def _store_path(database: Path | None, store: PathLike | None) -> Path | None:
    if store is None:
        return database and database.with_suffix(STORE_SUFFIX)
    path = Path(store).expanduser()
    return (
        path / f"{database.stem if database else 'memory'}{STORE_SUFFIX}" if path.is_dir() else path
    )
