"""Finding, by their content, the cells of a copy that were predictions in its source."""

from __future__ import annotations

from collections.abc import Iterable

from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.recorded import predicted_cells
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql


def last_row(connection: Connection, table: Table) -> int:
    return connection.value(f"SELECT coalesce(max({ROW}), -1) FROM {numbered(table)}")


def log_copied(
    connection: Connection,
    source: Table,
    copy: Table,
    pairs: dict[Column, Column],
    column: Column,
    last: int,
) -> bool:
    """Logs the predictions in `column` after the row `last`, and says if all could be told.

    `pairs` has the source's column behind each of the copy's. Rows that are alike in all of these
    are paired in their order, if every one of them was copied.
    """
    predicted = connection.lend(predicted_cells(connection, source, pairs[column]))
    # The copy may hold a value in another type, as an INSERT would leave it.
    originals = (text_sql(c, f"TRY_CAST({quote(o.name)} AS {c.type})") for c, o in pairs.items())
    copies = (text_sql(c, quote(c.name)) for c in pairs)
    old = f"{ROW} <= {last}" if source == copy else "true"
    matched = connection.arrow(f"""
        WITH s AS (
            SELECT s.*, p.confidence, p.evidence, p.row IS NOT NULL AS is_prediction,
                count(p.row) OVER (PARTITION BY content) AS predictions
            FROM {_placed(source, originals, old)} s LEFT JOIN {predicted} p ON p.row = s.row
            QUALIFY predictions > 0)
        SELECT c.row, {literal(column.name)} AS "column", confidence, evidence,
            CASE WHEN c.twins = s.twins OR predictions = s.twins THEN is_prediction END AS told
        FROM {_placed(copy, copies, f"{ROW} > {last}")} c
        JOIN s ON s.content = c.content AND s.place = if(c.twins = s.twins, c.place, 1)""")
    known = predicted_cells(connection, copy, column)
    is_new = f"row NOT IN (SELECT row FROM {connection.lend(known)})" if known else "true"
    if cells := connection.arrow(f"FROM {connection.lend(matched)} WHERE told AND {is_new}"):
        log.add_copies(connection, copy, cells)
    return not matched["told"].null_count


def _placed(table: Table, cells: Iterable[str], where: str) -> str:
    return f"""(
        SELECT *, count(*) OVER (PARTITION BY content) AS twins,
            row_number() OVER (PARTITION BY content ORDER BY row) AS place
        FROM (
            SELECT {ROW} AS row, [{", ".join(cells)}] AS content
            FROM {numbered(table)} WHERE {where}))"""
