"""What "not" denies, and of what: a row's own value, or that any linked row has it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from semdb.english.composing import filters
from semdb.english.composing.draft import Draft, Misfit, Options, Placed
from semdb.english.joints import NO_JOINT
from semdb.english.meaning import Among, Condition, Field, Not, Query, Rows, Some, compares, homes
from semdb.english.parsing.clauses import Extreme, ImpliedTest, Marker, Noun, Test


def supply_scope(draft: Draft, part: Placed) -> None:
    """For a "not" with nothing after it: "that Kim did not order", "that were never used"."""
    before, after = draft.before(part), draft.after(part)
    if not before or any(isinstance(other.clause, ImpliedTest | Extreme) for other in after[:1]):
        return
    is_inverted = isinstance(before[0].clause, Test | Noun) and "do" in part.joint.kinds
    if is_inverted and before[1:] and draft.either("denies what is before it"):
        part.clause, before[0].clause = before[0].clause, part.clause
        return
    children, words = draft.catalog.joins.children(before[0].home), draft.catalog.table_words
    about = f"denies a child, of several: {len(children) > 1}"
    child = draft.choose((c, (f"{about}, echoed: {draft.is_echoed(words[c])}",)) for c in children)
    draft.parts.insert(draft.parts.index(part) + 1, Placed(Noun(Rows(child)), NO_JOINT))


def close(draft: Draft) -> None:
    for part in draft.parts[::-1]:
        if isinstance(part.clause, Test) and part.clause.negated:
            scope = [Placed(Test(part.clause.condition), part.joint)]
            scope += draft.take(list(takewhile(_is_alternative, draft.after(part))))
        elif part.marks("not"):
            scope = draft.take(_scope(draft, part))
        else:
            continue
        # "Neither reviews nor orders" denies each.
        starts = [at for at, p in enumerate(scope) if not at or (p.noun and "or" in p.joint.kinds)]
        pieces = (scope[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
        denied = tuple(draft.choose(_denials(draft, part, piece)) for piece in pieces)
        part.clause = Test(filters.all_of(denied))


def exclude_the_rest(draft: Draft) -> None:
    """Shops that "only sell tea" have no linked row that fails the test."""
    for part in [part for part in draft.parts[1:] if "only" in part.joint.kinds]:
        home = filters.subject(draft).home
        scope = (part, *filters.scope_after(draft, part))
        tests = [p for p in scope if p.tests and not draft.is_to_one(home, p.home)]
        if tests and not any(p.is_having for p in tests):
            others = Not(filters.all_of(filters.connected(draft, tests)))
            none = Test(Not(Some(home, (tests[0].home,), (others,))))
            draft.parts.append(Placed(none, NO_JOINT))


def _is_alternative(part: Placed) -> bool:
    return isinstance(part.clause, Test) and part.joint.name == "or"


def _scope(draft: Draft, part: Placed) -> list[Placed]:
    """It may end before any further test."""
    scope = filters.scope_after(draft, part)
    if not scope:
        raise Misfit
    if isinstance(part.clause, Marker) and part.clause.count:
        return scope[: part.clause.count]
    for end, other in enumerate(scope[1:], 1):
        if isinstance(other.clause, Test) and not _is_alternative(other):
            relation = draft.catalog.joins.relation(filters.subject(draft).home, other.home)
            reasons = (other.joint.name, f"before a test of the {relation} table")
            if draft.either("denial ends", *reasons):
                return scope[:end]
    return scope


def _denials(draft: Draft, part: Placed, scope: list[Placed]) -> Options[Condition]:
    where = filters.enclosed(draft, scope)
    things = [other.home for other in scope if isinstance(other.term, Rows)]
    tables = dict.fromkeys([*things, *(home for each in where for home in homes(each))])
    tested = {test.term for each in where for test in compares(each)}
    for noun, place in _anchors(draft, part):
        if place == "nearest" and not things and filters.subject(draft).home in tables:
            continue
        about = f"denied of the {place} {type(noun).__name__}"
        if where and all(draft.is_to_one(noun.home, table) for table in tables):
            denied = where[0].part if isinstance(where[0], Not) else Not(where[0])
            yield from [(denied, (about, "denied directly"))] * (len(where) == 1)
        elif all(_always_has(draft, noun.home, table) for table in tables):
            continue
        elif others := tuple(table for table in tables if table != noun.home):
            yield Not(Some(noun.home, others, where)), (about, "denied of linked rows")
        is_category = isinstance(noun, Field) and not draft.catalog.profile(noun).is_unique
        if is_category and where and noun not in tested:
            excluded = Among(noun, Query((noun,), draft.links, where))
            yield Not(excluded), (about, f"denied of a value, {bool(things)}")


def _anchors(draft: Draft, part: Placed) -> Iterator[tuple[Field | Rows, str]]:
    """What a denial may be said of: the noun before it, or the subject of the question."""
    subject = filters.subject(draft)
    nearest = next((other.noun for other in draft.before(part) if other.noun), subject)
    if nearest == subject or (isinstance(nearest, Field) and nearest.home == subject.home):
        yield subject, "subject"
    else:
        yield from ((nearest, "nearest"), (subject, "distant subject"))


def _always_has(draft: Draft, table: str, other: str) -> bool:
    """Nobody asks for the orders with no shipper, if every order names one."""
    catalog, hops = draft.catalog, draft.catalog.joins.path(draft.links, table, other)
    return bool(hops) and all(
        hop.link.table == hop.source
        and not catalog.has_gaps(catalog.field(hop.source, hop.link.columns[0]))
        for hop in hops
    )
