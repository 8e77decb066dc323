"""What `describe` gives: a result that a notebook shows with a map of the gaps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from semdb.result.charts import strip
from semdb.result.markup import cell, heading, note, page, table
from semdb.result.result import Result
from semdb.result.text import cut, row_count
from semdb.tables.connection import Connection
from semdb.tables.description import Stretch, describe, gap_map
from semdb.tables.schema import Schema

SHOWN_COLUMNS = 200
_NAMES = ["column", "type", "role", "distinct", "gaps", "where, from first row to last"]


@dataclass(repr=False, eq=False)
class Description(Result):
    _gaps: dict[tuple[str, str], list[Stretch]] = field(default_factory=dict)

    @classmethod
    def of_schema(cls, connection: Connection, schema: Schema, only: str | None) -> Description:
        if only is not None:
            schema = replace(schema, tables=(schema.table(only),))
        return cls(describe(schema), _gaps=gap_map(connection, schema))

    def _repr_html_(self) -> str:
        parts, columns = [], self._table.to_pylist()
        for name, group in groupby(columns[:SHOWN_COLUMNS], lambda row: row["table"]):
            own = list(group)
            names = _NAMES if any(column["gaps"] for column in own) else _NAMES[:4]
            right = [title in ("distinct", "gaps") for title in names]
            lines = (zip(self._line(column), right, strict=False) for column in own)
            rows = own[0]["filled"] + own[0]["gaps"]
            parts += [
                heading(name, row_count(rows, rows)),
                table(names, ([cell(t, right=side) for t, side in line] for line in lines), right),
            ]
        if len(columns) > SHOWN_COLUMNS:
            parts.append(note(f"{SHOWN_COLUMNS} of {len(columns):,} columns; .df() has them all."))
        return page(*parts or [note("There are no tables. db.load adds some.")])

    def _line(self, column: dict[str, Any]) -> Iterator[str]:
        gaps, link = column["gaps"], column["links_to"]
        yield column["column"]
        yield cut(column["type"], 30)
        yield column["role"] + ", key" * column["key"] + (f" → {link}" if link else "")
        yield f"{column['distinct']:,}"
        yield f"{gaps:,} ({gaps / (gaps + column['filled']):.1%})" if gaps else ""
        # A lone gap must show too.
        yield strip(
            [
                (rows, empty and 0.35 + 0.65 * empty / rows, f"{empty:,} of {rows:,} are empty")
                for rows, empty in self._gaps.get((column["table"], column["column"]), [])
            ]
        )
