"""Around the user's statements: `read_only` holds, and the log follows renames and copies."""

from __future__ import annotations

import re

import duckdb

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.sql import run
from semdb.tables.connection import Params
from semdb.tables.recorded import tables_with_predictions
from semdb.tables.renaming import following_renames
from semdb.tables.scratch import scratch

_MAY_RENAME = re.compile(r"\brename\b", re.I)
_MAY_COPY = re.compile(r"\b(create\s+(or\s+replace\s+)?table|insert)\b", re.I)
_TRANSACTION = {"begin", "start", "commit", "end", "rollback", "abort"}
_QUERY = {"select", "from", "with", "(", "match", "describe", "show", "summarize", "pivot"}
_CHANGE = {"insert", "update", "delete", "merge", "truncate", "nextval"}


def run_read_only(library: Library, sql: str, params: Params) -> Result:
    """Within a read-only transaction, for a database that DuckDB would let us change."""
    from semdb.sql.parsing import Statement

    connection = library.connection
    with connection.direct():
        # The user's own transaction cannot be made read-only, so there only queries are run.
        only_queries = connection.in_transaction()
        for each in Statement.all_in(str(sql)):
            words = [each.spelt(at, at + 1).strip().lower() for at in range(len(each.tokens))]
            is_query = words[0] in _QUERY and not _CHANGE.intersection(words)
            if words[0] in _TRANSACTION or (only_queries and not is_query):
                raise Error(connection.refusal)
        with connection.reading():
            return run(library, sql, params)


def run_followed(library: Library, sql: str, params: Params) -> Result:
    may_move_cells = isinstance(sql, str) and (_MAY_RENAME.search(sql) or _MAY_COPY.search(sql))
    if library.connection.refusal or not may_move_cells:
        return run(library, sql, params)
    with library.connection.direct():
        *earlier, last = _statements(sql)
        for statement in earlier:
            _run_one(library, *statement, None)
        result = _run_one(library, *last, params)
    result.sql = sql
    return result


def _statements(sql: str) -> list[tuple[str, str]]:
    """Each with DuckDB's name for its kind. A script that DuckDB cannot read stays in one piece."""
    try:
        return [(s.query, s.type.name) for s in scratch().extract_statements(sql)] or [(sql, "")]
    except (duckdb.Error, TypeError):
        return [(sql, "CREATE")]  # as it may be, with the PREDICT clause


def _run_one(library: Library, sql: str, kind: str, params: Params) -> Result:
    connection = library.connection
    if kind == "ALTER" and _MAY_RENAME.search(sql):
        with following_renames(connection):
            return run(library, sql, params)
    if kind in ("CREATE", "INSERT") and _MAY_COPY.search(sql) and "from" in sql.lower():
        with connection.reading():
            may_copy_predictions = tables_with_predictions(connection)
        if may_copy_predictions:
            from semdb.sql.plain_copies import following_copies

            with following_copies(library, sql):
                return run(library, sql, params)
    return run(library, sql, params)
