"""What all the parts of one MATCH share."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from semdb.errors import Error
from semdb.graph.graph import Graph
from semdb.match.syntax.tree import Expression, calls
from semdb.result.text import harmless
from semdb.tables.connection import Connection
from semdb.tables.scratch import parses

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

log = logging.getLogger("semdb")
_TEXT_OR_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|\$p_(\w+)""")


@dataclass
class Setting:
    graph: Graph
    params: Mapping[str, Any]
    aggregates: frozenset[str]
    """The names of DuckDB's."""
    notes: dict[str, None]
    """For `explain`."""
    steps: list[pa.Table] = field(default_factory=list)
    """The edges that hops have met, each with its `hop` and the number, `step`, that paths list."""

    @property
    def connection(self) -> Connection:
        return self.graph.library.connection

    def note(self, text: str) -> None:
        self.notes[text] = None

    def warn(self, problem: str) -> None:
        if problem not in self.notes:
            log.warning("%s", harmless(problem))
        self.note(problem)

    def is_total(self, value: Expression) -> bool:
        return not self.aggregates.isdisjoint(calls(value))

    def bind(self, sql: str) -> duckdb.DuckDBPyRelation:
        """For SQL that holds the user's expressions, where `$name` has become `$p_name`."""
        # Asked apart, as a syntax error would abort the user's transaction.
        if not parses(sql):
            raise Error("DuckDB cannot read an expression of this MATCH. Check its CASE and calls.")
        used = {f"p_{name}": self.params[name] for name in _TEXT_OR_PARAMETER.findall(sql) if name}
        return self.connection.duck.sql(sql, params=used or None)
