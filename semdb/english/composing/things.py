"""What a question speaks of without asking for it must exist, or play some other part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.meaning import (
    Aggregate,
    Among,
    Condition,
    Field,
    Query,
    Rows,
    Some,
    Term,
    compares,
    field_of,
    homes,
    leaves,
)
from semdb.english.parsing.clauses import Marker, Noun, Show


def require(draft: Draft, query: Query) -> Query:
    root, joins = query.outputs[0].home, draft.catalog.joins
    core = [term.home for term in query.terms()]
    used = [*core, *_tables(query.where + query.share)]
    for part, clause in draft.clauses(Noun):
        table, fans_out = part.home, not draft.is_to_one(root, part.home)
        if isinstance(clause.term, Field) and _names_the_rows(draft, query, part, clause.term):
            draft.note("a category names the rows")
        elif isinstance(clause.term, Field):
            is_used = check_field(draft, clause.term, [*query.terms(), *_terms(query.where)])
            draft.note(f"a field is only spoken of, and used: {is_used}")
        passed = {root, *(hop.target for hop in joins.spanning(query.links, root, used))}
        if fans_out and table not in core and _gives_rows(draft, query, part):
            query = replace(query, joined=(*query.joined, table))
        elif table in passed:
            draft.note(*[f"a {part.doubt} word adds nothing"] * bool(part.doubt))
        elif "or" in part.joint.kinds or (part.joint.name == "and" and query.groups):
            raise Misfit
        else:
            draft.note(f"a thing must exist, among many: {fans_out}, ({part.joint.name})")
            narrows = any(h.link.table == h.target for h in joins.path(query.links, root, table))
            if narrows or part.joint.name == "with":
                query = replace(query, where=(*query.where, Some(root, (table,), ())))
        used.append(table)
    return query


def check_field(draft: Draft, noun: Field, terms: list[Term]) -> bool:
    """Whether it is one of the terms, or leads to one. Else it must be a link to another table."""
    fields = [*filter(None, map(field_of, terms))]
    link = draft.catalog.link_of(noun)
    is_used = any(noun in (f, replace(f, step="")) or (link and f.via == link) for f in fields)
    if not is_used and (link is None or link.table == link.parent):
        raise Misfit
    return is_used


def _names_the_rows(draft: Draft, query: Query, part: Placed, noun: Field) -> bool:
    """As "countries" does in "the total of European countries", in a table that is not so named."""
    if noun.kind != "text" or noun.step or part.doubt or draft.catalog.link_of(noun):
        return False
    if noun in (*query.terms(), *_terms(query.where)) or noun.home != query.outputs[0].home:
        return False
    before = draft.before(part)[:1] if part.joint.name == "none" else []
    after = [p for p in draft.after(part)[:1] if p.joint.name in ("in", "with", "that")]
    is_described = any(other.tests and other.home == noun.home for other in (*before, *after))
    functions = {term.function for term in query.outputs if isinstance(term, Aggregate)}
    is_measured = bool(functions) and "count" not in functions
    return is_described and is_measured and part.joint.name in ("none", "of", "for", "in")


def _gives_rows(draft: Draft, query: Query, part: Placed) -> bool:
    """As the customers do in "the countries of the customers", where each has a row."""
    is_owner = all(isinstance(other.clause, Show | Marker) for other in draft.before(part))
    reasons = (part.joint.name, type(query.outputs[0]).__name__)
    is_clause = part.joint.name in ("with", "that", "who")
    if is_clause or isinstance(query.outputs[0], Rows):
        return False
    return is_owner and not query.groups and draft.either("a row for each thing", *reasons)


def _terms(conditions: tuple[Condition, ...]) -> Iterator[Term]:
    yield from (test.term for condition in conditions for test in compares(condition))
    yield from (leaf.term for leaf in leaves(conditions) if isinstance(leaf, Among))


def _tables(conditions: tuple[Condition, ...]) -> Iterator[str]:
    for leaf in leaves(conditions):
        yield from homes(leaf)
        if isinstance(leaf, Some):
            yield from leaf.tables
        elif isinstance(leaf, Among):
            yield from (term.home for term in leaf.query.terms())
            yield from _tables(leaf.query.where)
