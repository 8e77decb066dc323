"""Results for a notebook."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import TYPE_CHECKING

import pyarrow as pa

from semdb.result.hops import as_hops
from semdb.result.markup import TINT, Html, cell, faint, note, table, tag
from semdb.result.text import SHOWN_ROWS, cut, marked, plain, rounded_down, row_count

if TYPE_CHECKING:
    from semdb.result.result import Result

LONGEST_TEXT, LONGEST_UNBROKEN = 300, 30
_PREDICTED = f"background: {TINT}; border-radius: 3px; padding: 1px 4px; cursor: help"
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)


def as_html(result: Result, most: int = SHOWN_ROWS, without: Collection[str] = ()) -> Html:
    names, types = result.columns, result.arrow().schema.types
    right = [any(test(kind) for test in _NUMERIC) for kind in types]
    cells, evidence = list(result.cells(most)), result.evidence(most)
    places = [place for place, name in enumerate(names) if name not in without]

    def shown(row: int, place: int) -> Html:
        text, mark = cells[row][place]
        if text is None:
            return cell()
        if mark is None and names[place].rpartition("_")[2] == "evidence":
            return cell(as_hops(cut(text, 10 * LONGEST_TEXT)), wraps=True)
        text = cut(plain(text, pa.types.is_floating(types[place])), LONGEST_TEXT)
        why = evidence[place][row] if place in evidence else None
        content = text if mark is None else _predicted(text, mark, why)
        return cell(content, right=right[place], wraps=len(text) > LONGEST_UNBROKEN)

    rows = ([shown(row, place) for place in places] for row in range(len(cells)))
    footer: list[str] = [row_count(len(result), len(cells))]
    if any(mark is not None for row in cells for _, mark in row):
        footer += ["; ", tag("span", "~", style=_PREDICTED), " marks a prediction, with its "]
        footer += ["confidence", ". Point at one for its evidence" * bool(evidence)]
    return tag(
        "div",
        tag("div", faint("Read as: "), result.reading) if result.reading else "",
        table([names[p] for p in places], rows, [right[p] for p in places]) if names else "",
        note(*footer),
    )


def _predicted(text: str, mark: float, evidence: str | None) -> Html:
    words = "Rests on predictions, with no one confidence."
    if not math.isnan(mark):
        words = f"Predicted with confidence {rounded_down(mark)}."
    title = f"{words} {cut(evidence or '', 3 * LONGEST_TEXT)}".strip()
    # The tilde and the brackets survive copying, printing and a stripped style.
    return tag("span", marked(text, mark), title=title, style=_PREDICTED)
