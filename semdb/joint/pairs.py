"""Pairs of words that are related as a given pair is."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.joint import words
from semdb.joint.matching import matches
from semdb.relations.inputs import check_count
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables.texts import column_values

MOST_WORDS = 100_000


def similar_pairs(library: Library, head: str, tail: str, k: int, among: words.Among) -> Result:
    check_count(k, "k")
    start, end = (words.text_vector(library.space, text) for text in (head, tail))
    if np.array_equal(start, end):
        raise Error(f"{head!r} and {tail!r} are one point in the space. Give two different words.")
    given = _folded(pa.array([head, tail]))
    texts = _default_words(library, given) if among is None else _named_words(library, among)
    if len(texts) > MOST_WORDS:
        raise Error(
            f"Pairs are sought among at most {MOST_WORDS:,} words, and these are {len(texts):,}. "
            "Name fewer with among=, a list of words or of 'table.column' names."
        )
    texts = texts.filter(pc.invert(pc.is_in(_folded(texts), given)))
    vectors = library.space.encode(texts)
    kept = _first_of_each(vectors, left_out=np.array([start, end, np.zeros_like(start)]))
    texts, vectors = texts.take(kept), vectors[kept]
    found = np.array(list(islice(matches(vectors, end - start), k))).reshape(-1, 3)
    heads, tails = (texts.take(side) for side in found[:, :2].T.astype(int))
    return Result(pa.table({"head": heads, "tail": tails, "similarity": found[:, 2].copy()}))


def _default_words(library: Library, given: pa.Array) -> pa.Array:
    own = words.short_values(library, library.schema.tables)
    has_both = pc.all(pc.is_in(given, _folded(own))).as_py()
    return own if has_both else words.common_words(library.space)


def _named_words(library: Library, among: str | Iterable[str]) -> pa.Array:
    schema = library.schema
    if isinstance(among, str) and (table := schema.find(among)):
        return words.short_values(library, [table])
    if isinstance(among, str) and among == words.VOCABULARY:
        return words.common_words(library.space)
    columns, plain = words.columns_and_texts(schema, among)
    values = [column_values(library.connection, *column) for column in columns]
    return pa.concat_arrays([pa.array(plain, pa.string()), *values]).unique()


def _first_of_each(vectors: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """Spellings that the space cannot tell apart, such as Paris and PARIS, are one word."""
    rows = np.concatenate([left_out, vectors])
    _, first = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True)
    return np.sort(first[first >= len(left_out)]) - len(left_out)


def _folded(texts: pa.Array) -> pa.Array:
    return pc.utf8_lower(pc.utf8_trim_whitespace(texts.cast(pa.string())))
