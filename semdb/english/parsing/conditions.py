"""The rules that make conditions."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from typing import Any

from semdb.english.linking.operators import Scale
from semdb.english.linking.values import Value
from semdb.english.meaning import (
    Aggregate,
    Compare,
    Condition,
    Field,
    Junction,
    Not,
    Period,
    Quartile,
    Rows,
)
from semdb.english.parsing.clauses import Amount, How, ImpliedTest, Marker, Noun, Rival, Test
from semdb.english.parsing.comparing import compared, kind_of
from semdb.english.parsing.parts import Made, Parts
from semdb.english.parsing.terms import through
from semdb.world.climate import CLIMATE_FACTS


def compare(parts: Parts) -> Made:
    yield from _tested(parts, parts.get("compared"), parts.get("field") or _operands(parts)[0])


def outdo(parts: Parts) -> Made:
    """As in "older than Bob"."""
    if parts.get("compared").op[0] in "<>":
        yield from _tested(parts, parts.get("compared"), Rival("", needs_rows=True))


def outdo_linked(parts: Parts) -> Made:
    """As in "older than their manager"."""
    link = parts.catalog.link_of(parts.get("field"))
    if link and link.table == link.parent:
        yield (ImpliedTest(parts.get("compared"), parts.get("field")),)


def equal(parts: Parts) -> Made:
    [operand] = _operands(parts)
    further = parts.get("orelse")
    how = How(">=", further) if isinstance(further, Scale) else How(further or "=")
    if not isinstance(operand, Rival):
        yield from _tested(parts, how, operand, parts.get("field"))


def numbered(parts: Parts) -> Made:
    """As in "order 17"."""
    for key in parts.catalog.keys(parts.get("table").home)[:1]:
        yield from _tested(parts, How("="), Amount(parts.get("number")), key)


def within(parts: Parts) -> Made:
    low, high = _operands(parts)
    if type(low) is type(high) and isinstance(low, Amount | Period):
        yield from _tested(parts, How("between"), (low, high))


def how_often(parts: Parts) -> Made:
    how, times = parts.get("compared"), parts.get("times")
    if times == 1 and (how is None or how.op == ">="):
        yield (Marker("ever"),)
    if times != 1 or how is None or how.op != ">=":
        yield from _tested(parts, how or How("="), Amount(times), Aggregate("count", None))


def several(parts: Parts) -> Made:
    yield (Test(Compare(Aggregate("count", parts.get("table", "field")), ">", 1)),)


def same(parts: Parts) -> Made:
    field = parts.get("field")
    yield (Test(Compare(field, "=", Rival("same", field, needs_rows=True))),)


def has_value(parts: Parts) -> Made:
    value, field = parts.get("value"), parts.get("field")
    if field and field.via:
        value = _by_way_of(value, field)
    is_head = field and value.field.step and replace(field, step=value.field.step) == value.field
    if field and {field.step, value.field.step} <= set(CLIMATE_FACTS):
        field = replace(field, step=value.field.step)  # "a dry climate"
    if field in (None, value.field) or is_head:
        yield (
            Test(_has(value), parts.negated),
            *["hop beside its head"] * bool(is_head and not field.step),
        )


def has_text(parts: Parts) -> Made:
    field = parts.get("field")
    if field.kind == "text" and not field.step:
        yield (Test(Compare(field, "is", parts.get("quoted")), parts.negated),)


def through_value(parts: Parts) -> Made:
    """As in "whose manager is Kim"."""
    value = parts.get("value")
    if field := through(parts.catalog, parts.get("column"), value.field):
        yield Test(_has(_by_way_of(value, field))), f"value by a link: {bool(field.via)}"


def like(parts: Parts) -> Made:
    ops = [op for op in parts.all("like") if op != "contains"]
    yield from _tested(
        parts, How(ops[0] if ops else "contains"), parts.get("string"), *parts.all("field")
    )


def about(parts: Parts) -> Made:
    field = parts.get("field")
    if field is None or parts.catalog.is_prose(field):
        yield from _tested(parts, How("about"), parts.get("string"), field)


def empty(parts: Parts) -> Made:
    yield (Test(Compare(parts.get("field"), "null"), parts.negated),)


def none_left(parts: Parts) -> Made:
    """As in "out of stock" and "with no goals"."""
    field = parts.get("field")
    if kind_of(parts.catalog, field) == "number" and parts.catalog.profile(field).low == 0:
        yield (Test(Compare(field, "=", 0)),)
    elif parts.catalog.profile(field).has_none:
        yield (Test(Compare(field, "is", "none")),)


def filled(parts: Parts) -> Made:
    field, catalog = parts.get("field"), parts.catalog
    if kind_of(catalog, field) == "number" and catalog.profile(field).low == 0:
        yield Test(Compare(field, ">", 0)), "filled with more than nothing"
    elif catalog.profile(field).has_none:
        yield Test(Not(Compare(field, "is", "none"))), "filled with more than nothing"
    elif not (field.step or field.part):
        what = "link" if catalog.link_of(field) else field.kind
        yield (
            Test(Not(Compare(field, "null"))),
            f"filled {what}, with gaps: {catalog.has_gaps(field)}",
        )


def unfilled(parts: Parts) -> Made:
    """As in "not shipped", where there is a date for that."""
    field, catalog = parts.get("field"), parts.catalog
    is_event = field.kind == "date" or catalog.link_of(field)
    if is_event and not (field.part or field.step) and catalog.has_gaps(field):
        yield (Test(Compare(field, "null")),)


def flag(parts: Parts) -> Made:
    [field] = parts.meanings
    if field.kind == "flag":
        test = Compare(field, "true")
        yield (Test(Not(test) if "unflag" in parts.symbols else test),)


def vague(parts: Parts) -> Made:
    yield from _tested(parts, How(">=", parts.get("plain")), Quartile(0), parts.get("field"))


def _operands(parts: Parts) -> list[Any]:
    numbers = [Amount(number) for number in parts.all("number")]
    return parts.all("operand", "period") + numbers


def _tested(parts: Parts, how: How, operand: Any, term: Any = None) -> Made:
    term = term or parts.get("measure", "table")
    if isinstance(term, Rows) and (how.op, operand) == (">=", Amount(Decimal(1))):
        yield from [(Noun(term), "at least one")] * (not parts.negated)
        return
    if isinstance(term, Rows):
        term = Aggregate("count", term)
    term = term or getattr(operand, "field", None)
    if term is None:
        yield ImpliedTest(how, operand, parts.negated), f"implied, with {type(operand).__name__}"
        return
    for condition, features in compared(parts.catalog, term, how, operand):
        yield Test(condition, parts.negated), *features


def _by_way_of(value: Value, field: Field) -> Value:
    if value.field.table != field.table:
        return value
    also = value.also and _by_way_of(value.also, field)
    return replace(value, field=replace(value.field, via=field.via), also=also)


def _has(value: Value) -> Condition:
    test = Compare(
        value.field, value.op, value.spellings if value.op == "in" else value.spellings[0]
    )
    return Junction("AND", (test, _has(value.also))) if value.also else test
