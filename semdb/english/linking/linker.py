"""The indexes that link words to one database. They are built once, until the data changes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from semdb.english.catalog import Catalog
from semdb.english.linking.hops import Hops
from semdb.english.linking.index import Index
from semdb.english.linking.names import Names
from semdb.english.linking.operators import scale_called
from semdb.english.linking.values import Values
from semdb.english.meaning import Field
from semdb.relations.library import Library


class Linker:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.names = Names(catalog, [*catalog.profiles, *_ages(catalog)])
        self.index = Index(catalog)
        self.values = Values(catalog, self.index)

    @classmethod
    def of(cls, library: Library) -> Linker:
        return library.connection.remember("linker", lambda: cls(Catalog(library)))

    @cached_property
    def hops(self) -> Hops:
        return Hops(self.catalog)


def _ages(catalog: Catalog) -> Iterator[Field]:
    """An age can be asked for where a table has only the date of birth, or the like."""
    beginnings = set(scale_called("age").columns) - {"year", "date"}
    for table in catalog.tables:
        named = {field: catalog.profile(field).words for field in catalog.fields(table)}
        if not any("age" in words for words in named.values()):
            for field, words in named.items():
                if field.kind == "date" and beginnings.intersection(words):
                    yield replace(field, part="age", kind="number")
