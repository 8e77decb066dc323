"""Reading and writing the nodes of a tree."""

from __future__ import annotations

from collections.abc import Collection

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel, SqlglotError

from semdb.errors import Error

CLAUSE = "semdb_clause"
DIALECT = DuckDB()


def verbatim(sql: str) -> exp.Expr:
    """SQL of ours, as a node that is written out as it stands."""
    return exp.Var(this=sql)


def write(node: exp.Expr) -> str:
    try:
        return node.sql(
            DIALECT, normalize_functions=False, comments=False, unsupported_level=ErrorLevel.RAISE
        )
    except SqlglotError as error:
        raise Error(f"This SQL cannot be combined with semdb's forms: {error}") from None


def name_of(call: exp.Expr) -> str:
    """A function's name in lower case, or "" for any other node."""
    if isinstance(call, exp.Anonymous):
        return (
            ""
            if isinstance(call.parent, exp.Dot) and call.arg_key == "expression"
            else call.name.lower()
        )
    return call.sql_name().lower() if isinstance(call, exp.Func) else ""


def calls_to(names: Collection[str], node: exp.Expr) -> list[exp.Anonymous]:
    """The innermost first."""
    return [call for call in node.find_all(exp.Anonymous) if name_of(call) in names][::-1]
