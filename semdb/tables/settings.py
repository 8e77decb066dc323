"""Settings by which semdb's own statements would mean something else."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb

from semdb.tables.quoting import literal

USUAL = {
    "default_order": "ASCENDING",
    "default_null_order": "NULLS_LAST",
    "preserve_insertion_order": "true",
    "integer_division": "false",
    "produce_arrow_string_view": "false",
    "arrow_output_list_view": "false",
}
CURRENT = ", ".join(f"current_setting('{name}')::VARCHAR" for name in USUAL)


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
