"""Words that are values of cells: exactly, in another form, misspelt, or as part of one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from semdb.english.catalog import Catalog
from semdb.english.joints import is_operator, is_verb, joint_of
from semdb.english.linking.index import Index
from semdb.english.linking.item import Item
from semdb.english.meaning import SEPARATOR, Field
from semdb.english.tokens import Question
from semdb.english.words import bases, fold, root, senses

MOST_TOKENS = 16


@dataclass(frozen=True)
class Value:
    field: Field
    spellings: tuple[Any, ...]
    op: str = "in"
    also: Value | None = None
    """The surname that goes with a first name."""

    @property
    def home(self) -> str:
        return self.field.home


class Values:
    def __init__(self, catalog: Catalog, index: Index) -> None:
        self._catalog, self._index = catalog, index

    def mentions(self, question: Question) -> Iterator[Item]:
        wanted: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
        for start, end in spans(question):
            key = fold(question.span(start, end))
            for form, kind in self._forms(key).items():
                wanted[form].append((start, end, kind))
        for (key, field), spellings in self._index.cells(list(wanted)).items():
            for start, end, kind in wanted[key]:
                if self._is_meant(question, start, end, kind, field):
                    yield self._item(question, start, end, field, spellings, kind)

        for at, token in enumerate(question.tokens):
            if token.kind == "quoted" and len(words := fold(token.text).split()) == 2:
                yield from self._full_names(at, *words)

    def months(self, periods: list[Item]) -> Iterator[Item]:
        """March is a value where a column numbers the months."""
        for item in (item for item in periods if item.meaning.yearless):
            for field, profile in self._catalog.profiles.items():
                if profile.words[-1:] == ("month",) and 1 <= (profile.high or 0) <= 12:
                    month = Value(field, (item.meaning.start.month,), "=")
                    yield Item.of(*item.span, "value", month, "value, exact", "value, a month")

    def _full_names(self, at: int, first: str, last: str) -> Iterator[Item]:
        """A quoted name, where a table keeps its two parts apart."""
        cells = self._index.cells([first, last])
        for table in self._catalog.tables:
            keys = list(zip((first, last), self._catalog.labels(table), strict=False))
            if len(keys) == 2 and all(key in cells for key in keys):
                one, other = (Value(field, tuple(cells[key, field])) for key, field in keys)
                yield Item.of(
                    at, at + 1, "value", replace(one, also=other), "value, exact", "value, quoted"
                )

    def loose(self, question: Question, loose: list[tuple[int, int]]) -> Iterator[Item]:
        """For spans that are no value as they stand."""
        for start, end in loose:
            text = question.span(start, end)
            if not (key := fold(text)):
                continue
            for (_, field), spellings in self._index.cells(self._index.near(key)).items():
                yield self._item(question, start, end, field, spellings, "typo")
            for (_, field), spellings in self._index.cells(self._index.shortened(key)).items():
                if all("." in spelling for spelling in spellings):
                    yield self._item(question, start, end, field, spellings, "shortened")
            # "Maples" are within "red maple", and "part time" within "parttime staff".
            forms = dict.fromkeys((text, text.removesuffix("s"), text.replace(" ", "")))
            holders = (
                (form, list(self._index.holding(fold(form)))) for form in forms if fold(form)
            )
            text, columns = next(((form, found) for form, found in holders if found), ("", []))
            for field, count in columns:
                kind = "part of prose" if self._catalog.profile(field).length > 40 else "part"
                if kind == "part of prose" and shape(question, start, end) == "plain":
                    continue
                item = self._item(question, start, end, field, [text], kind)
                item.meaning = Value(field, (text,), "contains")
                item.add(*["part of one value"] * (count == 1))
                yield item

    def _forms(self, key: str) -> dict[str, str]:
        forms = dict.fromkeys(sorted(senses("values").get(bases(key), ())), "synonym")
        if len(key) > 2 and key[-1].isalpha():
            forms |= dict.fromkeys(self._index.by_root.get(root(key), ()), "stem")
            numbers = (key + "s", key[:-1], key[:-2], key[:-3] + "y") if key[-1] == "s" else ()
            forms |= {form: "plural" for form in (*numbers, key + "s") if bases(form) == bases(key)}
        return forms | {key: "exact"} if key else {}

    def _is_meant(self, question: Question, start: int, end: int, kind: str, field: Field) -> bool:
        tokens = question.tokens[start:end]
        if all(joint_of(token.key) and not token.capital for token in tokens):
            return False
        # In a column of names or codes, "go" and "belong" are words of the question.
        is_many = self._catalog.profile(field).column.distinct > 30
        is_plain = is_verb(tokens[0].key) or is_operator(tokens[0].key)
        if is_many and end - start == 1 and not tokens[0].capital and is_plain:
            return False
        # `F` is female only where the column is about that.
        about_sex = {"sex", "gender", "male"} & set(self._catalog.profile(field).words)
        is_sex = {"m", "f"} & senses("values").get(tokens[0].base, set())
        return not (kind == "synonym" and is_sex and not about_sex)

    def _item(
        self, question: Question, start: int, end: int, field: Field, texts: list[str], kind: str
    ) -> Item:
        first, profile = question.tokens[start], self._catalog.profile(field)
        # `A+` and `A-` fold alike, so the spelling that was typed wins.
        typed = question.typed[first.start + (first.kind == "quoted") :].casefold()
        as_typed = [text for text in texts if typed.startswith(text.strip().casefold())]
        if as_typed and kind == "exact":
            longest = max(len(text.strip()) for text in as_typed)
            texts = [text for text in as_typed if len(text.strip()) == longest]
            while end < len(question) and question.tokens[end].end <= first.start + longest:
                end += 1
        role = "label" if field in self._catalog.labels(field.table) else profile.column.role
        features = [f"value, {kind}", f"value, {shape(question, start, end)}", f"value of {role}"]
        features += [f"{shape(question, start, end)} value of {role}"]
        features += [f"value word, {kind}"] * min(end - start - 1, 4)
        is_tag = field in self._index.lists and not re.search(SEPARATOR, texts[0])
        value = Value(field, tuple(texts), "lists" if is_tag else "in")
        item = Item.of(start, end, "value", value, *features)
        item.doubt = "" if kind in ("exact", "plural") else "loose"
        return item


def spans(question: Question) -> Iterator[tuple[int, int]]:
    """The runs of tokens that could be a value."""
    tokens = question.tokens
    for start, first in enumerate(tokens):
        if first.kind == "mark" or question.is_glued(start):
            continue
        for end in range(start + 1, min(start + MOST_TOKENS, len(tokens)) + 1):
            if end - start > 1 and "quoted" in (first.kind, tokens[end - 1].kind):
                break
            if tokens[end - 1].kind != "mark" and not question.is_glued(end):
                yield start, end


def shape(question: Question, start: int, end: int) -> str:
    tokens = question.tokens[start:end]
    if tokens[0].kind == "quoted":
        return "quoted"
    if all(token.kind != "word" for token in tokens):
        return "digits"
    return "capital" if any(token.capital for token in tokens) else "plain"
