"""Columns that a path, a taught relation or a world fact can fill, and that may not exist yet."""

from __future__ import annotations

from dataclasses import replace

from semdb import world
from semdb.errors import Error
from semdb.plan import Path, resolve
from semdb.plan.steps import Step, step_called
from semdb.relations import taught
from semdb.relations.library import Library
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Table

LEAST_AGREEMENT = 0.8
SAMPLE = 2000


def path_called(library: Library, table: Table, name: str) -> Path | None:
    """A path with dots, or a lone relation or fact whose heads one column plainly holds."""
    if "." in name:
        return resolve(library, table, name.split("."))
    if (step := step_called(library, name)) is None:
        return None
    texts = [c for c in table.columns if c.kind == "text" and c.role != "ignore"]
    fitting = [column for column in texts if _holds_heads(library, table, column, step)]
    if len(fitting) != 1:
        options = " or ".join(f"'{column.name}.{name}'" for column in (fitting or texts)[:4])
        raise Error(f"Say which column {name} is to be read from: {options or 'COLUMN.' + name}.")
    return Path(table, (), fitting[0], (step,))


def column_for(path: Path) -> Column:
    """The table's column of that name, or the new one that it would get."""
    return path.table.find(path.column.name) or replace(path.column, filled=0, distinct=0)


def disagrees(library: Library, table: Table, column: Column, answers: str) -> bool:
    """Whether the recorded cells say otherwise than the path, or say it in other terms."""
    cell, connection = f"t.{quote(column.name)}", library.connection
    same = f"""lower(trim({cell}::VARCHAR)) = lower(trim(a.value::VARCHAR))
        OR abs(TRY_CAST({cell} AS DOUBLE) - TRY_CAST(a.value AS DOUBLE))
            <= 0.1 * abs(TRY_CAST({cell} AS DOUBLE))"""
    agreement = connection.value(f"""
        SELECT avg(coalesce({same}, false)::INTEGER) FROM {recorded(connection, table)} t
        JOIN {answers} a ON a.row = t.{ROW} WHERE {cell} IS NOT NULL""")
    return agreement is not None and agreement < LEAST_AGREEMENT


def _holds_heads(library: Library, table: Table, column: Column, step: Step) -> bool:
    cell = f"{quote(column.name)}::VARCHAR"
    values = f"SELECT DISTINCT {cell} AS head FROM {table.sql} WHERE {cell} IS NOT NULL"
    if not step.is_taught:
        names = library.connection.arrow(f"{values} ORDER BY md5(head) LIMIT {SAMPLE}")[0]
        return world.link(names.combine_chunks(), title=column.name) is not None
    heads = taught.relation(library, step.column.name).given.heads
    query = f"SELECT count(*) FROM ({values}) WHERE lower(trim(head)) IN (SELECT unnest(?::TEXT[]))"
    return library.connection.value(query, [[head.lower() for head in heads]]) > len(heads) / 4
