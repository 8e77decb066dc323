"""Pairs that are worded alike, for the user to label."""

from __future__ import annotations

from collections import Counter
from typing import Any

import pyarrow as pa

from semdb.extraction.grammar import read
from semdb.extraction.pairs import Pair
from semdb.extraction.sources import Source
from semdb.relations.library import Library
from semdb.result import Result

WORDINGS = pa.schema(
    {
        "wording": pa.string(),
        "pairs": pa.int64(),
        "sentence": pa.string(),
        "head": pa.string(),
        "tail": pa.string(),
        "head_start": pa.int64(),
        "tail_start": pa.int64(),
        "label": pa.string(),
    }
)


def wordings(library: Library, table: str, column: str, entities: Any = None) -> Result:
    """A row for each, with its shortest sentence. The head is what seems to act, unless given."""
    source = Source.of(library, table, column)
    sought, cells = source.entities(entities), source.cells()
    counts: Counter[str] = Counter()
    shortest: dict[str, Pair] = {}
    pairs = sought.pairs_in(cells)
    for text, count in Counter(cell.text for cell in cells).items():
        for pair in pairs[text]:
            if sought.pairs is None and not read(pair.masked).head_acts:
                pair = pair.reversed()
            wording = read(pair.masked).wording
            counts[wording] += count
            shortest[wording] = min(shortest.get(wording, pair), pair, key=lambda p: len(p.masked))
    rows = [
        {
            "wording": wording,
            "pairs": counts[wording],
            "sentence": pair.sentence,
            "head": pair.head.name,
            "tail": pair.tail.name,
            "head_start": pair.head.start,
            "tail_start": pair.tail.start,
        }
        for wording, pair in sorted(shortest.items(), key=lambda w: (-counts[w[0]], len(w[0]), w))
    ]
    return Result(pa.Table.from_pylist(rows, WORDINGS))
