"""DuckDB's settings: those of semdb's own connections, and the user's that are in its way."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb

from semdb.tables.quoting import literal

# By any other value, semdb's own statements would mean something else.
USUAL = {
    "default_order": "ASCENDING",
    "default_null_order": "NULLS_LAST",
    "preserve_insertion_order": "true",
    "integer_division": "false",
    "produce_arrow_string_view": "false",
    "arrow_output_list_view": "false",
}
CURRENT = ", ".join(f"current_setting('{name}')::VARCHAR" for name in USUAL)


def configured(duck: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """For each connection that semdb opens itself."""
    duck.execute("SET autoinstall_known_extensions = false").fetchall()
    # DuckDB draws its own bar on standard output, where the results go.
    # In Jupyter without ipywidgets the bar is off, and to set it even to that would raise.
    if duck.execute("SELECT current_setting('enable_progress_bar')").fetchall() == [(True,)]:
        duck.execute("SET enable_progress_bar = false").fetchall()
    return duck


class Settings:
    """The user's, which hold for the user's statements and are set aside for each of ours."""

    def __init__(self, duck: duckdb.DuckDBPyConnection, current: Sequence[str] = ()) -> None:
        self._duck = duck
        pairs = zip(USUAL, current, strict=False)
        self._unusual = {name: value for name, value in pairs if value != USUAL[name]}

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        try:
            self._set(USUAL)
            yield
        finally:
            self.restore()

    def restore(self) -> None:
        with suppress(duckdb.TransactionException):  # aborted, so it must wait for the rollback
            self._set(self._unusual)

    def _set(self, values: dict[str, str]) -> None:
        for name in self._unusual:
            self._duck.sql(f"SET SESSION {name} = {literal(values[name])}")
