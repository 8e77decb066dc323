"""The values that each step of a path is asked about.

Which place a name means depends on the other names of its column. So a world fact is asked of
all that could reach it, whichever rows the query selects. A taught relation treats each head
alone, and is asked of those that are needed.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from semdb.plan.answers import Wanted
from semdb.plan.steps import Step
from semdb.relations.library import Library
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Table

if TYPE_CHECKING:
    import pyarrow as pa

MOST_HINTS = 24


class Heads:
    def __init__(self, library: Library, table: Table, column: Column) -> None:
        self._library, self._table, self._column = library, table, column
        self._steps: tuple[Step, ...] = ()
        self._last: pa.Table | None = None

    def answered_by(self, step: Step, routes: pa.Table, wanted: Wanted) -> pa.Table:
        """The next step's answers by `head` and, for one that a cell holds, by its `holder`."""
        connection = self._library.connection
        title = (self._steps[-1].column if self._steps else self._column).name

        def answer(query: str) -> pa.Table:
            asked = connection.arrow(query).combine_chunks()
            hints = asked.drop_columns(["head", "holder"]) if asked.num_columns > 2 else None
            found = step.answer(self._library, asked["head"].combine_chunks(), hints, title, wanted)
            return found.append_column("head", asked["head"]).append_column(
                "holder", asked["holder"]
            )

        needed = f"SELECT DISTINCT value::VARCHAR AS head, holder FROM {connection.lend(routes)}"
        if step.is_taught:
            found = answer(needed if self._steps else self._with_hints(needed))
        elif not self._steps:
            key = ("world fact", self._table.name, self._column.name, step)
            found = connection.remember(key, lambda: answer(self._with_hints(self._cells())))
        else:
            found = answer(f"{needed} UNION {self._earlier_answers()}")
        self._steps, self._last = (*self._steps, step), found
        return found

    def _cells(self) -> str:
        """Every cell of the column, and each value once more on its own, as a guess has it."""
        cell = quote(self._column.name)
        rows = f"FROM {numbered(self._table)} WHERE {cell} IS NOT NULL"
        return f"""SELECT {cell}::VARCHAR AS head, {ROW} AS holder {rows}
            UNION ALL SELECT DISTINCT {cell}::VARCHAR, NULL {rows}"""

    def _with_hints(self, heads: str) -> str:
        others = [
            column
            for column in self._table.columns
            if column != self._column and column.role in ("category", "link", "number", "text")
        ]
        hints = "".join(
            f", t.{quote(c.name)} AS {quote(c.name + ' ' * (c.name.lower() in ('head', 'holder')))}"
            for c in others[:MOST_HINTS]
        )
        rows = recorded(self._library.connection, self._table)
        return f"SELECT h.* {hints} FROM ({heads}) h LEFT JOIN {rows} t ON t.{ROW} = h.holder"

    def _earlier_answers(self) -> str:
        import pyarrow as pa

        from semdb.relations import taught

        last, answers = self._steps[-1], self._last
        assert answers is not None
        if last.is_taught:
            given = taught.relation(self._library, last.column.name).given
            answers = pa.table({"value": pa.array([*given.labels, *given.tails], pa.string())})
        values = "unnest(candidates)" if "candidates" in answers.column_names else "value"
        lent = self._library.connection.lend(answers)
        return f"SELECT v::VARCHAR, NULL FROM (SELECT {values} AS v FROM {lent}) WHERE v NOTNULL"
