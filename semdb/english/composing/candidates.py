"""The terms that a clause may be about, where it names none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from semdb.english.composing.draft import Draft, Options, Placed
from semdb.english.meaning import Aggregate, Field, Rows, Term
from semdb.english.parsing.clauses import Marker, Noun
from semdb.english.parsing.comparing import kind_of
from semdb.english.weights import Features
from semdb.english.words import word_set

MEASURED, TIMED = ("number", "year", "date"), ("year", "date")


def terms(draft: Draft, part: Placed, use: str, kinds: tuple[str, ...]) -> Options[Term]:
    """Those mentioned elsewhere, then the fields of those kinds in the question's tables."""
    if beside := _beside(draft, part, kinds):
        yield beside, (f"{use}: the field beside it",)
        return
    catalog, before, after = draft.catalog, draft.before(part), draft.after(part)
    found: dict[Term, Features] = {}
    for other in (*before, *after):
        where = "after" if other in after else "just before" if other is before[0] else "before"
        for term in filter(_is_measure, other.terms[:1]):
            role = type(other.clause).__name__
            if use == "dated" and isinstance(term, Field) and term.other is None and term.part:
                term = replace(term, part="", kind="date")
            found.setdefault(term, (f"{use}: {role} {where}", f"{use}: said, ({part.joint.name})"))
    if (
        use == "dated"
        and part.joint.name in ("and", "or", "in")
        and any(map(_tests_a_date, before[:1]))
    ):
        yield from list(found.items())[:1]  # "in March or in May" is said of one date
        return
    nouns = [other for other in (*after[:1], *before, *after) if other.noun]
    for table, where in tables_near(draft, (*nouns, *draft.parts)):
        fields = {f: kind for f in catalog.fields(table) if (kind := kind_of(catalog, f)) in kinds}
        for field, kind in fields.items():
            alike = min([*fields.values()].count(kind), 3)
            features = [f"{use}: of {where} table", f"{use}: one of {alike}"]
            features += ["implied field is echoed"] * draft.is_echoed(catalog.profile(field).words)
            features += [f"{use}: after a verb"] * (part.joint.name == "verb")
            features += [f"{use}: named for its table"] * (alike > 1 and not _telling(draft, field))
            if kinds != TIMED or _may_date(draft, part, field):
                found.setdefault(field, tuple(features))
    yield from found.items()


def counted(draft: Draft, part: Placed) -> Options[Field | Rows]:
    """What "how often" or "the most common" counts."""
    if noun := head(draft, part):
        yield noun, ("counts what follows",)
        return
    catalog, use = draft.catalog, f"count in {type(part.clause).__name__}"
    others = [p for p in draft.before(part) + draft.after(part) if not isinstance(p.clause, Marker)]
    found: dict[Field | Rows, Features] = {}
    for term in (other.term for other in others):
        if isinstance(term, Aggregate) and term.function == "count" and term.of:
            found[term.of] = (f"{use}: as counted elsewhere",)
    tables = dict.fromkeys(other.home for other in others if other.home)
    for table in tables:
        children = catalog.joins.children(table)
        is_lowest = not tables.keys() & children
        if not draft.names_one(table):
            found.setdefault(Rows(table), (f"{use}: a named table, the lowest: {is_lowest}",))
        for child in (child for child in children if child not in tables):
            features = [f"{use}: one of {min(len(children), 3)} children"]
            features += ["counted table is echoed"] * draft.is_echoed(catalog.table_words[child])
            found.setdefault(Rows(child), tuple(features))
    yield from found.items()


def tables_near(draft: Draft, parts: Iterable[Placed]) -> Iterator[tuple[str, str]]:
    """The tables of the parts, then those linked to them, each with how near it is."""
    named = dict.fromkeys(part.home for part in parts if part.home)
    if not named and len(draft.catalog.tables) == 1:
        named = dict.fromkeys(draft.catalog.tables)
    linked = (hop.target for table in named for hop in draft.catalog.joins.hops(table))
    for place, table in enumerate(dict.fromkeys((*named, *linked))):
        yield table, "nearest" if place == 0 else "another" if table in named else "a linked"


def head(draft: Draft, part: Placed) -> Field | Rows | None:
    """The noun that a clause is cut off from by adjectives, as in "over 3 open orders"."""
    for place, other in enumerate(draft.after(part)):
        if other.joint.name not in ("none", "all", "some", "or", "and") or other.noun:
            is_next = isinstance(other.clause, Noun) and other.joint.name == "none" and place
            return other.noun if is_next and getattr(other.noun, "kind", "") != "flag" else None
    return None


def _tests_a_date(part: Placed) -> bool:
    fields = (test.term for test in part.tests[:1] if isinstance(test.term, Field))
    return any(field.kind == "date" or field.part == "month of year" for field in fields)


def _is_measure(term: Term) -> bool:
    is_whole = isinstance(term, Aggregate) and (term.of is not None or term.function == "count")
    return isinstance(term, Field) or is_whole


def _beside(draft: Draft, part: Placed, kinds: tuple[str, ...]) -> Field | None:
    """In "salaries over 500" or "a high fee", no other field can be meant."""
    following = draft.adjacent(part)
    before = [p.noun for p in draft.before(part)[:1] if part.joint.name in ("none", "is")]
    fields = (noun for noun in (following and following.noun, *before) if isinstance(noun, Field))
    return next((field for field in fields if kind_of(draft.catalog, field) in kinds), None)


def _may_date(draft: Draft, part: Placed, field: Field) -> bool:
    """A tower that was "sold in 1999" need not have been installed then."""
    telling = _telling(draft, field)
    return "verb" not in part.joint.kinds or not telling or draft.is_echoed(telling)


def _telling(draft: Draft, field: Field) -> set[str]:
    """The words of its name that say more than "order date" does in a table of orders."""
    words = set(draft.catalog.profile(field).words) - word_set("thesaurus", "vague")
    return words - {*draft.catalog.table_words[field.table], "day"}
