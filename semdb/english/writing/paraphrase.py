"""One line that says how a question was read, in the names of the database."""

from __future__ import annotations

from datetime import date

from semdb.english.meaning import (
    FOLDS,
    Aggregate,
    Among,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Quartile,
    Query,
    Rows,
    Some,
    Term,
)
from semdb.english.writing.conditions import SIMILAR
from semdb.relations.phrases import as_list

_FUNCTIONS = {
    "sum": "total",
    "avg": "average",
    "max": "highest",
    "min": "lowest",
    "range": "range of",
    "stddev": "standard deviation of",
    "variance": "variance of",
    "percentage": "percentage for which",
}
_OPS = {
    "in": "is",
    "is": "is",
    "=": "is",
    "<>": "is not",
    ">": "is over",
    "<": "is under",
    ">=": "is at least",
    "<=": "is at most",
    "contains": "contains",
    "lists": "lists",
    "starts": "starts with",
    "ends": "ends with",
    "about": "is about",
}
_DATE_OPS = {">": "is after", "<": "is before", ">=": "is on or after", "<=": "is on or before"}


def paraphrase(query: Query, home: str = "") -> str:
    first = next((t for t in query.outputs if isinstance(t, Aggregate)), query.outputs[0])
    is_named, home = first.home == home, first.home
    outputs = [term for term in query.outputs if isinstance(term, Aggregate) or not query.groups]
    if not outputs:
        outputs = list(query.outputs)
    text = "the different " * query.distinct + as_list([_term(term, home) for term in outputs])
    if query.share:
        text = f"the percentage of {home} where {_all(query.share, home)}" + ", of those" * bool(
            query.where
        )
    elif not is_named and not any(isinstance(getattr(t, "of", t), Rows) for t in outputs):
        text += f" of {home}"
    text += f" for each of {query.joined[0]}" if query.joined else ""
    if query.across in FOLDS:
        fold, groups = _FUNCTIONS.get(query.across, query.across), _term(query.groups[-1], home)
        text = f"the {fold}, over {groups}, of {text}"
    text += ", as a percentage of all," * (query.across == "share")
    text += ", as a running total," * (query.across == "running")
    if query.groups and outputs != list(query.outputs):
        shown = [term for term in query.outputs if term not in outputs]
        text += f" for each {as_list([_term(term, home) for term in shown])}"
    text += f" where {_all(query.where, home)}" if query.where else ""
    text += f", if {_all(query.having, home)}" if query.having else ""
    if top := query.top:
        end = "highest" if top.order.descending else "lowest"
        place = {
            "first": f"the {top.count} {end}" if top.count > 1 else f"the {end}",
            "alone": f"place {top.count} by the {end}",
            "percent": f"the {top.count}% {end}",
            "ends": "the highest or lowest",
            "average": f"{'above' if top.order.descending else 'below'} the average",
        }[top.places]
        text += f", with {place} {_term(top.order.term, home).removeprefix('the ')}"
        text += f" in each {as_list([_term(t, home) for t in top.per])}" if top.per else ""
    orders = [_term(o.term, home) + ", descending" * o.descending for o in query.order]
    return text + (f", sorted by {', then '.join(orders)}" if orders else "")


def _term(term: Term, home: str) -> str:
    match term:
        case Rows(table):
            return table
        case Aggregate("count", Field() as field):
            return f"the number of different {_term(field, home)}"
        case Aggregate("count", Rows(table)):
            return f"the number of {table}"
        case Aggregate(_, Field() as field, Field() as other):
            return f"the correlation of {_term(field, home)} with {_term(other, home)}"
        case Aggregate(function, Field() as field):
            place = function[1:].isdigit() and f"percentile {function[1:]} of"
            return f"the {place or _FUNCTIONS.get(function, function)} {_term(field, home)}"
    assert isinstance(term, Field)
    path = [term.home] * (term.home != home) + [*(term.via.columns[:1] if term.via else ())]
    written = ".".join(filter(None, (*path, term.column, term.step)))
    if isinstance(term.other, tuple):
        return f"{written} is {' or '.join(map(repr, term.other))}"
    if term.other is not None:
        side = _term(term.other, home) if isinstance(term.other, Field) else term.other
        if term.part == "days until":
            return f"days from {written} to {side}"
        return f"{written} {term.part} {side}"
    if term.part == "name":
        return ".".join((*path, "full name"))
    if term.part == "age":
        return f"years since {written}"
    return f"{term.part.split()[0]} of {written}" if term.part else written


def _all(conditions: tuple[Condition, ...], home: str) -> str:
    return " and ".join(_condition(condition, home) for condition in conditions)


def _condition(condition: Condition, home: str) -> str:
    match condition:
        case Junction(word, parts):
            text = f" {word.lower()} ".join(_condition(part, home) for part in parts)
            return f"({text})"
        case Some(_, tables, where):
            return f"there are {tables[0]}" + f" with ({_all(where, tables[0])})" * bool(where)
        case Not(Compare(term, "in", (_, _, *_) as values)):
            return f"{_term(term, home)} is neither {' nor '.join(map(repr, values))}"
        case Not(Some() as some):
            return _condition(some, home).replace("there are", "there are no", 1)
        case Not(Compare(term, op) as test) if _OPS.get(op, "is").startswith("is"):
            return f"{_term(term, home)} is not{_predicate(test, home).removeprefix('is')}"
        case Not(part):
            return f"not ({_condition(part, home)})"
        case Among(term, query):
            return f"{_term(term, home)} is among ({paraphrase(query, home)})"
    return f"{_term(condition.term, home)} {_predicate(condition, home)}"


def _predicate(test: Compare, home: str) -> str:
    op, operand = _OPS.get(test.op, test.op), test.operand
    match operand:
        case None:
            return "is empty" if test.op == "null" else "is true"
        case tuple():
            return f"{op} {' or '.join(map(repr, operand))}"
        case str():
            return f"{op} {operand!r}" + f" (similarity {SIMILAR} or more)" * (test.op == "about")
        case Query():
            return f"{op} ({paraphrase(operand, home)})"
        case Field(kind=kind):
            return f"{_DATE_OPS.get(test.op, op) if kind == 'date' else op} {_term(operand, home)}"
        case Quartile(level):
            return f"{op} its {'upper' if level > 0.5 else 'lower'} quartile"
        case date():
            return f"{_DATE_OPS.get(test.op, op)} {str(operand).removesuffix(' 00:00:00')}"
    return f"{op} {operand}"
