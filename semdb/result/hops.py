"""Evidence drawn as the hops that led to an answer. Text of any other form stays as it is."""

from __future__ import annotations

import re

from semdb.result.markup import AMBER, GREY, TINT, Html, faint, tag

# As MATCH words an edge: `a -r-> b`, or `~a -r-> b (0.62, why)` if it is predicted.
_RECORDED = re.compile(r"(?P<head>[^~].*?) -(?P<type>\S.*?)-> (?P<tail>.+)")
_PREDICTED = re.compile(
    r"~(?>(?P<head>.+?) -(?P<type>\S.*?)-> )(?P<tail>.+?)"
    r" \((?P<chance>\d\.\d\d|no confidence)(?:, (?P<why>.*))?\)"
)
_NEXT_EDGE = re.compile(r"; (?=[^;]* -\S[^;]*-> )")
# As a path words its predicted hops: `site: why. weather: why`.
_HOP = re.compile(r"(?:^|\. )(\w+): ")
_PILL = "border-radius: 9px; padding: 1px 7px; background: "
_TIP = (
    "display: inline-block; vertical-align: middle; "
    "border: 4px solid transparent; border-left: 6px solid currentColor"
)


def as_hops(evidence: str) -> Html:
    steps = _NEXT_EDGE.split(evidence)
    edges = [e for step in steps if (e := _PREDICTED.fullmatch(step) or _RECORDED.fullmatch(step))]
    before, *hops = _HOP.split(evidence)
    if len(edges) == len(steps):
        lines = [_edge(**edge.groupdict()) for edge in edges]
    elif hops and not before:
        lines = [
            [tag("span", f"→ {name}", style=_PILL + TINT), " ", why]
            for name, why in zip(hops[::2], hops[1::2], strict=True)
        ]
    else:
        return tag("span", evidence)
    return tag("div", *(tag("div", *line, style="margin: 3px 0") for line in lines))


def _edge(head: str, type: str, tail: str, chance: str = "", why: str | None = None) -> list[str]:
    stroke = f"2px dashed {AMBER}" if chance else "1px solid currentColor"
    shaft = "display: inline-block; width: 16px; vertical-align: middle; border-top: "
    line = tag("span", style=shaft + stroke)
    words = tag("small", f" ~{type} ({chance}) " if chance else f" {type} ")
    start, end = (tag("span", node, style=_PILL + GREY) for node in (head, tail))
    reason = tag("div", faint(why), style="line-height: 1.3; margin-left: 8px") if why else ""
    return [start, line, words, line, tag("span", style=_TIP), end, reason]
