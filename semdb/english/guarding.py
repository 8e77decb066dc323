"""A corrected question runs SQL kept in the database. It may do no more than a question can."""

from __future__ import annotations

from sqlglot import exp

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.sql.parsing import Statement

_BARRED = frozenset(("nextval", "getenv", "query", "query_table", "write_log", "sleep_ms"))


def check_only_reads(library: Library, query: str) -> None:
    statements = Statement.all_in(query) if isinstance(query, str) else []
    tree = statements[0].tree() if len(statements) == 1 else None
    if not isinstance(tree, exp.Query) or tree.find(exp.Into, exp.DML):
        raise Error("A question can only be corrected with one SELECT.")
    steps = {cte.alias.lower() for cte in tree.find_all(exp.CTE) if "." not in cte.alias}
    for table in tree.find_all(exp.Table):
        name = ".".join(part.name for part in table.parts)
        is_named = isinstance(table.this, exp.Identifier)
        if not (is_named and (name.lower() in steps or library.schema.find(name))):
            raise Error(
                f"A question may read only this database's tables, and {table.sql()} is none."
            )
    for call in tree.find_all(exp.Anonymous):
        if call.name.lower() in _BARRED:
            raise Error(f"A question may only read tables, so it cannot call {call.name}.")
