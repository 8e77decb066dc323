"""Small charts as inline SVG, drawn in the colour of the text around them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from semdb.result.markup import AMBER, GREY, Html, heading, tag
from semdb.result.text import cut

Point = tuple[float, float]
_LEFT, _TOP, _WIDTH, _HEIGHT = 50, 12, 200, 160


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    words: str
    radius: float = 3.0


def svg(width: int, height: int, label: str, *shapes: str) -> Html:
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    style = "font-size: 11px; max-width: 100%; vertical-align: middle"
    return tag(
        "svg", *shapes, **size, role="img", aria_label=label, fill="currentColor", style=style
    )


def label(x: float, y: float, text: str, anchor: str = "middle", **more: object) -> Html:
    return tag("text", text, x=x, y=y, dy="0.35em", text_anchor=anchor, **more)


def line(points: Sequence[Iterable[float]], stroke: str = "currentColor", **more: object) -> Html:
    listed = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return tag("polyline", points=listed, fill="none", stroke=stroke, **more)


def plot(
    title: str, axes: tuple[str, str], dots: Sequence[Dot], guide: tuple[str, Point, Point]
) -> Html:
    """Shares against shares, joined by a line, with a dashed one to compare them to."""

    def at(x: float, y: float) -> Point:
        return float(_LEFT + x * _WIDTH), float(_TOP + (1 - y) * _HEIGHT)

    shapes = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        shapes += [
            line([at(0, tick), at(1, tick)], GREY),
            line([at(tick, 0), at(tick, 1)], GREY),
            label(*at(-0.03, tick), f"{tick:.0%}", "end", opacity=0.7),
            label(*at(tick, -0.07), f"{tick:.0%}", opacity=0.7),
        ]
    meaning, start, end = guide
    shapes += [
        label(*at(0.5, -0.18), axes[0]),
        label(0, 0, axes[1], transform=f"translate(7 {at(0, 0.5)[1]}) rotate(-90)"),
        line([at(*start), at(*end)], stroke_dasharray="4 3", opacity=0.6),
        line([at(dot.x, dot.y) for dot in dots], AMBER, stroke_width=1.5),
    ]
    for dot in dots:
        x, y = at(dot.x, dot.y)
        shapes.append(tag("circle", tag("title", dot.words), cx=x, cy=y, r=dot.radius, fill=AMBER))
    drawn = svg(_LEFT + _WIDTH + 18, _TOP + _HEIGHT + 38, title, *shapes)
    return tag("div", heading(title, f"dashed: {meaning}"), drawn)


def bars(title: str, shares: Mapping[str, float]) -> Html:
    shapes = []
    for place, (name, share) in enumerate(shares.items()):
        y, width = 12 + 20 * place, 100.0 * share
        shapes += [
            label(124, y, cut(name, 20), "end"),
            tag("rect", tag("title", name), x=130, y=y - 6, width=width, height=12, fill=AMBER),
            label(135 + width, y, f"{share:.0%}", "start", opacity=0.7),
        ]
    return tag("div", heading(title), svg(260, 20 * len(shares) + 4, title, *shapes))


def strip(parts: Sequence[tuple[float, float, str]], width: int = 200) -> Html:
    """A bar in parts, each with its size, how strongly it is coloured, and its words."""
    whole, x = sum(size for size, _, _ in parts) or 1, 0.0
    shapes = [tag("rect", width=width, height=12, fill=GREY)]
    for size, strength, words in parts:
        reach = width * size / whole
        if strength:
            place = {"x": x, "width": reach, "height": 12, "shape_rendering": "crispEdges"}
            shapes.append(tag("rect", tag("title", words), **place, fill=AMBER, opacity=strength))
        x += reach
    return svg(width, 12, "a share of the rows", *shapes)
