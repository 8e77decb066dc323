"""Results for a terminal."""

from __future__ import annotations

import math
import re
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semdb.result.result import Result

SHOWN_ROWS = 20
WIDEST_CELL = 110
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_LONG_FRACTION = re.compile(r"-?\d+\.\d{7,}(e-\d+)?")
LEGEND = "~ marks a prediction, with its confidence in brackets"


def harmless(text: str) -> str:
    """With control characters spelt out, so that no cell can steer the terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(text: str, is_real: bool) -> str:
    if is_real and _LONG_FRACTION.fullmatch(text):
        return f"{float(text):.3g}" if abs(float(text)) < 1 else f"{float(text):.3f}"
    return text


def rounded_down(confidence: float) -> str:
    """So that no prediction looks certain."""
    return f"{math.floor(confidence * 100) / 100:.2f}"


def marked(text: str, mark: float) -> str:
    return f"~{text}" if math.isnan(mark) else f"~{text} ({rounded_down(mark)})"


def shown(text: str | None, mark: float | None, is_real: bool) -> str:
    if text is None:
        return ""
    return plain(text, is_real) if mark is None else marked(plain(text, is_real), mark)


def row_count(rows: int, shown: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}" + f", {shown} shown" * (shown < rows)


def rows_shown(result: Result, most: int | None) -> list[list[tuple[str, bool]]]:
    """Each cell's text, and whether it is predicted."""
    real = [str(kind) in ("double", "float") for kind in result.arrow().schema.types]
    return [
        [
            (shown(*cell, is_real), cell[1] is not None)
            for cell, is_real in zip(row, real, strict=True)
        ]
        for row in result.cells(most)
    ]


def footer(result: Result, rows: list[list[tuple[str, bool]]]) -> str:
    count = row_count(len(result), len(rows))
    return f"{count}; {LEGEND}" if any(marked for row in rows for _, marked in row) else count


def as_table(result: Result, most: int | None = SHOWN_ROWS) -> str:
    rows = rows_shown(result, most)
    lines = [
        [cut(harmless(text)) for text in line]
        for line in [result.columns, *([t for t, _ in r] for r in rows)]
    ]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = (
        "  ".join(
            text + " " * (width - _width(text)) for text, width in zip(line, widths, strict=True)
        )
        for line in lines
    )
    reading = [harmless(f"Read as: {result.reading}")] * bool(result.reading)
    return "\n".join([*reading, *map(str.rstrip, padded), f"({footer(result, rows)})"])


def cut(text: str, most: int = WIDEST_CELL) -> str:
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def _width(text: str) -> int:
    wide = sum(
        unicodedata.east_asian_width(letter) in "WF" for letter in text if not letter.isascii()
    )
    return len(text) + wide
