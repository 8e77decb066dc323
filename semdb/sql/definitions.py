"""CREATE RELATION and DROP RELATION."""

from __future__ import annotations

import re
from itertools import accumulate

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.sql.parsing import Statement
from semdb.tables.connection import Params
from semdb.tables.scratch import parses

_FORM = (
    "Write CREATE RELATION name AS VALUES ('head', 'tail'), ... or CREATE RELATION name "
    "LABELS ('one', 'other'), or both with LABELS first. A SELECT of two columns may stand in "
    "place of VALUES. DROP RELATION name removes it."
)
_START = re.compile(r"(create (or replace )?relation|drop relation( if exists)?) ")


def defines_relation(statement: Statement) -> bool:
    return _start(statement) is not None


def run_definition(library: Library, statement: Statement, params: Params) -> Result:
    from semdb.relations import taught

    connection, start = library.connection, _start(statement)
    assert start is not None
    at = len(start.split())
    name, *rest = statement.tokens[at:]
    with connection.writing():
        if start.startswith("create"):
            labels, query = _parts(statement, at + 1)
            # One query, so that its parameters are counted from the left through both parts.
            pairs = f"(SELECT list(row(*COLUMNS(*))) FROM ({query}\n))" if query else "NULL"
            listed = f"[{labels}\n]" if labels else "NULL"
            if not parses(both := f"SELECT {listed}, {pairs}"):
                raise Error(f"The labels or the pairs cannot be read. {_FORM}")
            [(allowed, given)] = connection.duck.sql(both, params=params).fetchall()
            taught.define(connection, library.schema, name.text, given, allowed)
        elif rest:
            raise Error(_FORM)
        elif "exists" not in start or name.text.lower() in map(str.lower, taught.names(connection)):
            taught.drop(connection, name.text)
    return Result.of(None, statement.text)


def _start(statement: Statement) -> str | None:
    found = _START.match(" ".join(token.text.lower() for token in statement.tokens[:6]))
    return found and found[1]


def _parts(statement: Statement, at: int) -> tuple[str, str]:
    """The text within the brackets after LABELS, and the text after AS."""
    words = [statement.spelt(i, i + 1).strip().lower() for i in range(len(statement.tokens))]
    labels = ""
    if words[at : at + 2] == ["labels", "("]:
        depths = accumulate((word == "(") - (word == ")") for word in words[at + 1 :])
        end = next((i for i, depth in enumerate(depths, at + 1) if not depth), None)
        if end is None:
            raise Error(f"The bracket after LABELS is not closed. {_FORM}")
        labels, at = statement.spelt(at + 2, end), end + 1
    if words[at : at + 1] == ["as"] and words[at + 1 :]:
        return labels, statement.spelt(at + 1, len(words))
    if words[at:] or not labels:
        raise Error(_FORM)
    return labels, ""
