"""Every phrase that the grammar finds among a question's mentions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from semdb.english.catalog import Catalog
from semdb.english.joints import Joint, Joints
from semdb.english.linking.item import Item, best_of_each_span
from semdb.english.parsing import arithmetic, conditions, requests, terms
from semdb.english.parsing.parts import Made, Parts
from semdb.english.weights import score
from semdb.english.words import data

MOST_OF_A_SPAN, MOST_CLAUSES_OF_A_SPAN, MARGIN = 7, 12, 6.0
WIDEST_JOINT = 5
_BREAKS = frozenset(("stop", "but", "or"))


@dataclass
class _Node:
    """The forms of a section, merged where they begin alike."""

    next: dict[str, _Node] = field(default_factory=dict)
    rules: list[Callable[[Parts], Made]] = field(default_factory=list)


def clauses(catalog: Catalog, mentions: list[Item], joints: Joints) -> list[Item]:
    starting: dict[tuple[int, str], list[Item]] = defaultdict(list)
    made = mentions
    for symbol, forms in _sections().items():
        for item in made:
            starting[item.start, item.symbol].append(item)
        found = (
            phrase
            for start in range(len(joints.excuses))
            for node, items, between in _runs(starting, joints, forms, start, (), ())
            for phrase in _phrases(catalog, symbol, node, items, between)
        )
        most = MOST_CLAUSES_OF_A_SPAN if symbol == "clause" else MOST_OF_A_SPAN
        made = best_of_each_span(found, most, MARGIN)
    return made


def _runs(
    starting: dict[tuple[int, str], list[Item]],
    joints: Joints,
    node: _Node,
    start: int,
    items: tuple[Item, ...],
    between: tuple[Joint, ...],
) -> Iterator[tuple[_Node, tuple[Item, ...], tuple[Joint, ...]]]:
    for symbol, child in node.next.items():
        for item in starting.get((start, symbol), ()):
            run = (*items, item)
            if child.rules:
                yield child, run, between
            for end in range(item.end, item.end + WIDEST_JOINT + 1) if child.next else ():
                joint = joints.between(item.end, end) if end < len(joints.excuses) else None
                if joint is None or joint.kinds & _BREAKS:
                    break
                yield from _runs(starting, joints, child, end, run, (*between, joint))


def _phrases(
    catalog: Catalog, symbol: str, node: _Node, items: tuple[Item, ...], between: tuple[Joint, ...]
) -> Iterator[Item]:
    symbols = tuple(item.symbol for item in items)
    is_compound = all(joint.name in ("none", "of") for joint in between) and not items[-1].is_verbal
    is_sure = not any(item.doubt for item in items)
    parts = Parts(catalog, symbols, [item.meaning for item in items], is_sure, is_compound)
    for rule in node.rules:
        for meaning, *said in rule(parts):
            name, cue = rule.__name__, next((item.cue for item in items if item.cue), "")
            own = [name, f"{name}: {' '.join(symbols)}", *said]
            own += [f"{name} to {symbols[-1]} by '{cue}'"] * bool(cue)
            doubt = min((item.doubt for item in items if item.doubt), default="")
            own += [f"{name} on a {doubt} word"] * bool(doubt and symbol == "clause")
            is_verbal = any(item.is_verbal for item in items)
            own += [f"{name} on a verb"] * (is_verbal and symbol == "clause")
            for left, joint, right in zip(symbols, between, symbols[1:], strict=False):
                own += [f"{name}: {left} ({joint.name}) {right}", f"within a phrase: {joint.name}"]
            pieces: tuple[Item | Joint, ...] = (*items, *between)
            yield Item(
                items[0].start,
                items[-1].end,
                symbol,
                meaning,
                (*(feature for piece in pieces for feature in piece.features), *own),
                sum(piece.score for piece in pieces) + score(tuple(own)),
                tuple(at for piece in pieces for at in piece.skipped),
                cue,
                doubt,
                is_verbal,
            )


@cache
def _sections() -> dict[str, _Node]:
    functions = vars(terms) | vars(arithmetic) | vars(conditions) | vars(requests)
    sections = {}
    for symbol, rules in data("grammar").items():
        sections[symbol] = _Node()
        for name, forms in rules.items():
            for run in dict.fromkeys(run for form in forms for run in _expanded(form)):
                node = sections[symbol]
                for step in run:
                    node = node.next.setdefault(step, _Node())
                node.rules.append(functions[name])
    return sections


def _expanded(form: str) -> Iterator[tuple[str, ...]]:
    slots = (slot.replace("?", "|").split("|") for slot in form.split())
    return (tuple(filter(None, run)) for run in product(*slots))
