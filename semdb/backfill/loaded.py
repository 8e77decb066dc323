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
    marked = [
        (library.schema.table(done.table), done)
        for done in loaded
        if done.placeholders or done.predictions
    ]
    for table, done in marked:
        if gaps := done.placeholders:
            query = f"""
                SELECT rowid AS row, "column" AS column_name, NULL AS value, NULL AS confidence,
                    text AS evidence
                FROM {connection.lend(gaps)}"""
            names = gaps["column"].unique().to_pylist()
            log.add_run(connection, table, names, "placeholders", query)
        if done.predictions:
            log.add_copies(connection, table, done.predictions.rename_columns({"rowid": "row"}))
