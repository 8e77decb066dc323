"""The rules that say what to show, and how to group, rank and sort it."""

from __future__ import annotations

from dataclasses import replace

from semdb.english.linking.operators import scale_called
from semdb.english.meaning import FOLDS, Aggregate, Field, Rows
from semdb.english.parsing.clauses import Each, Extreme, Marker, Noun, Show, ShowImplied, Sort
from semdb.english.parsing.comparing import direction, kind_of
from semdb.english.parsing.parts import Made, Parts
from semdb.english.parsing.terms import MOST_PLACES, part_of


def show(parts: Parts) -> Made:
    yield (Show(parts.get("measure")),)


def per_row(parts: Parts) -> Made:
    """The "average cost per order" is just that of the orders."""
    measure = parts.get("measure")
    if getattr(measure, "function", "") in FOLDS and measure.home == parts.get("table").home:
        yield (Show(measure),)


def show_extreme(parts: Parts) -> Made:
    sign, features = direction(parts.catalog, parts.get("field"), parts.get("most"))
    if sign:
        yield Show(Aggregate("max" if sign > 0 else "min", parts.get("field"))), *features


def show_pending(parts: Parts) -> Made:
    """The first two of "the lowest, highest and average price"."""
    scale = parts.get("most")
    if scale is None or scale.is_plain:
        yield (Show(Aggregate(parts.get("total") or ("max" if scale.sign > 0 else "min"), None)),)


def show_implied(parts: Parts) -> Made:
    yield (ShowImplied(parts.meanings[0], parts.get("asked")),)


def fold(parts: Parts) -> Made:
    if parts.get("total") in FOLDS:
        yield (Marker(parts.get("total")),)


def show_all(parts: Parts) -> Made:
    yield (Marker("everything"),)


def listed(parts: Parts) -> Made:
    yield (Show(parts.get("table")),)


def thing(parts: Parts) -> Made:
    yield (Noun(parts.get("table")),)


def noun(parts: Parts) -> Made:
    yield (Noun(parts.get("field")),)


def extreme(parts: Parts) -> Made:
    top, term = parts.get("top"), parts.get("measure", "table")
    if term is None:
        yield (
            top,
            f"extreme of nothing named, on a {'plain' if top.scale.is_plain else 'named'} scale",
        )
        return
    if isinstance(term, Rows) and (top.scale.name != "number" or parts.get("top").count):
        return
    term = Aggregate("count", term) if isinstance(term, Rows) else term
    sign, features = direction(parts.catalog, term, top.scale)
    if sign:
        yield replace(top, term=term), *features, f"extreme of a {kind_of(parts.catalog, term)}"


def most_often(parts: Parts) -> Made:
    count, scale = parts.get("number"), scale_called("").times(-1 if parts.get("rarest") else 1)
    top = parts.get("top") or Extreme(None, scale, count and int(count))
    if top.scale.is_plain and 0 < (top.count or 1) <= MOST_PLACES:
        yield (replace(top, term=Aggregate("count", None)),)


def limit(parts: Parts) -> Made:
    count = parts.get("number")
    if count == int(count) and 0 < count <= 1000:
        yield (Marker("limit", int(count)),)


def each(parts: Parts) -> Made:
    term = parts.get("table", "field")
    kind = "part" if term is None else "table" if isinstance(term, Rows) else term.kind
    is_number = isinstance(term, Field) and kind_of(parts.catalog, term) == "number"
    if "count" in parts.symbols and not is_number:
        return
    if isinstance(term, Field) and "TIMESTAMP" in parts.catalog.profile(term).column.type:
        term = part_of(term, "day")  # each moment would be a group of its own
    is_amount = is_number and parts.catalog.has_many_values(term)
    yield Each(term, parts.get("part", "trend") or ""), f"each {kind}", *["each amount"] * is_amount


def sort(parts: Parts) -> Made:
    ways, term = parts.all("way", "alphabet"), parts.get("measure")
    if ways or "sort" in parts.symbols:
        descending = "down" in ways if ways else None
        kind = kind_of(parts.catalog, term) if term else "implied field"
        is_bare = not ways and parts.get("sort") == "by"
        features = [f"sort by a {kind}", *[f"sort by a {kind}, with 'by' alone"] * is_bare]
        yield Sort(term, descending, "alphabet" in parts.symbols), *features


def sort_between(parts: Parts) -> Made:
    """As in "from oldest to youngest"."""
    first, last = (getattr(end, "scale", end) for end in parts.meanings)
    if first.sign == -last.sign and not any(getattr(end, "count", 0) for end in parts.meanings):
        yield (Sort(None, scale=first),)


def marker(parts: Parts) -> Made:
    yield (Marker(parts.symbols[0], count=int(parts.meanings[0] == "next")),)
