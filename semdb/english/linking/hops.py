"""Words for what no table holds: taught relations, and facts about places."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property

import pyarrow as pa

from semdb import world
from semdb.english.catalog import Catalog
from semdb.english.linking.item import Item
from semdb.english.linking.values import Value, shape, spans
from semdb.english.meaning import Field
from semdb.english.tokens import Question
from semdb.english.words import bases, fold, senses
from semdb.relations.taught import kept
from semdb.relations.taught.given import Given
from semdb.tables.quoting import quote
from semdb.world.climate import described

SAMPLE, MOST_ROWS, LONGEST_PHRASE = 300, 50_000, 4
SHORTEST_NAME, LONGEST_NAME = 5, 30
SURE_OF_NAMES, SURE_OF_CODES = 0.4, 0.85
_NOT_OF = {"city": {"capital"}, "region": {"capital", "population", "region"}}
_NOT_OF["country"] = {"country", "region"}
_PLACES = {"citi": "city", "town": "city", "countri": "country", "place": "any", "location": "any"}
_NAMED = ("continent", "country", "currency", "region", "coastal_or_inland")


class Hops:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._library = catalog, catalog.library
        connection = self._library.connection
        self._taught = [kept.read(connection, name) for name in kept.names(connection)]
        self._sample = cache(self._sample_of)
        self._heads = {given.name: self._likeliest_heads(given) for given in self._taught}

    def mentions(self, question: Question) -> Iterator[Item]:
        for start, end in spans(question):
            if end - start > LONGEST_PHRASE:
                continue
            key, form = fold(question.span(start, end)), shape(question, start, end)
            words = ("hop word",) * (end - start)
            for field, answers in self._from_teaching(key):
                yield _item(start, end, field, answers, "taught", *words)
            if self._library.world:
                for field, kind in self._places.items() if bases(key) in _PLACES else ():
                    if _PLACES[bases(key)] in (kind, "any"):
                        yield Item.of(start, end, "column", field, "column of such places")
                for fact, answers in _from_world(key, is_proper=form != "plain"):
                    for field, kind in self._fact_fields(fact):
                        if answers or not self._catalog.tables[field.table].find(fact):
                            yield _item(start, end, field, answers, f"fact of a {kind}", *words)

    def _from_teaching(self, key: str) -> Iterator[tuple[Field, tuple[str, ...]]]:
        for given in self._taught:
            is_flag = given.type == "BOOLEAN"
            kind = "number" if given.is_numeric else "flag" if is_flag else "text"
            answers = {a for a in given.labels or given.tails if bases(fold(a)) == bases(key)}
            noun = bases(given.noun)
            is_named = bases(key) in (noun, noun.rpartition(" ")[2], noun.removeprefix("is "))
            for head in self._heads[given.name]:
                field = replace(head, step=given.name, kind=kind)  # type: ignore[arg-type]
                if is_named:
                    yield field, ()
                if answers and kind == "text":
                    yield field, tuple(sorted(answers))

    def _likeliest_heads(self, given: Given) -> list[Field]:
        """The columns that hold most of its examples' heads, or else that are most like them."""
        texts = {f: p for f, p in self._catalog.profiles.items() if f.kind == "text"}
        heads = [head.lower() for head in given.heads]
        held = {field: self._count_in(field, heads) for field in texts} if heads else {}
        if most := max(held.values(), default=0):
            return [field for field, count in held.items() if count >= 0.7 * most]
        fields = [f for f, p in texts.items() if self._sample(f) and not p.is_code]
        if not heads:
            fields = [f for f in fields if texts[f].length > 20] or fields
        space = self._library.space
        if not fields or not space.available():
            return fields
        wanted = space.encode(pa.array(given.heads or given.labels)).mean(axis=0)
        near = {
            f: space.encode(pa.array(self._sample(f)[:30])).mean(axis=0) @ wanted for f in fields
        }
        return [field for field in fields if near[field] >= 0.7 * max(near.values())]

    def _count_in(self, field: Field, heads: list[str]) -> int:
        cell = f"lower(trim({quote(field.column)}::VARCHAR))"
        table = self._catalog.tables[field.table].sql
        query = f"SELECT count(DISTINCT {cell}) FROM {table} WHERE {cell} IN (SELECT unnest(?))"
        return self._library.connection.value(query, [heads])

    def _fact_fields(self, name: str) -> Iterator[tuple[Field, str]]:
        if any(given.name.lower() == name for given in self._taught):
            return
        for field, kind in self._places.items():
            if name not in _NOT_OF[kind]:
                is_number = world.FACTS[name].is_number
                yield replace(field, step=name, kind="number" if is_number else "text"), kind

    @cached_property
    def _places(self) -> dict[Field, str]:
        """The columns that hold cities, regions or countries."""
        found = {}
        for field, profile in self._catalog.profiles.items():
            is_name = profile.column.kind == field.kind == "text" and profile.length < LONGEST_NAME
            names = pa.array(self._sample(field) if is_name else [], pa.string())
            if len(names) and (places := world.link(names, title=field.column)):
                sure = places.fact("country")["confidence"].fill_null(0).to_numpy().mean()
                # Some home-made codes are bound to be those of places too.
                if sure >= (SURE_OF_CODES if profile.length < SHORTEST_NAME else SURE_OF_NAMES):
                    found[field] = places.kind
        return found

    def _sample_of(self, field: Field) -> list[str]:
        cell, table = quote(field.column), self._catalog.tables[field.table].sql
        texts = f"SELECT DISTINCT {cell}::VARCHAR AS text FROM (FROM {table} LIMIT {MOST_ROWS})"
        rows = self._library.connection.rows(f"""
            SELECT text FROM ({texts})
            WHERE text NOTNULL ORDER BY hash(text) LIMIT {SAMPLE}""")
        return [text for (text,) in rows]


def _item(start: int, end: int, field: Field, answers: tuple[str, ...], *features: str) -> Item:
    if answers:
        return Item.of(start, end, "value", Value(field, answers), "hop value", *features)
    return Item.of(start, end, "column", field, "hop column", *features)


def _from_world(key: str, is_proper: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Facts that the words name, or of which they are values."""
    if fact := _facts().get(bases(key)):
        yield fact, ()
    if classes := world.climates_meant(key) if len(key) > 2 else None:
        yield _climate(classes)
    for spelling in (key, *sorted(senses("values").get(bases(key), ()))):
        for fact, value in _named().get(spelling, ()):
            if is_proper or fact not in ("currency", "region"):
                yield fact, (value,)


def _climate(classes: set[str]) -> tuple[str, tuple[str, ...]]:
    """The plainest fact that has values for just these Köppen classes."""
    for fact in ("weather", "climate_group", "climate"):
        values = described(fact)
        wanted = {values[code] for code in classes}
        if classes == {code for code, value in values.items() if value in wanted}:
            return fact, tuple(sorted(wanted))
    return "koppen", tuple(sorted(classes))


@cache
def _facts() -> dict[str, str]:
    names = {bases(fold(name)): name for name in world.FACTS}
    return names | {
        "distance to the sea": "distance_to_sea",
        "distance from the sea": "distance_to_sea",
        "state": "region",
        "provinc": "region",
        "inhabitant": "population",
        "person": "population",
        "resident": "population",
    }


@cache
def _named() -> dict[str, list[tuple[str, str]]]:
    """A name is a country's before it is a region's."""
    found: dict[str, list[tuple[str, str]]] = {}
    for fact in _NAMED:
        for value in world.possible_values(fact):
            found.setdefault(fold(value), [(fact, value)])
    return found
