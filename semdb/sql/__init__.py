"""semdb's SQL. What uses none of its forms reaches DuckDB untouched."""

from __future__ import annotations

import re

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables.connection import Params

LONGEST_QUERY = 1_000_000
TOO_LONG = f"A query with semdb's forms may have at most {LONGEST_QUERY:,} characters."

_CALLS_FORM = re.compile(r"\b(predict|confidence|evidence|probability|similarity)\w*\(", re.I)
_MAY_USE_FORMS = re.compile(
    r"\b(predict(_range)?|confidence|evidence|probability|similarity|relation|match)\b", re.I
)
_MAY_LIST_PREDICTIONS = re.compile(r'semdb"?\s*\.\s*"?predictions', re.I)
_ONE_QUERY = re.compile(r"\s*(select|from)\b(?!.*checkpoint)[^;]*;?\s*", re.I | re.S)


def run(library: Library, sql: str, params: Params = None) -> Result:
    if not isinstance(sql, str):
        raise Error(f"A query must be text, not {type(sql).__name__}.")
    if found := re.search("[\0\ud800-\udfff]", sql):
        raise Error(f"The query holds {found[0]!a}, which is no character of SQL. Take it out.")
    if len(sql) > LONGEST_QUERY and _CALLS_FORM.search(sql):  # before it is cut into tokens
        raise Error(TOO_LONG)
    if _MAY_USE_FORMS.search(sql) or _MAY_LIST_PREDICTIONS.search(sql):
        from semdb.sql.script import run_script

        if (result := run_script(library, sql, params)) is not None:
            return result
    connection = library.connection
    # Within a transaction of ours, a query does not make us doubt what we know of the data.
    only_reads = connection.remembers_much and _ONE_QUERY.fullmatch(sql)
    with connection.reading() if only_reads else connection.direct():
        return Result.of(connection.duck.sql(sql, params=params), sql)
