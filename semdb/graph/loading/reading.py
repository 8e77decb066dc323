"""Triples and labels from files, frames and lists. Ids stay the text that they were written as."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.graph.loading.grids import PAST_TITLE, grid_of, origin_of
from semdb.tables.quoting import quote
from semdb.tables.scratch import scratch
from semdb.tables.sources import ReadOptions
from semdb.tables.sources.cells import type_columns
from semdb.tables.sources.incoming import column_names
from semdb.tables.types import as_text

Headings = dict[str, str]
"""Each column that is needed, with the words by which a header may call it."""
TRIPLE = {
    "head": "head h subject subj s source src from start head_id source_id entity1 node1",
    "relation": "relation r predicate pred p rel relationship type edge edge_type metaedge label",
    "tail": "tail t object obj o target dst to end tail_id target_id entity2 node2",
}
LABEL = {"id": "id key code entity relation node entity_id node_id", "name": "name label title"}
MOST_KINDS, LONGEST_KIND = 200, 40
FEWEST_TO_DOUBT = 20

log = logging.getLogger("semdb")


def read_triples(source: Any, options: ReadOptions) -> pa.Table:
    """`head`, `relation` and `tail`, then any other columns."""
    rows, is_named = _read(source, options, TRIPLE)
    if not is_named and rows.num_columns > len(TRIPLE):
        log.warning(
            "%s has further columns without names. They are kept as properties, and every row "
            "counts as a recorded edge unless a column is called confidence.",
            origin_of(source),
        )
    if not is_named and options.header_row is None and len(rows) >= FEWEST_TO_DOUBT:
        first = [rows[name][0] for name in TRIPLE]
        if all(sum(pc.sum(pc.equal(rows[c], v)).as_py() for c in TRIPLE) == 1 for v in first):
            raise Error(
                f"The first row of {origin_of(source)}, {', '.join(map(str, first)):.90}, shares "
                "nothing with the others. Pass header_row=1 (--header-row 1) if it names the "
                "columns, or header_row=0 if it is a triple."
            )
    return rows


def read_labels(source: Any, options: ReadOptions) -> pa.Table:
    """`id` and `name`. A third column that has no name is the `kind`, or else a `description`."""
    rows, is_named = _read(
        list(source.items()) if isinstance(source, Mapping) else source, options, LABEL
    )
    if not len(rows):
        raise Error(f"There are no labels in {origin_of(source)}.")
    names = [name.lower() for name in rows.column_names]
    if not is_named and len(names) > 2:
        third = rows[2].cast(pa.string())
        is_short = (pc.max(pc.utf8_length(third)).as_py() or 0) <= LONGEST_KIND
        is_kind = is_short and len(third.unique()) <= MOST_KINDS
        return rows.rename_columns({rows.column_names[2]: "kind" if is_kind else "description"})
    if "kind" not in names and "type" in names:
        return rows.rename_columns({rows.column_names[names.index("type")]: "kind"})
    return rows


def _read(source: Any, options: ReadOptions, headings: Headings) -> tuple[pa.Table, bool]:
    """With the needed columns first, as text, and whether the source had named its columns."""
    (rows, is_table), origin = grid_of(source, options), origin_of(source)
    if rows.num_columns < len(headings):
        raise Error(
            f"{origin} has {rows.num_columns} column{'s' * (rows.num_columns != 1)}, and needs "
            f"{', '.join(headings)}. If it has another delimiter, pass it as delimiter=."
        )
    first = [str(column[0].as_py() or "") for column in rows.columns] if len(rows) else []
    is_said = options.header_row is not None
    has_header = not is_table and bool(options.header_row if is_said else _places(first, headings))
    if has_header:
        rows = rows[1:].rename_columns(column_names(first))
    places = _places(rows.column_names, headings)
    if is_table and not (places or is_said) and rows.column_names[1] in rows[1][:9999].to_pylist():
        raise Error(
            f"The column names of {origin} look like a row of it. Read it without a header "
            f"(header=None in pandas), or name the columns {', '.join(headings)}."
        )
    places = places or list(range(len(headings)))
    further = rows.select([at for at in range(rows.num_columns) if at not in places])
    values = further.columns
    if not is_table:
        typed = type_columns(further.cast(_as_strings(further)), origin, options, refuse=False)
        values = [column.values for column in typed.values()]
    ids = _ids(rows.select(places).rename_columns(list(headings)), origin)
    names = column_names([*headings, *further.column_names])
    return pa.table([*ids.columns, *values], names=names), is_table or has_header


def _as_strings(rows: pa.Table) -> pa.Schema:
    return pa.schema((name, pa.string()) for name in rows.column_names)


def _ids(rows: pa.Table, origin: str) -> pa.Table:
    typed = scratch().from_arrow(rows)
    texts = (as_text(quote(n), str(t)) for n, t in zip(typed.columns, typed.types, strict=True))
    ids = typed.project(", ".join(f"nullif(trim({text}), '')" for text in texts)).to_arrow_table()
    for name, cells in zip(rows.column_names, ids.columns, strict=True):
        if cells.null_count and name != "name":
            row = pc.index(cells.is_null(), True).as_py()
            shown = ", ".join(column[row].as_py() or "" for column in ids.columns)
            raise Error(f"In {origin}, the row {shown[:90]!r} has no {name}. Mend it. {PAST_TITLE}")
    return ids


def _places(header: Sequence[str], headings: Headings) -> list[int]:
    """Where the needed columns are, if the header calls each by a usual name."""
    words = ["_".join(cell.lower().split()) for cell in header]
    found = [[words.index(w) for w in usual.split() if w in words] for usual in headings.values()]
    return [places[0] for places in found] if all(found) else []
