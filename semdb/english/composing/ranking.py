"""Clauses that judge a row against others: superlatives, and tests on groups."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.composing.filters import connected, is_having
from semdb.english.meaning import Aggregate, Among, Field, Order, Query, Rows, Top, compares
from semdb.english.parsing.clauses import Extreme, Marker, Noun, Show, Test, home_of
from semdb.english.parsing.comparing import direction, kind_of
from semdb.english.weights import Features

Owner = tuple[Field | Rows, ...]


def rank(draft: Draft, query: Query) -> Query:
    """With its groups, their tests and its superlative, unless those become a test of their own."""
    _settle_extremes(draft)
    extremes, having = draft.of_kind(Extreme), [p for p in draft.parts if is_having(p)]
    grouped = [p for p in extremes if isinstance(p.term, Aggregate)] + having
    if len(extremes) > 1:
        raise Misfit
    top = _top(draft, extremes[0]) if extremes else None
    if top and not isinstance(top.order.term, Aggregate):
        query, top = _by_field(draft, query, extremes[0], top), None
    if not grouped:
        return query
    first = grouped[0]
    owner, measured = draft.choose(_owners(draft, query, first)), _measure(first).home
    others = [part for part in draft.of_kind(Test) if part not in having]
    is_choice = bool(others) and any(
        "or" in later.joint.kinds and (earlier in having) != (later in having)
        for earlier, later in pairwise(draft.of_kind(Test))
    )
    if any(isinstance(part.clause, Test) and part.clause.negated for part in having):
        raise Misfit
    is_apart, tests = is_choice or _is_negated(draft, first), connected(draft, having)
    plain = [term for term in query.outputs if not isinstance(term, Aggregate)]
    is_own = owner == query.groups or (plain and all(_tells(draft, owner, term) for term in plain))
    draft.parts = [part for part in draft.parts if not _is_noun(part, owner)]
    if is_own and not is_apart:
        draft.parts = [part for part in draft.parts if part not in having]
        per = tuple(group for group in query.groups if group not in owner)
        top = top and replace(top, per=per)
        return replace(query, groups=(*per, *owner), having=tests, top=top or query.top)
    draft.features.append(f"groups in a query of their own, as they must be: {is_apart}")
    outer = {term.home for term in query.outputs} - {measured}
    inside = [p for p in others if home_of(p.clause) not in outer and not is_choice]
    if any(
        part.marks("not") or getattr(part.clause, "negated", False) for part in draft.after(first)
    ):
        inside = []
    inner = Query(owner[:1], draft.links, connected(draft, inside), owner[:1], tests, top)
    first.clause = Test(Among(owner[0], inner))
    gone = [p for p in inside if home_of(p.clause) != owner[0].home] + grouped[1:]
    draft.parts = [part for part in draft.parts if part not in gone]
    return query


def _settle_extremes(draft: Draft) -> None:
    shown = draft.of_kind(Show)
    figures = [p for p in shown if isinstance(p.term, Aggregate)]
    limits = [p for p in draft.parts if p.marks("limit")]
    if len(limits) > 1 or (
        limits and any(getattr(p.clause, "count", 0) for p in draft.of_kind(Extreme))
    ):
        raise Misfit
    for part in draft.of_kind(Extreme):
        assert isinstance(part.clause, Extreme)
        if limits and isinstance(limits[0].clause, Marker):
            part.clause = replace(part.clause, count=limits[0].clause.count)
            draft.parts.remove(limits.pop())
        # "The shop with the most stock" sums what stands in a column.
        if isinstance(field := part.term, Field) and kind_of(draft.catalog, field) == "number":
            nouns = [p.noun for p in shown if p.noun and p.noun != field]
            fans_out = nouns and not draft.is_to_one(nouns[0].home, field.home)
            repeats = (
                nouns
                and isinstance(nouns[0], Field)
                and not draft.catalog.profile(nouns[0]).is_unique
            )
            reasons = (f"children: {bool(fans_out)}", f"figures: {bool(figures)}")
            reasons += (f"named a total: {'total' in draft.catalog.profile(field).words}",)
            is_league = fans_out and (part.clause.count or 1) > 1 and isinstance(nouns[0], Rows)
            if is_league or ((fans_out or repeats) and draft.either("ranked by the sum", *reasons)):
                part.clause = replace(part.clause, term=Aggregate("sum", field))


def _top(draft: Draft, part: Placed) -> Top:
    extreme = part.clause
    assert isinstance(extreme, Extreme)
    assert extreme.term
    sign, _ = direction(draft.catalog, extreme.term, extreme.scale)
    if not sign:
        raise Misfit
    return Top(Order(extreme.term, sign > 0), extreme.count or 1, extreme.alone)


def _by_field(draft: Draft, query: Query, part: Placed, top: Top) -> Query:
    field = top.order.term
    assert isinstance(field, Field)
    shown = [term.home for term in query.outputs]
    is_above = field.home not in shown and draft.is_to_one(shown[0], field.home)
    has_figures = any(isinstance(term, Aggregate) for term in query.outputs) or any(
        isinstance(p.term, Aggregate) for p in draft.parts
    )
    if not (has_figures or _is_negated(draft, part) or (is_above and not query.groups)):
        return replace(query, top=replace(top, per=query.groups), groups=())
    draft.features.append(f"extreme in a query of its own, for figures: {has_figures}")
    own = [p for p in draft.of_kind(Test) if home_of(p.clause) == field.home and not is_having(p)]
    if any(getattr(p.clause, "negated", False) for p in own) or (own and draft.marked("not")):
        raise Misfit
    ranked = Query((field,), draft.links, connected(draft, own), top=top)
    part.clause = Test(Among(field, ranked))
    return query


def _is_negated(draft: Draft, part: Placed) -> bool:
    before = draft.before(part) if part in draft.parts else []
    return next((p.marks("not") for p in before if not isinstance(p.clause, Noun)), False)


def _is_noun(part: Placed, owner: Owner) -> bool:
    return isinstance(part.clause, Noun) and part.term in owner


def _measure(part: Placed) -> Aggregate:
    term = (
        next(compares(part.clause.condition)).term if isinstance(part.clause, Test) else part.term
    )
    assert isinstance(term, Aggregate)
    return term


def _owners(draft: Draft, query: Query, part: Placed) -> Iterator[tuple[Owner, Features]]:
    """Whose rows are counted or summed: in "the city with the most shops", each city's."""
    measure, found = _measure(part), {}
    before = [p for p in draft.before(part) if p.noun]
    after = [p for p in draft.after(part)[:1] if p.noun and p.joint.name in ("none", "ask")]
    plain = tuple(term for term in query.outputs if not isinstance(term, Aggregate))
    if query.groups:
        found[query.groups] = "each"
    for place, others in (("next", after), ("nearest", before[:1]), ("earlier", before[1:])):
        for other in others:
            assert other.noun
            owner = plain if isinstance(other.clause, Show) else (other.noun,)
            found.setdefault(
                with_rows(draft, owner, measure), f"{place} {type(other.clause).__name__}"
            )
    found.setdefault(with_rows(draft, plain, measure), "outputs")
    for owner, place in found.items():
        if owner and all(varies(draft, group, measure) for group in owner[:1]):
            kind = type(owner[0]).__name__
            yield owner, (f"owner: {place}", f"owner: {kind}, of a {measure.function}")


def with_rows(draft: Draft, groups: Owner, measure: Aggregate) -> Owner:
    """Two customers may share a name, so a group that is named by its label is a row."""
    catalog = draft.catalog
    rows = [
        Rows(group.home)
        for group in groups
        if isinstance(group, Field)
        and (group in catalog.labels(group.home) or [group] == catalog.keys(group.home))
        and not draft.is_to_one(group.home, measure.home)
    ]
    return tuple(dict.fromkeys((*rows, *(g for g in groups if Rows(g.home) not in rows))))


def varies(draft: Draft, group: Field | Rows, measure: Aggregate) -> bool:
    """Whether a group may hold more than one of what is measured."""
    if measure.of == group:
        return False
    is_key = isinstance(group, Rows) or [group] == draft.catalog.keys(group.home)
    return not (is_key and draft.is_to_one(group.home, measure.home))


def _tells(draft: Draft, owner: Owner, term: Field | Rows) -> bool:
    """Whether each group has one value of the term."""
    for group in owner:
        link = draft.catalog.link_of(group) if isinstance(group, Field) else None
        home = (
            group.home
            if isinstance(group, Rows)
            else link.parent
            if link in draft.links and link
            else ""
        )
        if group == term or (home and draft.is_to_one(home, term.home)):
            return True
    return False
