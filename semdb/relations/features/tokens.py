"""Ways to break a cell into hashed tokens. Each gives the owner, hash and count of every token."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.relations.features.hashing import Letters, keys_of, mix, ranges

Found = tuple[np.ndarray, np.ndarray, np.ndarray]
GRAM_LENGTHS = (3, 4)


def padded(strings: pa.Array) -> Letters:
    space = pa.scalar(" ", strings.type)
    return Letters(pc.binary_join_element_wise(space, strings, space, pa.scalar("", strings.type)))


def _plain(strings: pa.Array) -> Letters:
    return padded(pc.replace_substring_regex(pc.utf8_lower(strings), r"[^\pL\pN]+", " "))


def _once(owners: np.ndarray, hashes: np.ndarray) -> Found:
    return owners, hashes, np.ones(len(owners), np.float32)


def value(strings: pa.Array) -> Found:
    return _once(np.arange(len(strings)), keys_of(strings))


def letters(strings: pa.Array) -> Found:
    """Runs of letters, and the first few apart, since a code's prefix often says what it is."""
    text, owners, hashes = padded(pc.utf8_lower(strings)), [], []
    for length in GRAM_LENGTHS:
        owner, place = ranges((np.diff(text.bounds) - length + 1).clip(min=0))
        starts = text.bounds[owner] + place
        grams = text.hash(starts, starts + length)
        owners += [owner, owner[place == 0]]
        hashes += [grams, mix(grams[place == 0], 1)]
    return _once(np.concatenate(owners), np.concatenate(hashes))


def words(strings: pa.Array) -> Found:
    text = _plain(strings)
    owners, starts, ends = text.words()
    return _once(owners, text.hash(starts, ends))


def phrases(strings: pa.Array) -> Found:
    """Words, pairs of words, and the first and last word apart."""
    owners, hashes, _ = words(strings)
    joined = owners[1:] == owners[:-1]
    first, last = np.diff(owners, prepend=-1) > 0, np.diff(owners, append=len(strings)) > 0
    pairs = mix(hashes[:-1], hashes[1:])[joined]
    return _once(
        np.concatenate([owners, owners[1:][joined], owners[first], owners[last]]),
        np.concatenate([hashes, pairs, mix(hashes[first], 1), mix(hashes[last], 2)]),
    )


def bag(bags: pa.Array) -> Found:
    owners, values, counts = entries(bags)
    return owners, keys_of(values), counts


def entries(bags: pa.Array) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    """The owner, value and count of all that the bags hold."""
    held = bags.flatten()
    owners, _ = ranges(pc.fill_null(pc.list_value_length(bags), 0).to_numpy())
    return owners, held.field("value"), held.field("count").to_numpy().astype(np.float32)
