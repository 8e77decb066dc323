"""Examples and spans as the user gives them, checked and brought into one form."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from numbers import Real
from typing import Any

from semdb.errors import Error
from semdb.extraction.mentions import Finder, Mention, Names
from semdb.extraction.pairs import Pair
from semdb.relations.inputs import is_table, table_of, text_of, to_learn_from

OTHER = "other"
SIGNS = {"increase": 1, "decrease": -1}
PAIR = ("sentence", "head", "tail")
SPAN = ("sentence", "start", "end")
FURTHEST_APART = 3_000

Row = dict[str, Any]

log = logging.getLogger("semdb")


@dataclass
class Example:
    pair: Pair
    label: str
    contexts: set[str] = field(default_factory=set)


def rows_of(given: Any, needed: Sequence[str], what: str) -> list[Row]:
    """From a table, or from dicts or tuples. Column names are in lower case."""
    shape = f"Give {what} as a table, dicts or tuples of {', '.join(needed)}"
    if is_table(given):
        given = table_of(given, what).to_pylist()
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise Error(f"{shape}, not {given!r:.80}.")
    rows = []
    for row in given:
        if isinstance(row, tuple | list) and len(row) == len(needed):
            row = dict(zip(needed, row, strict=True))
        if not isinstance(row, Mapping):
            raise Error(f"{shape}. This is none of those: {row!r:.80}.")
        rows.append({str(name).lower(): value for name, value in row.items()})
        if missing := [name for name in needed if name not in rows[-1]]:
            raise Error(f"{shape}. There is no {missing[0]!r} among {', '.join(rows[-1])}.")
    return rows


def labelled(examples: Any) -> list[Row]:
    """The rows that have a label. Labels that differ only in case are one."""
    if is_table(examples):
        examples = to_learn_from(examples, "examples")
    rows = [] if examples is None else rows_of(examples, (*PAIR, "label"), "examples")
    spellings = {label: label for label in (*SIGNS, OTHER)}
    kept = [
        row | {"label": spellings.setdefault(label.lower(), label)}
        for row in rows
        if (label := text_of(row["label"]))
    ]
    if examples is not None and not kept:
        raise Error(
            "No example has a label. Label some as increase, decrease, other or as you like, or "
            "pass examples=None to find increases and decreases by grammar alone."
        )
    if len(kept) < len(rows):
        log.info("Left out %d examples without a label.", len(rows) - len(kept))
    return kept


def examples_of(rows: list[Row], find: Finder) -> list[Example]:
    """One for each pair, with all the contexts that its rows give, in an order of their own."""
    located = [(row, *locate(row, find)) for row in rows]
    marked: dict[str, set[Mention]] = defaultdict(set)
    for row, head, tail in located:
        marked[row["sentence"]] |= {head, tail}
    others = {text: sorted({*find(text), *mentions}) for text, mentions in marked.items()}
    found: dict[Pair, Example] = {}
    for row, head, tail in located:
        pair = Pair.given(row["sentence"], head, tail, others[row["sentence"]])
        example = found.setdefault(pair, Example(pair, row["label"]))
        if example.label != row["label"]:
            raise Error(
                f"The examples contradict each other: {head.name!r} and {tail.name!r} are both "
                f"{example.label!r} and {row['label']!r} in {pair.sentence!r:.200}. Keep one, or "
                "tell them apart with head_start and tail_start."
            )
        told = row.get("context")
        names = told if isinstance(told, list | tuple) else [told]
        example.contexts.update(filter(None, map(text_of, names)))
    return [found[pair] for pair in sorted(found)]


def locate(row: Row, find: Finder) -> tuple[Mention, Mention]:
    """The head and the tail. Without their starts, the two places that are nearest each other."""
    if not isinstance(row["sentence"], str):
        raise Error(f"A sentence must be text, not {row['sentence']!r:.80}.")
    both = product(_places(row, "head", find), _places(row, "tail", find))
    head, tail = min(both, key=lambda two: abs(two[0].start - two[1].start) or math.inf)
    if abs(head.start - tail.start) > FURTHEST_APART:
        raise Error(
            f"{head.name!r} and {tail.name!r} are over {FURTHEST_APART:,} characters apart. "
            "A fact must stand in one sentence."
        )
    return head, tail


def spans_of(rows: list[Row]) -> dict[str, list[Mention]]:
    spans = defaultdict(set)
    for row in rows:
        text, start, end = (row[name] for name in SPAN)
        is_whole = all(isinstance(place, Real) and place % 1 == 0 for place in (start, end))
        if not (isinstance(text, str) and is_whole and 0 <= start < end <= len(text)):
            raise Error(
                f"The span from {start!r} to {end!r} is not within {text!r:.200}. Count "
                "characters from 0, and end after the last."
            )
        name = text_of(row.get("name")) or text[int(start) : int(end)]
        spans[text].add(Mention(int(start), int(end), name))
    return {text: sorted(mentions) for text, mentions in spans.items()}


def _places(row: Row, side: str, find: Finder) -> list[Mention]:
    text, name, start = row["sentence"], text_of(row[side]), text_of(row.get(f"{side}_start"))
    if name and start.isdecimal() and text.startswith(str(row[side]), int(start)):
        return [Mention(int(start), int(start) + len(str(row[side])), name)]
    places = [m for m in find(text) if m.name == name] or Names({name: name})(text)
    if places := [mention for mention in places if start in ("", str(mention.start))]:
        return places
    where = f" at {start}, counting characters from 0," if start else ""
    raise Error(f"The {side} {name!r} is not{where} in its sentence: {text!r:.200}. Correct it.")
