"""A comparison as a condition, if its two sides can be compared."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from semdb.english.catalog import Catalog
from semdb.english.linking.numbers import Quantity
from semdb.english.linking.operators import Scale
from semdb.english.meaning import (
    Aggregate,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Period,
    Quartile,
    Term,
    field_of,
)
from semdb.english.parsing.clauses import Amount, How, Rival
from semdb.english.weights import Features, score
from semdb.tables.schema import Link

TEXT_OPS = ("contains", "starts", "ends", "about")
UNIT_IN_DOUBT = "unit in doubt"
_CLOCK = ("day", "hour", "minute", "second")
"""Columns with these names say when, and those in the plural how long."""
_FLIPPED = {">": "<", "<": ">", ">=": "<=", "<=": ">="}


def kind_of(catalog: Catalog, term: Term) -> str:
    """count, code, year, date, number, flag or text."""
    field = field_of(term)
    if field is None or (isinstance(term, Aggregate) and term.function == "count"):
        return "count"
    profile = catalog.profile(field)
    if field.kind == "number":
        return "year" if profile.holds_years else "code" if profile.is_code else "number"
    return field.kind


def direction(catalog: Catalog, term: Term, scale: Scale) -> tuple[int, Features]:
    """1 if more of the scale is a higher value, -1 if a lower, 0 if it measures no such thing."""
    kind, field = kind_of(catalog, term), field_of(term)
    if kind in ("year", "date"):
        sign, generic = scale.sign * scale.dates, scale.name == "time"
    else:
        sign, generic = scale.sign * (scale.is_plain or kind != "count"), scale.is_plain
    sign *= kind != "flag" or isinstance(term, Aggregate)
    words = catalog.profile(field).words if field else ()
    if (field and field.column.lower() in _CLOCK) or (scale.is_plain and kind in ("year", "date")):
        words = ()
    fits = [column in words for column in scale.columns]
    fit = "fits best" if any(fits[:2]) else "fits" if any(fits) else "any" if generic else "foreign"
    features = (f"{'plain' if scale.is_plain else 'named'} scale {fit}", f"scale of a {kind}")
    return sign, (*features, *["scale fits the whole name"] * (words == scale.columns[:1]))


def compared(
    catalog: Catalog, term: Term, how: How, operand: Any
) -> Iterator[tuple[Condition, Features]]:
    kind, op = kind_of(catalog, term), how.op
    features: Features = ()
    if op in TEXT_OPS:
        if isinstance(term, Field) and (term.kind != "number" or not operand.isalpha()):
            yield Compare(term, op, operand), (f"text within a {kind}",)
        return
    if op == "between":
        yield from _between(catalog, term, *operand)
        return
    if scale := how.scale or getattr(operand, "scale", None):
        sign, features = direction(catalog, term, scale)
        if not sign:
            return
        features = features if how.scale else ()
        if unit := getattr(operand, "scale", None):
            features += (f"unit: {direction(catalog, term, unit)[1][0]}",)
        op = _FLIPPED.get(op, op) if sign < 0 and how.scale else op
    features += (f"{'equal' if op == '=' else 'compare'} {kind} with {type(operand).__name__}",)
    match operand:
        case Period(weekdays=(_, *_)):
            if kind == "date" and op == "=" and isinstance(term, Field):
                day = replace(term, part="weekday", kind="text")
                yield Compare(day, "in", operand.weekdays), features
        case Period() if kind in ("date", "year"):
            if kind == "date" or (operand.end - operand.start).days >= 365:
                yield _during(term, kind, op, operand), features
        case Amount(value) if kind == "text":
            if isinstance(term, Field) and op == "=":
                yield Compare(term, "in", (str(value),)), features
            elif isinstance(term, Field) and not (term.step or term.part):
                yield Compare(term, op, value), (*features, *_range(catalog, term, float(value)))
        case Amount(value) if kind != "date" and (
            kind != "flag" or value <= 1 or isinstance(term, Aggregate)
        ):
            field, values = field_of(term), [value]
            if isinstance(value, Quantity) and kind == "number" and field:
                values = value.measured_as(catalog.profile(field))
            features += (UNIT_IN_DOUBT,) * (len(values) > 1)
            fit = max((_range(catalog, term, float(each)) for each in values), key=score)
            yield from ((Compare(term, op, each), (*features, *fit)) for each in values)
        case Quartile() if kind in ("number", "date", "year") and isinstance(term, Field):
            if term.other is None:
                yield Compare(term, op, Quartile(0.75 if op == ">=" else 0.25)), features
        case Rival(function, field, needs_rows):
            if needs_rows and function != "same":
                function = "max" if op[0] == ">" else "min"
            rival_field = field or field_of(term)
            if rival_field is None or (kind == "text") != (rival_field.kind == "text"):
                return
            if (kind == "date") != (rival_field.kind == "date") or kind == "count":
                return
            if function != "same" and (
                kind == "text" or (kind == "date" and function not in ("min", "max"))
            ):
                return
            is_own = field in (None, field_of(term))
            rival = Rival(function, rival_field, needs_rows)
            yield Compare(term, op, rival), (*features, f"rival is its own: {is_own}")
        case Field() if isinstance(term, Field) and (link := _self_link(catalog, operand, term)):
            yield (
                Compare(term, op, replace(term, via=link)),
                (*features, "compare with a linked row"),
            )
        case Field() if (
            isinstance(term, Field) and operand != term and kind_of(catalog, operand) == kind
        ):
            yield Compare(term, op, operand), features


def _between(catalog: Catalog, term: Term, *ends: Any) -> Iterator[tuple[Condition, Features]]:
    low, high = sorted(ends, key=lambda end: end.start if isinstance(end, Period) else end.value)
    wraps = getattr(low, "yearless", False) and low != ends[0]  # "from November to March"
    low, high = (high, low) if wraps else (low, high)
    if isinstance(high, Amount) and isinstance(high.value, Quantity):  # "between 2 and 3 hours"
        least = Quantity(low.value)
        least.unit = getattr(low.value, "unit", "") if low.scale else high.value.unit
        low = replace(low, value=least)
    floors, ceilings = (
        compared(catalog, term, How(">="), low),
        compared(catalog, term, How("<="), high),
    )
    for (floor, features), (ceiling, _) in zip(floors, ceilings, strict=False):
        yield Junction("OR" if wraps else "AND", (floor, ceiling)), features


def _self_link(catalog: Catalog, column: Field, term: Field) -> Link | None:
    """As in "earns more than their manager"."""
    link = catalog.link_of(column)
    fits = link and link.table == link.parent == term.home and not catalog.profile(term).is_code
    return link if fits else None


def _during(term: Term, kind: str, op: str, period: Period) -> Condition:
    if period.yearless and isinstance(term, Field):
        return Compare(replace(term, part="month of year", kind="number"), op, period.start.month)
    start: Any = period.start
    end: Any = period.end
    if kind == "year":
        start, end = start.year, (end - timedelta(seconds=1)).year + 1
    inside = Junction("AND", (Compare(term, ">=", start), Compare(term, "<", end)))
    if kind == "year" and end == start + 1:
        return Compare(term, op, start)
    if op in ("=", "<>"):
        return inside if op == "=" else Not(inside)
    return Compare(term, ">=" if op[0] == ">" else "<", end if op in (">", "<=") else start)


def _range(catalog: Catalog, term: Term, value: float) -> Features:
    if not isinstance(term, Field):
        return ("count beyond the rows",) * (
            kind_of(catalog, term) == "count" and (value > 1000 or value != int(value))
        )
    profile = catalog.profile(term)
    if profile.low is None or profile.high is None:
        return ()
    reach = profile.high - profile.low
    if profile.low <= value <= profile.high:
        return ("number within range",)
    return ("number far from range",) * (not profile.low - reach <= value <= profile.high + reach)
