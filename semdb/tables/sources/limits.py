"""Sizes at which a source is refused, before it can take all the memory."""

import re
import zlib
from contextlib import suppress
from functools import reduce
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from semdb.errors import Error

MOST_COLUMNS = 10_000
MOST_UNWRITTEN_CELLS = 20_000_000
_SHEET = re.compile(r"xl/worksheets/[^/]*\.xml")
_STATED = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_WRITTEN = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><(?!/)')


def check_width(source: object, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise Error(
            f"A table may have {MOST_COLUMNS:,} columns, and {source} has {columns:,}. "
            "Leave some out, or turn columns into rows."
        )


def check_span(path: Path, rows: int, columns: int) -> None:
    """One stray cell can make a small file a huge table. A cell that is written takes a byte."""
    if _is_too_sparse(path, rows, columns):
        raise too_sparse(path, f"{rows:,} rows by {columns:,} columns")
    check_width(path, columns)


def check_sheets(path: Path) -> None:
    """Before calamine reads an .xlsx, since it takes 32 bytes for each cell that a sheet spans."""
    with suppress(BadZipFile, zlib.error), ZipFile(path) as archive:
        for name in filter(_SHEET.fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                stated = _STATED.findall(start := sheet.read(4096))
                # The stated extent also takes in cells that are only formatted.
                if not stated or _is_too_sparse(path, *_extent(stated)):
                    check_span(path, *_extent(_WRITTEN.findall(start + sheet.read())))


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    """The rows and columns that it takes to reach cells such as (b"AB", b"12")."""
    names = {letters for letters, _ in cells}
    columns = (reduce(lambda n, letter: 26 * n + letter - ord("@"), name, 0) for name in names)
    return max((int(row) for _, row in cells), default=0), max(columns, default=0)


def _is_too_sparse(path: Path, rows: int, columns: int) -> bool:
    return rows * columns > MOST_UNWRITTEN_CELLS + path.stat().st_size


def too_sparse(path: Path, span: str) -> Error:
    return Error(
        f"{path} spans {span}, which is too large for what it holds. Delete any stray cells far "
        "below or beside the table, or save it as Parquet."
    )
