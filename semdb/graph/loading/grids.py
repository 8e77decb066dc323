"""The cells of a file, a frame or a list, before anything is made of them."""

from __future__ import annotations

import csv
import io
import logging
import os
from collections import deque
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from semdb.errors import Error
from semdb.result import Result
from semdb.result.text import harmless
from semdb.tables.sources import ReadOptions
from semdb.tables.sources.arrays import any_match
from semdb.tables.sources.encoding import encoding_of, notes_on, read_text
from semdb.tables.sources.incoming import column_names
from semdb.tables.sources.kinds import kind_of
from semdb.tables.sources.limits import check_width
from semdb.tables.sources.reading import read

PAST_TITLE = "If a title comes first, pass the row of column names as header_row= (--header-row)."


def grid_of(source: Any, options: ReadOptions) -> tuple[pa.Table, bool]:
    """The cells, and whether their columns have names already."""
    if isinstance(source, list | tuple):
        if len({len(row) if isinstance(row, list | tuple) else 0 for row in source}) != 1:
            raise Error("A list needs rows of one length, such as [('a', 'knows', 'b'), ...].")
        cells = [
            [v if v is None else str(v) for v in column] for column in zip(*source, strict=True)
        ]
        return pa.table(cells, names=column_names([None] * len(cells))), False
    if isinstance(source, Result):
        raise Error(
            "A query's rows become edges by CREATE TABLE AS, with the columns head, relation and "
            "tail. That keeps any predictions among them traced."
        )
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
        raise Error(f"{origin_of(source)} holds {len(tables)} tables. Load them one at a time.")
    rows = tables[0].rows
    if all(name.isdigit() for name in rows.column_names):  # as pandas has them with header=None
        return rows.rename_columns(column_names([None] * rows.num_columns)), False
    return rows, not is_workbook


def _text(path: Path, options: ReadOptions) -> str:
    """From the header, or the first row, on."""
    try:
        text = read_text(path, encoding := encoding_of(path, options))
    except OSError as error:
        raise Error(f"{path} cannot be read: {error.strerror or error}.") from None
    for note in notes_on(path, encoding, options):
        logging.getLogger("semdb").warning("%s", harmless(f"{path}: {note}"))
    above = max((options.header_row or 1) - 1, 0)
    text = text.removeprefix("\ufeff").split("\n", above)[-1].lstrip("\r\n")
    if not text.strip():
        raise Error(f"{path} is empty.")
    return text


def _delimited(path: Path, options: ReadOptions) -> pa.Table:
    text, marks = _text(path, options), options.delimiter or "\t,;| "
    lines = text[:100_000].splitlines()[:20]
    usual = (mark for mark in marks if 2 * sum(mark in line for line in lines) > len(lines))
    delimiter = next(usual, marks[0])
    # Between tabs a quote is part of a name, unless it is around every cell.
    is_quoted = delimiter != "\t" or all(line.startswith('"') for line in lines if line.strip())

    def refuse(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip():
            odd.append(row)
        return "skip"

    odd: list[arrow_csv.InvalidRow] = []
    check_width(path, width := max(line.count(delimiter) for line in lines) + 1)
    try:
        rows = arrow_csv.read_csv(
            pa.py_buffer(f"{text}\n".encode()),
            arrow_csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                quote_char=is_quoted and '"',
                newlines_in_values=is_quoted,
                invalid_row_handler=refuse,
            ),
            arrow_csv.ConvertOptions(
                column_types={f"f{at}": pa.string() for at in range(width)},
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        # A quote that is never closed would swallow the rows after it.
        if is_quoted and any(any_match(column, "\n") for column in rows.columns):
            deque(csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), maxlen=0)
    except (pa.ArrowInvalid, csv.Error) as error:
        raise Error(f"{path} cannot be read, perhaps as a quote is not closed: {error}") from None
    if odd:
        raise Error(
            f"In {path}, the row {odd[0].text[:90]!r} has {odd[0].actual_columns} cells, and the "
            f"first row has {odd[0].expected_columns}. Mend it. {PAST_TITLE}"
        )
    used = [column for column in rows.columns if column.null_count < len(rows)] or rows.columns
    rows = pa.table(used, names=column_names([None] * len(used)))
    return rows.filter(pc.coalesce(*used).is_valid())


def origin_of(source: Any) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else f"the {type(source).__name__}"
