"""The recorded cells, table by table, in the form in which the joint space learns from them."""

from dataclasses import dataclass
from hashlib import blake2b

import pyarrow as pa
import pyarrow.compute as pc

from semdb.joint.words import SHORT_TEXT
from semdb.relations.library import Library
from semdb.tables.quoting import quote, quote_all
from semdb.tables.recorded import recorded
from semdb.tables.schema import Column, Table
from semdb.tables.triples import entity_sql
from semdb.tables.types import as_text

# A text column with no more short values than this holds names, and counts as a category.
MOST_NAMES = 1_000


@dataclass
class Facts:
    """One table. Every array has an entry for each of its `rows`, which are in order of name."""

    rows: pa.Array
    categories: dict[str, pa.Array]
    links: dict[str, tuple[str, pa.Array]]
    """By relation: the parent table, and the names of its rows."""
    texts: list[pa.Array]
    ranks: list[pa.Array]
    """Of numbers and dates, from 0 to 1."""


def read(library: Library, table: Table) -> Facts:
    connection, schema = library.connection, library.schema
    columns = [c for c in table.columns if c.role in ("category", "text", "number", "date")]
    links = schema.links_from(table.name)
    cells, joins = [_cell_sql(column) for column in columns], []
    for number, link in enumerate(links):
        parent, alias = schema.table(link.parent), f"parent{number}"
        found = f"{alias}.{quote(link.parent_columns[0])} IS NOT NULL"
        cells.append(f"CASE WHEN {found} THEN {entity_sql(parent, alias)} END")
        condition = schema.join(link, "child", alias)
        joins.append(f"LEFT JOIN {recorded(connection, parent)} AS {alias} ON {condition}")
    selected = "".join(f", {cell} AS cell{number}" for number, cell in enumerate(cells))
    # Rows without a key that are alike in every cell have one name, and are one entity.
    found_rows = connection.arrow(f"""
        SELECT DISTINCT ON (name) * FROM (
            SELECT {entity_sql(table, "child")} AS name {selected}
            FROM {recorded(connection, table)} AS child {" ".join(joins)})
        WHERE name IS NOT NULL ORDER BY name""")
    rows, *arrays = (array.combine_chunks() for array in found_rows.columns)

    facts = Facts(rows, {}, {}, [], [])
    for link, array in zip(links, arrays[len(columns) :], strict=True):
        facts.links[f"{table.name}.{'+'.join(link.columns)}"] = link.parent, array
    for column, array in zip(columns, arrays, strict=False):
        if column.role in ("number", "date"):
            facts.ranks.append(array)
        elif column.role == "category" or _holds_names(array):
            facts.categories[f"{table.name}.{column.name}"] = array
        else:
            facts.texts.append(array)
    return facts


def digest(library: Library) -> str:
    """Changes with any recorded cell, also when a prediction is confirmed and so becomes one."""
    sums = [
        library.connection.value(
            f"SELECT sum(hash(hash({quote_all(names)}))) FROM {recorded(library.connection, table)}"
        )
        for table in library.schema.tables
        if (names := [column.name for column in table.columns if column.role != "ignore"])
    ]
    outline = [
        (table.name, table.key, [(column.name, column.role) for column in table.columns])
        for table in library.schema.tables
    ]
    return blake2b(repr((outline, library.schema.links, sums)).encode(), digest_size=16).hexdigest()


def _cell_sql(column: Column) -> str:
    cell = f"child.{quote(column.name)}"
    if column.role not in ("number", "date"):
        return as_text(cell, column.type)
    rank = f"percent_rank() OVER (PARTITION BY {cell} IS NULL ORDER BY {cell})"
    return f"CASE WHEN {cell} IS NOT NULL THEN {rank} END"


def _holds_names(texts: pa.Array) -> bool:
    longest = pc.max(pc.utf8_length(texts)).as_py() or 0
    return longest <= SHORT_TEXT and pc.count_distinct(texts).as_py() <= MOST_NAMES
