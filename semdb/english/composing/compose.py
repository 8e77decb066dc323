"""From clauses to a query."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from semdb.english.composing import filters, implied, ranking, wording
from semdb.english.composing.draft import Draft, Misfit
from semdb.english.joins import Tree
from semdb.english.meaning import (
    Aggregate,
    Among,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Order,
    Query,
    Rows,
    Some,
    Term,
    Top,
    compares,
    field_of,
    homes,
)
from semdb.english.parsing.clauses import Each, Marker, Noun, Rival, Show, Sort, Test, home_of
from semdb.english.parsing.comparing import direction, kind_of
from semdb.english.parsing.search import MOST_TABLES, tree_features
from semdb.english.weights import Features


def compose(draft: Draft) -> Query:
    wording.check(draft)
    implied.supply(draft)
    draft.features += wording.features(draft)
    draft.links = draft.choose(_trees(draft)).links
    filters.close_rivals(draft)
    groups = tuple(dict.fromkeys(part.noun for part in draft.of_kind(Each) if part.noun))
    query = ranking.rank(draft, Query(_outputs(draft), draft.links, groups=groups))
    filters.close_negations(draft)
    query = replace(query, where=filters.connected(draft, draft.parts))
    for step in (_sorted, _shared, _side_by_side, _tallied, _grouped, _with_things, _made_distinct):
        query = step(draft, query)
    draft.features += _features(draft, query)
    return query


def _trees(draft: Draft) -> Iterator[tuple[Tree, Features]]:
    catalog, tables = draft.catalog, {home_of(part.clause) for part in draft.parts}
    for part in draft.of_kind(Test):
        assert isinstance(part.clause, Test)
        for test in compares(part.clause.condition):
            other = test.operand.field if isinstance(test.operand, Rival) else test.operand
            tables |= {other.home} if isinstance(other, Field) else set()
    tables -= {""}
    if not tables or len(tables) > MOST_TABLES:
        return
    said = {part.term for part in draft.parts}
    for tree in catalog.joins.trees(frozenset(tables)):
        features = list(tree_features(len(tree.links), tree.siblings))
        for link in tree.links:
            column = catalog.field(link.table, link.columns[0])
            role = set(catalog.profile(column).words) - {*catalog.table_words[link.parent], "id"}
            features += ["join by a link that is named"] * (column in said or draft.is_echoed(role))
        passed = {end for link in tree.links for end in (link.table, link.parent)} - tables
        for table in passed:
            features.append(
                f"join through a table, echoed: {draft.is_echoed(catalog.table_words[table])}"
            )
        yield tree, tuple(features)


def _outputs(draft: Draft) -> tuple[Term, ...]:
    shown = [part.term for part in draft.of_kind(Show) if part.term]
    outputs = list(dict.fromkeys(shown))
    draft.features += ["shown twice"] * (len(shown) - len(outputs))
    # In "Which shops are open? Give their names", the names stand for the shops.
    described = {term.home for term in outputs if isinstance(term, Field)}
    for term in [term for term in outputs if isinstance(term, Rows) and term.home in described]:
        if draft.either("rows are shown by their fields", f"first: {outputs[0] == term}"):
            outputs.remove(term)
    if not outputs:
        nouns = [part.term for part in draft.parts if part.term]
        draft.features.append(f"nothing is asked for, but all: {draft.marked('everything')}")
        tables = [term for term in nouns if isinstance(term, Rows)] or nouns
        outputs = (
            [Rows(tables[0].home)]
            if tables
            else [Rows(home_of(p.clause)) for p in draft.of_kind(Test)[:1]]
        )
    elif draft.marked("everything"):
        draft.features.append(f"all and more is asked for, of {type(outputs[0]).__name__}")
    if not outputs:
        raise Misfit
    return tuple(outputs)


def _sorted(draft: Draft, query: Query) -> Query:
    orders = []
    for part in draft.of_kind(Sort):
        sort = part.clause
        assert isinstance(sort, Sort)
        assert sort.term
        by_scale = sort.scale and direction(draft.catalog, sort.term, sort.scale)[0] > 0
        orders.append(Order(sort.term, bool(by_scale or sort.descending)))
    query = replace(query, order=tuple(orders))
    for part in draft.parts:
        if isinstance(part.clause, Marker) and part.marks("limit"):
            draft.features.append(f"a limit with no superlative, sorted: {bool(orders)}")
            if query.top or (query.aggregates and not orders):
                raise Misfit
            order = orders[0] if orders else Order(Rows(query.outputs[0].home), False)
            query = replace(query, top=Top(order, part.clause.count))
    return query


def _shared(draft: Draft, query: Query) -> Query:
    """In "what share of towers in Leeds are old", the last test is the one that is counted."""
    if not draft.marked("share"):
        return query
    [subject, *others] = query.outputs
    if not isinstance(subject, Rows) or others or not query.where:
        raise Misfit
    count = Aggregate("count", subject)
    return replace(query, outputs=(count,), where=query.where[:-1], share=query.where[-1:])


def _side_by_side(draft: Draft, query: Query) -> Query:
    """The average age "of men and women" may be asked of each."""
    pairs = [
        c.term for c in query.where if isinstance(c, Compare) and c.op == "in" and c.operand[1:]
    ]
    tests = [part for part in draft.of_kind(Test) if part.term in pairs]
    is_listed = tests[1:] and not any("or" in part.joint.kinds for part in draft.parts)
    if is_listed and isinstance(field := tests[0].term, Field) and not query.groups:
        if isinstance(query.outputs[0], Aggregate) and draft.either("a figure for each value"):
            return replace(query, outputs=(field, *query.outputs), groups=(field,))
    return query


def _tallied(draft: Draft, query: Query) -> Query:
    """ "Orders per month" are counted, and "cost by crew" is summed."""
    if not query.groups or query.aggregates or query.top or len(query.outputs) > 1:
        return query
    [term] = query.outputs
    assert not isinstance(term, Aggregate)
    figure = Aggregate("count" if isinstance(term, Rows) else "sum", term)
    is_amount = isinstance(term, Rows) or kind_of(draft.catalog, term) == "number"
    if is_amount and all(ranking.varies(draft, group, figure) for group in query.groups):
        if draft.either(f"a {figure.function} goes unsaid", type(query.groups[0]).__name__):
            return replace(query, outputs=(figure,))
    return query


def _grouped(draft: Draft, query: Query) -> Query:
    figures = [term for term in query.terms() if isinstance(term, Aggregate)]
    plain = tuple(term for term in query.outputs if not isinstance(term, Aggregate))
    named = tuple(
        g for g in query.groups if g.home not in {t.home for t in plain} or isinstance(g, Field)
    )
    if not figures:
        if query.groups and isinstance(query.outputs[0], Rows) and not query.top:
            draft.features.append("rows are listed for each, and not counted")
        draft.features += [f"each {type(group).__name__} with no figure" for group in query.groups]
        known = [t for t in plain if isinstance(t, Rows) or draft.catalog.is_naming(t)]
        fields = [g for g in query.groups if isinstance(g, Field) or not known]
        return replace(query, outputs=_once(*fields, *query.outputs), groups=())
    ranked = [order.term for order in (*query.order, *([query.top.order] if query.top else []))]
    if any(figure.of is None for figure in figures) or any(isinstance(t, Rows) for t in ranked):
        raise Misfit
    if query.top and isinstance(query.top.order.term, Field):
        raise Misfit
    if plain and not query.groups:
        query = replace(query, groups=ranking.with_rows(draft, plain, figures[0]))
        draft.features.append(f"groups go unsaid, for a {figures[0].function}")
    if query.groups and not any(ranking.varies(draft, g, figures[0]) for g in query.groups):
        if figures[0].function == "count" or not draft.of_kind(Each):
            raise Misfit
        draft.features.append("each group is one row")
    _check_no_repeats(draft, query, figures)
    if any(isinstance(order.term, Field) and order.term not in plain for order in query.order):
        if not query.groups:
            raise Misfit
        plain += tuple(order.term for order in query.order if isinstance(order.term, Field))
    shown = named if draft.of_kind(Each) else ()
    return replace(
        query, outputs=_once(*shown, *query.outputs), groups=_once(*query.groups, *plain)
    )


def _check_no_repeats(draft: Draft, query: Query, figures: list[Aggregate]) -> None:
    """A sum over rows that a join to another figure's rows repeats would be too high."""
    for figure in figures:
        if figure.function not in ("count", "min", "max"):
            if not all(draft.is_to_one(figure.home, other.home) for other in figures):
                raise Misfit
        for group in query.groups:
            if figure.function != "count" and not draft.is_to_one(figure.home, group.home):
                draft.features.append("figure of a parent's rows")


def _with_things(draft: Draft, query: Query) -> Query:
    """Rows that are spoken of must exist."""
    root, joins = query.outputs[0].home, draft.catalog.joins
    used = [term.home for term in query.terms()]
    used += [table for condition in query.where + query.share for table in _tables(condition)]
    for part in draft.of_kind(Noun):
        noun, passed = (
            part.noun,
            {root, *(h.target for h in joins.spanning(query.links, root, used))},
        )
        assert noun
        if isinstance(noun, Field):
            fields = [*filter(None, map(field_of, query.terms())), *_fields(query.where)]
            link = draft.catalog.link_of(noun)
            is_used = noun in fields or any(
                link and getattr(f, "via", None) == link for f in fields
            )
            if link and link.table == link.parent and not is_used:
                raise Misfit
            if not (is_used or draft.catalog.link_of(noun)):
                raise Misfit
            draft.features.append(f"a field is only spoken of, and used: {is_used}")
        is_owner = all(isinstance(p.clause, Show | Marker) for p in draft.before(part))
        fans_out = not draft.is_to_one(root, noun.home)
        if fans_out and is_owner and noun.home not in used[: len(list(query.terms()))]:
            reasons = (part.joint.name, type(query.outputs[0]).__name__)
            if not query.groups and draft.either("a row for each thing", *reasons):
                query = replace(query, joined=(*query.joined, noun.home))
                used.append(noun.home)
                continue
        if "or" in part.joint.kinds and noun.home not in passed:
            raise Misfit
        if noun.home in passed and part.doubt:
            draft.features.append(f"a {part.doubt} word adds nothing")
        if noun.home not in passed:
            draft.features.append(
                f"a thing must exist, among many: {fans_out}, ({part.joint.name})"
            )
            narrows = any(
                h.link.table == h.target for h in joins.path(query.links, root, noun.home)
            )
            if narrows or part.joint.name == "with":
                query = replace(query, where=(*query.where, Some(root, (noun.home,), ())))
            used.append(noun.home)
    return query


def _made_distinct(draft: Draft, query: Query) -> Query:
    if query.aggregates:
        return query
    fields = [term for term in query.outputs if isinstance(term, Field)]
    is_shared = any(isinstance(c, Among) and c.term in fields for c in _leaves(query.where))
    if draft.marked("distinct") or (is_shared and not query.top):
        return replace(query, distinct=True)
    if len(fields) == len(query.outputs) and not query.top:
        if not any(draft.catalog.profile(field).is_unique for field in fields):
            owned = any(
                isinstance(p.term, Rows) and p.term.home == fields[0].home for p in draft.parts
            )
            role = draft.catalog.profile(fields[0]).column.role
            reasons = (
                f"of rows: {owned}",
                f"tested: {bool(query.where)}",
                role,
                f"one: {len(fields) == 1}",
            )
            return replace(query, distinct=draft.either("distinct unasked", *reasons))
    return query


def _features(draft: Draft, query: Query) -> Iterator[str]:
    catalog = draft.catalog
    fixed = [c.term for c in query.where if isinstance(c, Compare) and c.op in ("in", "=", "true")]
    things = {part.term.home for part in draft.parts if isinstance(part.term, Rows)}
    for part in draft.parts:
        if isinstance(part.term, Field) and not isinstance(part.clause, Show):
            shown = map(field_of, (p.term for p in draft.of_kind(Show)))
            yield f"{type(part.clause).__name__} of a field that is shown: {part.term in shown}"
    for term in query.outputs:
        if term in fixed:
            yield "shows what it tests for"
        if isinstance(term, Field):
            role = (
                "label" if term in catalog.labels(term.home) else catalog.profile(term).column.role
            )
            yield f"shows a {role}, of a named table: {term.home in things}"
    yield from ["shows another table"] * (len({term.home for term in query.outputs}) - 1)
    if draft.marked("both") and not any(isinstance(c, Junction) for c in query.where):
        yield "both of one"


def _once(*terms: Term) -> tuple:
    return tuple(dict.fromkeys(terms))


def _leaves(conditions: tuple[Condition, ...]) -> Iterator[Condition]:
    for condition in conditions:
        match condition:
            case Junction(_, parts):
                yield from _leaves(parts)
            case Not(part):
                yield from _leaves((part,))
            case _:
                yield condition


def _fields(conditions: tuple[Condition, ...]) -> list[Term]:
    found = [test.term for condition in conditions for test in compares(condition)]
    found += [leaf.term for leaf in _leaves(conditions) if isinstance(leaf, Among)]
    return found + [replace(term, step="") for term in found if isinstance(term, Field)]


def _tables(condition: Condition) -> Iterator[str]:
    for leaf in _leaves((condition,)):
        yield from homes(leaf)
        if isinstance(leaf, Some):
            yield from leaf.tables
        elif isinstance(leaf, Among):
            yield from (term.home for term in leaf.query.terms())
            yield from (table for inner in leaf.query.where for table in _tables(inner))
