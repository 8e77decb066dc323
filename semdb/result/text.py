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
    return f"{math.floor(confidence * 100 + 1e-9) / 100:.2f}"


def marked(text: str, mark: float) -> str:
    return f"~{text}" if math.isnan(mark) else f"~{text} ({rounded_down(mark)})"


def row_count(rows: int, shown: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}" + f", {shown} shown" * (shown < rows)


def as_table(result: Result, most: int | None = SHOWN_ROWS) -> str:
    real = [str(kind) in ("double", "float") for kind in result.arrow().schema.types]
    rows = list(result.cells(most))
    texts = ([_shown(*cell, real[at]) for at, cell in enumerate(row)] for row in rows)
    lines = [[cut(harmless(text)) for text in line] for line in [result.columns, *texts]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    padded = (
        "  ".join(
            text + " " * (width - _width(text)) for text, width in zip(line, widths, strict=True)
        )
        for line in lines
    )
    reading = [harmless(f"Read as: {result.reading}")] * bool(result.reading)
    has_marks = any(mark is not None for row in rows for _, mark in row)
    footer = row_count(len(result), len(rows)) + f"; {LEGEND}" * has_marks
    return "\n".join([*reading, *map(str.rstrip, padded if result.columns else ()), f"({footer})"])


def cut(text: str, most: int = WIDEST_CELL) -> str:
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def _shown(text: str | None, mark: float | None, is_real: bool) -> str:
    if text is None:
        return ""
    return plain(text, is_real) if mark is None else marked(plain(text, is_real), mark)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
