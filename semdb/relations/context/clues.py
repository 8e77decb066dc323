"""A clue is one thing known about a row: one of its cells, or something about linked rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from semdb.tables.quoting import quote
from semdb.tables.schema import Column
from semdb.tables.types import NUMERIC
from semdb.tables.values import number_sql, text_sql

# A bag counts the values of many linked rows. Kin are a bag of their recorded answers.
Kind = Literal["number", "date", "category", "text", "code", "bag", "kin"]

LONGEST_TEXT = 1000


@dataclass(frozen=True)
class Clue:
    name: str
    kind: Kind
    is_own: bool = False
    """Whether it is one of the row's own cells."""
    is_spread: bool = False
    """Whether it is drawn from rows near and far, each weighted by its closeness."""

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_string(self) -> bool:
        return self.kind in ("category", "text", "code")


def kind_of(column: Column) -> Kind | None:
    match column.role:
        case "ignore":
            return None
        case "link":
            return "category"
        case "identifier":
            return "number" if column.kind in NUMERIC else "code"
        case role:
            return role


def clue_sql(column: Column, alias: str) -> str:
    cell = f"{alias}.{quote(column.name)}"
    if kind_of(column) in ("number", "date"):
        return number_sql(column, cell)
    return f"left({cell}, {LONGEST_TEXT})" if column.type == "VARCHAR" else text_sql(column, cell)
