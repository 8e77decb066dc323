"""What the order of a question's clauses, and the words between them, rule out."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from itertools import takewhile

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.composing.wording import owner_of
from semdb.english.linking.operators import Scale
from semdb.english.meaning import Aggregate, Compare, Field, Not, Rows
from semdb.english.parsing.clauses import Extreme, Marker, Noun, Show, ShowImplied, Test

_LISTING = frozenset(("and", "stop", "their", "ask", "of", "or", "but"))


def check(draft: Draft) -> None:
    for part in draft.parts:
        before, after = draft.before(part), draft.after(part)
        if _drops_an_output(part, before, after) or not _may_open(part, before, after):
            raise Misfit
        fits = {Show: _show_fits, Test: _test_fits}.get(type(part.clause), _other_fits)
        if not fits(draft, part, before, after):
            raise Misfit


def _may_open(part: Placed, before: list[Placed], after: list[Placed]) -> bool:
    """ "Who has" and "who reports to" ask for the one who does."""
    drops_who = "who" in part.joint.kinds and "is" not in part.joint.kinds
    return bool(before) or not (drops_who or (part.is_having and not _opens(after)))


def _show_fits(draft: Draft, part: Placed, before: list[Placed], after: list[Placed]) -> bool:
    is_who = not before and "who" in part.joint.kinds
    match part.term:
        case Aggregate("count", Rows(table)) if part.doubt and draft.names_one(table):
            return False  # the orders of "how many orders has Kim" are no customers
        case Field(kind="date" | "flag") if is_who or _is_rows_next(part, after):
            return False
        case Aggregate("count") | Field() if part.doubt and _is_rows_next(part, after):
            return False  # in "how many night nurses", the nights are not what is asked for
        case Aggregate("percentage") if any(other.tests for other in after[:1]):
            return after[0].joint.name in ("in", "for", "of")  # not "of old towers are steel"
        case Field() if part.is_verbal and not before and after and after[0].joint.name != "of":
            return False  # "patients born in"
        case Field() | Rows():
            return not (_describes(part, before) or _upstages(part, before))
        case Aggregate("count", None) if _counts_what_is_shown(after):
            return False
        case Aggregate("max" | "min") if part.joint.name == "with" and before:
            return not before[0].noun or "their" in part.joint.kinds  # "the city with the most"
    return not is_who


def _test_fits(draft: Draft, part: Placed, before: list[Placed], after: list[Placed]) -> bool:
    catalog = draft.catalog
    match part.clause:
        case Test(Compare(Field() as field, "<" | "<=" | ">" | ">=")) if part.doubt == "loose":
            return not catalog.profile(field).is_code
        case Test(Not(Compare(Field() as field, "null"))):
            if part.is_verbal and any(other.joint.name in ("in", "by") for other in after[:1]):
                return False  # "installed in" only leads on to a place
            # A word must not vanish in a test that every row passes.
            is_denied = any(other.marks("not") for other in before[:1])
            may_fail = is_denied or catalog.link_of(field) or catalog.has_gaps(field)
            return bool(may_fail) and part.doubt not in ("guessed", "loose")
        case Test(Compare(Field(), ">", 0)) if {"in", "of"} <= part.joint.kinds:
            return False  # "out of stock"
        case Test(Compare(Field(), ">", 0)) if part.joint.name == "none" and before:
            return not any(isinstance(t.operand, Decimal) for t in before[0].tests)  # "5 minutes"
        case Test(Compare(Field() as field, "in")) if _splits_a_name(draft, part, field):
            return False
        case _ if part.joint.kinds & {"verb", "by"} and (owner := owner_of(draft, part)):
            # The staff who "report to Kim" are not those called Kim.
            labels = catalog.labels(owner.home)
            return not any(test.term in labels and test.op == "in" for test in part.tests)
    return True


def _other_fits(draft: Draft, part: Placed, before: list[Placed], after: list[Placed]) -> bool:
    is_joined = bool(after) and after[0].joint.name == "none"
    match part.clause:
        case Marker("limit"):  # as in "the five oldest", and not in "department 140"
            return is_joined and not (before and before[0].noun and part.joint.name == "none")
        case Marker("avg" | "median"):
            is_next = is_joined and isinstance(after[0].clause, Show)
            return is_next != bool(draft.of_kind(Extreme))
        case Marker("ever"):
            return "only" not in part.joint.kinds
        case Marker("each"):
            return not any(other.term and other.joint.name != "stop" for other in after[:1])
        case ShowImplied("where" | "when") if before:  # elsewhere they begin a condition
            return bool(part.joint.kinds & {"and", "stop"})
        case Noun() if part.joint.name == "by" and before:  # "sales by shop" are grouped or sorted
            return any(p.tests or p.joint.name in ("with", "that", "who") for p in after[:1])
        case Extreme(None, Scale("number"), None) if is_joined:  # "has the most orders" counts
            is_counted = isinstance(after[0].clause, Noun) or part.joint.name == "with"
            return not (is_counted and isinstance(after[0].term, Rows))
    return True


def _splits_a_name(draft: Draft, part: Placed, field: Field) -> bool:
    """A first name and the surname after it are one test."""
    tests = [test for other in draft.before(part)[:1] for test in other.tests]
    names = [replace(t.term, via=None) for t in tests if isinstance(t.term, Field)] + [field]
    return part.joint.name == "none" and bool(tests) and names == draft.catalog.labels(field.table)


def _is_rows_next(part: Placed, after: list[Placed]) -> bool:
    return any(p.noun == Rows(part.home) and p.joint.name == "none" for p in after[:1])


def _opens(after: list[Placed]) -> bool:
    """Whether what is asked for follows at once, as in "duplicate names"."""
    return any(isinstance(p.noun, Field) and p.joint.name == "none" for p in after[:1])


def _drops_an_output(part: Placed, before: list[Placed], after: list[Placed]) -> bool:
    """In a list of what to show, such as "the name and the city", each is shown."""
    if not all(isinstance(other.clause, Show | Marker) for other in before):
        return False
    if isinstance(part.clause, Show):
        return part.joint.name == "and" and bool(part.joint.skipped) and not before
    is_last = bool(before) and isinstance(before[0].clause, Show) and part.joint.name == "and"
    is_first = not before and any(
        isinstance(p.clause, Show) and p.joint.name == "and" for p in after[:1]
    )
    return isinstance(part.clause, Noun) and isinstance(part.term, Field) and (is_last or is_first)


def _counts_what_is_shown(after: list[Placed]) -> bool:
    """In "how many different cities", the cities are counted, and not listed."""
    adjacent = takewhile(lambda other: other.joint.name == "none", after)
    return any(isinstance(other.clause, Show) for other in adjacent)


def _describes(part: Placed, before: list[Placed]) -> bool:
    """In "towers in cities with ...", the cities only say which towers are meant."""
    run = [part, *takewhile(lambda other: not isinstance(other.clause, Show), before)]
    earlier = [other.term for other in before[len(run) - 1 :][:1] or before[:1]]
    is_listed = any(other.joint.kinds & {"and", "stop", "their"} for other in run)
    joint = part.joint.name
    is_clause = (
        joint in ("in", "verb", "with", "by")
        or "in" in part.joint.kinds
        or (part.is_verbal and joint == "none")
    )
    rows = (
        term.of if isinstance(term, Aggregate) and joint == "with" else term for term in earlier
    )
    return is_clause and not is_listed and any(isinstance(term, Rows) for term in rows)


def _upstages(part: Placed, before: list[Placed]) -> bool:
    """In "which orders had a fee", the orders are asked for, and the fee is not."""
    nouns = [other for other in before if isinstance(other.clause, Noun)]
    if not nouns or any(isinstance(other.clause, Show | ShowImplied) for other in before):
        return False
    joints = {kind for other in (part, *before[:-1]) for kind in other.joint.kinds}
    is_listed = any(
        p.joint.kinds & (_LISTING - {"or"} if p.tests else _LISTING)
        and not {"and", "verb"} <= p.joint.kinds
        for p in (part, *before[:-1])
    )
    is_opening = not nouns[-1].joint.kinds & {"for", "in", "of"}
    return is_opening and not is_listed and bool(joints - {"none"})
