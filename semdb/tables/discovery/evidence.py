"""How strongly names and values say that one column points to another."""

from __future__ import annotations

from dataclasses import dataclass

from semdb.tables.discovery import words
from semdb.tables.discovery.cells import HASHED, Codes, among
from semdb.tables.discovery.keys import standing
from semdb.tables.discovery.names import Likeness, likeness
from semdb.tables.discovery.profiles import Profile

YEARS = range(1500, 2100)


@dataclass(frozen=True)
class Overlap:
    """How a column's values lie among those of a unique one."""

    found: float
    """The share of its values, or of its cells if that is more, that the parent has."""
    matches: float
    """The number of its distinct values that the parent has."""
    coverage: float
    """That number, as a share of what as many draws from the parent's rows would give."""
    reach: float
    """The share of the parent's rows that lie between its least and greatest match."""
    chance: float
    """The share of the matches' neighbours that the parent has too: 1 in a run of integers."""


def overlap(child: Profile, keys: Codes) -> Overlap | None:
    matched = child.values[among(child.values, keys)]
    if not len(matched):
        return None
    share = len(matched) / len(child.values)
    # One common stand-in such as 0 or 'none' spoils the cells; many rare typos spoil the values.
    found = max(share, min(float(among(child.cells, keys).mean()), 2 * share))
    expected = len(keys) * (1 - (1 - 1 / len(keys)) ** child.filled)
    first, last = keys.searchsorted(matched[[0, -1]])
    numbers = matched[matched < HASHED]
    neighbours = among(numbers + 1, keys) | among(numbers - 1, keys)
    return Overlap(
        found,
        matches=share * child.distinct,
        coverage=min(1, share * child.distinct / expected),
        reach=(last - first + 1) / len(keys),
        chance=float(neighbours.sum()) / len(matched),
    )


def naming(child: Profile, parent: Profile) -> Likeness:
    """How far the child is named for the parent's table or column."""
    name, table = child.name, parent.table.name
    by_column = Likeness.NONE if parent.name.generic else likeness(name, parent.name)
    if by_column == Likeness.PARTLY and not parent.leads:
        by_column = Likeness.NONE
    by_table = likeness(name, table)
    if child.table is parent.table:
        # Any column may carry its own table's name, as `order_status` does.
        marked = name.identifying or name.numbering or not child.whole
        related = name.mentions(words.RELATIVES)
        named = Likeness.ENDING * (marked and max(by_table, by_column) >= Likeness.ENDING)
        by_table, by_column = Likeness(named), Likeness(Likeness.PARTLY * related)
    staffed = name.mentions(words.STAFF_ROLES) and table.ends_in(words.STAFF)
    return max(by_table, by_column, Likeness(Likeness.PARTLY * staffed))


def plausible(child: Profile, parent: Profile, named: Likeness) -> bool:
    """Whether a link is possible at all, before any values are compared."""
    if "date" in (child.kind, parent.kind):
        return child.kind == parent.kind and named >= Likeness.ENDING
    if child.unique and child.filled > 1 and not _may_extend(child, parent, named):
        return False
    if parent.whole and parent.role != "identifier":
        same_name = named == Likeness.WHOLLY and not parent.name.measure
        return same_name or likeness(child.name, parent.table.name) >= Likeness.ENDING
    return True


def _may_extend(child: Profile, parent: Profile, named: Likeness) -> bool:
    """Whether a unique column may point to another, rather than be pointed to or just its like."""
    if child.table is parent.table:
        return not child.complete and named > Likeness.NONE
    if _only_counts(child, parent) and likeness(child.name, parent.table.name) < Likeness.ENDING:
        return False
    if child.name.stem == parent.name.stem and _ownership(child) > _ownership(parent):
        return False
    own = child.name.generic or likeness(child.name, child.table.name) == Likeness.WHOLLY
    if own and child.name.stem != parent.name.stem:
        return not child.whole and child.role == "identifier" and _smaller(child, parent)
    if child.name.generic:
        return not child.name.row_number and not (child.whole and _is_run(parent))
    if child.whole and child.complete:
        hinted = child.name.mentions(words.STAFF_ROLES) or not child.leads
        return named >= (Likeness.PARTLY if hinted else Likeness.ENDING)
    return named > Likeness.NONE or not child.complete or _smaller(child, parent)


def _only_counts(child: Profile, parent: Profile) -> bool:
    """Whether both number their own rows, as `obs` may, and so agree by accident."""
    is_marked = child.name.identifying or child.name.numbering
    return not is_marked and all(c.whole and c.complete and _is_run(c) for c in (child, parent))


def _ownership(column: Profile) -> tuple[object, ...]:
    """Of two tables that share a unique column, the one that ranks higher here is the parent."""
    table = column.table
    others = any(standing(c) > standing(column) for c in table.columns.values() if c.unique)
    return (
        likeness(column.name, table.name) == Likeness.WHOLLY,
        not others,
        column.distinct,
        column.leads,
        -len(table.name.text),
        table.definition.name,
    )


def _smaller(child: Profile, parent: Profile) -> bool:
    return child.distinct < parent.distinct


def _is_run(column: Profile) -> bool:
    low, high = column.span
    return high - low < 2 * column.distinct


def supported(child: Profile, parent: Profile, named: Likeness, values: Overlap) -> bool:
    """The less the names say, the more the values must."""
    name = child.name
    if not (child.whole or parent.whole):
        if named >= Likeness.ENDING:
            return values.found >= 0.5
        enough = 2 if named else 3 if parent.role == "identifier" else 4
        return values.found >= 0.85 and values.matches >= enough

    # Small integers nest by accident, so here the values alone say little.
    marked = name.identifying or name.numbering or name.coded
    if named == Likeness.WHOLLY or (named == Likeness.ENDING and marked):
        # A `rating` of 1 to 5 does not name the first five rows of `ratings`.
        return values.found >= 0.6 and (not name.measure or values.reach >= 0.5)
    if name.measure or values.found < 0.9:
        return False
    scattered = values.matches >= 5 and values.matches * (1 - values.chance) >= 4
    if named:
        hinted = name.mentions(words.STAFF_ROLES | words.RELATIVES)
        fills = values.coverage >= 0.6 and values.reach >= 0.7 and values.matches >= 2
        return marked or hinted or scattered or fills
    if child.table is parent.table:
        return False
    low, high = parent.span
    far_from_zero = low >= max(1000, 10 * (high - low)) and low not in YEARS
    if (scattered and (marked or low > 100)) or (far_from_zero and values.matches >= 3):
        return True
    fills = values.coverage >= 0.5 and values.reach >= 0.95 and values.found >= 0.98
    return fills and name.identifying and not child.unique and values.matches >= 8
