"""Clauses that judge a row against others: superlatives, and tests on groups."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from itertools import pairwise

from semdb.english.composing.draft import Draft, Misfit, Options, Placed
from semdb.english.composing.figures import Groups, varies, with_rows
from semdb.english.composing.filters import connected, subject
from semdb.english.meaning import (
    FOLDS,
    Aggregate,
    Among,
    Compare,
    Field,
    Order,
    Query,
    Rows,
    Term,
    Top,
)
from semdb.english.parsing.clauses import Extreme, Marker, Noun, Show, Test
from semdb.english.parsing.comparing import direction, kind_of


def rank(draft: Draft, query: Query) -> Query:
    """With its groups, their tests and its superlative, unless those become a test of their own."""
    extremes, top = draft.clauses(Extreme), None
    grouped = [part for part in draft.parts if part.is_having]
    if extremes[1:] or any(part.denies for part in grouped):
        raise Misfit
    for part, extreme in extremes:
        top = _top(draft, extreme)
        part.clause = replace(extreme, term=top.order.term)
        if isinstance(top.order.term, Field):
            query, top = _by_field(draft, query, part, top, top.order.term), None
        else:
            grouped.insert(0, part)
    return _by_group(draft, query, grouped, top) if grouped else query


def sum_children(draft: Draft) -> None:
    """Customers who "spent over 100 in total" are tested by the sum of their rows."""
    for part, test in draft.clauses(Test):
        match test.condition:
            case Compare(Field(kind="number") as field, "<" | "<=" | ">" | ">=", Decimal()) as bar:
                if draft.is_to_one(subject(draft).home, field.home):
                    continue
                is_total = "total" in draft.catalog.profile(field).words
                if draft.marked("summed") or (is_total and draft.either("tested by the sum")):
                    part.clause = replace(
                        test, condition=replace(bar, term=Aggregate("sum", field))
                    )


def _top(draft: Draft, extreme: Extreme) -> Top:
    limits = [(part, marker) for part, marker in draft.clauses(Marker) if marker.word == "limit"]
    counts = [marker.count for _, marker in limits] + ([extreme.count] if extreme.count else [])
    draft.take([part for part, _ in limits])
    term, [count, *others] = extreme.term, counts or [1]
    folds = [(part, marker) for part, marker in draft.clauses(Marker) if marker.word in FOLDS]
    if isinstance(term, Field) and folds:  # "the most expensive on average"
        term = Aggregate(folds[0][1].word, term)
        draft.take([folds[0][0]])
    elif isinstance(term, Field) and _is_summed(draft, term, count):
        term = Aggregate("sum", term)
    assert term
    sign, _ = direction(draft.catalog, term, extreme.scale)
    if others or not sign:
        raise Misfit
    return Top(Order(term, sign > 0), count, extreme.places)


def _is_summed(draft: Draft, field: Field, count: int) -> bool:
    """ "The shop with the most stock" sums what stands in a column."""
    shown, catalog = draft.of_kind(Show), draft.catalog
    noun = next((part.noun for part in shown if part.noun and part.noun != field), None)
    if noun is None or kind_of(catalog, field) != "number":
        return False
    fans_out = not draft.is_to_one(noun.home, field.home)
    if fans_out and count > 1 and isinstance(noun, Rows):
        return True
    repeats = isinstance(noun, Field) and not catalog.profile(noun).is_unique
    has_figures = any(isinstance(part.term, Aggregate) for part in shown)
    is_total = "total" in catalog.profile(field).words
    reasons = (f"children: {fans_out}", f"figures: {has_figures}", f"named a total: {is_total}")
    is_common = isinstance(noun, Field) and bool(
        noun.part or catalog.profile(noun).is_often_repeated
    )
    adding = f"adds up: {catalog.adds_up(field)}, often repeated: {is_common}"
    return (fans_out or repeats) and draft.either("ranked by the sum", *reasons, adding)


def _by_field(draft: Draft, query: Query, part: Placed, top: Top, field: Field) -> Query:
    shown = [term.home for term in query.outputs]
    is_above = (
        field.home not in shown
        and draft.is_to_one(shown[0], field.home)
        and not draft.is_to_one(field.home, shown[0])
    )
    terms = (*query.outputs, *(other.term for other in draft.parts))
    has_figures = any(isinstance(term, Aggregate) for term in terms)
    if not (has_figures or _is_denied(draft, part) or (is_above and not query.groups)):
        if set(query.outputs) <= set(query.groups):
            raise Misfit
        return replace(query, top=replace(top, per=query.groups), groups=())
    draft.note(f"extreme in a query of its own, for figures: {has_figures}")
    own = [p for p in draft.of_kind(Test) if p.home == field.home and not p.is_having]
    if own and any(other.denies for other in draft.parts):
        raise Misfit
    part.clause = Test(Among(field, Query((field,), draft.links, connected(draft, own), top=top)))
    return query


def _by_group(draft: Draft, query: Query, grouped: list[Placed], top: Top | None) -> Query:
    first, measure = grouped[0], grouped[0].terms[0]
    assert isinstance(measure, Aggregate)
    plain = tuple(term for term in query.outputs if not isinstance(term, Aggregate))
    owner = draft.choose(_owners(draft, query.groups, plain, first, measure))
    is_choice = any(
        "or" in later.joint.kinds and earlier.is_having != later.is_having
        for earlier, later in pairwise(draft.of_kind(Test))
    )
    is_apart, having = is_choice or _is_denied(draft, first), connected(draft, grouped)
    draft.take([part for part in draft.of_kind(Noun) if part.term in owner])
    is_own = owner == query.groups or (plain and all(_tells(draft, owner, t) for t in plain))
    if is_own and not is_apart:
        draft.take([part for part in grouped if part.is_having])
        per = tuple(group for group in query.groups if group not in owner)
        top = replace(top, per=per) if top else query.top
        return replace(query, groups=(*per, *owner), having=having, top=top)
    draft.note(f"groups in a query of their own, as they must be: {is_apart}")
    outer = {term.home for term in query.outputs} - {measure.home}
    inside = [p for p in draft.of_kind(Test) if not p.is_having and p.home not in outer]
    if is_choice or any(part.denies for part in (*inside, *draft.after(first))):
        inside = []
    inner = Query(owner[:1], draft.links, connected(draft, inside), owner[:1], having, top)
    first.clause = Test(Among(owner[0], inner))
    draft.take([part for part in inside if part.home != owner[0].home] + grouped[1:])
    return query


def _is_denied(draft: Draft, part: Placed) -> bool:
    before = (other for other in draft.before(part) if not isinstance(other.clause, Noun))
    return next((other.marks("not") for other in before), False)


def _owners(
    draft: Draft, each: Groups, plain: Groups, part: Placed, measure: Aggregate
) -> Options[Groups]:
    """Whose rows are counted or summed: in "the city with the most shops", each city's."""
    before = [p for p in draft.before(part) if p.noun]
    after = [p for p in draft.after(part)[:1] if p.joint.name in ("none", "ask")]
    found = {each: "each"}
    for place, others in (("next", after), ("nearest", before[:1]), ("earlier", before[1:])):
        for other in others:
            if noun := other.noun:
                nouns = plain if isinstance(other.clause, Show) else (noun,)
                role = type(other.clause).__name__
                found.setdefault(with_rows(draft, nouns, measure), f"{place} {role}")
    found.setdefault(with_rows(draft, plain, measure), "outputs")
    for owner, place in found.items():
        if owner and varies(draft, owner[0], measure):
            kind = type(owner[0]).__name__
            yield owner, (f"owner: {place}", f"owner: {kind}, of a {measure.function}")


def _tells(draft: Draft, owner: Groups, term: Term) -> bool:
    """Whether each group has one value of the term."""
    links = (draft.catalog.link_of(group) for group in owner if isinstance(group, Field))
    tables = [group.home for group in owner if isinstance(group, Rows)]
    tables += [link.parent for link in links if link and link in draft.links]
    return term in owner or any(draft.is_to_one(table, term.home) for table in tables)
