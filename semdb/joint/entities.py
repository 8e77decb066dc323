"""All that the joint space holds, learned on first use and kept in the store."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.errors import Error
from semdb.joint import facts
from semdb.joint.placing import place
from semdb.relations.library import Library
from semdb.space import Space

# Part of the stored version: raise it when a change gives a row another vector.
RECIPE = 1
MOST_ROWS = 250_000
KINDS = ("row", "value", "relation", "word")
ROW, VALUE, RELATION, WORD = range(len(KINDS))


@dataclass
class Entities:
    names: pa.Array
    kinds: np.ndarray
    """Positions in `KINDS`."""
    vectors: np.ndarray
    """In half precision, and of length 1 within it."""

    @classmethod
    def of(cls, kind: int, names: pa.Array, vectors: np.ndarray) -> Entities:
        kinds = np.full(len(names), kind, np.int8)
        return cls(names.cast(pa.string()), kinds, vectors.astype(np.float16, copy=False))

    @classmethod
    def encoded(cls, kind: int, texts: pa.Array, space: Space) -> Entities:
        """Those of the texts that the space knows."""
        vectors = space.encode(texts)
        return cls.of(kind, texts, vectors).take(np.flatnonzero(vectors.any(axis=1)))

    @classmethod
    def joined(cls, parts: Sequence[Entities]) -> Entities:
        return cls(
            pa.concat_arrays([part.names for part in parts]),
            np.concatenate([part.kinds for part in parts]),
            np.concatenate([part.vectors for part in parts]),
        )

    def take(self, positions: np.ndarray) -> Entities:
        return Entities(self.names.take(positions), self.kinds[positions], self.vectors[positions])


def learned(library: Library) -> Entities:
    """The rows, values and relations of the tables as they are now."""
    rows = sum(table.rows for table in library.schema.tables)
    if rows > MOST_ROWS:
        raise Error(
            f"The joint space holds at most {MOST_ROWS:,} rows, and the tables have {rows:,}. "
            "Connect to fewer tables, or to a sample of their rows."
        )
    digest = library.connection.remember("joint digest", lambda: facts.digest(library))
    version = f"{RECIPE}:{library.space.identity}:{digest}"
    entities = library.store.get("joint space", version, Entities)
    if entities is None:
        entities = _learn(library)
        library.store.put("joint space", version, entities)
    return entities


def _learn(library: Library) -> Entities:
    tables = {
        table.name: facts.read(library, table)
        for table in library.schema.tables
        if table.key or any(column.role != "ignore" for column in table.columns)
    }
    placed = place(library.space, tables)
    parts = [Entities.of(VALUE, placed.values, placed.value_vectors)]
    parts += [Entities.of(ROW, tables[name].rows, rows) for name, rows in placed.rows.items()]
    parts += [
        Entities.of(RELATION, pa.array([name]), vector[None])
        for name, vector in placed.relations.items()
    ]
    return Entities.joined(parts)
