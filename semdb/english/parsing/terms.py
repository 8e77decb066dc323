"""The rules that make fields, measures and the other parts of clauses."""

from __future__ import annotations

from dataclasses import replace

from semdb.english.catalog import Catalog
from semdb.english.linking.operators import scale_called
from semdb.english.meaning import Aggregate, Field, Kind, Places, Rows
from semdb.english.parsing.clauses import Amount, Extreme, How, Rival
from semdb.english.parsing.comparing import kind_of
from semdb.english.parsing.parts import Made, Parts

MOST_PLACES = 1_000_000


def full_name(parts: Parts) -> Made:
    first, last = parts.meanings
    if [first.field, last.field] == parts.catalog.labels(first.home) and last.op == "in":
        yield (replace(first, also=last),)


def column_of(parts: Parts) -> Made:
    field, table = parts.get("column"), parts.get("table")
    link = parts.catalog.link_of(field)
    if (parts.symbols[0] == "table" or "suffix" in parts.symbols) and not parts.is_compound:
        return
    if "naming" in parts.symbols and field.kind != "text":
        return
    if "suffix" in parts.symbols and field.kind == "flag":
        return
    if table is None or table.home == field.home:
        yield field, *["a loose column beside its table"] * bool(table and not parts.is_sure)
    elif link and link.parent == table.home:
        yield field, "link beside its parent"


def through_link(parts: Parts) -> Made:
    one, other = parts.meanings
    for first, second in ((one, other), (other, one)):
        if second.step and replace(second, step="") == first:
            yield second, "hop beside its head"
        elif (field := through(parts.catalog, first, second)) and field.via:
            yield (field,)


def through(catalog: Catalog, column: Field, field: Field) -> Field | None:
    """A parent's field by way of a link, which is kept where there are other ways to the parent."""
    link = catalog.link_of(column)
    if link is None or link.parent != field.home or field == column:
        return None
    return field if catalog.is_only_way(link) else replace(field, via=link)


def date_part(parts: Parts) -> Made:
    field = parts.get("column")
    if field.kind == "date" or (kind_of(parts.catalog, field), parts.get("part")) == (
        "year",
        "decade",
    ):
        yield (part_of(field, parts.get("part")),)


def part_of(field: Field, part: str) -> Field:
    kind: Kind = (
        "number" if part in ("year", "decade", "age") else "text" if part == "weekday" else "date"
    )
    return replace(field, part=part, kind=kind)


def itself(parts: Parts) -> Made:
    yield (parts.get("field"),)


def counted(parts: Parts) -> Made:
    noun = parts.get("table", "field")
    if not isinstance(noun, Field):
        yield (Aggregate("count", noun),)
        return
    is_amount = (
        parts.catalog.profile(noun).column.role == "number"
        and kind_of(parts.catalog, noun) == "number"
    )
    if (is_amount or noun.kind == "flag") and "distinct" not in parts.symbols:
        return
    about = f"{kind_of(parts.catalog, noun)}{', distinct' * ('distinct' in parts.symbols)}"
    yield Aggregate("count", noun), f"count the values of a {about}"
    if "distinct" not in parts.symbols and not (noun.step or parts.catalog.link_of(noun)):
        yield Aggregate("count", Rows(noun.home)), f"count the rows of a {about}"


def totalled(parts: Parts) -> Made:
    function, noun = parts.get("total"), parts.get("table", "field")
    if isinstance(noun, Rows):
        # "Total sales" is a count only if sales are rows.
        yield from [(Aggregate("count", noun),)] * (function == "sum" and parts.is_sure)
        if amount := parts.catalog.amount(noun.home):
            yield Aggregate(function, amount), "a table stands for its amount"
    elif kind_of(parts.catalog, noun) in ("number", "flag", "year") or (
        noun.kind == "date" and function == "median"
    ):
        yield Aggregate(function, noun), f"total of a {kind_of(parts.catalog, noun)}"


def amount_of(parts: Parts) -> Made:
    field = parts.get("field")
    if kind_of(parts.catalog, field) in ("number", "flag"):
        yield field, "amount as it stands"
        yield (
            Aggregate("sum", field),
            f"amount summed, adds up: {parts.catalog.adds_up(field)}",
            "amount summed",
        )


def literal(parts: Parts) -> Made:
    scale = parts.get("plain") or parts.get("unit")
    if parts.symbols[0] == "unit" and scale.name != "money":
        return
    if "period" in parts.symbols:
        yield (parts.get("period"),)
    elif scale is None or not scale.is_plain:
        yield (Amount(parts.get("number"), scale),)


def rival(parts: Parts) -> Made:
    scale = parts.get("most")
    if scale is None or scale.is_plain:
        function = parts.get("total") or ("max" if scale.sign > 0 else "min")
        yield (Rival(function, parts.get("field")),)


def superlative(parts: Parts) -> Made:
    """In "top three lowest" and "least expensive", the last word says what is measured."""
    scale, plain, count = (
        parts.all("most", "leading")[-1],
        parts.get("plain"),
        parts.get("number", "ordinal"),
    )
    if parts.symbols[:2] == ("most", "most") and scale.name == "time":
        return  # "highest first" sorts
    if plain and (plain.is_plain or not scale.is_plain):
        return
    if count is None or (count == int(count) and 0 < count <= MOST_PLACES):
        scale = plain.times(scale.sign) if plain else scale
        places: Places = "alone" if "ordinal" in parts.symbols else parts.get("percent") or "first"
        yield (Extreme(None, scale, count and int(count), places),)


def comparison(parts: Parts) -> Made:
    scale, plain = parts.get("more"), parts.get("plain")
    if scale is None:
        timely = scale_called("time") if "when" in parts.symbols else None
        yield (How(parts.meanings[0], timely),)
    elif plain is None or (scale.is_plain and not plain.is_plain):
        yield (How(">", plain.times(scale.sign) if plain else scale),)
