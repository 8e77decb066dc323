"""Names and values as SQL that people can read. They stay names and values."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from typing import Any

from semdb.sql.functions import FORMS
from semdb.tables.quoting import literal, quote
from semdb.tables.scratch import scratch


@dataclass
class Select:
    columns: list[str]
    source: str
    where: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    having: list[str] = field(default_factory=list)
    qualify: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)
    distinct: bool = False

    def __str__(self) -> str:
        clauses = {
            "SELECT DISTINCT" if self.distinct else "SELECT": ", ".join(self.columns),
            "FROM": self.source,
            "WHERE": " AND ".join(self.where),
            "GROUP BY": ", ".join(dict.fromkeys(self.groups)),
            "HAVING": " AND ".join(self.having),
            "QUALIFY": " AND ".join(self.qualify),
            "ORDER BY": ", ".join(dict.fromkeys(self.order)),
        }
        return " ".join(f"{word} {text}" for word, text in clauses.items() if text)


def name(text: str) -> str:
    is_plain = re.fullmatch("[A-Za-z][A-Za-z0-9_]*", text) and text.lower() not in _keywords()
    return text if is_plain else quote(text)


def value(given: Any) -> str:
    if isinstance(given, str):
        return literal(given)
    if isinstance(given, datetime) and (given.tzinfo or given.time() != datetime.min.time()):
        return f"TIMESTAMP{'TZ' * bool(given.tzinfo)} '{given}'"
    return f"DATE '{given.isoformat()[:10]}'" if isinstance(given, date) else str(given)


def pattern(op: str, text: str) -> str:
    escaped = re.sub(r"([%_\\])", r"\\\1", text)
    shape = {"starts": "{}%", "ends": "%{}", "is": "{}"}.get(op, "%{}%")
    return literal(shape.format(escaped)) + " ESCAPE '\\'" * (escaped != text)


@cache
def _keywords() -> frozenset[str]:
    rows = scratch().sql("SELECT keyword_name FROM duckdb_keywords()").fetchall()
    harmless = {
        "name",
        "location",
        "year",
        "month",
        "day",
        "type",
        "level",
        "role",
        "value",
        "label",
    }
    return frozenset({word for (word,) in rows} - harmless | FORMS | {"relation"})
