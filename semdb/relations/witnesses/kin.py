"""The recorded answers of linked rows in the same table, such as a person's manager."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.choices import Choices
from semdb.relations.features.tokens import entries
from semdb.relations.witnesses.testimony import Testimony
from semdb.relations.witnesses.votes import ballot


def kin_votes(clue: str, bags: pa.Array, choices: Choices) -> Testimony:
    owners, values, counts = entries(bags)
    places = choices.places_of(values)
    owners, counts, places = (each[places >= 0] for each in (owners, counts, places))
    sums = sparse.csr_array((counts, (owners, places)), (len(bags), len(choices)))
    return ballot(clue, sums.sum(axis=1), sums)


def kin_mean(clue: str, bags: pa.Array, squash: Callable[[np.ndarray], np.ndarray]) -> Testimony:
    owners, values, counts = entries(bags)
    sums = np.bincount(owners, counts * squash(values.to_numpy()), len(bags))
    return ballot(
        clue,
        np.bincount(owners, counts, len(bags)),
        sparse.csr_array(sums[:, None], dtype=np.float32),
    )
