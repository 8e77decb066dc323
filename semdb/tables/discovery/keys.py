"""The columns that tell a table's rows apart."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, islice

from semdb.tables.discovery import words
from semdb.tables.discovery.names import Likeness, likeness
from semdb.tables.discovery.profiles import Profile, TableProfile

Key = tuple[str, ...]

LEADING = 4
MOST_PARTS = 4
MOST_TRIES = 24


def standing(column: Profile) -> tuple[bool, ...]:
    """How well a unique column can claim to be its table's own identifier."""
    name = column.name
    identifier = column.role == "identifier"
    own = not name.stem or likeness(name, column.table.name) == Likeness.WHOLLY
    return identifier and not name.row_number, identifier and own, column.complete


def best_key(table: TableProfile, links: Collection[str], targets: Sequence[Key]) -> Key:
    """`links` are the columns that point elsewhere; `targets`, those that are pointed to."""
    columns = table.columns
    complete = {name for name, column in columns.items() if column.complete}
    # One side of a junction may be unique by chance.
    if len(columns) == 2 and set(links) == complete == set(columns) and not targets:
        return tuple(columns) if table.unique(tuple(columns)) else ()
    if key := single_key(table, links, targets):
        return key
    if key := next((target for target in targets if complete.issuperset(target)), ()):
        return key
    key = composite_key(table, links)
    return key if _convinces(table, key, links) else ()


def single_key(table: TableProfile, links: Collection[str], targets: Sequence[Key]) -> Key:
    """The best of the identifiers, of the names that other tables use, and of one-to-one links."""

    def merit(column: Profile) -> tuple[int, ...]:
        name = column.name
        linked = (name.text,) in targets, name.text not in links
        return not name.row_number, *standing(column), *linked, name.identifying, -column.position

    candidates = [
        column
        for name, column in table.columns.items()
        if column.unique
        and column.complete
        and (column.role == "identifier" or (name,) in targets or _extends(column, links))
    ]
    return (max(candidates, key=merit).name.text,) if candidates else ()


def _extends(column: Profile, links: Collection[str]) -> bool:
    return column.name.text in links and column.position <= 1


def composite_key(table: TableProfile, links: Collection[str]) -> Key:
    """The smallest combination of likely columns that is unique, the leftmost first."""
    tries = islice(_combinations(table, links), MOST_TRIES)
    return next(filter(table.unique, tries), ())


def _convinces(table: TableProfile, key: Key, links: Collection[str]) -> bool:
    """Whether a unique combination is meant as a key, even if no other table refers to it."""
    columns = [table.columns[name] for name in key]
    if any(c.role == "text" and c.name.text not in links for c in columns):
        return False
    return any(_refers(c, links) for c in columns) or (
        any(map(_orders, columns)) and all(c.distinct <= table.rows / 2 for c in columns)
    )


def _combinations(table: TableProfile, links: Collection[str]) -> Iterator[Key]:
    parts = [column for column in table.columns.values() if _may_be_part(column, links)]
    parts = sorted(parts, key=lambda column: not _refers(column, links))[:10]
    parts.sort(key=lambda column: column.position)
    for size in range(2, MOST_PARTS + 1):
        sized = combinations(parts, size)
        for columns in sorted(sized, key=lambda cs: sum(not _refers(c, links) for c in cs)):
            if math.prod(column.distinct for column in columns) >= table.rows:
                yield tuple(column.name.text for column in columns)


def _may_be_part(column: Profile, links: Collection[str]) -> bool:
    if not column.complete or column.distinct < 2 or column.unique:
        return False
    if _refers(column, links) or _orders(column):
        return True
    role = column.role
    named = role == "text" and column.length < 30 and not column.name.ends_in(words.PROSE)
    return column.position < LEADING and (named or role == "category")


def _refers(column: Profile, links: Collection[str]) -> bool:
    name = column.name
    marked = (name.identifying or name.numbering) and (column.whole or column.kind != "real")
    return name.text in links or marked


def _orders(column: Profile) -> bool:
    """Whether it tells apart the rows of one thing, as a date or a line number does."""
    return column.kind == "date" or (
        column.whole and column.name.ends_in(words.PERIODS | words.SEQUENCES)
    )
