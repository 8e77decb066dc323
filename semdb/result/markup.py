"""HTML for a notebook: no scripts, no style sheet, and colours that suit light and dark themes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

AMBER = "#d98a00"
"""The colour of a prediction, and of a gap that one could fill."""
TINT = "rgba(255, 176, 0, 0.22)"
GREY = "rgba(128, 128, 128, 0.2)"


class Html(str):
    """Markup. Any other text is escaped on its way into a tag."""


def tag(name: str, /, *content: object, **attributes: object) -> Html:
    pairs = (
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inner = "".join(part if isinstance(part, Html) else _escaped(part) for part in content)
    return Html(f"<{name}{''.join(pairs)}>{inner}</{name}>")


def page(*parts: object) -> str:
    # The classes keep a notebook from typesetting text between dollar signs as mathematics.
    return str(tag("div", *parts, class_="tex2jax_ignore mathjax_ignore"))


def heading(title: str, more: str = "") -> Html:
    return tag("div", tag("b", title), " ", faint(more), style="margin: 8px 0 4px")


def faint(*content: object) -> Html:
    return tag("span", *content, style="opacity: 0.7; font-size: 0.9em")


def note(*content: object) -> Html:
    return tag("div", faint(*content), style="margin: 4px 0")


def cell(*content: object, right: bool = False, wraps: bool = False, name: str = "td") -> Html:
    width = (
        "max-width: 52em; overflow-wrap: break-word"
        if wraps
        else "max-width: none; white-space: nowrap"
    )
    return tag(name, *content, style=f"text-align: {'right' if right else 'left'}; {width}")


def table(
    names: Sequence[str], rows: Iterable[Iterable[Html]], right: Sequence[bool] | None = None
) -> Html:
    sides = zip(names, right or [False] * len(names), strict=True)
    head = tag("tr", *(cell(name, right=side, name="th") for name, side in sides))
    body = tag("tbody", *(tag("tr", *row) for row in rows))
    whole = tag("table", tag("thead", head), body, style="margin: 4px 0; table-layout: auto")
    return tag("div", whole, style="overflow-x: auto")


def side_by_side(*parts: Html) -> Html:
    return tag("div", *parts, style="display: flex; flex-wrap: wrap; gap: 4px 16px")


def _escaped(value: object) -> str:
    return escape(f"{value:.2f}" if isinstance(value, float) else str(value))
