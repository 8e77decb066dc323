"""An empty database for work that must not touch the user's: parsing, and converting results."""

from functools import cache

import duckdb

from semdb.tables.settings import configured


def in_memory() -> duckdb.DuckDBPyConnection:
    # Without a temporary directory, nothing spills into the working folder.
    return configured(duckdb.connect(config={"temp_directory": ""}))


_database = cache(in_memory)


def scratch() -> duckdb.DuckDBPyConnection:
    return _database().cursor()


def parses(sql: str) -> bool:
    """Asked here, since a syntax error would abort the transaction of a real connection."""
    try:
        scratch().extract_statements(sql)
    except duckdb.Error:
        return False
    return True
