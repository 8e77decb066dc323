"""What the order of a question's clauses rules out, and what it favours."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import dropwhile, takewhile

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.linking.operators import Scale
from semdb.english.meaning import Aggregate, Compare, Field, Not, Rows, field_of
from semdb.english.parsing.clauses import Extreme, Marker, Noun, Show, ShowImplied, Test

_LISTING = frozenset(("and", "stop", "their", "ask", "of", "or", "but"))


def check(draft: Draft) -> None:
    if not all(_fits(draft, part) for part in draft.parts):
        raise Misfit


def features(draft: Draft) -> Iterator[str]:
    """How each field and test stands to the rows that it is said of: "the name of the shop"."""
    catalog = draft.catalog
    for part in draft.parts:
        if (
            part is draft.parts[0]
            and isinstance(part.clause, Show)
            and getattr(part.term, "kind", "") == "flag"
        ):
            yield f"a flag is shown first, of rows: {bool(_owner(draft, part))}"
        if not part.home or isinstance(part.term, Rows) or not (owner := _owner(draft, part)):
            continue
        is_shown, field = isinstance(part.clause, Show), field_of(part.term)
        kind = f"{'shown' if is_shown else type(part.clause).__name__} {type(part.term).__name__}"
        side = "after" if owner in draft.after(part) else "before"
        relation = catalog.joins.relation(owner.home, part.home)
        yield f"{kind} of the {relation} table to the rows {side}"
        if side == "after" and relation != "same":
            yield f"shown of another table than the rows after ({owner.joint.name})"
        if field and is_shown and {"name", "id"}.intersection(catalog.profile(field).words):
            yield f"name or id of the same table as the rows {side}: {relation == 'same'}"
        if part.tests and relation == "same" and field in catalog.labels(part.home):
            yield f"own label tested after ({part.joint.name})"
        if part.tests and relation != "same" and field and field.kind == "text":
            yield f"text of the {relation} table tested, a label: {catalog.is_naming(field)}"
        if part.tests and field and field.kind == "text" and part.joint.name in ("by", "do"):
            is_person = catalog.are_people(field.home) and catalog.is_naming(field)
            yield f"tested after ({part.joint.name}), a person's name: {is_person}"


def _fits(draft: Draft, part: Placed) -> bool:
    before, after = draft.before(part), draft.after(part)
    if _drops_an_output(part, before, after) or (
        part.is_having and not before and not _opens(after)
    ):
        return False
    match part.clause:
        case Show(Aggregate("count", Rows(table))) if part.doubt and draft.names_one(table):
            return False  # the orders of "how many orders has Kim" are no customers
        case Show(Aggregate("count")) if part.doubt and _is_rows_next(part, after):
            return False  # in "how many night nurses", the nights are not what is counted
        case Test(Compare(Field() as field, "<" | "<=" | ">" | ">=")) if part.doubt == "loose":
            return not draft.catalog.profile(field).is_code
        case Marker("limit"):  # as in "the five oldest", and not in "department 140"
            follows_noun = before and before[0].noun and part.joint.name == "none"
            return bool(after) and after[0].joint.name == "none" and not follows_noun
        case ShowImplied("where" | "when") if before:  # elsewhere they begin a condition
            return bool(part.joint.kinds & {"and", "stop"})
        case Marker("avg" | "median"):
            is_next = any(isinstance(p.clause, Show) and p.joint.name == "none" for p in after[:1])
            return is_next != bool(draft.of_kind(Extreme))
        case Show(Aggregate("percentage")) if any(other.tests for other in after[:1]):
            return after[0].joint.name in ("in", "for", "of")  # not "of old towers are steel"
        case Noun() if part.joint.name == "by" and before:  # "sales by shop" are grouped or sorted
            return any(p.tests or p.joint.name in ("with", "that", "who") for p in after[:1])
        case Extreme(None, Scale("number"), None) if after and after[0].joint.name == "none":
            is_counted = isinstance(after[0].clause, Noun) or part.joint.name == "with"
            return not (is_counted and isinstance(after[0].term, Rows))  # "has the most orders"
        case Marker("ever") if "only" in part.joint.kinds:
            return False
        case Marker("each"):
            return not any(other.term and other.joint.name != "stop" for other in after[:1])
        case Test(Not(Compare(Field() as field, "null"))):
            # A word must not vanish in a test that every row passes.
            if part.is_verbal and any(other.joint.name in ("in", "by") for other in after[:1]):
                return False  # "installed in" only leads on to a place
            is_denied = any(other.marks("not") for other in before[:1])
            may_fail = is_denied or draft.catalog.link_of(field) or draft.catalog.has_gaps(field)
            return bool(may_fail) and part.doubt not in ("guessed", "loose")
        case Test(Compare(Field(), ">", 0)) if {"in", "of"} <= part.joint.kinds:
            return False  # "out of stock"
        case Test(Compare(Field(), ">", 0)) if part.joint.name == "none" and before:
            return not any(isinstance(t.operand, Decimal) for t in before[0].tests)  # "5 minutes"
        case Test(Compare(Field() as field, "in")) if _splits_a_name(draft, part, field):
            return False
        case Test() if part.joint.kinds & {"verb", "by"} and (owner := _owner(draft, part)):
            # The staff who "report to Kim" are not those called Kim.
            labels = draft.catalog.labels(owner.home)
            return not any(test.term in labels and test.op == "in" for test in part.tests)
        case Show(Field()) if (
            part.is_verbal and not before and after and after[0].joint.name != "of"
        ):
            return False  # "patients born in"
        case Show(Field(kind="date" | "flag")) if not before and "who" in part.joint.kinds:
            return False
        case Show(Field() | Rows()):
            return not (_describes(part, before) or _upstages(part, before))
        case Show(Aggregate("count", None)) if _counts_what_is_shown(after):
            return False
        case Show(Aggregate("max" | "min")) if part.joint.name == "with" and before:
            return not before[0].noun or "their" in part.joint.kinds  # "the city with the most"
        case Show():
            return bool(before) or "who" not in part.joint.kinds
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
    is_opening = not nouns[-1].joint.kinds & {"for", "in", "of"}
    return is_opening and not joints & _LISTING and bool(joints - {"none"})


def _owner(draft: Draft, part: Placed) -> Placed | None:
    later = dropwhile(lambda p: isinstance(p.clause, Show | Test | Marker), draft.after(part))
    near = [*later][:1] if isinstance(part.clause, Show) else []
    return next((p for p in (*near, *draft.before(part)) if isinstance(p.term, Rows)), None)
