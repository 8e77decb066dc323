"""Triples and labels from files, frames and lists. Ids stay the text that they were written as."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from semdb.errors import Error
from semdb.tables.quoting import quote
from semdb.tables.scratch import scratch
from semdb.tables.sources import ReadOptions
from semdb.tables.sources.encoding import encoding_of, read_text
from semdb.tables.sources.incoming import column_names
from semdb.tables.sources.kinds import kind_of
from semdb.tables.sources.reading import read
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


def read_triples(source: Any, options: ReadOptions) -> pa.Table:
    """`head`, `relation` and `tail`, then any other columns."""
    rows, is_named = _read(source, options, TRIPLE)
    if not is_named and options.header_row is None and len(rows) >= FEWEST_TO_DOUBT:
        first = [rows[name][0] for name in TRIPLE]
        if all(sum(pc.sum(pc.equal(rows[c], v)).as_py() for c in TRIPLE) == 1 for v in first):
            raise Error(
                f"The first row of {_origin(source)}, {', '.join(map(str, first)):.90}, shares "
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
        raise Error(f"There are no labels in {_origin(source)}.")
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
    rows, has_names = _cells(source, options)
    if rows.num_columns < len(headings):
        raise Error(
            f"{_origin(source)} has {rows.num_columns} column{'s' * (rows.num_columns != 1)}, and "
            f"needs {', '.join(headings)}. If it has another delimiter, pass it as delimiter=."
        )
    if not has_names and len(rows):
        first = [str(column[0].as_py() or "") for column in rows.columns]
        if options.header_row or (options.header_row is None and _places(first, headings)):
            rows, has_names = rows[1:].rename_columns(column_names(first)), True
    places = _places(rows.column_names, headings) or list(range(len(headings)))
    order = places + [at for at in range(rows.num_columns) if at not in places]
    names = column_names([*headings, *(rows.column_names[at] for at in order[len(places) :])])
    rows = rows.select(order).rename_columns(names)
    typed = scratch().from_arrow(rows.select(list(headings)))
    texts = (as_text(quote(n), str(kind)) for n, kind in zip(headings, typed.types, strict=True))
    cells = typed.project(", ".join(f"nullif(trim({text}), '')" for text in texts)).to_arrow_table()
    for at, name in enumerate(headings):
        if cells[at].null_count and name != "name":
            row = pc.index(cells[at].is_null(), True).as_py()
            shown = ", ".join(str(column[row].as_py() or "") for column in rows.columns)
            raise Error(
                f"In {_origin(source)}, the row {shown[:90]!r} has no {name}. Mend or remove it."
            )
        rows = rows.set_column(at, name, cells[at])
    return rows, has_names


def _places(header: Sequence[str], headings: Headings) -> list[int]:
    """Where the needed columns are, if the header calls each by a usual name."""
    words = ["_".join(cell.lower().split()) for cell in header]
    found = [[words.index(w) for w in usual.split() if w in words] for usual in headings.values()]
    return [places[0] for places in found] if all(found) else []


def _cells(source: Any, options: ReadOptions) -> tuple[pa.Table, bool]:
    if isinstance(source, list | tuple):
        if len({len(row) if isinstance(row, list | tuple) else 0 for row in source}) != 1:
            raise Error("A list needs rows of one length, such as [('a', 'knows', 'b'), ...].")
        cells = [
            [v if v is None else str(v) for v in column] for column in zip(*source, strict=True)
        ]
        return pa.table(cells, names=column_names([None] * len(cells))), False
    is_workbook = False
    if isinstance(source, str | os.PathLike):
        if (path := Path(source).expanduser()).is_dir():
            raise Error(
                f"{path} is a folder. Name the file of triples or labels, or a list of them."
            )
        if kind_of(path) == "delimited":
            return _delimited(path, options), False
        is_workbook = kind_of(path) == "workbook" and not options.header_row
    options = replace(options, header_row=0) if is_workbook else options
    tables = list(read(source, None, options, lambda table: ()))
    if len(tables) != 1:
        raise Error(f"{_origin(source)} holds {len(tables)} tables. Load them one at a time.")
    rows = tables[0].rows
    if all(name.isdigit() for name in rows.column_names):  # as pandas has them with header=None
        return rows.rename_columns(column_names([None] * rows.num_columns)), False
    return rows, not is_workbook


def _delimited(path: Path, options: ReadOptions) -> pa.Table:
    try:
        text = read_text(path, encoding_of(path, options))
    except OSError as error:
        raise Error(f"{path} cannot be read: {error.strerror or error}.") from None
    text = (
        text.removeprefix("\ufeff")
        .split("\n", max((options.header_row or 1) - 1, 0))[-1]
        .lstrip("\r\n")
    )
    if not text.strip():
        raise Error(f"{path} is empty.")
    lines = text[:100_000].splitlines()[:20]
    marks = options.delimiter or "\t,;| "
    delimiter = next(
        (mark for mark in marks if sum(mark in line for line in lines) * 2 > len(lines)), marks[0]
    )
    # Between tabs a quote is part of a name, unless it is around every cell.
    is_quoted = delimiter != "\t" or all(line.startswith('"') for line in lines if line.strip())

    def refuse(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip():
            odd.append(row)
        return "skip"

    odd: list[arrow_csv.InvalidRow] = []
    width = max(line.count(delimiter) for line in lines) + 1
    try:
        rows = arrow_csv.read_csv(
            pa.py_buffer(f"{text}\n".encode()),
            arrow_csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=delimiter, quote_char=is_quoted and '"', invalid_row_handler=refuse
            ),
            arrow_csv.ConvertOptions(
                column_types={f"f{at}": pa.string() for at in range(width)},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise Error(f"{path} cannot be read: {error}") from None
    if odd:
        raise Error(
            f"In {path}, the row {odd[0].text[:90]!r} has {odd[0].actual_columns} cells, and the "
            f"first row has {odd[0].expected_columns}. Mend it or, if the file starts with a "
            "title, pass the row of column names as header_row= (--header-row)."
        )
    filled = pc.coalesce(*rows.columns).is_valid()
    return rows.filter(filled).rename_columns(column_names([None] * rows.num_columns))


def _origin(source: Any) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else f"the {type(source).__name__}"
