"""Results for a notebook."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from semdb.result.text import SHOWN_ROWS, footer, rows_shown

if TYPE_CHECKING:
    from semdb.result.result import Result

# Translucent, so that it reads on light and dark themes alike.
_PREDICTED = ' style="background: rgba(255, 176, 0, 0.22); font-style: italic"'


def as_html(result: Result) -> str:
    rows = rows_shown(result, SHOWN_ROWS)
    head = "".join(f"<th>{escape(name)}</th>" for name in result.columns)
    body = "".join(
        "<tr>"
        + "".join(f"<td{_PREDICTED * marked}>{escape(text)}</td>" for text, marked in row)
        + "</tr>"
        for row in rows
    )
    # The classes keep a notebook from typesetting text between dollar signs as mathematics.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table><small>{escape(footer(result, rows))}</small>"
    )
