"""The cells to write, whatever the format."""

import codecs
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from semdb.errors import Error, unknown
from semdb.tables.recorded import MOST_MARKED

Filled = Mapping[str, Mapping[str, pa.Table]]


@dataclass(frozen=True)
class Edit:
    """New cells of one column, by the position of their row."""

    column: str
    cells: dict[int, Any]
    is_confidence: bool = False


def check_tables(filled: Filled, tables: Collection[str]) -> None:
    for name in filled:
        if name not in tables:
            raise unknown("table", name, tables)


def edits(filled: Mapping[str, pa.Table], read: Mapping[str, pa.ChunkedArray]) -> Iterator[Edit]:
    """For each filled column its values, then its confidence, under the file's own spelling."""
    spelled = {name.lower(): name for name in read}
    for name, cells in filled.items():
        column, rows = spelled.get(name.lower(), name), cells["row"].to_pylist()
        if not rows:
            continue
        length = len(next(iter(read.values())))
        if max(rows) >= length or (column in read and read[column].take(rows).drop_null()):
            raise Error(f"The gaps of {column} have changed since the file was read. Run it again.")
        yield Edit(column, dict(zip(rows, cells["value"].to_pylist(), strict=True)))
        beside = spelled.get(f"{column}_confidence".lower(), f"{column}_confidence")
        if beside in read and not _holds_confidence(read[beside]):
            raise Error(
                f"The column {beside} holds something other than confidences, which filling "
                f"{column} would overwrite. Rename it."
            )
        figures = [c and min(round(c, 3), MOST_MARKED) for c in cells["confidence"].to_pylist()]
        yield Edit(beside, dict(zip(rows, figures, strict=True)), is_confidence=True)


def _holds_confidence(column: pa.ChunkedArray) -> bool:
    values = column.drop_null().unique().to_pylist()
    return all(type(value) in (int, float) and 0 <= value <= 1 for value in values)


def encode_like(path: Path, text: str, encoding: str) -> bytes:
    with path.open("rb") as file:
        mark = file.read(2)
    if mark == codecs.BOM_UTF16_BE and codecs.lookup(encoding).name == "utf-16":
        text, encoding = "\ufeff" + text, "utf-16-be"  # plain utf-16 writes the machine's order
    try:
        return text.encode("utf-8" if encoding == "ascii" else encoding)
    except UnicodeEncodeError as error:
        raise Error(
            f"A filled value has {text[error.start]!r}, which the encoding of {path} ({encoding}) "
            "cannot hold. Save the file as UTF-8 first."
        ) from None
