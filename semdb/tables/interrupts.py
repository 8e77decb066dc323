"""Ctrl-C while DuckDB is at work."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from semdb.errors import Error


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an ordinary error, which callers would catch and go on."""
    try:
        yield
    except (RuntimeError, duckdb.Error, Error) as error:
        if re.search(r"^Query interrupted$|failed: KeyboardInterrupt\b", str(error)):
            raise KeyboardInterrupt from None
        raise


@contextmanager
def fetching(duck: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Around an `execute` and the fetching of its result."""
    try:
        yield
    except KeyboardInterrupt:
        duck.abort()  # an unfinished result would block every later statement, a rollback too
        raise
