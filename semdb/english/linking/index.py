"""The texts of a database's cells, to be looked up whole, in part or misspelt."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from semdb.english.catalog import FEW, Catalog
from semdb.english.meaning import SEPARATOR, Field
from semdb.english.words import fold_sql, is_word, root
from semdb.tables.quoting import quote

LONGEST_VALUE = 150
MOST_TO_SCAN = 50_000
"""Columns with more values than this are matched exactly only."""
FEWEST_LISTS = 0.25
"""The share of a column's values that must be lists, for it to be a column of lists."""


class Index:
    """A key is a text without case, accents or punctuation."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._fields = [
            field
            for field, profile in catalog.profiles.items()
            if field.kind in ("text", "flag") and profile.column.kind in ("text", "choice", "uuid")
        ]
        self.lists: set[Field] = set()
        """The columns whose cells list several tags. Each tag is looked up as a text of its own."""
        parts = [self._read(place, field) for place, field in enumerate(self._fields)]
        empty = pa.schema({"key": pa.string(), "text": pa.string(), "field": pa.int32()})
        self._all = pa.concat_tables([empty.empty_table(), *parts])
        self._few = pa.concat_tables(
            [empty.empty_table(), *(part for part in parts if len(part) <= MOST_TO_SCAN)]
        )

    def cells(self, keys: list[str]) -> dict[tuple[str, Field], list[str]]:
        """The spellings of each key, in each column that has it."""
        found = defaultdict(list)
        if keys:
            rows = self._all.filter(pc.is_in(self._all["key"], pa.array(keys, pa.string())))
            for key, text, place in sorted(zip(*rows.to_pydict().values(), strict=True)):
                found[key, self._fields[place]].append(text)
        return found

    def holding(self, key: str) -> Iterator[tuple[Field, int]]:
        """The columns that have these words within a value, and in how many values."""
        matches = pc.match_substring_regex(self._few["key"], f"(^| ){re.escape(key)}( |$)")
        rows = self._few.filter(matches).group_by("field", use_threads=False)
        for found in rows.aggregate([("text", "count")]).to_pylist():
            yield self._fields[found["field"]], found["text_count"]

    def near(self, key: str) -> list[str]:
        """Another number, or a real word that the cells lack, is no slip."""
        if len(key) < 4 or (is_word(key) and len(key) < 10):
            return []
        slips = 1 + (len(key) >= 9 and not is_word(key))
        near = process.extract(key, self._keys, scorer=OSA.distance, score_cutoff=slips, limit=3)
        digits = re.findall(r"\d", key)
        return [k for k, far, _ in near if far == near[0][1] and re.findall(r"\d", k) == digits]

    def shortened(self, key: str) -> list[str]:
        """The keys whose words begin those of `key`, as "comp sci" does."""
        words, first = key.split(), bisect_left(self._keys, key[:3])
        alike = takewhile(lambda other: other.startswith(key[:3]), self._keys[first : first + 500])
        return [
            other
            for other in alike
            if len(other.split()) == len(words) and all(map(str.startswith, words, other.split()))
        ]

    @cached_property
    def by_root(self) -> dict[str, list[str]]:
        """For the categories alone, so that "failed" finds `fail`."""
        found = defaultdict(list)
        profiles = map(self._catalog.profile, self._fields)
        few = pa.array([n for n, p in enumerate(profiles) if p.column.distinct <= FEW], pa.int32())
        for key in self._few.filter(pc.is_in(self._few["field"], few))["key"].unique().to_pylist():
            found[root(key)].append(key)
        return found

    def is_messy(self, field: Field) -> bool:
        """Whether some of its values differ only in case or outer spaces."""
        return field in self._messy

    @cached_property
    def _messy(self) -> set[Field]:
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

    @cached_property
    def _keys(self) -> list[str]:
        return sorted(self._few["key"].unique().to_pylist())

    def _read(self, place: int, field: Field) -> pa.Table:
        cell, table = f"{quote(field.column)}::VARCHAR", self._catalog.tables[field.table]

        def read(texts: str) -> pa.Table:
            return self._catalog.library.connection.arrow(f"""
                SELECT {fold_sql("text")} AS key, text, {place} AS field
                FROM ({texts}) WHERE length(text) <= {LONGEST_VALUE}""")

        texts = f"SELECT DISTINCT {cell} AS text FROM {table.sql}"
        whole = read(texts)
        if (
            len(whole) > MOST_TO_SCAN
            or self._catalog.is_naming(field)
            or not _are_lists(whole["text"])
        ):
            return whole
        self.lists.add(field)
        tags = f"SELECT unnest(regexp_split_to_array(trim(text), '{SEPARATOR}')) FROM ({texts})"
        return read(f"{texts} UNION {tags}")


def _are_lists(texts: pa.ChunkedArray) -> bool:
    """Tags make more lists than there are tags, and the parts of addresses or names do not."""
    lists = pc.split_pattern_regex(pc.utf8_trim_whitespace(texts), SEPARATOR)
    several = len(lists.filter(pc.greater(pc.list_value_length(lists), 1)))
    return several > FEWEST_LISTS * len(texts) and len(pc.list_flatten(lists).unique()) < len(texts)
