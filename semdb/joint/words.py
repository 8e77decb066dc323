"""The texts that a search runs over: the database's own, and the space's."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
import pyarrow as pa

from semdb.errors import Error
from semdb.relations.library import Library
from semdb.space import Space
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded
from semdb.tables.schema import Column, Schema, Table
from semdb.tables.types import as_text

SHORT_TEXT = 40
COMMON_WORDS = 30_000
VOCABULARY = "vocabulary"

Among = str | Iterable[str] | None


def column_named(schema: Schema, name: str) -> tuple[Table, Column] | None:
    """None unless the name starts with a table's. After that, a misspelt column raises."""
    tables = [table for table in schema.tables if name.lower().startswith(f"{table.name.lower()}.")]
    if not tables:
        return None
    table = max(tables, key=lambda table: len(table.name))
    return table, table.column(name[len(table.name) + 1 :])


def places(schema: Schema) -> list[str]:
    """All that `among=` can name."""
    columns = (f"{table.name}.{column.name}" for table in schema.tables for column in table.columns)
    return [*(table.name for table in schema.tables), *columns, VOCABULARY]


def column_values(library: Library, table: Table, column: Column, where: str = "true") -> pa.Array:
    """The distinct recorded values as text, in order. `where` may test each `value`."""
    values = library.connection.arrow(f"""
        SELECT DISTINCT value FROM (
            SELECT {as_text(quote(column.name), column.type)} AS value
            FROM {recorded(library.connection, table)})
        WHERE value IS NOT NULL AND {where} ORDER BY value""")
    return values["value"].combine_chunks().cast(pa.string())


def short_values(library: Library, tables: Iterable[Table]) -> pa.Array:
    """The values that could be words or names. Serial numbers are not."""
    parts = [pa.array([], pa.string())]
    for table in tables:
        for column in table.columns:
            if column.role != "ignore" and (column.kind == "text" or "ENUM" in column.type):
                where = f"length(value) <= {SHORT_TEXT}"
                if column.role in ("identifier", "link"):
                    where += r" AND NOT regexp_matches(value, '\d')"
                parts.append(column_values(library, table, column, where))
    return pa.concat_arrays(parts).unique()


def common_words(space: Space) -> pa.Array:
    return space.vocabulary()[:COMMON_WORDS]


def text_vector(space: Space, text: str) -> np.ndarray:
    if not isinstance(text, str):
        raise Error(f"Expected a word or other text, not {type(text).__name__}.")
    (vector,) = space.encode(pa.array([text]))
    if not vector.any():
        raise Error(f"The space has no vector for {text!r}: it knows no word in it.")
    return vector


def listed(among: str | Iterable[str]) -> list[str]:
    if isinstance(among, pa.Array | pa.ChunkedArray):
        among = among.drop_null().to_pylist()
    names = [among] if isinstance(among, str) or not isinstance(among, Iterable) else list(among)
    for name in names:
        if not isinstance(name, str):
            raise Error(f"among= takes names and words as text, not {name!r}.")
    return names


def check_count(k: int) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise Error(f"k is how many results to give, a whole number from 1 up, not {k!r}.")
