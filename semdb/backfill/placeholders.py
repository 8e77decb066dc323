"""Remembering which gaps were 'N/A' or the like in the file, so that filling leaves them."""

from __future__ import annotations

from semdb.relations.library import Library
from semdb.tables import log
from semdb.tables.sources import Loaded


def note_placeholders(library: Library, loaded: list[Loaded]) -> None:
    connection = library.connection
    connection.changed()
    for done in loaded:
        for run in log.runs(connection) if done.action in ("created", "replaced") else ():
            if run.state == "placeholders" and run.table.lower() == done.table.lower():
                log.remove_run(connection, run)
    marked = [(library.schema.table(d.table), d.placeholders) for d in loaded if d.placeholders]
    for table, cells in marked:
        query = f"""
            SELECT rowid AS row, "column" AS column_name, NULL AS value, NULL AS confidence,
                text AS evidence
            FROM {connection.lend(cells)}"""
        log.add_run(connection, table, cells["column"].unique().to_pylist(), "placeholders", query)
