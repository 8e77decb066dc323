"""The rules that work something out from columns: sums and ratios of two, rates and spreads."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from semdb.english.catalog import Catalog
from semdb.english.meaning import Aggregate, Field
from semdb.english.parsing.comparing import kind_of
from semdb.english.parsing.parts import Made, Parts


def formula(parts: Parts) -> Made:
    one, other = parts.all("column", "number")
    op = parts.get("sign", "worked", "per")
    if "per" in parts.symbols and not parts.catalog.has_many_values(other):
        return
    if op == "minus" and one.kind == "date":
        one, other, op = other, one, "days until"
        if "worked" in parts.symbols:  # "the difference between the start and the end"
            one, other = other, one
    if field := _joined(parts.catalog, one, op, other):
        yield field, *["formula with a parent's column"] * bool(field.vias)


def correlation(parts: Parts) -> Made:
    one, other = parts.all("field")
    are_numbers = all(kind_of(parts.catalog, f) in ("number", "year") for f in (one, other))
    if are_numbers and one != other and one.table == other.table and not (one.vias or other.vias):
        yield (Aggregate("corr", one, other),)


def spread(parts: Parts) -> Made:
    """As in "the difference between the highest and the lowest price"."""
    one, other = parts.all("most")
    field = parts.get("field")
    if parts.get("worked") == "minus" and one.sign != other.sign and field.kind == "number":
        yield (Aggregate("range", field),)


def percentile(parts: Parts) -> Made:
    place, field = parts.get("ordinal"), parts.get("field")
    if 0 < place < 100 and kind_of(parts.catalog, field) in ("number", "year"):
        yield (Aggregate(f"p{place}", field),)


def rate(parts: Parts) -> Made:
    """As in "survival rate" and "the share of failed inspections"."""
    field, value, table = parts.get("field"), parts.get("value"), parts.get("table")
    if value and value.op == "in" and not (value.also or value.field.step):
        field = replace(value.field, part="is", other=value.spellings, kind="flag")
    if field and field.kind == "flag" and (table is None or table.home == field.home):
        yield (Aggregate("percentage", field),)


def _joined(catalog: Catalog, one: object, op: str, other: Field | Decimal) -> Field | None:
    """Of two columns in one row, or in a row and its parent."""
    kinds = ("date",) if op == "days until" else ("number", "year")
    fields = [side for side in (one, other) if isinstance(side, Field)]
    if not isinstance(one, Field) or one == other or other == 0:
        return None
    if any(f.step or f.part or f.via or kind_of(catalog, f) not in kinds for f in fields):
        return None
    if isinstance(other, Field) and other.home != one.home:
        links = (hop.link for hop in catalog.joins.hops(one.home) if hop.target == other.home)
        link = next(filter(catalog.is_only_way, links), None)
        if link is None:
            return None
        if link.table == one.home:
            other = replace(other, via=link)
        else:
            one = replace(one, via=link)
    return replace(one, part=op, other=other, kind="number")
