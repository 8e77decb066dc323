"""CSV and TSV files."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from semdb.errors import Error
from semdb.tables.sources import arrays
from semdb.tables.sources.cells import TypedColumn, type_columns
from semdb.tables.sources.encoding import encoding_of, notes_on, undecodable
from semdb.tables.sources.formats.layout import Layout, doubt, find_header, lay_out
from semdb.tables.sources.limits import check_span, check_width
from semdb.tables.sources.options import ReadOptions

_BLOCK_BYTES = 16 << 20  # and so the longest row
_SAMPLE_CHARACTERS = 1 << 16

csv.field_size_limit(max(csv.field_size_limit(), _BLOCK_BYTES))


@dataclass(frozen=True)
class Delimited:
    encoding: str
    delimiter: str
    spaced: bool
    """Whether a space follows each delimiter, as in a file that was typed."""
    layout: Layout
    columns: dict[str, TypedColumn]


def read_delimited(path: Path, options: ReadOptions, keep_text: Collection[str] = ()) -> Delimited:
    encoding = encoding_of(path, options)
    try:
        delimiter, width, spaced = _dialect(path, encoding, options)
        if spaced:
            grid = _spaced_grid(path, encoding, delimiter)
        else:
            grid = _grid(path, encoding, delimiter, width)
    except UnicodeError:
        raise undecodable(path) from None
    header = find_header(grid, str(path), options)
    if reason := doubt(grid, header, str(path), options):
        raise Error(reason)
    layout = lay_out(grid, header)
    layout = replace(layout, notes=(*notes_on(path, encoding, options), *layout.notes))
    # Files are saved with another delimiter where the comma is taken by numbers.
    usual = "." if delimiter == "," else None
    table = layout.cut(grid)
    columns = type_columns(table, str(path), options, usual_decimal=usual, keep_text=keep_text)
    return Delimited(encoding, delimiter, spaced, layout, columns)


def _dialect(path: Path, encoding: str, options: ReadOptions) -> tuple[str, int, bool]:
    """The delimiter that splits the most rows alike, into how many fields, and if it is spaced."""
    with path.open(encoding=encoding, newline="") as file:
        sample = file.read(_SAMPLE_CHARACTERS)
    if not sample.strip():
        raise Error(f"{path} is empty. It needs at least a row of column names.")
    choices = []
    for delimiter in options.delimiter or ("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|"):
        widths = Counter(map(len, _first_records(sample, delimiter)))
        width = max(widths, key=lambda width: (widths[width] * min(width, 4), width))
        choices.append(((widths[width] if width > 1 else 0, width), delimiter))
    (_, width), delimiter = max(choices, key=lambda choice: choice[0])
    heading = next(r for r in _first_records(sample, delimiter) if len(r) == width)
    spaced = width > 1 and all(re.match(" +[^ ]", field) for field in heading[1:])
    return delimiter, width, spaced


def _first_records(sample: str, delimiter: str) -> Iterator[list[str]]:
    return islice(
        filter(None, csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)), 60
    )


def _spaced_grid(path: Path, encoding: str, delimiter: str) -> pa.Table:
    """Arrow would not see a quote that follows a space."""
    records = list(_strict_records(path, encoding, delimiter, spaced=True))
    check_span(path, len(records), max(map(len, records)))
    columns = [arrays.cells(column) for column in zip_longest(*records, fillvalue="")]
    return pa.Table.from_arrays(columns, [str(at) for at in range(len(columns))])


def _grid(path: Path, encoding: str, delimiter: str, width: int) -> pa.Table:
    """Every record of the file as text, the empty, short and long ones too."""
    check_width(path, width)
    names = [str(position) for position in range(width)]
    ragged: dict[int, list[str]] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = next(csv.reader([row.text], delimiter=delimiter))
        return "skip"

    try:
        with pa.OSFile(str(path)) as file:
            grid = arrow_csv.read_csv(
                file,
                # Only a single thread numbers the rows that it sets aside.
                arrow_csv.ReadOptions(
                    column_names=names,
                    encoding=encoding,
                    block_size=min(4 * path.stat().st_size, _BLOCK_BYTES),
                    use_threads=False,
                ),
                arrow_csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
    except pa.ArrowInvalid as error:
        _check_quotes(path, encoding, delimiter)
        raise Error(f"{path} cannot be read as CSV: {error}") from None
    if ragged:
        check_span(path, len(grid) + len(ragged), max(width, *map(len, ragged.values())))
        grid = _merge(grid, ragged)
    if any(_spans_lines(chunk) for column in grid.columns for chunk in column.chunks):
        _check_quotes(path, encoding, delimiter)
    return grid


def _spans_lines(cells: pa.Array) -> bool:
    text = bytes(cells.buffers()[2] or b"")
    return b"\n" in text or b"\r" in text


def _merge(grid: pa.Table, ragged: dict[int, list[str]]) -> pa.Table:
    count = len(grid) + len(ragged)
    odd = np.fromiter(ragged, np.int64)
    order = np.concatenate([np.delete(np.arange(count), odd), odd]).argsort(kind="stable")
    columns = []
    for at in range(max(grid.num_columns, *map(len, ragged.values()))):
        chunks = grid[at].chunks if at < grid.num_columns else [pa.nulls(len(grid), pa.string())]
        more = arrays.cells([row[at] if at < len(row) else "" for row in ragged.values()])
        columns.append(pa.chunked_array([*chunks, more]).take(arrays.integers(order)))
    return pa.Table.from_arrays(columns, [str(at) for at in range(len(columns))])


def _check_quotes(path: Path, encoding: str, delimiter: str) -> None:
    """A quote that is never closed would swallow the rows after it."""
    deque(_strict_records(path, encoding, delimiter), maxlen=0)


def _strict_records(
    path: Path, encoding: str, delimiter: str, *, spaced: bool = False
) -> Iterator[list[str]]:
    with path.open(encoding=encoding, newline="") as file:
        records = csv.reader(file, delimiter=delimiter, skipinitialspace=spaced, strict=True)
        line = 1
        try:
            for record in records:
                yield record
                line = records.line_num + 1
        except csv.Error:
            raise Error(
                f"In {path}, the row that starts on line {line} has a quoted cell that is not "
                "closed, or is over 16 MB long. Close it, and double any quote inside it."
            ) from None
