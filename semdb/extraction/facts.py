"""The facts of a column of text."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.extraction import fact_table
from semdb.extraction.given import examples_of, labelled
from semdb.extraction.sources import Source
from semdb.relations.inputs import text_of
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables.quoting import quote


def extract(
    library: Library,
    table: str,
    column: str,
    examples: Any,
    entities: Any = None,
    context: Any = None,
    *,
    name: str | None = None,
    document: str | None = None,
    min_confidence: float = 0.3,
) -> Result:
    """Writes a row for each fact and each of its contexts to the table `name`, and returns it."""
    from semdb.extraction.contexts import Contexts
    from semdb.extraction.reader import Reader

    if not (isinstance(min_confidence, Real) and 0 <= min_confidence <= 1):
        raise Error(f"min_confidence must be from 0 to 1, not {min_confidence!r}.")
    source, given = Source.of(library, table, column), labelled(examples)
    name = f"{source.name.replace('.', '_')}_facts" if name is None else name
    fact_table.check_free(library, name)
    places = source.sought([] if context is None else context, "context")
    known = [text_of(row[side]) for row in given for side in ("head", "tail")]
    sought = source.entities(entities, known, places.names)
    taught, cells = examples_of(given, sought.find), source.cells(document)

    pairs = sought.pairs_in(cells)
    listed = [pair for some in pairs.values() for pair in some]
    reader = Reader.of(library, source.name, taught, either_way=sought.pairs is None)
    facts = reader.facts(listed, min_confidence, library.space)
    found = [
        (at, facts[pair]) for at, cell in enumerate(cells) for pair in pairs[cell.text]
        if pair in facts
    ]  # fmt: skip
    contexts = Contexts(source, places, cells)
    told = contexts.told(taught, pairs)
    held = contexts.of([(at, fact.pair) for at, fact in found], told, min_confidence)
    rows = [
        {
            "head": pair.head.name,
            "relation": label,
            "tail": pair.tail.name,
            "context": place,
            "confidence": confidence,
            "sentence": pair.sentence,
            "context_confidence": sureness,
            "source": cells[at].name,
            "head_start": pair.offset + pair.head.start,
            "tail_start": pair.offset + pair.tail.start,
        }
        for (at, (pair, label, confidence)), some in zip(found, held, strict=True)
        for place, sureness in some.items() or [(None, None)]
    ]
    result = pa.Table.from_pylist(rows, fact_table.FACTS)
    fact_table.write(library, name, result, f"extracted from {source.name}")
    reading = f"The facts of {source.name} are in the table {name}."
    return Result(result, f"FROM {quote(name)}", _marks=_marks(result), _readings=[reading])


def _marks(facts: pa.Table) -> dict[int, pa.ChunkedArray]:
    sureness = facts["context_confidence"].fill_null(np.nan)
    is_guess = pc.and_(facts["context"].is_valid(), pc.not_equal(sureness, 1))
    return {1: facts["confidence"].fill_null(np.nan), 3: pc.if_else(is_guess, sureness, None)}
