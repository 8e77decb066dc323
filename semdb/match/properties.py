"""The properties of nodes and edges: the recorded cells of their rows, and `id` and `name`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from semdb.errors import unknown
from semdb.graph.graph import Graph
from semdb.match.syntax.tree import Variable
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Table

DISPLAY, KEY = "\tdisplay", "\tkey"
"""A node's name and id, even where its table has columns that are called so."""


@dataclass(frozen=True)
class Cell:
    sql: str
    type: str = "VARCHAR"


class Properties:
    """Of one variable. Nodes are read from `n`, and rows from `t`."""

    def __init__(self, graph: Graph, variable: Variable, domain: frozenset[int]) -> None:
        self._graph, self._variable = graph, variable
        self._read: dict[str, str] = {}
        self._alias = f"p{variable.number}"
        if variable.is_edge:
            self._homes = [
                (partial(self._edges, type.number, source, table), _cells(table))
                for type in (graph.types[number] for number in sorted(domain))
                for source, table in enumerate(() if type.is_single else type.sources)
            ]
        else:
            self._homes = [
                (partial(self._nodes, table, column), _node_cells(table, column))
                for table, column in graph.nodes.holders(domain)
            ]
        self._is_void = not domain

    def types(self, name: str) -> set[str]:
        return {cells[name.lower()].type for _, cells in self._homes if name.lower() in cells}

    def read(self, name: str) -> str:
        if not self.types(name):
            if self._is_void:
                return "NULL::VARCHAR" if name in (DISPLAY, KEY) else "NULL"
            known = (key for _, cells in self._homes for key in cells if key not in (DISPLAY, KEY))
            raise unknown(
                f"property of {self._variable.name or 'that pattern'} called", name, known
            )
        column = self._read.setdefault(name.lower(), f"c{len(self._read)}")
        return f"{self._alias}.{column}"

    def join(self, rows: str) -> str:
        """What brings the properties that were read to the table with that alias."""
        parts = []
        for source, cells in self._homes:
            if read := {c: cells[name].sql for name, c in self._read.items() if name in cells}:
                listed = ", ".join(f"{sql} AS {column}" for column, sql in read.items())
                parts.append(source(listed, any(sql.startswith("t.") for sql in read.values())))
        if not parts:
            return ""
        return f"""LEFT JOIN ({" UNION ALL BY NAME ".join(parts)}) {self._alias}
            ON {self._alias}.number = {rows}.{self._variable.column}"""

    def _nodes(self, table: Table | None, column: Column | None, listed: str, joins: bool) -> str:
        nodes = self._graph.nodes.lent(table, column)
        rows = self._joined(table) if table and joins else ""
        return f"SELECT n.node AS number, {listed} FROM {nodes} n {rows}"

    def _edges(self, type: int, source: int, table: Table, listed: str, joins: bool) -> str:
        edges = self._graph.library.connection.lend(self._graph.edges(self._graph.types[type]))
        rows = self._joined(table)
        return f"SELECT n.edge AS number, {listed} FROM {edges} n {rows} WHERE n.source = {source}"

    def _joined(self, table: Table) -> str:
        return f"JOIN {recorded(self._graph.library.connection, table)} t ON t.{ROW} = n.row"


def _cells(table: Table) -> dict[str, Cell]:
    return {c.name.lower(): Cell(f"t.{quote(c.name)}", c.type) for c in table.columns}


def _node_cells(table: Table | None, column: Column | None) -> dict[str, Cell]:
    cells = {DISPLAY: Cell("n.name"), KEY: Cell("n.id"), "name": Cell("n.name"), "id": Cell("n.id")}
    if column:
        value = Cell(f"TRY_CAST(n.id AS {column.type})", column.type)
        return {"value": value, column.name.lower(): value} | cells
    if not table:
        return cells
    own = _cells(table)
    # As text, key 10 would sort before key 9.
    if len(table.key) == 1 and "INT" in table.column(table.key[0]).type:
        cells["id"] = own[table.key[0].lower()]
    return cells | own
