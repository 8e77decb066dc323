"""The recorded answers of linked rows in the same table, such as a person's manager."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from semdb.relations.choices import Choices
from semdb.relations.features.hashing import ranges
from semdb.relations.witnesses.testimony import Testimony
from semdb.relations.witnesses.votes import ballot


def kin_votes(clue: str, bags: pa.Array, choices: Choices) -> Testimony:
    owners, values, counts = _entries(bags)
    places = choices.places_of(values)
    owners, counts, places = (each[places >= 0] for each in (owners, counts, places))
    sums = sparse.csr_array((counts, (owners, places)), (len(bags), len(choices)))
    return ballot(clue, sums.sum(axis=1), sums)


def kin_mean(clue: str, bags: pa.Array, squash: Callable[[np.ndarray], np.ndarray]) -> Testimony:
    owners, values, counts = _entries(bags)
    sums = np.bincount(owners, counts * squash(values.to_numpy()), len(bags))
    return ballot(
        clue,
        np.bincount(owners, counts, len(bags)),
        sparse.csr_array(sums[:, None], dtype=np.float32),
    )


def _entries(bags: pa.Array) -> tuple[np.ndarray, pa.Array, np.ndarray]:
    entries = bags.flatten()
    owners, _ = ranges(pc.fill_null(pc.list_value_length(bags), 0).to_numpy())
    return owners, entries.field("value"), entries.field("count").to_numpy().astype(np.float32)
