"""Sizes at which a source is refused, before it can take all the memory."""

from pathlib import Path

from semdb.errors import Error

MOST_COLUMNS = 10_000
MOST_UNWRITTEN_CELLS = 20_000_000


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


def too_sparse(path: Path, span: str) -> Error:
    return Error(
        f"{path} spans {span}, which is too large for what it holds. Delete any stray cells far "
        "below or beside the table, or save it as Parquet."
    )
