"""Sparse matrices of counts as clues."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.features.hashing import keys_of, mix


def as_bags(counts: sparse.csr_array, values: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each row's `values` with their counts, or NULL if it has none; and a hash of each row."""
    held, sizes = values.take(counts.indices), counts.data.astype(np.float32)
    entries = pa.StructArray.from_arrays([held, sizes], ["value", "count"])
    is_empty = pa.array(np.diff(counts.indptr) == 0)
    bags = pa.LargeListArray.from_arrays(counts.indptr.astype(np.int64), entries, mask=is_empty)
    sums = np.append(np.uint64(0), np.cumsum(mix(keys_of(held), sizes.view(np.uint32))))
    return bags, np.diff(sums[counts.indptr])
