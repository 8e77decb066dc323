"""What is logged and stated of a table or column stays with it when it is renamed."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from semdb.tables.connection import Connection
from semdb.tables.discovery.catalog import definitions
from semdb.tables.stated import LINKS, ROLES

# Where semdb's own tables name a table, and beside it that table's columns, in lists.
_MENTIONS = [
    ("runs", "table_name", ["columns", "key_columns", "content_columns", "added_columns"]),
    *((own, "table_name", ["columns"]) for own in (LINKS, "declared")),
    *((own, "parent", ["parent_columns"]) for own in (LINKS, "declared")),
    *((own, "table_name", []) for own in (ROLES, "loads")),
]


@contextmanager
def following_renames(connection: Connection) -> Iterator[None]:
    """Around one ALTER statement, so that a name which comes as another goes is a rename."""

    def names() -> dict[str, list[str]]:
        return {table.name: list(table.types) for table in definitions(connection)[0]}

    with connection.writing():
        before = names()
        yield
        after = names()
        for old, new in zip(before.keys() - after, after.keys() - before, strict=False):
            _rename_table(connection, old, new)
        for table in before.keys() & after:
            if len(before[table]) == len(after[table]):
                for old, new in zip(before[table], after[table], strict=True):
                    if old != new:
                        _rename_column(connection, table, old, new)
                        _warn_of_marks(table, after[table], old, new)


def _rename_table(connection: Connection, old: str, new: str) -> None:
    for own, table, _ in _MENTIONS:
        if connection.has_own(own):
            connection.execute(
                f"UPDATE {connection.own(own)} SET {table} = ? WHERE lower({table}) = lower(?)",
                [new.lower() if own == "loads" else new, old],
            )


def _rename_column(connection: Connection, table: str, old: str, new: str) -> None:
    def update(own: str, change: str, where: str) -> None:
        if connection.has_own(own):
            query = f"UPDATE {connection.own(own)} SET {change} WHERE {where}"
            connection.execute(query, [table, old, new])

    def renamed(name: str) -> str:
        return f"if(lower({name}) = lower($2), $3, {name})"

    for own, owner, lists in _MENTIONS:
        for names in lists:
            change = f"{names} = [{renamed('c')} FOR c IN {names}]"
            update(own, change, f"lower({owner}) = lower($1)")
    change, here = f"column_name = {renamed('column_name')}", "lower(table_name) = lower($1)"
    update(ROLES, change, here)
    update("cells", change, f"run IN (SELECT run FROM {connection.own('runs')} WHERE {here})")


def _warn_of_marks(table: str, columns: list[str], old: str, new: str) -> None:
    if f"{old}_confidence".lower() in map(str.lower, columns) and old.lower() != new.lower():
        logging.getLogger("semdb").warning(
            "Rename %r of %r to %r too, or the predictions that it marks count as recorded.",
            f"{old}_confidence",
            table,
            f"{new}_confidence",
        )
