"""Clauses that complete one another: "top 3 ... by cost", "the average height and weight"."""

from __future__ import annotations

from dataclasses import replace

from semdb.english.composing.draft import Draft, Placed
from semdb.english.linking.operators import Scale
from semdb.english.meaning import Aggregate, Field, Rows
from semdb.english.parsing.clauses import Each, Extreme, Marker, Noun, Show, Sort
from semdb.english.parsing.comparing import kind_of
from semdb.english.parsing.terms import through


def regroup(draft: Draft) -> None:
    match draft.clauses(Extreme):
        case [(part, Extreme(None, scale, int(count))), (_, Extreme(count=None))] if scale.is_plain:
            part.clause = Marker("limit", count)  # "the top 3 with the most"
        case [(part, Extreme(term, scale, None)), (last, Extreme(count=None) as other)]:
            is_paired = last.joint.name == "and" and draft.after(part)[0] is last
            if is_paired and scale == other.scale.times(-1) and term in (None, other.term):
                last.clause = replace(other, scale=scale, places="ends")
                draft.take([part])
                draft.note("both ends")
    for part in list(draft.parts):
        if _merges(draft, part):
            draft.take([part])
    for part, noun in draft.clauses(Noun):
        if isinstance(noun.term, Field):
            _follow_link(draft, part, noun.term)


def name_whom(draft: Draft, part: Placed, column: Field) -> None:
    """ "Who is the manager" asks for a name, where the column has a key."""
    link = draft.catalog.link_of(column)
    if link and (name := draft.catalog.full_name(link.parent)):
        part.clause = Show(replace(name, via=link))


def share_function(draft: Draft, part: Placed, field: Field) -> None:
    match next((other.clause for other in draft.before(part)), None):
        case Show(Aggregate(function, Field() as other, None)) if other != field:
            if function not in ("count", "percentage") and draft.either(
                "shares the function", kind_of(draft.catalog, field)
            ):
                part.clause = Show(Aggregate(function, field))


def _merges(draft: Draft, part: Placed) -> bool:
    """Whether it has become part of the sort or superlative before it."""
    last = next((p for p in draft.before(part) if not isinstance(p.clause, Noun)), None)
    unranked = [(p, extreme) for p, extreme in draft.clauses(Extreme) if extreme.term is None]
    if last is None:
        return False
    match last.clause, part.clause:
        case Sort(Field() | Aggregate()) as sort, Show(Field() | Aggregate() as term):
            if part.joint.name == "and" and draft.either("goes on sorting"):
                part.clause = replace(sort, term=term)
            return False
        case Each(), Show(Field(kind="text") | Rows() as term):
            is_listed = part.joint.name == "and" and not part.joint.kinds & {"ask", "that", "who"}
            if is_listed and draft.either("goes on grouping"):
                part.clause = Each(term)
            return False
        case Sort(sorted_by, None), Sort(None) as way:  # "by cost, descending"
            last.clause = replace(way, term=sorted_by)
        case Sort(None) as way, Sort(sorted_by, None):
            last.clause = replace(way, term=sorted_by)
        case Sort(sorted_by, None), Extreme(None, scale, None) if sorted_by:  # "by cost, highest"
            last.clause = Sort(sorted_by, scale=scale)
        case Extreme(ranked_by, scale), Extreme(None, Scale("time", -1), None):  # "newest first"
            last.clause = Sort(ranked_by, scale=scale)
        case Sort(scale=Scale()), Extreme(None, Scale("time", -1), None):
            pass
        case _, Sort(sorted_by, None) if sorted_by and unranked:
            unranked[0][0].clause = replace(unranked[0][1], term=sorted_by)
        case _:
            return False
    return True


def _follow_link(draft: Draft, part: Placed, column: Field) -> None:
    """In "the name of Kim's manager", the name is the manager's."""
    for other in draft.before(part):
        if isinstance(other.clause, Show) and isinstance(other.term, Field):
            field = through(draft.catalog, column, other.term)
            if field and field.via and "of" in draft.after(other)[0].joint.kinds:
                other.clause = Show(field)
                draft.note("shown by way of a link")
