"""Triples become an edge table, and their labels join the tables of entity and relation labels."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.graph.loading.reading import read_labels, read_triples
from semdb.relations.library import Library
from semdb.tables.connection import Connection
from semdb.tables.quoting import quote
from semdb.tables.sources import Loaded, ReadOptions, load
from semdb.tables.sources.target import Target
from semdb.tables.triples import ENTITY_LABELS, RELATION_LABELS

log = logging.getLogger("semdb")


def load_triples(
    library: Library,
    source: Any,
    name: str | None,
    labels: Any,
    if_exists: str,
    options: ReadOptions,
) -> list[Loaded]:
    """A list of sources makes one table. `labels` is a source or a list of them."""
    connection, sources = library.connection, _each(source)
    parts = [read_triples(one, options) for one in sources]
    if name is None:
        is_file = len(sources) == 1 and isinstance(sources[0], str | os.PathLike)
        name = Path(sources[0]).stem if is_file else "triples"
    if str(name).lower() in (ENTITY_LABELS, RELATION_LABELS):
        raise Error(f"The table {name} is for labels. Pass them as labels=, or give another name.")
    edges = _stacked(connection, parts)
    loaded = load(connection, edges, name, if_exists=if_exists)

    by_table: dict[str, list[pa.Table]] = {}
    for one in _each(labels) if labels is not None else ():
        found, lent = read_labels(one, options), connection.lend(edges)
        entities, relations = connection.rows(f"""
            SELECT count(*) FILTER (id IN (SELECT unnest([head, tail]) FROM {lent})),
                count(*) FILTER (id IN (SELECT relation FROM {lent}))
            FROM {connection.lend(found)}""")[0]
        if len(edges) and not (entities or relations):
            raise Error(
                f"The labels name nothing in the triples: they begin with {found['id'][0]!s:.60}, "
                f"and the triples with {edges['head'][0]!s:.60}. Labels are id, then name."
            )
        table = RELATION_LABELS if relations > entities else ENTITY_LABELS
        by_table.setdefault(table, []).append(found)
    for table, given in by_table.items():
        loaded += _add_labels(connection, table, _stacked(connection, given), if_exists)
    return loaded


def _each(source: Any) -> list[Any]:
    """A list of sources as it is. A list of rows is one source."""
    is_list = isinstance(source, list | tuple) and len(source) > 0
    if is_list and not any(isinstance(item, list | tuple) for item in source):
        return list(source)
    return [source]


def _stacked(connection: Connection, parts: list[pa.Table]) -> pa.Table:
    if len(parts) == 1:
        return parts[0]
    return connection.arrow(" UNION ALL BY NAME ".join(f"FROM {connection.lend(p)}" for p in parts))


def _add_labels(connection: Connection, name: str, given: pa.Table, if_exists: str) -> list[Loaded]:
    """All edge tables share their entities, so labels add to those that are there."""
    new = connection.lend(given.take(pc.index_in(given["id"].unique(), given["id"])))
    if repeated := len(given) - pc.count_distinct(given["id"]).as_py():
        log.warning("%s: %s ids are named again. The first name of each is kept.", name, repeated)
    columns = {column.lower() for column in Target(connection).columns(name)}
    if not columns:
        return load(connection, connection.arrow(f"FROM {new}"), name)
    if not {"id", "name"} <= columns:
        raise Error(f"The table {name} is needed for labels, as id and name. Rename yours first.")
    both = f"{new} n JOIN {quote(name)} o ON n.id = o.id::VARCHAR"
    shared = [quote(column) for column in given.column_names if column.lower() in columns]
    differs = " OR ".join(f"n.{c}::VARCHAR IS DISTINCT FROM o.{c}::VARCHAR" for c in shared)
    changed = connection.rows(f"SELECT n.id FROM {both} WHERE {differs} ORDER BY 1 LIMIT 1")
    if changed and if_exists != "replace":
        raise Error(
            f"{changed[0][0]!r} already has another label in {name}. Pass if_exists='replace' "
            "(--if-exists replace) to change it."
        )
    known = connection.value(f"SELECT count(*) FROM {both}")
    if not changed and known == len(given) - repeated and len(shared) == given.num_columns:
        return [Loaded(name, len(given), "unchanged")]
    others = connection.arrow(f"FROM {quote(name)} o ANTI JOIN {new} n ON n.id = o.id::VARCHAR")
    merged = _stacked(connection, [others, connection.arrow(f"FROM {new}")])
    return load(connection, merged, name, if_exists="replace")
