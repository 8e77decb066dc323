"""Which columns stand for rows that are asked for as a whole."""

from __future__ import annotations

from dataclasses import replace

from semdb.english.catalog import Catalog
from semdb.english.meaning import Compare, Field, Query, Rows, Term, compares

MOST_COLUMNS = 3


def displayed(catalog: Catalog, query: Query, everything: bool) -> Query:
    """Their key and name, then what they were chosen by. A plain listing keeps all columns."""
    outputs: list[Term] = []
    for term in (*_owners(catalog, query), *query.outputs):
        if isinstance(term, Rows) and not everything:
            outputs += _known_by(catalog, term, query)
        elif isinstance(term, Field) and term.part == "name":
            outputs += [replace(label, via=term.via) for label in catalog.labels(term.table)]
        else:
            outputs.append(term)
    [subject, *others] = query.outputs
    if isinstance(subject, Rows) and subject not in outputs and not others:
        tested = [test for part in query.where for test in compares(part)]
        for term in (*query.terms(), *(test.term for test in tested if test.op != "null")):
            if len(outputs) < MOST_COLUMNS and _can_show(catalog, query, subject, term):
                outputs = list(dict.fromkeys([*outputs, term]))
    if not query.aggregates:
        return replace(query, outputs=tuple(dict.fromkeys(outputs)))
    outputs = [f for t in outputs for f in (catalog.fields(t.home) if isinstance(t, Rows) else [t])]
    groups = [*query.groups, *(term for term in outputs if isinstance(term, Field))]
    return replace(
        query, outputs=tuple(dict.fromkeys(outputs)), groups=tuple(dict.fromkeys(groups))
    )


def _owners(catalog: Catalog, query: Query) -> list[Term]:
    """What says whose each value is: the group that it tops, or which of those asked about."""
    is_known = any(not isinstance(t, Field) or t.kind == "text" for t in query.outputs)
    if query.top and query.top.per:
        is_whole = isinstance(query.outputs[0], Rows)
        return [
            g
            for g in query.top.per
            if (isinstance(g, Rows) or not is_whole) and g not in query.outputs
        ]
    if is_known or query.distinct or query.top:
        return []
    choices = (c for c in query.where if isinstance(c, Compare) and c.op == "in" and c.operand[1:])
    home = Rows(query.outputs[0].home)
    return [choice.term for choice in choices if _can_show(catalog, query, home, choice.term)]


def _known_by(catalog: Catalog, rows: Rows, query: Query) -> list[Term]:
    keys, labels = catalog.keys(rows.home), catalog.labels(rows.home)
    is_alone = len(query.outputs) == 1 and not (query.aggregates or query.top)
    given = [c.term if isinstance(c, Compare) and c.op in ("in", "=") else c for c in query.where]
    if is_alone and given and given in (keys, labels):
        return [rows]  # the question gives the key or name, so it asks for the rest
    if labels:
        return [*keys, *labels] if len(keys) == 1 and len(query.outputs) <= 2 else [*labels]
    return [rows] if (is_alone and not query.where) or not keys else [*keys]


def _can_show(catalog: Catalog, query: Query, rows: Rows, term: Term) -> bool:
    if isinstance(term, Field):
        return catalog.joins.is_to_one(query.links, rows.home, term.home)
    return not isinstance(term, Rows)
