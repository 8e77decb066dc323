"""Finding logged cells again, in a table that may have been sorted, edited or altered since."""

from __future__ import annotations

from dataclasses import dataclass

from semdb.tables import log
from semdb.tables.connection import Connection
from semdb.tables.quoting import literal, quote
from semdb.tables.rows import ROW, described, named_by, numbered
from semdb.tables.schema import Column, Table
from semdb.tables.values import text_sql

# In the queries, `c` is the log's cells and `n` the table's rows now. Each way of matching them
# gives `cell`, `row` and `certain`.

SAMPLE = 1000


def found(connection: Connection, table: Table, run: log.Run, column: Column) -> str:
    """A subquery of the run's cells in one column that still hold what it wrote.

    Each has its `row`, its `value`, `confidence` and `evidence`, its number in the run as `cell`,
    and whether it is `certain` to be the same cell. In doubt, a cell counts as a prediction but
    is never emptied.
    """
    key, content = run.key_in(table), run.content_in(table)
    trusted = table.key_declared and [c.name for c in key] == list(table.key)
    compared = [] if trusted else content
    kept = ", ".join(f"content[{at}]" if c else "0" for at, c in enumerate(compared, 1))
    logged_as = run.name_of(table, column) or ""
    cells = f"""
        SELECT *, list_bit_xor(content) AS digest FROM (
            SELECT * REPLACE ([{kept}]::UBIGINT[] AS content) FROM {connection.own("cells")}
            WHERE run = {run.number} AND column_name = {literal(logged_as)}
                AND standing <> 'gone')"""

    def sides(cells: str, only_named: bool) -> str:
        named = f"SELECT {ROW} FROM {named_by(key, table)} WHERE name IN (SELECT row_name FROM c)"
        rows = described(key, compared, numbered(table), named if only_named else None)
        return f"WITH c AS ({cells}), n AS (FROM {rows})"

    # Reading every row's content is slow, so it waits until the key gives cause for doubt.
    is_text = any(part.kind in ("text", "uuid") for part in key)
    sample = f"{cells} ORDER BY hash(cell) LIMIT {SAMPLE}" if is_text else cells
    drift = _Drift.of(connection, sides(sample, True)) if key and not trusted else None
    if trusted or (drift and drift.intact >= drift.cells * (0.5 if is_text else 1)):
        both, matches = f"WITH c AS ({cells}), n AS (FROM {named_by(key, table)})", _by_key("true")
    else:
        both, matches = sides(cells, False), _by_content(twins_differ=bool(key))
        if key and not (drift := _Drift.of(connection, both)).renumbered:
            matches = _by_key("true" if is_text else drift.same_row(sum(map(bool, content))))
    # What looks like the column renamed may be another in its place.
    same_column = logged_as.lower() == column.name.lower()
    return f"""({both}
        SELECT m.row, c.value, c.confidence, c.evidence, c.cell,
            m.certain AND c.standing = 'certain' AND {same_column} AS certain
        FROM ({matches}) m JOIN c USING (cell) JOIN {numbered(table)} t ON t.{ROW} = m.row
        WHERE {text_sql(column, f"t.{quote(column.name)}")} IS NOT DISTINCT FROM c.value)"""


def predicted(connection: Connection, table: Table, run: log.Run, column: Column) -> str:
    """Like `found`, without the cells that were corrected in review."""
    cells = found(connection, table, run, column)
    return f"(FROM {cells} WHERE evidence IS DISTINCT FROM {literal(log.CORRECTED)})"


def all_found(connection: Connection, table: Table, run: log.Run) -> str:
    """The `cell`, `row`, present `column_name` and `certain` of all that is left of a run."""
    parts = [
        f"""SELECT cell, row, {literal(column.name)} AS column_name, certain
        FROM {found(connection, table, run, column)}"""
        for column in table.columns
        if run.name_of(table, column)
    ]
    none = "SELECT 0 AS cell, 0 AS row, '' AS column_name, true AS certain WHERE false"
    return f"({' UNION ALL '.join([none, *parts])})"


def follow(connection: Connection, table: Table, rows: str) -> None:
    """Describes the logged cells' rows as they are about to be, and notes which cells are gone."""
    cells = connection.own("cells")
    for run in log.runs(connection, table):
        if run.state not in (*log.PREDICTED, "placeholders"):
            continue
        there = connection.lend(connection.arrow(f"FROM {all_found(connection, table, run)}"))
        connection.execute(f"""
            UPDATE {cells} SET standing = 'gone'
            WHERE run = {run.number} AND cell NOT IN (SELECT cell FROM {there})""")
        connection.execute(f"""
            UPDATE {cells} c
            SET row_name = n.name, content = n.content, twins = n.twins, place = n.place,
                standing = if(f.certain, 'certain', 'doubtful')
            FROM {there} f JOIN {run.describe(table, rows, f"SELECT row FROM {there}")} n
                ON n.{ROW} = f.row
            WHERE c.run = {run.number} AND c.cell = f.cell""")


@dataclass(frozen=True)
class _Drift:
    """What became of the logged rows under a key that nobody declared, and may have dealt anew."""

    cells: int
    intact: int
    changed: int
    """The key is there, beside other content."""
    moved: int
    """The content is there, beside another key."""

    @classmethod
    def of(cls, connection: Connection, both: str) -> _Drift:
        query = f"""{both}
            SELECT count(*), count(*) FILTER (intact), count(*) FILTER (named AND NOT intact),
                count(*) FILTER (held AND NOT intact)
            FROM (SELECT
                EXISTS (FROM n WHERE n.name = c.row_name AND n.digest = c.digest) AS intact,
                EXISTS (FROM n WHERE n.name = c.row_name) AS named,
                EXISTS (FROM n WHERE n.digest = c.digest AND n.twins = c.twins) AS held
            FROM c)"""
        return cls(*connection.rows(query)[0])

    @property
    def renumbered(self) -> bool:
        return self.moved > self.intact or 0 < self.changed < 2 * self.moved

    def same_row(self, width: int) -> str:
        """When the row that has a logged number is sure to be the logged row."""
        if self.moved or self.changed >= self.intact:
            return "n.digest = c.digest AND n.twins = c.twins"
        edits = "len([1 FOR i IN range(1, len(c.content) + 1) IF c.content[i] <> n.content[i]])"
        return f"{edits} <= {int(width > 2)}"


def _by_key(same_row: str) -> str:
    return f"""
        SELECT cell, n.{ROW} AS row, count(*) OVER (PARTITION BY cell) = 1 AND {same_row} AS certain
        FROM c JOIN n ON n.name = c.row_name"""


def _by_content(twins_differ: bool) -> str:
    """Rows with the logged content or, failing that, the only row that has all but one cell.

    Of identical rows any will do, unless their number has changed, or they differ in a key.
    """
    less_one = "generate_subscripts(content, 1) AS i, xor(digest, unnest(content)) AS rest"
    return f"""
        WITH placed AS (
            SELECT cell, digest,
                if(now = twins, place, row_number() OVER (twin ORDER BY place, cell)) AS place,
                (now = twins AND NOT {twins_differ})
                    OR (now <= twins AND count(*) OVER twin = twins) AS certain
            FROM c JOIN (SELECT DISTINCT digest, twins AS now FROM n) USING (digest)
            WINDOW twin AS (PARTITION BY digest)),
        same AS (SELECT cell, {ROW} AS row, certain FROM placed JOIN n USING (digest, place)),
        lost AS (SELECT cell, {less_one} FROM c ANTI JOIN same USING (cell)),
        near AS (
            SELECT i, rest, min({ROW}) AS row
            FROM (SELECT {ROW}, {less_one} FROM n ANTI JOIN same ON same.row = n.{ROW})
            SEMI JOIN lost USING (i, rest) GROUP BY i, rest HAVING count(*) = 1)
        FROM same UNION ALL
        SELECT cell, min(row), false FROM lost JOIN near USING (i, rest)
        GROUP BY cell HAVING count(*) = 1"""
