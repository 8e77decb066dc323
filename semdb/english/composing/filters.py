"""Ties tests together: and, or, not, both, and comparisons with other rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.meaning import (
    Aggregate,
    Among,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Query,
    Rows,
    Some,
    compares,
    field_of,
    homes,
)
from semdb.english.parsing.clauses import Noun, Rival, Show, Test, home_of
from semdb.english.parsing.comparing import kind_of
from semdb.english.weights import Features

_BREAKS = frozenset(("stop", "but", "and"))


def is_having(part: Placed) -> bool:
    return isinstance(part.clause, Test) and any(
        isinstance(test.term, Aggregate) for test in compares(part.clause.condition)
    )


def close_rivals(draft: Draft) -> None:
    """Gives "more than the average" and "older than" the rows that they are measured against."""
    for part in draft.of_kind(Test)[::-1]:
        match part.clause:
            case Test(Compare(term, op, Rival(function, field, needs_rows)), negated):
                scope = list(takewhile(_goes_on, draft.after(part)))
                has_tests = any(isinstance(other.clause, Test) for other in scope)
                if field is None or (needs_rows and not scope):
                    raise Misfit
                if needs_rows and not _names_rows(scope):
                    raise Misfit
                if has_tests and not needs_rows:
                    scope *= draft.either("rival takes the tests", scope[0].joint.name)
                if needs_rows and op != "=" and scope and "some" in scope[0].joint.kinds:
                    if draft.either("rival is the weakest"):
                        function = "min" if function == "max" else "max"
                where = connected(draft, _take(draft, scope))
                if function == "same" and isinstance(term, Field):
                    condition: Condition = Among(term, Query((field,), draft.links, where))
                else:
                    rival = Query((Aggregate(function, field),), draft.links, where)
                    condition = Compare(term, op, rival)
                part.clause = Test(condition, negated)


def close_negations(draft: Draft) -> None:
    for part in draft.parts[::-1]:
        if isinstance(part.clause, Test) and part.clause.negated:
            scope = [Placed(Test(part.clause.condition), part.joint)]
            scope += _take(draft, list(takewhile(_is_alternative, draft.after(part))))
        elif part.marks("not"):
            scope = _take(draft, _negated_scope(draft, part))
        else:
            continue
        part.clause = Test(draft.choose(_denials(draft, part, scope)))


def connected(draft: Draft, parts: list[Placed]) -> tuple[Condition, ...]:
    """The tests among `parts` as conditions that must all hold."""
    runs: list[list[tuple[Placed, Condition]]] = [[]]
    kinds: frozenset[str] = frozenset()
    for part in parts:
        kinds |= part.joint.kinds
        if isinstance(part.clause, Test):
            runs += [[]] * bool("or" in kinds and runs[-1])
            runs[-1].append((part, part.clause.condition))
            kinds = frozenset()
    # "a and b or c and d" may be two pairs, or have its choice in the middle.
    if len(runs) > 1 and max(map(len, runs)) > 1:
        if draft.either("or is wide", f"before: {len(runs[0]) > 1}, after: {len(runs[-1]) > 1}"):
            return (Junction("OR", tuple(_all_of(_paired(draft, run)) for run in runs)),)
    tests = runs[0]
    for (_, first), *rest in runs[1:]:
        part, last = tests.pop()
        # In "a, b or c", the commas are part of the choice.
        while tests and _exclude_each_other(tests[-1][1], last, False):
            part, earlier = tests.pop()
            last = _either(earlier, last)
        tests += [(part, _either(last, first)), *rest]
    return _paired(draft, tests)


def _paired(draft: Draft, tests: list[tuple[Placed, Condition]]) -> tuple[Condition, ...]:
    found: list[Condition] = []
    for part, condition in tests:
        if found and _exclude_each_other(found[-1], condition, draft.marked("both")):
            found[-1] = draft.choose(_pairings(draft, part, found[-1], condition))
        else:
            found.append(condition)
    return tuple(dict.fromkeys(found))


def _all_of(where: tuple[Condition, ...]) -> Condition:
    return where[0] if len(where) == 1 else Junction("AND", where)


def _names_rows(scope: list[Placed]) -> bool:
    """Whether it begins as "Bob" or "any tower in Leeds" does, and says which rows are meant."""
    tests = [t for p in scope if isinstance(p.clause, Test) for t in compares(p.clause.condition)]
    is_noun = isinstance(scope[0].term, Rows)
    return bool(tests) and (is_noun or tests[0].op in ("in", "contains", "is"))


def _goes_on(part: Placed) -> bool:
    return (
        isinstance(part.clause, Test | Noun)
        and not is_having(part)
        and not part.joint.kinds & _BREAKS
    )


def _is_alternative(part: Placed) -> bool:
    return isinstance(part.clause, Test) and part.joint.name == "or"


def _take(draft: Draft, scope: list[Placed]) -> list[Placed]:
    draft.parts = [part for part in draft.parts if part not in scope]
    return scope


def _negated_scope(draft: Draft, part: Placed) -> list[Placed]:
    scope = list(takewhile(_goes_on, draft.after(part)))
    if not scope:
        raise Misfit
    # The denial may end with its first test, or with the first rows that it speaks of.
    for end, other in enumerate(scope[1:], 1):
        if isinstance(other.clause, Test) and not _is_alternative(other):
            relation = draft.catalog.joins.relation(_subject(draft).home, home_of(other.clause))
            if draft.either(
                "denial ends", other.joint.name, f"before a test of the {relation} table"
            ):
                return scope[:end]
    return scope


def _denials(
    draft: Draft, part: Placed, scope: list[Placed]
) -> Iterator[tuple[Condition, Features]]:
    where = connected(draft, scope)
    things = [p.term.home for p in scope if isinstance(p.term, Rows)]
    tables = tuple(dict.fromkeys([*things, *(home for each in where for home in homes(each))]))
    for noun, place in _anchors(draft, part):
        about = (f"denied of the {place} {type(noun).__name__}",)
        is_direct = all(draft.is_to_one(noun.home, table) for table in tables)
        if where and is_direct:
            yield from [(_denied(where), (*about, "denied directly"))] * (len(where) == 1)
        elif set(tables) - {noun.home}:
            yield Not(Some(noun.home, tables, where)), (*about, "denied of linked rows")
        if isinstance(noun, Field) and where and not draft.catalog.profile(noun).is_unique:
            excluded = Query((noun,), draft.links, where)
            is_tested = any(test.term == noun for each in where for test in compares(each))
            if not is_tested:
                yield Not(Among(noun, excluded)), (*about, f"denied of a value, {bool(things)}")


def _denied(where: tuple[Condition, ...]) -> Condition:
    condition = _all_of(where)
    return condition.part if isinstance(condition, Not) else Not(condition)


def _anchors(draft: Draft, part: Placed) -> Iterator[tuple[Field | Rows, str]]:
    """What a clause may be said of: the noun before it, or the subject of the question."""
    nouns = [other.noun for other in draft.before(part) if other.noun]
    subject = _subject(draft)
    nouns = [subject if isinstance(n, Field) and n.home == subject.home else n for n in nouns]
    if nouns and nouns[0] != subject:
        yield nouns[0], "nearest"
    yield subject, "subject" if not nouns or nouns[0] == subject else "distant subject"


def _subject(draft: Draft) -> Field | Rows:
    """A category stands for itself, and a measurement for the row that has it."""
    for part in (*draft.of_kind(Show), *draft.parts):
        if term := field_of(part.term):
            is_measured = kind_of(draft.catalog, term) in ("number", "date")
            is_label = term.part == "name" or term in draft.catalog.labels(term.home)
            return Rows(term.home) if is_measured or is_label else term
        if part.term:
            return Rows(part.term.home)
    raise Misfit


def _either(one: Condition, other: Condition) -> Condition:
    match one, other:
        case Compare(term, "in", values), Compare(same, "in", more) if term == same:
            return Compare(term, "in", tuple(dict.fromkeys((*values, *more))))
        case Junction("OR", parts), _:
            return Junction("OR", (*parts, other))
    return Junction("OR", (one, other))


def _exclude_each_other(one: Condition, other: Condition, says_both: bool) -> bool:
    """Whether no single row can, or is meant to, meet the two."""
    if isinstance(one, Not) or isinstance(other, Not) or one == other:
        return False
    first, second = list(compares(one)), list(compares(other))
    if not first or not second or {test.term for test in first} != {test.term for test in second}:
        return False
    a, b = sorted((first[0], second[0]), key=lambda test: test.op)
    if a.op[0] == "<" and b.op[0] == ">" and len(first + second) == 2:
        return says_both or (type(a.operand) is type(b.operand) is not Query and _is_below(a, b))
    return says_both or len(first) > 1 or {a.op, b.op} <= {"in", "=", "is"}


def _is_below(ceiling: Compare, floor: Compare) -> bool:
    try:
        return bool(ceiling.operand < floor.operand)
    except TypeError:  # fields and quartiles have no order
        return False


def _pairings(
    draft: Draft, part: Placed, one: Condition, other: Condition
) -> Iterator[tuple[Condition, Features]]:
    """Two values of one field: rows with either, or things that have rows with each."""
    said = f"both: {draft.marked('both')}"
    shows = "figures" if any(isinstance(p.term, Aggregate) for p in draft.of_kind(Show)) else "rows"
    if not is_having(part):
        subject, [table, *_] = _subject(draft), homes(other)
        if not draft.is_to_one(subject.home, table):
            pair = tuple(Some(subject.home, (table,), (each,)) for each in (one, other))
            yield Junction("AND", pair), (f"linked to each, {said}",)
        is_tested = subject == next(compares(other)).term
        if isinstance(subject, Field) and not (
            is_tested or draft.catalog.profile(subject).is_unique
        ):
            query = Query((subject,), draft.links)
            shared = tuple(Among(subject, replace(query, where=(each,))) for each in (one, other))
            yield Junction("AND", shared), (f"shared by each, {said}", f"shared, for {shows}")
    yield _either(one, other), (f"either, {said}", f"either, for {shows}")
