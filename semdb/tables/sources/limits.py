"""Sizes at which a source is refused, before it can take all the memory."""

import re
import zlib
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from semdb.errors import Error

MOST_COLUMNS = 10_000
MOST_UNWRITTEN_CELLS = 20_000_000
_SHEET = re.compile(r"xl/worksheets/[^/]*\.xml")
# Of a cell that holds something, and is not only formatted.
_COLUMN = re.compile(rb'c r="([A-Z]{1,3})\d+"[^<>/]*><(?!/)')
_LAST_ROW = re.compile(rb'.*c r="[A-Z]{1,3}(\d{1,9})"[^<>/]*><(?!/)', re.S)


def check_width(source: object, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise Error(
            f"A table may have {MOST_COLUMNS:,} columns, and {source} has {columns:,}. "
            "Leave some out, or turn columns into rows."
        )


def check_span(path: Path, rows: int, columns: int) -> None:
    """One stray cell can make a small file a huge table. A cell that is written takes a byte."""
    if rows * columns > MOST_UNWRITTEN_CELLS + path.stat().st_size:
        raise too_sparse(path, f"{rows:,} rows by {columns:,} columns")
    check_width(path, columns)


def check_sheets(path: Path) -> None:
    """Before calamine reads an .xlsx, since it takes 32 bytes for each cell that a sheet spans."""
    with suppress(BadZipFile, zlib.error), ZipFile(path) as archive:
        for name in filter(_SHEET.fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                check_span(path, *_extent(sheet))


def _extent(sheet: IO[bytes]) -> tuple[int, int]:
    """The rows and columns that its cells reach. The extent that a sheet states may be stale."""
    rows, names, xml = 0, set(), b""
    while block := sheet.read(1 << 22):
        xml = xml[-200:] + block
        if last := _LAST_ROW.match(xml):
            rows = max(rows, int(last[1]))
            names.update(_COLUMN.findall(xml))
    columns = (reduce(lambda n, letter: 26 * n + letter - ord("@"), name, 0) for name in names)
    return rows, max(columns, default=0)


def too_sparse(path: Path, span: str) -> Error:
    return Error(
        f"{path} spans {span}, which is too large for what it holds. Delete any stray cells far "
        "below or beside the table, or save it as Parquet."
    )
