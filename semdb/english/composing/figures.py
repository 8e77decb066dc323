"""Counts, sums and averages, and the groups that they are taken over."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from semdb.english.composing.draft import Draft, Misfit
from semdb.english.meaning import FOLDS, Aggregate, Compare, Field, Order, Query, Rows
from semdb.english.parsing.clauses import Each, Marker, Test
from semdb.english.parsing.comparing import kind_of

Groups = tuple[Field | Rows, ...]


def group(draft: Draft, query: Query) -> Query:
    for step in (_as_share, _distributed, _folded, _side_by_side, _tallied):
        query = step(draft, query)
    query = _grouped(draft, query) if query.aggregates else _ungrouped(draft, query)
    return _running(draft, query) if draft.marked("running") else query


def with_rows(draft: Draft, groups: Groups, measure: Aggregate) -> Groups:
    """Two customers may share a name, so a group that is named by its label is a row."""
    rows = [
        Rows(group.home)
        for group in groups
        if isinstance(group, Field)
        and (
            group in draft.catalog.labels(group.home)
            or _is_row(draft, group)
            or group.part == "name"
        )
        and not draft.is_to_one(group.home, measure.home)
    ]
    return _once(*rows, *(group for group in groups if Rows(group.home) not in rows))


def varies(draft: Draft, group: Field | Rows, measure: Aggregate) -> bool:
    """Whether a group may hold more than one of what is measured."""
    is_unique = isinstance(group, Field) and draft.catalog.profile(group).is_unique
    is_single = (is_unique or _is_row(draft, group)) and draft.is_to_one(group.home, measure.home)
    return not is_single and measure.of != group


def _is_row(draft: Draft, group: Field | Rows) -> bool:
    return isinstance(group, Rows) or [group] == draft.catalog.keys(group.home)


def _as_share(draft: Draft, query: Query) -> Query:
    """In "what share of towers in Leeds are old", the last test is the one that is counted."""
    if not draft.marked("share") or query.aggregates:
        return query
    [subject, *others] = query.outputs
    if not isinstance(subject, Rows) or others or not query.where:
        return query
    if query.groups and not draft.either("a share within each group", draft.parts[-1].joint.name):
        return query
    count = Aggregate("count", subject)
    return replace(query, outputs=(count,), where=query.where[:-1], share=query.where[-1:])


def _distributed(draft: Draft, query: Query) -> Query:
    """How rows or an amount are spread over groups: as figures, or as shares of the whole."""
    if query.share or not (draft.marked("share") or draft.marked("distribution")):
        return query
    amounts = [t for t in query.outputs if not isinstance(t, Field) or _is_amount(draft, t)]
    groups = _once(*query.groups, *(term for term in query.outputs if term not in amounts))
    is_asked_of = draft.parts[-1].tests and draft.parts[-1].joint.kinds & {"is", "with", "verb"}
    if not groups or amounts[1:] or query.top or query.having or is_asked_of:
        raise Misfit
    figure = amounts[0] if amounts else Rows(groups[0].home)
    if not isinstance(figure, Aggregate):
        figure = Aggregate("count" if isinstance(figure, Rows) else "sum", figure)
    if figure.function not in ("count", "sum") or (
        not draft.marked("share") and figure.function == "sum"
    ):
        raise Misfit
    draft.note(f"distributed, with tests: {bool(query.where)}")
    across = "share" * draft.marked("share")
    return replace(query, outputs=(*groups, figure), groups=groups, across=across)


def _folded(draft: Draft, query: Query) -> Query:
    """In "the average number of orders per customer", the customers are averaged over."""
    functions = [marker.word for _, marker in draft.clauses(Marker) if marker.word in FOLDS]
    if not functions:
        return query
    [figure, *others] = query.outputs
    is_count = isinstance(figure, Aggregate) and figure.function == "count"
    if not is_count or others or functions[1:] or query.top or query.having or query.order:
        raise Misfit
    if not query.groups:
        raise Misfit
    [folded, *kept] = query.groups
    return replace(query, groups=(*kept, folded), across=functions[0])


def _running(draft: Draft, query: Query) -> Query:
    """A count or sum that is carried on from each period to the next."""
    figures = [term.function for term in query.outputs if isinstance(term, Aggregate)]
    times = [g for g in query.groups if kind_of(draft.catalog, g) in ("date", "year", "number")]
    if figures not in (["count"], ["sum"]) or len(times) != 1 or query.across or query.share:
        raise Misfit
    if query.top or query.having:
        raise Misfit
    others = (group for group in query.groups if group not in times)
    return replace(query, groups=(*others, *times), across="running")


def _is_amount(draft: Draft, field: Field) -> bool:
    is_number = kind_of(draft.catalog, field) == "number"
    return is_number and draft.catalog.profile(field).column.role == "number"


def _side_by_side(draft: Draft, query: Query) -> Query:
    """The average age "of men and women" may be asked of each."""
    lists = [c.term for c in query.where if isinstance(c, Compare) and c.op == "in"]
    fields = [part.term for part in draft.of_kind(Test) if part.term in lists]
    field = next((field for field in fields if fields.count(field) > 1), None)
    is_choice = any("or" in part.joint.kinds for part in draft.parts)
    is_figure = isinstance(query.outputs[0], Aggregate) and not (query.groups or query.share)
    may_part = isinstance(field, Field) and is_figure and not is_choice
    if isinstance(field, Field) and may_part:
        function = getattr(query.outputs[0], "function", "")
        if draft.marked("versus") or draft.either("a figure for each value", function):
            return replace(query, outputs=(field, *query.outputs), groups=(field,))
    if draft.marked("versus") and (query.aggregates or not field):
        raise Misfit
    return query


def _tallied(draft: Draft, query: Query) -> Query:
    """Orders "per month" are counted, and cost "by crew" is summed."""
    [term, *others] = query.outputs
    if isinstance(term, Aggregate) or others or query.aggregates or query.top or not query.groups:
        return query
    figure = Aggregate("count" if isinstance(term, Rows) else "sum", term)
    is_amount = isinstance(term, Rows) or kind_of(draft.catalog, term) == "number"
    fits = is_amount and all(varies(draft, group, figure) for group in query.groups)
    reasons = [type(query.groups[0]).__name__]
    if isinstance(term, Field):
        reasons.append(f"adds up: {draft.catalog.adds_up(term)}")
    is_said = draft.marked("running")
    if fits and (is_said or draft.either(f"a {figure.function} goes unsaid", *reasons)):
        return replace(query, outputs=(figure,))
    return query


def _ungrouped(draft: Draft, query: Query) -> Query:
    """With nothing to aggregate, "for each" only says whose the values are."""
    if query.groups and isinstance(query.outputs[0], Rows) and not query.top:
        draft.note("rows are listed for each, and not counted")
    draft.note(*(f"each {type(group).__name__} with no figure" for group in query.groups))
    is_known = any(not isinstance(t, Field) or draft.catalog.is_naming(t) for t in query.outputs)
    owners = [group for group in query.groups if isinstance(group, Field) or not is_known]
    times = (group for group in owners if kind_of(draft.catalog, group) in ("year", "date"))
    order = query.order or tuple(Order(group, False) for group in times)
    return replace(query, outputs=_once(*owners, *query.outputs), groups=(), order=order)


def _grouped(draft: Draft, query: Query) -> Query:
    figures = [term for term in query.terms() if isinstance(term, Aggregate)]
    plain = tuple(term for term in query.outputs if not isinstance(term, Aggregate))
    shown = {term.home for term in plain}
    owners = [
        group for group in query.groups if group.home not in shown or isinstance(group, Field)
    ]
    sorts = [order.term for order in query.order if not isinstance(order.term, Aggregate)]
    pinned = [
        c.term for c in query.where if isinstance(c, Compare) and c.op == "in" and not c.operand[1:]
    ]
    if any(figure.function == "count" and figure.of in pinned for figure in figures):
        raise Misfit
    if query.top and not isinstance(query.top.order.term, Aggregate):
        raise Misfit
    if plain and not query.groups:
        query = replace(query, groups=with_rows(draft, plain, figures[0]))
        draft.note(f"groups go unsaid, for a {figures[0].function}")
    if any(isinstance(term, Rows) for term in sorts) or (query.order and not query.groups):
        raise Misfit
    if query.groups and not any(varies(draft, group, figures[0]) for group in query.groups):
        if figures[0].function == "count" or not draft.of_kind(Each):
            raise Misfit
        draft.note("each group is one row")
    for figure in (figure for figure in figures if figure.function != "count"):
        repeating = [g for g in query.groups if not draft.is_to_one(figure.home, g.home)]
        draft.note(*["figure of a parent's rows"] * len(repeating))
    if query.across in FOLDS:
        owners.remove(query.groups[-1])
    outputs = _once(*(*owners, *plain) * bool(draft.of_kind(Each)), *query.outputs)
    return replace(query, outputs=outputs, groups=_once(*query.groups, *plain, *sorts))


def _once(*terms: Any) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(terms))
