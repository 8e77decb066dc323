"""Finds the links that nobody declared."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, product, takewhile
from typing import NamedTuple

import numpy as np

from semdb.tables.discovery import words
from semdb.tables.discovery.cells import GAP, Codes, among, distinct
from semdb.tables.discovery.evidence import naming, overlap, plausible, supported
from semdb.tables.discovery.keys import Key, standing
from semdb.tables.discovery.names import Likeness, Name, likeness
from semdb.tables.discovery.profiles import Profile, TableProfile
from semdb.tables.discovery.roles import SENTENCE_LENGTH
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
        if _may_be_parent(parent):
            for child, candidate in _children(parent, columns):
                candidates[child].append(candidate)
    first = {child: best for child in candidates if (best := _choose(child, candidates[child]))}
    # Two columns that both point to a third share values without pointing to each other.
    for child, options in candidates.items():
        options[:] = [c for c in options if not _is_sibling(child, c.parent, first)]
    chosen = {child: best for child in candidates if (best := _choose(child, candidates[child]))}
    return [
        _link([child], [parent])
        for child, parent in chosen.items()
        if not _is_copy(child, parent, chosen) and not _answered(child, parent, chosen)
    ]


def _may_link(column: Profile) -> bool:
    if not column.filled or column.role == "ignore" or column.stated == "number":
        return False
    if column.kind == "real":
        return column.whole or column.name.identifying
    return column.type != "BOOLEAN" and column.kind != "time" and column.length < SENTENCE_LENGTH


def _may_be_parent(column: Profile) -> bool:
    if not column.unique or column.filled < column.table.rows / 2:
        return False
    if column.leads or column.role == "identifier":
        return True
    # A name can be pointed to, but an address or a price that another table copies is no link.
    own_name = likeness(column.name, column.table.name) == Likeness.WHOLLY
    return column.kind == "text" and (own_name or column.name.ends_in(words.LABELS))


def _children(parent: Profile, columns: list[Profile]) -> Iterator[tuple[Profile, Candidate]]:
    keys = parent.values if len(parent.values) == parent.distinct else None
    low, high = parent.span
    for child in columns:
        if child is parent or child.distinct > 2.5 * parent.distinct + 1:
            continue
        if child.span[0] > high or child.span[1] < low:
            continue
        if keys is not None and not among(child.values, keys).any():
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
    if not candidates:
        return None
    best, *others = sorted(candidates, key=lambda candidate: candidate.merit, reverse=True)
    rivals = any(other.parent.table is not best.parent.table for other in others)
    # Numbers that fit several tables, and are named for none, point to none that we can tell.
    return None if rivals and child.whole and not best.named else best.parent


def _is_sibling(child: Profile, parent: Profile, chosen: dict[Profile, Profile]) -> bool:
    named_for_table = likeness(child.name, parent.table.name) >= Likeness.ENDING
    return chosen.get(parent, child) is not child and not named_for_table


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
    mine, theirs = (
        (naming(a, b), a.table.name.text) for a, b in ((child, parent), (parent, child))
    )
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
        holders = (_holders(table, *pair) for pair in zip(parts, values, strict=True))
        options = list(takewhile(bool, holders))
        if len(options) < len(parts):
            continue
        for columns in islice(product(*options), 8):
            names = tuple(column.name.text for column in columns)
            if len(set(names)) < len(names):
                continue
            if keys is None:
                keys = parent.cells.combined(key)
            rows, held, sample = table.cells.combinations(names)
            # Where both sides are unique, the smaller extends the larger.
            ranks = (held, parent.name.text), (len(keys), table.name.text)
            extends = held < rows or ranks[0] < ranks[1]
            if held > 1 and extends and among(sample, keys).mean() >= 0.9:
                links.append(_link(columns, parts))
                break
    return links


def _holders(table: TableProfile, part: Profile, values: Codes) -> list[Profile]:
    """The columns of a table that may hold one part of a composite key, the likeliest first."""
    ranked = []
    for column in table.columns.values():
        if column.distinct > 2 * part.distinct or column.whole != part.whole:
            continue
        named = likeness(column.name, part.name)
        if part.name.generic or part.name.ends_in(words.LABELS | words.NUMBERING):
            named = max(named, likeness(column.name, part.table.name))
        by_values = column.kind == "text" and not column.whole and column.distinct > 3
        likely = (named >= Likeness.ENDING or by_values) and _may_link(column)
        if likely and among(column.values, values).sum() >= 0.8 * len(column.values):
            ranked.append((-named, column.position, column))
    return [column for *_, column in sorted(ranked)]


def without_echoes(links: list[Link]) -> list[Link]:
    """Leaves out the discovered links that hold only because others do."""
    ends = {(link.table, *link.columns): (link.parent, *link.parent_columns) for link in links}
    pieces = defaultdict(set)
    for link in links:
        for name, target in zip(link.columns, link.parent_columns, strict=True):
            if len(link.columns) > 1:
                pieces[link.table, name].add((link.parent, target))

    def echoes(link: Link) -> bool:
        sources = [(link.table, name) for name in link.columns]
        targets = [(link.parent, name) for name in link.parent_columns]
        if len(sources) == 1:
            # Both ends are the same piece of a composite link to a third table.
            named = likeness(Name(link.columns[0]), Name(link.parent)) >= Likeness.ENDING
            return not named and bool(pieces[sources[0]] & pieces[targets[0]])
        # A junction's own link, read backwards.
        return all(end in ends for end in targets) and any(ends[t] in sources for t in targets)

    return [link for link in links if link.origin != "discovered" or not echoes(link)]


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
