"""Ties tests together: and, or, both, and comparisons with other rows."""

from __future__ import annotations

from itertools import takewhile

from semdb.english.composing import things
from semdb.english.composing.draft import Draft, Misfit, Options, Placed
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
    Top,
    compares,
    field_of,
    homes,
)
from semdb.english.parsing.clauses import Noun, Rival, Show, Test
from semdb.english.parsing.comparing import kind_of

_BREAKS = frozenset(("stop", "but", "and"))
Tests = list[tuple[Placed, Condition]]


def close_rivals(draft: Draft) -> None:
    """Gives "more than the average" and "older than" the rows that they are measured against."""
    for part, test in draft.clauses(Test)[::-1]:
        theirs = [
            p for p in draft.after(part)[:1] if "their" in p.joint.kinds and p.joint.name != "and"
        ]
        match test.condition:
            case Compare(_, _, Rival()) as compare if theirs:
                part.clause = Test(_within_group(draft, compare, *draft.take(theirs)), test.negated)
            case Compare(term, op, Rival(function, Field() as field, needs_rows)):
                scope = _rival_scope(draft, part, needs_rows)
                is_any = needs_rows and op != "=" and "some" in scope[0].joint.kinds
                if is_any and draft.either("rival is the weakest"):
                    function = "min" if function == "max" else "max"
                where = enclosed(draft, draft.take(scope), field)
                if function == "same" and isinstance(term, Field):
                    condition: Condition = Among(term, Query((field,), draft.links, where))
                else:
                    rival = Query((Aggregate(function, field),), draft.links, where)
                    condition = Compare(term, op, rival)
                part.clause = Test(condition, test.negated)


def connected(draft: Draft, parts: list[Placed]) -> tuple[Condition, ...]:
    """The tests among `parts` as conditions that must all hold."""
    runs: list[Tests] = [[]]
    kinds: frozenset[str] = frozenset()
    for part in parts:
        kinds |= part.joint.kinds
        if isinstance(part.clause, Test):
            runs += [[]] * bool("or" in kinds and runs[-1])
            runs[-1].append((part, part.clause.condition))
            kinds = frozenset()
    # "a and b or c and d" may be two pairs, or have its choice in the middle.
    sides = f"before: {len(runs[0]) > 1}, after: {len(runs[-1]) > 1}"
    if len(runs) > 1 and max(map(len, runs)) > 1 and draft.either("or is wide", sides):
        return (Junction("OR", tuple(all_of(_paired(draft, run)) for run in runs)),)
    tests = runs[0]
    for (_, first), *rest in runs[1:]:
        part, last = tests.pop()
        # In "a, b or c", the commas are part of the choice.
        while tests and _exclude_each_other(tests[-1][1], last, False):
            part, earlier = tests.pop()
            last = _either(earlier, last)
        tests += [(part, _either(last, first)), *rest]
    return _paired(draft, tests)


def enclosed(draft: Draft, scope: list[Placed], *known: Field) -> tuple[Condition, ...]:
    """Like `connected`, for the parts of a denial or a rival. None of them may go unused."""
    terms = [*known, *(test.term for part in scope for test in part.tests)]
    for field in (part.noun for part in scope if isinstance(part.noun, Field)):
        things.check_field(draft, field, terms)
    return connected(draft, scope)


def all_of(where: tuple[Condition, ...]) -> Condition:
    return where[0] if len(where) == 1 else Junction("AND", where)


def scope_after(draft: Draft, part: Placed) -> list[Placed]:
    """The tests and nouns that follow without a break."""

    def goes_on(other: Placed) -> bool:
        is_plain = isinstance(other.clause, Test | Noun) and not other.is_having
        return is_plain and not other.joint.kinds & _BREAKS

    return list(takewhile(goes_on, draft.after(part)))


def subject(draft: Draft) -> Field | Rows:
    """A category stands for itself, and a name or measurement for the row that has it."""
    for part in (*draft.of_kind(Show), *draft.parts):
        if isinstance(part.clause, Show) and (term := field_of(part.term)):
            is_measured = kind_of(draft.catalog, term) in ("number", "date")
            is_label = term.part == "name" or term in draft.catalog.labels(term.home)
            return Rows(term.home) if is_measured or is_label else term
        if part.home:
            return Rows(part.home)
    raise Misfit


def _within_group(draft: Draft, test: Compare, group: Placed) -> Condition:
    """As in "more than the average of their department"."""
    rows = Rows(test.term.home)
    rival = test.operand
    is_average = (rival.function, rival.field) == ("avg", test.term) and test.op in ("<", ">")
    if not (is_average and group.noun and draft.is_to_one(rows.home, group.home)):
        raise Misfit
    top = Top(Order(test.term, test.op == ">"), places="average", per=(group.noun,))
    return Among(rows, Query((rows,), draft.links, top=top))


def _rival_scope(draft: Draft, part: Placed, needs_rows: bool) -> list[Placed]:
    scope = scope_after(draft, part)
    tests = [test for other in scope for test in other.tests]
    if any(other.denies for other in scope):
        raise Misfit
    if not needs_rows:
        is_taken = not tests or draft.either("rival takes the tests", scope[0].joint.name)
        return scope if is_taken else []
    # It must begin as "Bob" or "any tower in Leeds" does.
    if tests and (isinstance(scope[0].term, Rows) or tests[0].op in ("in", "contains", "is")):
        return scope
    raise Misfit


def _paired(draft: Draft, tests: Tests) -> tuple[Condition, ...]:
    found: list[Condition] = []
    for part, condition in tests:
        if found and _exclude_each_other(found[-1], condition, draft.marked("both")):
            if part.joint.name == "in":  # "March to May" is no choice of two
                raise Misfit
            found[-1] = draft.choose(_pairings(draft, part, found[-1], condition))
        elif found and _pins_and_bounds(found[-1], condition):
            raise Misfit
        else:
            found.append(condition)
    return tuple(dict.fromkeys(found))


def _pins_and_bounds(one: Condition, other: Condition) -> bool:
    """Nobody asks for a height of 40 that is also over 30."""
    match one, other:
        case Compare(term, op), Compare(same, other_op) if term == same:
            return "=" in (op, other_op) and bool({op[0], other_op[0]} & {"<", ">"})
    return False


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
    if not first or {test.term for test in first} != {test.term for test in second}:
        return False
    a, b = sorted((first[0], second[0]), key=lambda test: test.op)
    if a.op[0] == "<" and b.op[0] == ">" and len(first + second) == 2:
        return says_both or _is_below(a, b)
    return says_both or len(first) > 1 or {a.op, b.op} <= {"in", "=", "is"}


def _is_below(ceiling: Compare, floor: Compare) -> bool:
    try:
        return bool(ceiling.operand < floor.operand)
    except TypeError:  # fields, queries and quartiles have no order
        return False


def _pairings(draft: Draft, part: Placed, one: Condition, other: Condition) -> Options[Condition]:
    """Two values of one field: rows with either, or things that have rows with each."""
    said = f"both: {draft.marked('both')}"
    shows = "figures" if any(isinstance(p.term, Aggregate) for p in draft.of_kind(Show)) else "rows"
    if not part.is_having:
        noun, [table, *_] = subject(draft), homes(other)
        if not draft.is_to_one(noun.home, table):
            pair = tuple(Some(noun.home, (table,), (each,)) for each in (one, other))
            yield Junction("AND", pair), (f"linked to each, {said}",)
        is_category = isinstance(noun, Field) and not draft.catalog.profile(noun).is_unique
        if is_category and noun != next(compares(other)).term:
            shared = (Among(noun, Query((noun,), draft.links, (each,))) for each in (one, other))
            yield Junction("AND", (*shared,)), (f"shared by each, {said}", f"shared, for {shows}")
    yield _either(one, other), (f"either, {said}", f"either, for {shows}")
