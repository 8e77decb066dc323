"""Cells as plain numbers and text, and back."""

from __future__ import annotations

from semdb.tables.quoting import quote
from semdb.tables.schema import Column
from semdb.tables.types import ZONED, as_text

SECONDS_A_DAY = 86_400
# They may mean "does not apply", so they are not learned as values.
PLACEHOLDERS = "('', '-', '--', 'n/a', '#n/a')"


def is_measured(column: Column) -> bool:
    """Whether a prediction is right by being near, rather than by being equal."""
    return column.role in ("number", "date")


def text_sql(column: Column, cell: str) -> str:
    return as_text(cell, column.type)


def number_sql(column: Column, cell: str) -> str:
    """A finite DOUBLE, which for a date or time counts days."""
    timed = column.kind in ("date", "time")
    number = f"epoch({cell}) / {SECONDS_A_DAY}" if timed else f"TRY_CAST({cell} AS DOUBLE)"
    return f"CASE WHEN isfinite({number}) THEN {number} END"


def placeholder_sql(column: Column, cell: str) -> str:
    """Whether a cell of text stands for no value."""
    is_sign = f" AND trim({cell}) <> '-'" * column.has_plus
    return f"(lower(trim({cell})) IN {PLACEHOLDERS}{is_sign})"


def value_sql(column: Column, alias: str) -> str:
    """A cell as an answer to learn: a number if it is measured, else text."""
    cell = f"{alias}.{quote(column.name)}"
    if is_measured(column):
        return number_sql(column, cell)
    if column.type == "VARCHAR":
        return f"CASE WHEN NOT {placeholder_sql(column, cell)} THEN {cell} END"
    return text_sql(column, cell)


def typed_sql(column: Column, value: str) -> str:
    """The way back from `value_sql`, to the column's own type."""
    if column.role == "date":
        seconds = f"round({value} * {SECONDS_A_DAY})"
        if column.type == ZONED:
            return f"to_timestamp({seconds})"
        value = f"make_timestamp(TRY_CAST({seconds} * 1e6 AS BIGINT))"
    return f"TRY_CAST({value} AS {column.type})"
