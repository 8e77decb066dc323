"""Many linked rows, summed up as clues about the one row that they belong to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.context.clues import Clue, clue_sql, kind_of
from semdb.relations.context.walks import Walk, joins_along, name_of, split
from semdb.relations.features.hashing import positions
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote_all
from semdb.tables.rows import ROW
from semdb.tables.schema import Column, Schema, Table
from semdb.tables.values import value_sql

MOST_IN_BAG = 64
MOST_TEXTS = 5


@dataclass(frozen=True)
class Summary:
    """Clues about the rows at the end of the steps `up`, in the order of `owners`."""

    up: Walk
    clues: list[Clue]
    owners: np.ndarray
    digests: np.ndarray
    values: pa.Table

    def about(self, owners: np.ndarray) -> tuple[list[pa.ChunkedArray], np.ndarray]:
        at = positions(self.owners, owners)
        digests = np.append(self.digests, np.uint64(0))[at]
        return self.values.take(pa.array(at, mask=at < 0)).columns, digests


def summarise(
    connection: Connection, schema: Schema, table: Table, target: Column, walk: Walk
) -> Summary:
    up, rest = split(walk)
    owner, end = schema.table(up[-1].end) if up else table, schema.table(walk[-1].end)
    name, last = name_of(schema, walk), f"t{len(rest)}"
    joins = joins_along(connection, schema, owner, rest)
    columns = [
        column
        for column in end.columns
        if kind_of(column) not in (None, "code")
        and column.name not in walk[-1].arrives_by
        and (end.name, column.name) != (table.name, target.name)
    ]
    clues = _aggregates(name, columns, last, children=not walk[-1].up, direct=len(rest) == 1)
    if end.name == table.name and not up:
        others = f"CASE WHEN {last}.{ROW} != t0.{ROW} THEN {value_sql(target, last)} END"
        clues[Clue(f"{name}.{target.name}", "kin")] = bag_sql(others)
    selected = "".join(f", {sql} AS c{i}" for i, sql in enumerate(clues.values()))
    grouped = f"SELECT t0.{ROW} AS owner, 0 AS zero {selected} FROM {joins} GROUP BY 1"
    query = f"SELECT hash(*COLUMNS(* EXCLUDE owner)) AS digest, * FROM ({grouped}) ORDER BY owner"
    # Most are the same for every column of the table.
    rows = connection.remember(query, lambda: connection.arrow(query).combine_chunks())
    values = rows.drop_columns(["digest", "owner", "zero"])
    return Summary(up, list(clues), rows["owner"].to_numpy(), rows["digest"].to_numpy(), values)


def bag_sql(value: str) -> str:
    """The most frequent values, as a list of value and count."""
    entries = f"map_entries(histogram({value}))"
    # Written `e.key`, it would be taken for a field of a user's column called e.
    ranked = f"list_sort([{{'rank': -e['value']::INTEGER, 'value': e['key']}} FOR e IN {entries}])"
    return f"[{{'value': e['value'], 'count': -e['rank']}} FOR e IN {ranked}[:{MOST_IN_BAG}]]"


def _aggregates(
    name: str, columns: list[Column], alias: str, *, children: bool, direct: bool
) -> dict[Clue, str]:
    clues = {Clue(f"number of {name}", "number"): "count(*)::DOUBLE"} if children else {}
    if not columns:
        return clues
    # Content breaks ties, so that the order of the rows never matters.
    recency = f"hash({quote_all((c.name for c in columns), alias)}) % 1000003 / 1e12"
    if date := next((c for c in columns if c.role == "date"), None):
        recency += f" + coalesce({clue_sql(date, alias)}, -1e6)"
    for column in columns:
        value, about, kind = clue_sql(column, alias), f"{name}.{column.name}", kind_of(column)
        if column.role == "identifier":
            continue
        if kind == "date":
            clues[Clue(f"earliest {about}", "date")] = f"min({value})"
            clues[Clue(f"latest {about}", "date")] = f"max({value})"
        elif kind == "number":
            # Single precision hides the order in which threads added up.
            clues[Clue(f"mean {about}", "number")] = f"TRY_CAST(avg({value}) AS FLOAT)::DOUBLE"
            if direct:
                clues[Clue(f"least {about}", "number")] = f"min({value})"
                clues[Clue(f"greatest {about}", "number")] = f"max({value})"
        elif kind == "text":
            texts = f"arg_max({value}, {recency}, {MOST_TEXTS}) FILTER ({value} IS NOT NULL)"
            clues[Clue(about, "text")] = f"array_to_string({texts}, '; ')"
        else:
            clues[Clue(about, "bag")] = bag_sql(value)
        if date and direct and kind in ("number", "category"):
            clues[Clue(f"latest {about}", kind)] = f"arg_max({value}, {recency})"
    return clues
