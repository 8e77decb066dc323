"""All the meanings that the runs of a question's tokens may have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from semdb.english.catalog import Catalog
from semdb.english.joints import Joints, joint_of
from semdb.english.linking.hops import Hops
from semdb.english.linking.item import Item, best_of_each_span
from semdb.english.linking.names import Names
from semdb.english.linking.numbers import numbers
from semdb.english.linking.operators import operators, scale_called
from semdb.english.linking.periods import periods
from semdb.english.linking.values import Values, shape, spans
from semdb.english.meaning import Field, Rows
from semdb.english.tokens import Question
from semdb.english.words import is_participle, word_set
from semdb.relations.library import Library

MOST_OF_A_SPAN, MARGIN = 7, 5.0
LONGEST_STRING = 6
LINKED = ("table", "column", "value")


class Linker:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.names = Names(catalog, [*catalog.profiles, *_ages(catalog)])
        self.values = Values(catalog)

    @classmethod
    def of(cls, library: Library) -> Linker:
        return library.connection.remember("linker", lambda: cls(Catalog.of(library)))

    @cached_property
    def hops(self) -> Hops:
        return Hops(self.catalog)


class Mentions:
    def __init__(self, linker: Linker, question: Question, hops: bool) -> None:
        self.linker, self.question = linker, question
        figures = list(numbers(question))
        values = list(linker.values.mentions(question))
        items = [*operators(question), *figures, *periods(question, figures), *values]
        items += linker.names.opposites(question)
        items += linker.hops.mentions(question) if hops else ()
        exact = {at for item in values if _has(item, "value, exact") for at in _within(item, 1)}
        names = list(linker.names.mentions(question))
        # A table's name is a phrase of its own, unless it ends a column's: "source airport".
        tables = {
            i.start
            for i in names
            if _has(i, "whole table") and not i.doubt and i.end == i.start + 1
        }
        tables -= {item.end for item in names if item.symbol == "column"}
        self.joints = Joints(
            question, lambda at: at not in tables and bool(self.echoes(at)), exact.__contains__
        )
        close = [item for item in names if item.doubt != "loose"]
        self.placed = {at for item in items + close for at in _within(item)}
        self._nouns = {i.start for i in (*close, *values) if i.symbol != "column" and not i.doubt}
        loose = [span for span in spans(question) if self._is_loose(*span)]
        items += [*names, *linker.values.loose(question, loose), *self._strings(items, loose)]
        items += linker.names.by_meaning(question, list(self._unknown(loose)))
        items += self._things()
        sure = [
            item
            for item in items
            if item.symbol not in ("string", "quoted") and item.doubt != "guessed"
        ]
        self.named = {at for item in sure for at in _within(item)}
        _mark_enclosed(items)
        _mark_rivalled(items)
        self._add_context(items)
        self.items = best_of_each_span(items, MOST_OF_A_SPAN, MARGIN)

    def echoes(self, at: int) -> set[str]:
        """The words of names that a token may stand for."""
        alike = self.linker.names.alike(self.question.tokens[at].key)
        return {word for words, kind in alike if kind != "contraction" for word in words}

    def strange(self) -> list[int]:
        """The tokens that have no plain meaning, and may not be passed over."""
        excuses = enumerate(self.joints.excuses)
        return [at for at, excuse in excuses if at not in self.placed and excuse in (None, "echo")]

    def _is_loose(self, start: int, end: int) -> bool:
        """Whether it is a short run that has a word of no plain meaning, or looks like a name."""
        tokens = self.question.tokens[start:end]
        if end - start > LONGEST_STRING or any(t.key in ",?;" for t in tokens):
            return False
        if any(joint_of(t.key) and not t.capital for t in (tokens[0], tokens[-1])):
            return False
        strange = [
            at not in self.placed and self.joints.excuses[at] in (None, "echo")
            for at in range(start, end)
        ]
        is_name = all(t.capital or t.kind != "word" or joint_of(t.key) for t in tokens)
        return any(strange) and (is_name or all(strange) or end - start == 2)

    def _unknown(self, loose: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        """Nouns, which the space may know. An adjective or a state is never guessed at."""
        tokens, nouns = self.question.tokens, self._nouns
        for start, end in loose:
            is_new = not self.placed.intersection(range(start, end))
            joint = joint_of(tokens[start - 1].key) if start else None
            is_state = joint == "is" or is_participle(tokens[end - 1].key)
            is_noun = not is_state and end not in nouns
            if is_new and is_noun and shape(self.question, start, end) == "plain":
                yield start, end

    def _strings(self, items: list[Item], loose: list[tuple[int, int]]) -> Iterator[Item]:
        """Text to be taken as typed: what is quoted, unknown, or follows "contains" or "about"."""
        question = self.question
        follows = {item.end for item in items if item.symbol in ("like", "about")}
        follows |= {
            at + 1 for at in follows if at < len(question) and question.tokens[at].key == "the"
        }
        for start, end in spans(question):
            tokens, form = question.tokens[start:end], shape(question, start, end)
            joins = [joint_of(token.key) and token.kind == "word" for token in tokens]
            is_free = start in follows and end - start <= 4 and (end - start == 1 or not any(joins))
            if form == "quoted" or is_free or (form != "plain" and (start, end) in loose):
                known = sum(at in self.placed for at in range(start, end)) if end - start > 1 else 0
                features = (f"string, {form}", *["string has a known word"] * known)
                yield Item.of(start, end, "string", question.span(start, end), *features)
            if form == "quoted":
                yield Item.of(start, end, "quoted", question.span(start, end))

    def _things(self) -> Iterator[Item]:
        for at, token in enumerate(self.question.tokens):
            if token.base in word_set("lexicon", "harmless", "things") and at not in self.placed:
                for table in self.linker.catalog.tables:
                    yield Item.of(at, at + 1, "table", Rows(table), "any table")

    def _add_context(self, items: list[Item]) -> None:
        """Favours the tables that other words of the question point to."""
        joins = self.linker.catalog.joins
        linked = [item for item in items if item.symbol in LINKED]
        best: dict[tuple[int, int], float] = {}
        for item in linked:
            best[item.start, item.end] = max(best.get((item.start, item.end), 0), item.score)
        strong = [item for item in linked if item.score >= best[item.start, item.end] - 0.5]
        places: dict[tuple[str, str], list[Item]] = {}
        for item in strong:
            places.setdefault((item.symbol, item.meaning.home), []).append(item)

        def elsewhere(symbol: str, table: str, item: Item) -> bool:
            others = places.get((symbol, table), ())
            return any(o.end <= item.start or o.start >= item.end for o in others)

        for item in linked:
            home = item.meaning.home
            found = [s for s in LINKED if elsewhere(s, home, item)]
            if not found and any(elsewhere("table", h.target, item) for h in joins.hops(home)):
                found = ["neighbour"]
            item.add(*(f"{item.symbol} beside its {symbol}" for symbol in found))


def _ages(catalog: Catalog) -> Iterator[Field]:
    """An age can be asked for where a table has only the date of birth, or the like."""
    beginnings = set(scale_called("age").columns) - {"year", "date"}
    for table in catalog.tables:
        named = {field: catalog.profile(field).words for field in catalog.fields(table)}
        if not any("age" in words for words in named.values()):
            for field, words in named.items():
                if field.kind == "date" and beginnings.intersection(words):
                    yield replace(field, part="age", kind="number")


def _mark_enclosed(items: list[Item]) -> None:
    """The "first" of "first name" is seldom a word of its own."""
    wholes = {
        (item.start, item.end): item.symbol
        for item in items
        if item.end - item.start > 1
        and _has(item, "whole column", "whole table", "value, exact", "period word")
        and not item.doubt
    }
    for item in items:
        for (start, end), symbol in wholes.items():
            if start <= item.start and item.end <= end and item.end - item.start < end - start:
                kind = item.symbol if item.symbol in LINKED else "word"
                item.add(f"{kind} inside a longer {symbol}", "inside a longer match")
                break


def _mark_rivalled(items: list[Item]) -> None:
    """A loose match counts for less where the same words have a plain meaning."""
    plain: dict[tuple[int, int], set[str]] = defaultdict(set)
    for item in items:
        if not item.doubt and item.symbol not in ("string", "quoted"):
            plain[item.start, item.end].add(item.symbol if item.symbol in LINKED else "word")
    for item in items:
        rivals = plain[item.start, item.end] - ({item.symbol} if not item.doubt else set())
        if item.symbol in LINKED:
            item.add(
                *(f"{item.doubt or 'whole'} {item.symbol} against a {r}" for r in sorted(rivals))
            )


def _has(item: Item, *endings: str) -> bool:
    return any(feature.endswith(endings) for feature in item.features)


def _within(item: Item, longest: int | None = None) -> range:
    return range(item.start, item.end) if item.end - item.start <= (longest or 99) else range(0)
