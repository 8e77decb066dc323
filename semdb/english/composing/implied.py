"""Supplies what a clause leaves unsaid: the field of "over 30", "the oldest" or "when"."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from semdb.english.composing import candidates, denials, regrouping
from semdb.english.composing.candidates import MEASURED, TIMED
from semdb.english.composing.draft import Draft, Misfit, Options, Placed
from semdb.english.linking.operators import Scale, scale_called
from semdb.english.meaning import Aggregate, Field, Junction, Period, Rows, Term, field_of
from semdb.english.parsing.clauses import (
    Amount,
    Each,
    Extreme,
    ImpliedTest,
    Marker,
    Show,
    ShowImplied,
    Sort,
    Test,
)
from semdb.english.parsing.comparing import TEXT_OPS, compared, direction, kind_of
from semdb.english.parsing.terms import part_of
from semdb.english.weights import Features
from semdb.english.words import word_set

_SOME_COUNT = Aggregate("count", None)


def supply(draft: Draft) -> None:
    for part in draft.parts:
        match part.clause:
            case ImpliedTest() as test:
                part.clause = draft.choose(_tests(draft, part, test))
            case Extreme(None, scale) | Sort(None, scale=Scale() as scale):
                part.clause = _about(
                    part.clause, draft.choose(_scaled(draft, part, scale, "ranked"))
                )
            case Sort(None) as sort:
                part.clause = _about(sort, draft.choose(_sorts(draft, sort)))
            case Each(None, name):
                part.clause = Each(draft.choose(_date_parts(draft, part, name)))
            case ShowImplied() as asked:
                part.clause = Show(draft.choose(_asked(draft, part, asked)))
            case Show(Aggregate(function, None)) if function != "count":
                part.clause = Show(Aggregate(function, _shared_field(draft, part)))
            case Show(Field(kind="number") as field) if part.joint.name == "and":
                regrouping.share_function(draft, part, field)
            case Show(Field() as field) if {"who", "is"} <= part.joint.kinds:
                regrouping.name_whom(draft, part, field)
            case Marker("not") if not any(other.home for other in draft.after(part)[:1]):
                denials.supply_scope(draft, part)
    for part in draft.parts:
        if _SOME_COUNT in part.terms:
            counted = draft.choose(candidates.counted(draft, part))
            part.clause = _about(part.clause, Aggregate("count", counted))
        if not all(term.home for term in part.terms):
            raise Misfit


def _about(clause: Any, term: Term) -> Any:
    """The clause, or its condition, with this term."""
    match clause:
        case Test(condition):
            return replace(clause, condition=_about(condition, term))
        case Junction(word, ends):
            return Junction(word, tuple(_about(end, term) for end in ends))
    return replace(clause, term=term)


def _tests(draft: Draft, part: Placed, test: ImpliedTest) -> Options[Test]:
    catalog, how, operand = draft.catalog, test.how, test.operand
    one = operand[0] if isinstance(operand, tuple) else operand
    scale = how.scale or getattr(one, "scale", None)
    use, kinds = _use(how.op, one, scale)
    if isinstance(one, Amount) and isinstance(rows := candidates.head(draft, part), Rows):
        for condition, fit in compared(catalog, Aggregate("count", rows), how, operand):
            yield Test(condition, test.negated), (f"counts what follows, {use}", *fit)
    following = draft.adjacent(part)
    is_bare = isinstance(one, Amount) and not one.scale and how.op != "="
    if is_bare and following and isinstance(following.noun, Rows):
        return  # "over 100 towers" counts them
    is_age = scale and scale.name == "age" and isinstance(one, Amount) and one.value < 1000
    for term, features in candidates.terms(draft, part, use, kinds):
        field = field_of(term)
        if field and use == "topic" and not catalog.is_prose(field):
            continue
        if field and field in catalog.labels(field.home):
            features += (f"{use}: a label",)
        if scale and is_age and field and kind_of(catalog, field) in TIMED:
            features += (*direction(catalog, field, scale)[1], "age from a date")
            term = part_of(field, "age")
        for condition, fit in compared(catalog, term, how, operand):
            # Days are no freight: a unit picks out its field, where the question names none.
            is_unfit = "unit: named scale foreign" in fit and not _is_said(draft, term)
            if not (is_unfit or _is_foreign(draft, term, features + fit)):
                yield Test(condition, test.negated), features + fit


def _is_said(draft: Draft, term: Term) -> bool:
    return any(term in part.terms for part in draft.parts)


def _is_foreign(draft: Draft, term: Term, features: Features) -> bool:
    """The "longest" is not the best paid, for want of a length."""
    is_meant = _is_said(draft, term) or "implied field is echoed" in features
    is_number = kind_of(draft.catalog, term) == "number"
    return is_number and "named scale foreign" in features and not is_meant


def _use(op: str, operand: Any, scale: Scale | None) -> tuple[str, tuple[str, ...]]:
    """What the implied field is wanted for, and the kinds of field that serve."""
    if op in TEXT_OPS:
        return "topic" if op == "about" else "searched", ("text",)
    if isinstance(operand, Period):
        return "dated", TIMED
    if op == "=" and (scale is None or scale.name != "age"):
        return ("equalled in a unit", MEASURED) if scale else ("equalled", ())
    return "scaled" if scale and not scale.is_plain else "compared", MEASURED


def _scaled(draft: Draft, part: Placed, scale: Scale, use: str) -> Options[Term]:
    use = f"{use} on a {'plain' if scale.is_plain else 'named'} scale"
    # "The most open orders" are counted, whatever else could be measured.
    following = draft.adjacent(part)
    is_count = (
        following
        and following.tests
        and part.clause == Extreme(None, scale)
        and scale.name == "number"
    )
    for term, features in candidates.terms(draft, part, use, () if is_count else MEASURED):
        sign, fit = direction(draft.catalog, term, scale)
        is_text = kind_of(draft.catalog, term) == "text" and not isinstance(part.clause, Sort)
        if sign and not (is_text or _is_foreign(draft, term, features + fit)):
            is_said = _is_said(draft, term)
            yield term, (*features, *fit, *(f"{use}, unsaid: {f}" for f in fit if not is_said))
    if isinstance(part.clause, Extreme) and scale.name == "number":
        has_head = bool(candidates.head(draft, part))
        reasons = [f"ranked by an implied count, of what follows: {has_head}"]
        shown = [p.noun for p in draft.after(part)[:1] if isinstance(p.noun, Field)]
        reasons += ["ranked by the count of a category" for f in shown if f.kind == "text"]
        yield _SOME_COUNT, tuple(reasons)


def _sorts(draft: Draft, sort: Sort) -> Options[Term]:
    shown = [show.term for _, show in draft.clauses(Show)]
    for place, term in enumerate(shown):
        if isinstance(term, Rows):
            term = next(iter(draft.catalog.labels(term.home) + draft.catalog.keys(term.home)), term)
        use, kind = "alphabet" if sort.alphabetical else "sorted", kind_of(draft.catalog, term)
        where = "only" if len(shown) == 1 else "first" if place == 0 else "later"
        if term.home or term == _SOME_COUNT:
            yield term, (f"{use}: {where} output", f"{use}: a {kind}")


def _date_parts(draft: Draft, part: Placed, name: str) -> Options[Field]:
    """A trend is by year where a column holds just that, and else by month."""
    kinds = TIMED if name in ("trend", "decade") else ("date",)
    for term, features in candidates.terms(draft, part, "dated", kinds):
        if isinstance(term, Field) and term.kind == "date":
            is_held = any(
                draft.catalog.profile(f).words == (name,) for f in draft.catalog.fields(term.home)
            )
            features += ("a part of a date that a column holds",) * is_held
            yield part_of(term, "month" if name == "trend" else name), features
        elif isinstance(term, Field) and kind_of(draft.catalog, term) in kinds:
            yield part_of(term, name) if name == "decade" else term, features


def _asked(draft: Draft, part: Placed, asked: ShowImplied) -> Options[Term]:
    catalog = draft.catalog
    if asked.scale and asked.scale.name == "age":
        for term, features in _scaled(draft, part, asked.scale, "asked"):
            is_date = isinstance(term, Field) and kind_of(catalog, term) in TIMED
            yield part_of(term, "age") if isinstance(term, Field) and is_date else term, features
    elif asked.scale or asked.word == "when":
        yield from _scaled(draft, part, asked.scale or scale_called("time"), "asked")
    elif asked.word == "where":
        exact = word_set("thesaurus", "places")
        places = exact | word_set("thesaurus", "surroundings")
        for term, features in candidates.terms(draft, part, "placed", ("text",)):
            if isinstance(term, Field) and places.intersection(catalog.profile(term).words):
                is_exact = exact.intersection(catalog.profile(term).words)
                yield (
                    term,
                    (*features, *["placed: by a word for the place itself"] * bool(is_exact)),
                )
    elif asked.word == "who":
        for table, where in candidates.tables_near(draft, draft.after(part) + draft.before(part)):
            if draft.names_one(table) and any("verb" in p.joint.kinds for p in draft.parts):
                continue  # the film is no answer to "who directed" it
            is_people = catalog.are_people(table)
            reasons = (
                f"{where} table",
                f"{len(catalog.labels(table))} labels",
                f"people, {is_people}",
            )
            yield Rows(table), tuple(f"who: {reason}" for reason in reasons)
    else:
        yield from _date_parts(draft, part, asked.word)


def _shared_field(draft: Draft, part: Placed) -> Field:
    """The price of "the lowest and the average price", or the amount of "how much was paid"."""
    if isinstance(head := candidates.head(draft, part), Field) and head.kind == "number":
        draft.note("takes the field that follows")
        return head
    later = [other for other in draft.after(part) if isinstance(other.term, Aggregate)]
    for other in (*later, *draft.before(part)):
        field = field_of(other.term)
        if field and kind_of(draft.catalog, field) in ("number", "year", "flag"):
            draft.note(f"shares the field of one {'after' if other in later else 'before'}")
            return field
    words = draft.catalog.table_words
    tables = (table for table, _ in candidates.tables_near(draft, draft.parts))
    amounts = (draft.catalog.amount(table) for table in tables if draft.is_echoed(words[table]))
    return draft.choose((amount, ("an amount by its verb",)) for amount in amounts if amount)
