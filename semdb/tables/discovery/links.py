"""Finds the links that nobody declared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from semdb.tables.discovery import words
from semdb.tables.discovery.cells import GAP, Codes, among, distinct, spread
from semdb.tables.discovery.evidence import naming, overlap, plausible, supported
from semdb.tables.discovery.keys import Key, standing
from semdb.tables.discovery.names import Likeness, likeness
from semdb.tables.discovery.profiles import Profile, TableProfile
from semdb.tables.discovery.roles import SENTENCE_LENGTH, own_role
from semdb.tables.schema import Link


class Candidate(NamedTuple):
    merit: tuple[float, ...]
    parent: Profile
    named: Likeness


def single_links(tables: Sequence[TableProfile]) -> list[Link]:
    """For each column, the unique column that it most likely points to, if any."""
    columns = [c for table in tables for c in table.columns.values() if _may_link(c)]
    candidates: dict[Profile, list[Candidate]] = defaultdict(list)
    for parent in columns:
        if parent.unique and parent.filled >= parent.table.rows / 2:
            for child, candidate in _children(parent, columns):
                candidates[child].append(candidate)
    chosen = {child: best for child in candidates if (best := _choose(child, candidates[child]))}
    return [
        _link([child], [parent])
        for child, parent in chosen.items()
        if not _is_copy(child, parent, chosen) and not _answered(child, parent, chosen)
    ]


def _may_link(column: Profile) -> bool:
    if not column.filled or own_role(column) == "ignore" or column.stated == "number":
        return False
    if column.kind == "real":
        return column.whole
    return column.type != "BOOLEAN" and column.kind != "time" and column.length < SENTENCE_LENGTH


def _children(parent: Profile, columns: list[Profile]) -> Iterator[tuple[Profile, Candidate]]:
    keys = None
    low, high = parent.span
    for child in columns:
        if child.span[0] > high or child.span[1] < low:
            continue
        named = naming(child, parent)
        if not plausible(child, parent, named):
            continue
        if keys is None:
            keys = _values(parent)
        values = overlap(child, keys)
        if values and supported(child, parent, named, values):
            merit = (
                min(named, Likeness.ENDING),
                not parent.name.row_number,
                round(values.found, 1),
                likeness(child.name, parent.table.name),
                named,
                *standing(parent),
                values.found * values.coverage * values.reach,
            )
            yield child, Candidate(merit, parent, named)


def _choose(child: Profile, candidates: list[Candidate]) -> Profile | None:
    best, *others = sorted(candidates, key=lambda candidate: candidate.merit, reverse=True)
    rivals = any(other.parent.table is not best.parent.table for other in others)
    # Numbers that fit several tables, and are named for none, point to none that we can tell.
    return None if rivals and child.whole and not best.named else best.parent


def _is_copy(child: Profile, parent: Profile, chosen: dict[Profile, Profile]) -> bool:
    """Whether it repeats a detail of a row that its table already links to by a better key."""
    for sibling in child.table.columns.values():
        other = chosen.get(sibling)
        if other and other.table is parent.table and standing(other) > standing(parent):
            return True
    return False


def _answered(child: Profile, parent: Profile, chosen: dict[Profile, Profile]) -> bool:
    """Of two columns that point to each other, only one is the link."""
    if chosen.get(parent) is not child:
        return False
    mine, theirs = ((naming(a, b), a.table.name.text) for a, b in ((child, parent), (parent, child)))
    return mine < theirs


def composite_links(tables: Sequence[TableProfile], parent: TableProfile, key: Key) -> list[Link]:
    """The links to one composite key."""
    parts = [parent.columns[name] for name in key]
    values = [_values(part) for part in parts]
    keys = None
    links = []
    for table in tables:
        if table is parent:
            continue
        options = [_holders(table, *pair) for pair in zip(parts, values, strict=True)]
        for columns in islice(product(*options), 8):
            names = tuple(column.name.text for column in columns)
            if len(set(names)) < len(names):
                continue
            if keys is None:
                keys = parent.cells.combined(key)
            cells = table.cells.combined(names)
            held = distinct(cells)
            # Where both sides are unique, the smaller extends the larger.
            ranks = (len(held), parent.name.text), (len(keys), table.name.text)
            extends = len(held) < len(cells) or ranks[0] < ranks[1]
            if len(held) > 1 and extends and among(spread(held), keys).mean() >= 0.9:
                links.append(_link(columns, parts))
                break
    return links


def _holders(table: TableProfile, part: Profile, values: Codes) -> list[Profile]:
    """The columns of a table that may hold one part of a composite key, the likeliest first."""
    ranked = []
    for column in table.columns.values():
        if not _may_link(column) or column.distinct > 2 * part.distinct:
            continue
        named = likeness(column.name, part.name)
        if part.name.generic or part.name.ends_in(words.LABELS | words.NUMBERING):
            named = max(named, likeness(column.name, part.table.name))
        by_values = column.kind == "text" and not column.whole and column.distinct > 3
        if (named >= Likeness.ENDING or by_values) and among(column.values, values).mean() >= 0.8:
            ranked.append((-named, column.position, column))
    return [column for *_, column in sorted(ranked)]


def _values(column: Profile) -> Codes:
    if len(column.values) == column.distinct:
        return column.values
    (codes,) = column.table.cells.columns([column.name.text])
    return distinct(np.sort(codes[codes != GAP]))


def _link(columns: Sequence[Profile], targets: Sequence[Profile]) -> Link:
    return Link(
        columns[0].table.definition.name,
        tuple(column.name.text for column in columns),
        targets[0].table.definition.name,
        tuple(column.name.text for column in targets),
        "discovered",
    )
