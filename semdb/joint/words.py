"""The texts that a search runs over: the database's own, and the space's."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from semdb.errors import Error, unknown
from semdb.relations.inputs import text_of, values_of
from semdb.relations.library import Library
from semdb.space import Space
from semdb.tables.schema import Column, Schema, Table
from semdb.tables.texts import column_named, column_values, holds_text

SHORT_TEXT = 40
COMMON_WORDS = 30_000
VOCABULARY = "vocabulary"

Among = str | Iterable[str] | None


def short_values(library: Library, tables: Iterable[Table]) -> pa.Array:
    """The values that could be words or names. Serial numbers are not."""
    parts = [pa.array([], pa.string())]
    for table in tables:
        for column in table.columns:
            if column.role != "ignore" and holds_text(column):
                where = f"length(value) <= {SHORT_TEXT}"
                if column.role in ("identifier", "link"):
                    where += r" AND NOT regexp_matches(value, '\d')"
                parts.append(column_values(library.connection, table, column, where))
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


def columns_and_texts(schema: Schema, among: Any) -> tuple[list[tuple[Table, Column]], list[str]]:
    """What `among=` lists. A name by itself must be that of a column."""
    if isinstance(among, str):
        if column := column_named(schema, among):
            return [column], []
        known = [table.name for table in schema.tables]
        known += [f"{t.name}.{column.name}" for t in schema.tables for column in t.columns]
        raise unknown("table or column", among, [*known, VOCABULARY])
    names = filter(None, map(text_of, values_of(among, "among=")))
    found = {name: column_named(schema, name) for name in names}
    return [*filter(None, found.values())], [name for name in found if not found[name]]
