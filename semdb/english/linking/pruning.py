"""Drops the mentions that a plainer one of the same words makes needless."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from semdb.english.catalog import Catalog
from semdb.english.linking.item import Item

_FAR = frozenset(
    ("column word, stem", "column lacks last telling word", "table lacks last vague word")
)


def less_idle(catalog: Catalog, names: list[Item]) -> list[Item]:
    """Where "site" names a table, its synonyms and the one link to it add no reading."""
    tables = {i.span: i.meaning.home for i in names if i.symbol == "table" and i.is_exact}

    def is_idle(item: Item) -> bool:
        link = catalog.link_of(item.meaning) if item.symbol == "column" else None
        is_link = link and link.parent == tables[item.span] and catalog.is_only_way(link)
        is_far = item.doubt == "partial" and not _FAR.isdisjoint(item.features)
        return item.doubt == "loose" or is_far or bool(is_link)

    wholes = [item.span for item in names if item.symbol == "column" and item.is_exact]

    def is_inside(item: Item) -> bool:
        """In "job level", the job is no role if a column is called just that."""
        around = (span for span in wholes if span != item.span)
        return bool(item.doubt) and any(a <= item.start and item.end <= b for a, b in around)

    return [i for i in names if not ((i.span in tables and is_idle(i)) or is_inside(i))]


def less_held(catalog: Catalog, hops: Iterable[Item], stored: list[Item]) -> Iterator[Item]:
    """What the tables hold comes before what is predicted: in the row's own, or in one of such
    things, as a linked table of countries is."""

    def is_spelt(item: Item) -> bool:
        is_whole = item.symbol == "value" or f"whole {item.symbol}" in item.features
        return is_whole and f"{item.symbol} word, synonym" not in item.features

    def settles(item: Item, table: str) -> bool:
        home = item.meaning.home
        if home == table:
            return item.symbol != "table"
        names_rows = item.symbol == "table" or (
            item.symbol == "value" and item.is_exact and catalog.is_naming(item.meaning.field)
        )
        return names_rows and bool(catalog.joins.trees(frozenset((home, table))))

    spelt = list(filter(is_spelt, stored))
    for hop in hops:
        rivals = [item for item in spelt if item.span == hop.span]
        if not any(settles(item, hop.meaning.home) for item in rivals):
            hop.add(*["predicted, though another table holds it"] * bool(rivals))
            yield hop
