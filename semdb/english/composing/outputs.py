"""What a question asks to see, and in which order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from semdb.english.composing.draft import Draft, Misfit
from semdb.english.meaning import (
    Among,
    Compare,
    Field,
    Junction,
    Order,
    Query,
    Rows,
    Term,
    Top,
    field_of,
    leaves,
)
from semdb.english.parsing.clauses import Marker, Show, Sort
from semdb.english.parsing.comparing import direction


def asked_for(draft: Draft) -> tuple[Term, ...]:
    shown = [show.term for _, show in draft.clauses(Show)]
    outputs = list(dict.fromkeys(shown))
    draft.note(*["shown twice"] * (len(shown) - len(outputs)))
    if not outputs:
        draft.note(f"nothing is asked for, but all: {draft.marked('everything')}")
        draft.note(
            *(f"nothing is asked for, after a {type(p.clause).__name__}" for p in draft.parts[:1])
        )
        terms = [part.term for part in draft.parts if part.term]
        tables = [part.home for part in draft.parts if part.home]
        # "Beverages under 15" are the products, which each have one category.
        finest = [one for one in tables if all(draft.is_to_one(one, other) for other in tables)]
        named = [term.home for term in terms if isinstance(term, Rows)] + finest + tables
        if not named or "who" in draft.parts[0].joint.kinds:
            raise Misfit
        return (Rows(named[0]),)
    # In "Which shops are open? Give their names", the names stand for the shops.
    described = {term.home for term in outputs if isinstance(term, Field)}
    for term in [term for term in outputs if isinstance(term, Rows) and term.home in described]:
        if any(other.home == term.home for other in outputs[: outputs.index(term)]):
            raise Misfit
        is_first = f"first: {outputs[0] == term}"
        if _is_described(draft, term) and draft.either("rows are shown by their fields", is_first):
            outputs.remove(term)
    if draft.marked("everything"):
        draft.note(f"all and more is asked for, of {type(outputs[0]).__name__}")
    return tuple(outputs)


def _is_described(draft: Draft, rows: Rows) -> bool:
    """Whether fields follow at once, in another sentence, or as "their" fields."""
    after = draft.after(next(part for part in draft.of_kind(Show) if part.term == rows))
    if any(part.joint.name == "and" for part in after[:1]):
        return False
    is_next = any(isinstance(p.clause, Show) and p.joint.name in ("none", "of") for p in after[:1])
    return is_next or any(part.joint.kinds & {"stop", "their"} for part in after)


def sort(draft: Draft, query: Query) -> Query:
    orders = []
    for _, clause in draft.clauses(Sort):
        assert clause.term
        by_scale = clause.scale and direction(draft.catalog, clause.term, clause.scale)[0] > 0
        orders.append(Order(clause.term, bool(by_scale or clause.descending)))
    query = replace(query, order=tuple(orders))
    for count in (marker.count for _, marker in draft.clauses(Marker) if marker.word == "limit"):
        draft.note(f"a limit with no superlative, sorted: {bool(orders)}")
        if query.top or (query.aggregates and not orders):
            raise Misfit
        order = orders[0] if orders else Order(Rows(query.outputs[0].home), False)
        query = replace(query, top=Top(order, count))
    return query


def make_distinct(draft: Draft, query: Query) -> Query:
    if query.aggregates:
        return query
    fields = [term for term in query.outputs if isinstance(term, Field)]
    is_shared = any(isinstance(c, Among) and c.term in fields for c in leaves(query.where))
    is_record = query.top and query.top.count == 1 and query.outputs == (query.top.order.term,)
    if draft.marked("distinct") or is_record or (is_shared and not query.top):
        return replace(query, distinct=True)
    profiles = [draft.catalog.profile(field) for field in fields]
    if len(fields) < len(query.outputs) or query.top or any(p.is_unique for p in profiles):
        return query
    if draft.names_one(fields[0].home):
        return query
    is_owned = any(part.term == Rows(fields[0].home) for part in draft.parts)
    reasons = [f"of rows: {is_owned}", f"tested: {bool(query.where)}", f"one: {len(fields) == 1}"]
    is_theirs = any(p.term == Rows(fields[0].home) and p.joint.name != "with" for p in draft.parts)
    is_repeated = not is_theirs and all(profile.is_often_repeated for profile in profiles)
    is_distinct = is_repeated or draft.either("distinct unasked", *reasons, profiles[0].column.role)
    return replace(query, distinct=is_distinct)


def features(draft: Draft, query: Query) -> Iterator[str]:
    catalog = draft.catalog
    fixed = [c.term for c in query.where if isinstance(c, Compare) and c.op in ("in", "=", "true")]
    things = {part.home for part in draft.parts if isinstance(part.term, Rows)}
    shown = [field_of(part.term) for part in draft.of_kind(Show)]
    for part in draft.parts:
        if isinstance(part.term, Field) and not isinstance(part.clause, Show):
            yield f"{type(part.clause).__name__} of a field that is shown: {part.term in shown}"
    for term in query.outputs:
        if term in fixed:
            yield "shows what it tests for"
        if isinstance(term, Field):
            is_label = term in catalog.labels(term.home)
            role = "label" if is_label else catalog.profile(term).column.role
            yield f"shows a {role}, of a named table: {term.home in things}"
    yield from ["shows another table"] * (len({term.home for term in query.outputs}) - 1)
    if draft.marked("both") and not any(isinstance(c, Junction) for c in query.where):
        yield "both of one"
