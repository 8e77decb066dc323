"""From a name to its vector, and from a vector to the names around it."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error, unknown
from semdb.joint import words
from semdb.joint.entities import KINDS, RELATION, ROW, VALUE, WORD, Entities, learned
from semdb.relations.inputs import check_count
from semdb.relations.library import Library
from semdb.result import Result
from semdb.space.model import unit
from semdb.tables.schema import Column, Table
from semdb.tables.texts import column_named, column_values

Kind = Literal["row", "value", "relation", "word"]
VECTORS_AT_ONCE = 4_096


def vector(library: Library, entity: str | int, kind: Kind | None = None) -> np.ndarray:
    return unit(_entity(library, entity, kind).vectors)[0]


def nearest(library: Library, target: Any, k: int, among: words.Among) -> Result:
    check_count(k, "k")
    entities = everything(library) if among is None else _among(library, among)
    named = _entity(library, target, None) if isinstance(target, str | Integral) else None
    point = unit(named.vectors if named else _point(target, entities.vectors.shape[1]))[0]
    blocks = np.split(
        entities.vectors, range(VECTORS_AT_ONCE, len(entities.kinds), VECTORS_AT_ONCE)
    )
    cosines = np.concatenate([unit(block) @ point for block in blocks]).clip(-1, 1)
    order = np.argsort(-cosines, kind="stable")
    if named:
        same = pc.equal(entities.names, named.names[0]).to_numpy(zero_copy_only=False)
        same &= (entities.kinds == ROW) == (named.kinds[0] == ROW)
        order = order[~same[order]]
    order = order[:k]
    found = {
        "entity": entities.names.take(order),
        "kind": pa.array(KINDS).take(entities.kinds[order]),
        "similarity": cosines[order].astype(float),
    }
    return Result(pa.table(found))


def everything(library: Library) -> Entities:
    """The database's entities or, while it has none, the space's words."""
    entities = learned(library)
    return entities if len(entities.kinds) else _vocabulary(library)


def _vocabulary(library: Library) -> Entities:
    return Entities.encoded(WORD, words.common_words(library.space), library.space)


def _entity(library: Library, name: Any, kind: Kind | None) -> Entities:
    if kind not in (*KINDS, None):
        raise unknown("kind", str(kind), KINDS)
    if not isinstance(name, str | Integral):
        raise Error(f"An entity is named by text or a whole number, not by {type(name).__name__}.")
    name = str(name)
    if kind != "word":
        entities = learned(library)
        found = entities.take(_meanings(library, entities, [name]))
        if kind:
            found = found.take(np.flatnonzero(found.kinds == KINDS.index(kind)))
        if len(found.kinds) == 1:
            return found
        if len(found.kinds) > 1:
            raise _ambiguous(name, found)
        _refuse_near_miss(library, name, kind)
    return Entities.of(WORD, pa.array([name]), words.text_vector(library.space, name)[None])


def _meanings(library: Library, entities: Entities, names: list[str]) -> np.ndarray:
    """The entities that have one of the names, as a whole or as their key."""
    given = pa.array(names, pa.string())
    found = pc.is_in(entities.names, given)
    keyed = [pc.binary_join_element_wise(t.name, given, "/") for t in library.schema.tables]
    as_keys = pc.is_in(entities.names, pa.concat_arrays([given[:0], *keyed]))
    found = pc.or_(found, pc.and_(as_keys, pa.array(entities.kinds == ROW)))
    # Tables and columns are named in any case.
    relations = np.flatnonzero(entities.kinds == RELATION)
    spelt = pc.is_in(pc.utf8_lower(entities.names.take(relations)), pc.utf8_lower(given))
    return np.union1d(_where(found), relations[_where(spelt)])


def _ambiguous(name: str, found: Entities) -> Error:
    meanings = ", ".join(
        f"the {KINDS[kind]} {full!r}"
        for kind, full in zip(found.kinds, found.names.to_pylist(), strict=True)
    )
    return Error(
        f"{name!r} could mean any of: {meanings}. Name a row in full, or say which kind is meant: "
        f"db.vector({name!r}, kind=...)."
    )


def _refuse_near_miss(library: Library, name: str, kind: Kind | None) -> None:
    """A name that starts with a table's is a slip more often than it is text."""
    as_text = f"For the text itself, use db.vector({name!r}, kind='word')."
    if kind != "value" and " " not in name:
        if named := column_named(library.schema, name):
            raise Error(
                f"{name} has no vector: only links and categories with recorded values have one, "
                f"and its role is {named[1].role!r}. {as_text}"
            )
        if any(name.startswith(f"{table.name}/") for table in library.schema.tables):
            raise Error(f"There is no row {name!r}. {as_text}")
    if kind in ("row", "relation"):
        raise Error(f"There is no {kind} {name!r}. db.triples() shows their names.")


def _point(target: Any, width: int) -> np.ndarray:
    try:
        point = np.asarray(target, np.float64)
    except (TypeError, ValueError):
        point = np.zeros(0)
    if point.shape not in ((width,), (1, width)) or not np.isfinite(point).all() or not point.any():
        raise Error(f"Give an entity's name, or a vector of {width} finite numbers, not all zero.")
    return (point.reshape(1, width) / np.abs(point).max()).astype(np.float32)


def _among(library: Library, among: str | Iterable[str]) -> Entities:
    schema, entities = library.schema, learned(library)
    if isinstance(among, str) and (table := schema.find(among)):
        return _rows(entities, table)
    if isinstance(among, str) and among == words.VOCABULARY:
        return _vocabulary(library)
    columns, plain = words.columns_and_texts(schema, among)
    parts = [_column(library, entities, *column) for column in columns]
    known = entities.take(_meanings(library, entities, plain))
    full = set(known.names.to_pylist())
    texts = [n for n in plain if full.isdisjoint([n, *(f"{t.name}/{n}" for t in schema.tables)])]
    others = Entities.encoded(WORD, pa.array(texts, pa.string()), library.space)
    found = Entities.joined([*parts, known, others])
    return found.take(np.unique(pc.index_in(found.names, found.names).to_numpy()))


def _rows(entities: Entities, table: Table) -> Entities:
    prefixed = _where(pc.starts_with(entities.names, f"{table.name}/"))
    return entities.take(prefixed[entities.kinds[prefixed] == ROW])


def _column(library: Library, entities: Entities, table: Table, column: Column) -> Entities:
    """What the column's cells name: the rows of its parent or of its own table, or values."""
    for link in library.schema.links_from(table.name):
        if column.name in link.columns:
            return _rows(entities, library.schema.table(link.parent))
    if table.key == (column.name,) and column.role == "identifier":
        return _rows(entities, table)
    values = column_values(library.connection, table, column)
    held = _where(pc.is_in(entities.names, values))
    known = entities.take(held[entities.kinds[held] == VALUE])
    others = values.filter(pc.invert(pc.is_in(values, known.names)))
    return Entities.joined([known, Entities.encoded(VALUE, others, library.space)])


def _where(mask: pa.Array) -> np.ndarray:
    return np.flatnonzero(mask.to_numpy(zero_copy_only=False))
