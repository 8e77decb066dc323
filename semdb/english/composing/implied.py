"""Supplies what a clause leaves unsaid: the field of "over 30", "the oldest" or "when"."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.joints import NO_JOINT
from semdb.english.linking.operators import Scale, scale_called
from semdb.english.meaning import (
    Aggregate,
    Field,
    Junction,
    Period,
    Rows,
    Term,
    compares,
    field_of,
)
from semdb.english.parsing.clauses import (
    Amount,
    Clause,
    Each,
    Extreme,
    ImpliedTest,
    Marker,
    Noun,
    Show,
    ShowImplied,
    Sort,
    Test,
    home_of,
)
from semdb.english.parsing.comparing import TEXT_OPS, compared, direction, kind_of
from semdb.english.parsing.terms import part_of, through
from semdb.english.weights import Features
from semdb.english.words import word_set

Options = Iterator[tuple[Clause, Features]]
_UNSAID = Aggregate("count", None)
MEASURED, TIMED = ("number", "year", "date"), ("year", "date")


def supply(draft: Draft) -> None:
    match [part.clause for part in draft.of_kind(Extreme)]:
        case [Extreme(None, scale, int(count)), Extreme(count=None)] if scale.is_plain:
            draft.of_kind(Extreme)[0].clause = Marker("limit", count)  # "top 3 with the most"
    _merge_sorts(draft)
    for part in draft.parts:
        match part.clause:
            case ImpliedTest() as test:
                part.clause = draft.choose(_tests(draft, part, test))
            case Extreme(None, scale) | Sort(None, scale=Scale() as scale):
                part.clause = draft.choose(_scaled(draft, part, scale, "ranked"))
            case Sort(None) as sort:
                part.clause = draft.choose(_sorts(draft, part, sort))
            case Each(None, name):
                part.clause = Each(draft.choose(_date_parts(draft, part, name)))
            case ShowImplied() as asked:
                part.clause = draft.choose(_asked(draft, part, asked))
            case Show(Aggregate(function, None)) if function != "count":
                part.clause = Show(Aggregate(function, _shared_field(draft, part)))
            case Show(Field(kind="number") as field) if part.joint.name == "and":
                _share_function(draft, part, field)
            case Noun(Field() as link):
                _follow_link(draft, part, link)
            case Marker("not") if not any(home_of(p.clause) for p in draft.after(part)[:1]):
                _supply_denied(draft, part)
    for part in draft.parts:
        if _UNSAID in _terms(part):
            _set_term(part, Aggregate("count", draft.choose(_counted(draft, part))))


def _merge_sorts(draft: Draft) -> None:
    """Joins up "top 3 ... by cost", "by cost, descending" and "by cost and date"."""
    for part in list(draft.parts):
        clause = part.clause
        last = next((p for p in draft.before(part) if not isinstance(p.clause, Noun)), None)
        ranked = [p for p in draft.of_kind(Extreme) if p.term is None]
        match last and last.clause, clause:
            case Sort(Field() | Aggregate()) as sort, Show(Field() | Aggregate() as term):
                if part.joint.name == "and" and draft.either("goes on sorting"):
                    part.clause = replace(sort, term=term)
                continue
            case Sort(term, None) as sort, Sort(None, descending, alphabetical, scale) if last:
                last.clause = Sort(term, descending, alphabetical, scale)
            case Sort(None) as sort, Sort(term, None) if last:
                last.clause = replace(sort, term=term)
            case Sort(term, None), Extreme(None, scale, None) if last and term:
                last.clause = Sort(term, scale=scale)  # "by cost, highest first"
            case Sort(scale=Scale()) | Extreme(), Extreme(None, Scale("time", -1), None) if last:
                if isinstance(top := last.clause, Extreme):
                    last.clause = Sort(top.term, scale=top.scale)  # "newest first"
            case _, Sort(term, None) if term and ranked:
                ranked[0].clause = replace(ranked[0].clause, term=term)  # type: ignore[call-arg]
            case _:
                continue
        draft.parts.remove(part)


def _head(draft: Draft, part: Placed) -> Field | Rows | None:
    """The noun that a clause is cut off from by adjectives, as in "over 3 open orders"."""
    for place, other in enumerate(draft.after(part)):
        if other.joint.name not in ("none", "all", "some", "or", "and") or other.noun:
            is_next = isinstance(other.clause, Noun) and other.joint.name == "none" and place
            return other.noun if is_next else None
    return None


def _beside(draft: Draft, part: Placed, kinds: tuple[str, ...]) -> Field | None:
    """In "salaries over 500" or "a high fee", no other field can be meant."""
    after = [p.noun for p in draft.after(part)[:1] if p.joint.name == "none"]
    before = [p.noun for p in draft.before(part)[:1] if part.joint.name in ("none", "is")]
    fields = (noun for noun in (*after, *before) if isinstance(noun, Field))
    return next((field for field in fields if kind_of(draft.catalog, field) in kinds), None)


def _candidates(
    draft: Draft, part: Placed, use: str, kinds: tuple[str, ...]
) -> Iterator[tuple[Term, Features]]:
    """The terms mentioned elsewhere, then the fields of those kinds in the question's tables."""
    catalog, found = draft.catalog, {}
    if beside := _beside(draft, part, kinds):
        yield beside, (f"{use}: the field beside it",)
        return
    for place, other in [*enumerate(draft.before(part)), *((-1, p) for p in draft.after(part))]:
        term = next(iter(_terms(other)), None)
        is_pending = isinstance(term, Aggregate) and not term.of and term.function != "count"
        if isinstance(term, Field | Aggregate) and term not in found and not is_pending:
            where = "just before" if place == 0 else "before" if place > 0 else "after"
            role = type(other.clause).__name__
            found[term] = (f"{use}: {role} {where}", f"{use}: said, ({part.joint.name})")
    nearest = [
        p for p in (*draft.after(part)[:1], *draft.before(part), *draft.after(part)) if p.noun
    ]
    named = dict.fromkeys(filter(None, (home_of(p.clause) for p in (*nearest, *draft.parts))))
    linked = (hop.target for table in named for hop in catalog.joins.hops(table))
    for place, table in enumerate(dict.fromkeys((*named, *linked))):
        fields = [f for f in catalog.fields(table) if kind_of(catalog, f) in kinds]
        where = "nearest" if place == 0 else "another" if table in named else "a linked"
        for field in fields:
            if kinds == TIMED and not _may_date(draft, part, field):
                continue
            alike = sum(kind_of(catalog, f) == kind_of(catalog, field) for f in fields)
            features = [f"{use}: of {where} table", f"{use}: one of {min(alike, 3)}"]
            features += ["implied field is echoed"] * draft.is_echoed(catalog.profile(field).words)
            features += [f"{use}: after a verb"] * (part.joint.name == "verb")
            found.setdefault(field, tuple(features))
    yield from found.items()


def _may_date(draft: Draft, part: Placed, field: Field) -> bool:
    """ "Sold in 1999" does not speak of the column installed_on."""
    catalog = draft.catalog
    telling = set(catalog.profile(field).words) - word_set("thesaurus", "vague")
    telling -= {*catalog.table_words[field.table], "day"}
    return "verb" not in part.joint.kinds or not telling or draft.is_echoed(telling)


def _tests(draft: Draft, part: Placed, test: ImpliedTest) -> Options:
    catalog, how, operand = draft.catalog, test.how, test.operand
    one = operand[0] if isinstance(operand, tuple) else operand
    scale = how.scale or getattr(one, "scale", None)
    use, kinds = "scaled" if scale and not scale.is_plain else "compared", MEASURED
    if how.op in TEXT_OPS:
        use, kinds = "topic" if how.op == "about" else "searched", ("text",)
    elif isinstance(one, Period):
        use, kinds = "dated", TIMED
    elif how.op == "=" and scale and scale.name != "age":
        use = "equalled in a unit"
    elif how.op == "=" and not scale:
        use, kinds = "equalled", ()
    if isinstance(one, Amount) and isinstance(rows := _head(draft, part), Rows):
        for condition, fit in compared(catalog, Aggregate("count", rows), how, operand):
            yield Test(condition, test.negated), (f"counts what follows, {use}", *fit)
    for term, features in _candidates(draft, part, use, kinds):
        field = field_of(term)
        if field and use == "topic" and not catalog.is_prose(field):
            continue
        if field and field in catalog.labels(field.home):
            features += (f"{use}: a label",)
        is_age = scale and scale.name == "age" and isinstance(one, Amount) and one.value < 1000
        if is_age and field and kind_of(catalog, field) in TIMED:
            features, term = features + direction(catalog, field, scale)[1], part_of(field, "age")
            features += ("age from a date",)
        for condition, fit in compared(catalog, term, how, operand):
            yield Test(condition, test.negated), features + fit


def _scaled(draft: Draft, part: Placed, scale: Scale, use: str) -> Options:
    use = f"{use} on a {'plain' if scale.is_plain else 'named'} scale"
    for term, features in _candidates(draft, part, use, MEASURED):
        sign, fit = direction(draft.catalog, term, scale)
        if sign:
            is_asked = isinstance(part.clause, ShowImplied)
            yield Show(term) if is_asked else replace(part.clause, term=term), features + fit  # type: ignore[call-arg]
    if isinstance(part.clause, Extreme) and scale.name == "number":
        yield (
            replace(part.clause, term=Aggregate("count", None)),
            (f"ranked by an implied count, of what follows: {bool(_head(draft, part))}",),
        )


def _sorts(draft: Draft, part: Placed, sort: Sort) -> Options:
    shown = [p.term for p in draft.of_kind(Show) if p.term]
    for place, term in enumerate(shown):
        if isinstance(term, Rows):
            known = draft.catalog.labels(term.home) or draft.catalog.keys(term.home)
            term = known[0] if known else term
        use, kind = "alphabet" if sort.alphabetical else "sorted", kind_of(draft.catalog, term)
        where = "only" if len(shown) == 1 else "first" if place == 0 else "later"
        yield replace(sort, term=term), (f"{use}: {where} output", f"{use}: a {kind}")


def _date_parts(draft: Draft, part: Placed, name: str) -> Iterator[tuple[Field, Features]]:
    for term, features in _candidates(draft, part, "dated", ("date",)):
        if isinstance(term, Field) and term.kind == "date":
            yield part_of(term, name), features


def _asked(draft: Draft, part: Placed, asked: ShowImplied) -> Options:
    catalog = draft.catalog
    if asked.scale:
        yield from _scaled(draft, part, asked.scale, "asked")
    elif asked.word == "when":
        yield from _scaled(draft, part, scale_called("time"), "asked")
    elif asked.word == "where":
        for term, features in _candidates(draft, part, "placed", ("text",)):
            if isinstance(term, Field) and word_set("thesaurus", "places") & set(
                catalog.profile(term).words
            ):
                yield Show(term), features
    elif asked.word == "who":
        named = dict.fromkeys(
            filter(None, (home_of(p.clause) for p in draft.after(part) + draft.before(part)))
        )
        linked = (hop.target for table in named for hop in catalog.joins.hops(table))
        for place, table in enumerate(dict.fromkeys((*named, *linked))):
            labels = len(catalog.labels(table))
            is_people = word_set("thesaurus", "people") & set(catalog.table_words[table])
            where = "nearest" if place == 0 else "another" if table in named else "a linked"
            features = (
                f"who: {where} table",
                f"who: {labels} labels",
                f"who: people, {bool(is_people)}",
            )
            yield Show(Rows(table)), features
    else:
        yield from ((Show(f), features) for f, features in _date_parts(draft, part, asked.word))


def _shared_field(draft: Draft, part: Placed) -> Field:
    if isinstance(head := _head(draft, part), Field) and head.kind == "number":
        draft.features.append("takes the field that follows")
        return head
    later = (p for p in draft.after(part) if isinstance(p.term, Aggregate))
    for other in (*later, *draft.before(part)):
        field = field_of(other.term)
        if field and kind_of(draft.catalog, field) in ("number", "year", "code", "flag"):
            draft.features.append(
                f"shares the field of one {'after' if other in draft.after(part) else 'before'}"
            )
            return field
    raise Misfit


def _share_function(draft: Draft, part: Placed, field: Field) -> None:
    """As in "the average height and weight"."""
    match next((p.clause for p in draft.before(part)), None):
        case Show(Aggregate(function, Field() as other)) if function != "count" and other != field:
            if draft.either("shares the function", kind_of(draft.catalog, field)):
                part.clause = Show(Aggregate(function, field))


def _follow_link(draft: Draft, part: Placed, column: Field) -> None:
    """In "the name of Kim's manager", the name is the manager's."""
    for other in draft.before(part):
        if isinstance(other.clause, Show) and isinstance(other.term, Field):
            field = through(draft.catalog, column, other.term)
            if field and field.via and "of" in draft.after(other)[0].joint.kinds:
                other.clause = Show(field)
                draft.features.append("shown by way of a link")


def _supply_denied(draft: Draft, part: Placed) -> None:
    """What "that Kim did not order" or "that were never used" denies."""
    before, after = draft.before(part), draft.after(part)
    if after and isinstance(after[0].clause, ImpliedTest | Extreme) or not before:
        return
    if isinstance(before[0].clause, Test | Noun) and "do" in part.joint.kinds and before[1:]:
        if draft.either("denies what is before it"):
            part.clause, before[0].clause = before[0].clause, part.clause
            return
    hops = draft.catalog.joins.hops(home_of(before[0].clause))
    children = [hop.target for hop in hops if hop.fans_out]
    words, several = draft.catalog.table_words, len(children) > 1
    child = draft.choose(
        (
            child,
            (f"denies a child, of several: {several}, echoed: {draft.is_echoed(words[child])}",),
        )
        for child in children
    )
    draft.parts.insert(draft.parts.index(part) + 1, Placed(Noun(Rows(child)), NO_JOINT))


def _counted(draft: Draft, part: Placed) -> Iterator[tuple[Field | Rows, Features]]:
    """What "how often" or "the most common" counts."""
    catalog, found = draft.catalog, {}
    use = f"count in {type(part.clause).__name__}"
    others = [p for p in draft.before(part) + draft.after(part) if not isinstance(p.clause, Marker)]
    if head := _head(draft, part):
        yield head, ("counts what follows",)
        return
    for other in others:
        if isinstance(term := other.term, Aggregate) and term.function == "count" and term.of:
            found[term.of] = (f"{use}: as counted elsewhere",)
    tables = dict.fromkeys(filter(None, (home_of(other.clause) for other in others)))
    for table in tables:
        children = [hop.target for hop in catalog.joins.hops(table) if hop.fans_out]
        is_lowest = not tables.keys() & children
        found.setdefault(Rows(table), (f"{use}: a named table, the lowest: {is_lowest}",))
        for child in (child for child in children if child not in tables):
            features = [f"{use}: one of {min(len(children), 3)} children"]
            features += ["counted table is echoed"] * draft.is_echoed(catalog.table_words[child])
            found.setdefault(Rows(child), tuple(features))
    yield from found.items()


def _terms(part: Placed) -> list[Term | None]:
    is_test = isinstance(part.clause, Test)
    return [test.term for test in compares(part.clause.condition)] if is_test else [part.term]


def _set_term(part: Placed, term: Term) -> None:
    match clause := part.clause:
        case Test(Junction(word, ends)):
            both = tuple(replace(end, term=term) for end in ends)
            part.clause = replace(clause, condition=Junction(word, both))
        case Test(condition):
            part.clause = replace(clause, condition=replace(condition, term=term))
        case _:
            part.clause = replace(clause, term=term)
