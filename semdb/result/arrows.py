"""Pairs of vectors as arrows on a plane."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from semdb.result.charts import label, line, svg
from semdb.result.markup import AMBER, Html, note, tag
from semdb.result.text import cut

WIDTH, MARGIN, LINE_HEIGHT = 680, 170, 14


def arrows(pairs: Sequence[tuple[str, str]], heads: np.ndarray, tails: np.ndarray) -> Html:
    height = 120 + LINE_HEIGHT * len(pairs)
    size = np.array([WIDTH - 2 * MARGIN, height - 2 * LINE_HEIGHT])
    places = _on_plane(heads, tails) * size + (WIDTH / 2, height / 2)
    shapes = [_arrow(" → ".join(names), *ends) for names, ends in zip(pairs, places, strict=True)]
    for side, (x, anchor) in enumerate([(MARGIN - 25, "end"), (WIDTH - MARGIN + 25, "start")]):
        ends = dict(zip((pair[side] for pair in pairs), places[:, side], strict=True))
        for name, y in _spread({name: end[1] for name, end in ends.items()}, height).items():
            shapes += [
                line([(x + 4 - 8 * side, y), ends[name]], stroke_dasharray="1 3", opacity=0.45),
                label(x, y, cut(name, 24), anchor),
            ]
    words = ["Left to right is the mean arrow; up and down is where the examples differ most."]
    if len(pairs) > 1:
        cosine = _agreement(tails - heads)
        words.append(f" In the whole space, an arrow's cosine with the others is {cosine:.2f}.")
    return tag("div", svg(WIDTH, height, "arrows from heads to tails", *shapes), note(*words))


def _arrow(words: str, start: np.ndarray, end: np.ndarray) -> Html:
    back = 7 * (start - end) / (np.linalg.norm(start - end) or 1)
    side = 0.4 * np.array([back[1], -back[0]])
    return tag(
        "g",
        tag("title", words),
        line([start, end], AMBER),
        line([end + back + side, end, end + back - side], AMBER),
        tag("circle", cx=start[0], cy=start[1], r=2.5),
        stroke_width=1.4,
    )


def _spread(wanted: dict[str, float], height: int) -> dict[str, float]:
    """Heights near the wanted ones, a line apart."""
    names = sorted(wanted, key=wanted.__getitem__)
    steps = LINE_HEIGHT * np.arange(len(names))
    tops = np.maximum.accumulate([wanted[name] for name in names] - steps)
    return dict(zip(names, np.minimum(tops, height - steps[-1] - 8) + steps, strict=True))


def _on_plane(heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
    """For each pair, the places of its two ends in a unit square about the origin."""
    points = np.stack([heads, tails], axis=1).astype(float)
    points -= points.mean(axis=(0, 1))
    along = (tails - heads).mean(axis=0)
    along = along / (np.linalg.norm(along) or 1)
    rest = points.mean(axis=1)
    rest -= np.outer(rest @ along, along)
    across = np.linalg.svd(rest, full_matrices=False)[2][0]
    flat = np.stack([points @ along, points @ across], axis=-1)
    low, high = flat.min(axis=(0, 1)), flat.max(axis=(0, 1))
    return (flat - (low + high) / 2) / np.maximum(high - low, 1e-6)


def _agreement(moves: np.ndarray) -> float:
    """The picture is turned to make arrows look parallel. This says how far they are."""
    others = moves.sum(axis=0) - moves
    lengths = np.linalg.norm(moves, axis=1) * np.linalg.norm(others, axis=1)
    return float(np.mean((moves * others).sum(axis=1) / np.maximum(lengths, 1e-9)))
