"""The answers that a category or link can take."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.relations.features.hashing import canonical


@dataclass
class Choices:
    """The most frequent first, each in its most frequent spelling."""

    values: pa.Array
    names: pa.Array
    """What text would call each: the value itself, or the name of the row that it links to."""
    counts: np.ndarray
    are_listed: bool
    """A linked table lists them all, those that no example has among them."""

    @classmethod
    def of(cls, answers: pa.Array, listed: pa.Table | None) -> tuple[Choices, np.ndarray]:
        """The choices, and the place of each answer among them."""
        keys = canonical(answers) if listed is None else answers
        spellings = pa.table({"key": keys, "value": answers}).group_by(["key", "value"])
        counted = spellings.aggregate([([], "count_all")])
        by_use = counted.sort_by([("count_all", "descending"), ("value", "ascending")])
        merged = by_use.group_by("key", use_threads=False).aggregate(
            [("value", "first"), ("count_all", "sum")]
        )
        merged = merged.sort_by([("count_all_sum", "descending"), ("key", "ascending")])
        values = names = merged["value_first"].combine_chunks()
        if listed is not None:
            unused = pc.invert(pc.is_in(listed["value"], values))
            values = pa.concat_arrays([values, listed["value"].filter(unused).combine_chunks()])
            named = listed["name"].take(pc.index_in(values, listed["value"])).combine_chunks()
            names = pc.coalesce(named, values)
        places = pc.index_in(keys, merged["key"]).to_numpy().astype(np.int64)
        counts = np.bincount(places, minlength=len(values))
        return cls(values, names, counts, listed is not None), places

    def __len__(self) -> int:
        return len(self.values)

    def places_of(self, answers: pa.Array) -> np.ndarray:
        """The place of each answer among the choices, or -1."""
        spell = (lambda values: values) if self.are_listed else canonical
        return pc.index_in(spell(answers), spell(self.values)).fill_null(-1).to_numpy()

    @property
    def priors(self) -> np.ndarray:
        return priors_of(self.counts)

    @property
    def new_share(self) -> float:
        """The chance of an answer never seen: about the share of those seen once."""
        return (np.sum(self.counts == 1) * (not self.are_listed) + 0.1) / self.counts.sum()


def priors_of(counts: np.ndarray) -> np.ndarray:
    return (counts + 0.1) / (counts + 0.1).sum(axis=-1, keepdims=True)
