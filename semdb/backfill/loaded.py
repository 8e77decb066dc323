"""What a load brings besides its rows: gaps that were 'N/A', and cells that are predictions."""

from __future__ import annotations

from semdb.relations.library import Library
from semdb.tables import log
from semdb.tables.sources import Loaded


def log_loaded(library: Library, loaded: list[Loaded]) -> None:
    connection = library.connection
    connection.changed()
    for done in loaded:
        for run in log.runs(connection) if done.action in ("created", "replaced") else ():
            if run.state == "placeholders" and run.table.lower() == done.table.lower():
                log.remove_run(connection, run)
    kinds: list[tuple[log.State, str]] = [
        ("placeholders", "NULL AS value, NULL AS confidence, text AS evidence"),
        ("copied", "value, confidence, evidence"),
    ]
    marked = [
        (library.schema.table(done.table), cells, *kind)
        for done in loaded
        for cells, kind in zip((done.placeholders, done.predictions), kinds, strict=True)
        if cells
    ]
    for table, cells, state, rest in marked:
        query = (
            f'SELECT rowid AS row, "column" AS column_name, {rest} FROM {connection.lend(cells)}'
        )
        log.add_run(connection, table, cells["column"].unique().to_pylist(), state, query)
