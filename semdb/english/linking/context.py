"""Weighs each mention by the others in its question."""

from __future__ import annotations

from collections import defaultdict

from semdb.english.catalog import Catalog
from semdb.english.joins import Joins
from semdb.english.linking.item import LINKED, Item

NEAR_THE_BEST = 0.5


def weigh(items: list[Item], catalog: Catalog) -> None:
    _sparse(items, catalog)
    _amounts(items)
    _enclosed(items)
    _rivalled(items)
    _supported([item for item in items if item.symbol in LINKED], catalog.joins)


def _kind(item: Item) -> str:
    return item.symbol if item.symbol in LINKED else "word"


def _sparse(items: list[Item], catalog: Catalog) -> None:
    """Of the columns that a word fits alike, one that is mostly empty is seldom meant."""
    for item in items:
        if item.symbol == "value" or (item.symbol == "column" and item.doubt):
            field = getattr(item.meaning, "field", item.meaning)
            item.add(*[f"{item.symbol} that is mostly empty"] * catalog.is_sparse(field))


def _amounts(items: list[Item]) -> None:
    """The "amount of orders" is their number, unless a column is called so."""
    columns = {item.end for item in items if item.symbol == "column" and item.is_exact}
    for item in items:
        if item.cue.endswith(("amount of", "quantity of")) and item.end - 1 in columns:
            item.add(*["a count by a column's name"] * (item.symbol == "count"))


def _enclosed(items: list[Item]) -> None:
    """The "first" of "first name" is seldom a word of its own."""
    wholes = {item.span: item.symbol for item in items if item.is_exact}
    for item in items:
        for (start, end), symbol in wholes.items():
            if start <= item.start and item.end <= end and item.span != (start, end):
                item.add(f"{_kind(item)} inside a longer {symbol}", "inside a longer match")
                break


def _rivalled(items: list[Item]) -> None:
    """A loose match counts for less where the same words have a plain meaning."""
    plain = defaultdict(set)
    for item in items:
        if not item.doubt and item.symbol not in ("string", "quoted"):
            plain[item.span].add(_kind(item))
    for item in (item for item in items if item.symbol in LINKED):
        rivals = plain[item.span] - (set() if item.doubt else {item.symbol})
        item.add(*(f"{item.doubt or 'whole'} {item.symbol} against a {r}" for r in sorted(rivals)))


def _supported(items: list[Item], joins: Joins) -> None:
    """Favours the tables that other words of the question point to."""
    best = {item.span: item.score for item in sorted(items, key=lambda item: item.score)}
    strong = defaultdict(list)
    for item in items:
        if item.score >= best[item.span] - NEAR_THE_BEST and item.doubt != "guessed":
            strong[item.symbol, item.meaning.home].append(item)

    def elsewhere(symbol: str, table: str, item: Item) -> bool:
        return any(o.end <= item.start or o.start >= item.end for o in strong[symbol, table])

    for item in items:
        home = item.meaning.home
        found = [symbol for symbol in LINKED if elsewhere(symbol, home, item)]
        if not found and any(elsewhere("table", hop.target, item) for hop in joins.hops(home)):
            found = ["neighbour"]
        item.add(*(f"{item.symbol} beside its {symbol}" for symbol in found))
