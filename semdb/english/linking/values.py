"""Words that are values of cells: exactly, in another form, misspelt, or as part of one."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from semdb.english.catalog import Catalog
from semdb.english.joints import is_operator, is_verb, joint_of
from semdb.english.linking.item import Item
from semdb.english.meaning import Field
from semdb.english.tokens import Question
from semdb.english.words import bases, fold, fold_sql, is_word, root, senses
from semdb.tables.quoting import quote

LONGEST_VALUE, MOST_TOKENS = 150, 16
MOST_TO_SCAN = 50_000
"""Columns with more values than this are matched exactly only."""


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
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._fields = [
            field
            for field, profile in catalog.profiles.items()
            if field.kind in ("text", "flag") and profile.column.kind in ("text", "choice", "uuid")
        ]
        parts = [self._read(place, field) for place, field in enumerate(self._fields)]
        self._all = pa.concat_tables(parts) if parts else None
        few = [part for part in parts if len(part) <= MOST_TO_SCAN]
        self._few = pa.concat_tables(few) if few else None

    def mentions(self, question: Question) -> Iterator[Item]:
        wanted: dict[str, list[tuple[int, int, str]]] = defaultdict(list)
        for start, end in spans(question):
            key = fold(question.span(start, end))
            for form, kind in self._forms(key).items():
                wanted[form].append((start, end, kind))
        for (key, field), spellings in self._cells(list(wanted)).items():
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
        cells = self._cells([first, last])
        for table in self._catalog.tables:
            keys = list(zip((first, last), self._catalog.labels(table), strict=False))
            if len(keys) == 2 and all(key in cells for key in keys):
                one, other = (Value(field, tuple(cells[key, field])) for key, field in keys)
                yield Item.of(
                    at, at + 1, "value", replace(one, also=other), "value, exact", "value, quoted"
                )

    def loose(self, question: Question, loose: list[tuple[int, int]]) -> Iterator[Item]:
        """For spans that are no value as they stand."""
        if self._few is None:
            return
        for start, end in loose:
            text = question.span(start, end)
            if not (key := fold(text)):
                continue
            for (_, field), spellings in self._cells(self._near(key)).items():
                yield self._item(question, start, end, field, spellings, "typo")
            for (_, field), spellings in self._cells(self._shortened(key)).items():
                if all("." in spelling for spelling in spellings):
                    yield self._item(question, start, end, field, spellings, "shortened")
            holding = pc.match_substring_regex(self._few["key"], f"(^| ){re.escape(key)}( |$)")
            rows = self._few.filter(holding).group_by("field", use_threads=False)
            for found in rows.aggregate([("text", "count")]).to_pylist():
                field = self._fields[found["field"]]
                kind = "part of prose" if self._catalog.profile(field).length > 40 else "part"
                if kind == "part of prose" and shape(question, start, end) == "plain":
                    continue
                item = self._item(question, start, end, field, [text], kind)
                item.meaning = Value(field, (text,), "contains")
                item.add(*["part of one value"] * (found["text_count"] == 1))
                yield item

    def is_messy(self, field: Field) -> bool:
        """Whether some of its values differ only in case or outer spaces."""
        return field in self._messy

    @cached_property
    def _messy(self) -> set[Field]:
        if self._few is None:
            return set()
        tidy = pc.utf8_lower(pc.utf8_trim_whitespace(self._few["text"]))
        counts = self._few.append_column("tidy", tidy).group_by(["field", "tidy"])
        counted = counts.aggregate([("text", "count")])
        # In codes of a letter or two, case counts.
        is_long = pc.greater(pc.utf8_length(counted["tidy"]), 2)
        repeated = counted.filter(pc.and_(pc.greater(counted["text_count"], 1), is_long))
        fields = (self._fields[place] for place in repeated["field"].unique().to_pylist())
        roles = {field: self._catalog.profile(field).column.role for field in fields}
        return {
            f for f in roles if roles[f] in ("category", "text") and not self._catalog.is_naming(f)
        }

    def _read(self, place: int, field: Field) -> pa.Table:
        cell, table = f"{quote(field.column)}::VARCHAR", self._catalog.tables[field.table]
        return self._catalog.library.connection.arrow(f"""
            SELECT {fold_sql("text")} AS key, text, {place} AS field
            FROM (SELECT DISTINCT {cell} AS text FROM {table.sql})
            WHERE length(text) <= {LONGEST_VALUE}""")

    def _cells(self, keys: list[str]) -> dict[tuple[str, Field], list[str]]:
        found = defaultdict(list)
        if keys and self._all is not None:
            rows = self._all.filter(pc.is_in(self._all["key"], pa.array(keys, pa.string())))
            for key, text, place in sorted(zip(*rows.to_pydict().values(), strict=True)):
                found[key, self._fields[place]].append(text)
        return found

    def _forms(self, key: str) -> dict[str, str]:
        forms = dict.fromkeys(sorted(senses("values").get(bases(key), ())), "synonym")
        if len(key) > 2 and key[-1].isalpha():
            forms |= dict.fromkeys(self._by_root.get(root(key), ()), "stem")
            numbers = (key + "s", key[:-1], key[:-2], key[:-3] + "y") if key[-1] == "s" else ()
            forms |= {form: "plural" for form in (*numbers, key + "s") if bases(form) == bases(key)}
        return forms | {key: "exact"} if key else {}

    @cached_property
    def _keys(self) -> list[str]:
        return [] if self._few is None else sorted(self._few["key"].unique().to_pylist())

    @cached_property
    def _by_root(self) -> dict[str, list[str]]:
        """For the categories alone, so that "failed" finds `fail`."""
        found = defaultdict(list)
        profiles = map(self._catalog.profile, self._fields)
        few = pa.array([n for n, p in enumerate(profiles) if p.column.distinct <= 20], pa.int32())
        if self._few is not None:
            for key in self._few.filter(pc.is_in(self._few["field"], few))["key"].unique():
                found[root(key.as_py())].append(key.as_py())
        return found

    def _near(self, key: str) -> list[str]:
        """Another number, or a real word that the cells lack, is no slip."""
        if len(key) < 4 or (is_word(key) and len(key) < 10):
            return []
        slips = 1 + (len(key) >= 9 and not is_word(key))
        near = process.extract(key, self._keys, scorer=OSA.distance, score_cutoff=slips, limit=3)
        digits = re.findall(r"\d", key)
        return [k for k, far, _ in near if far == near[0][1] and re.findall(r"\d", k) == digits]

    def _shortened(self, key: str) -> list[str]:
        """The keys whose words begin those of `key`, as "comp sci" does."""
        words = key.split()
        first = bisect_left(self._keys, key[:3])
        return [
            other
            for other in takewhile(
                lambda other: other.startswith(key[:3]), self._keys[first : first + 500]
            )
            if len(other.split()) == len(words) and all(map(str.startswith, words, other.split()))
        ]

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
        item = Item.of(start, end, "value", Value(field, tuple(texts)), *features)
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
