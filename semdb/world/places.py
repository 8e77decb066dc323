"""A linked column, and the facts that follow from it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.world import facts
from semdb.world.candidates import Candidates
from semdb.world.gazetteer import CITY, COUNTRY, KINDS, gazetteer

LINKED = 0.25  # A name less likely than this to be any listed place gets nothing.
NEGLIGIBLE = 0.001


class Places:
    """The places that each row may mean. `kind` is "city", "region" or "country"."""

    def __init__(self, found: Candidates, mention: np.ndarray) -> None:
        chance = found.chances()
        kept = (found.total(chance) >= LINKED)[found.owner] & (chance >= NEGLIGIBLE)
        self._owner, self._place, self._chance = found.owner[kept], found.place[kept], chance[kept]
        self._mention, self._mentions = mention, len(found.nowhere)
        kinds = np.bincount(gazetteer().kind[self._place], self._chance, len(KINDS))
        self.kind = KINDS[kinds.argmax()]

    def fact(self, name: str) -> pa.Table:
        """For each row: value, confidence, evidence, and for a category candidates and chances."""
        fact = facts.require(name)
        values = facts.values(fact.name, self._place)
        # "Does not apply" competes as a value, lest a village answer for the country it is named
        # after.
        code = np.asarray(values.dictionary_encode(null_encoding="encode").indices)
        heaviest = np.argsort(-self._chance, kind="stable")
        _, first, answer = np.unique(
            (self._owner * (len(code) + 1) + code)[heaviest], return_index=True, return_inverse=True
        )
        chance = np.minimum(np.bincount(answer, self._chance[heaviest]).astype(float), 1)
        # An answer is a distinct value of one mention; its witness is its likeliest place.
        witness = heaviest[first]
        order = np.lexsort((-chance, self._owner[witness]))
        witness, chance = witness[order], chance[order]
        owner, values = self._owner[witness], values.take(witness)
        valid = np.asarray(values.is_valid())

        leading = np.flatnonzero((np.diff(owner, prepend=-1) > 0) & valid)
        best = np.full(self._mentions, -1)
        best[owner[leading]] = leading
        chosen = pa.array(best, mask=best < 0)
        columns = {
            "value": values.take(chosen),
            "confidence": pa.array(chance).take(chosen),
            "evidence": _evidence(self._place[witness], fact.source).take(chosen),
        }
        if not fact.is_number:
            listed = valid & (best[owner] >= 0)
            ends = owner[listed].searchsorted(np.arange(self._mentions + 1)).astype(np.int32)
            columns["candidates"] = pa.ListArray.from_arrays(ends, values.filter(listed))
            columns["chances"] = pa.ListArray.from_arrays(ends, pa.array(chance[listed]))
        return pa.table(columns).take(self._mention)

    def numbers(self, name: str) -> np.ndarray:
        """Each row's value of a fact that is a number; NaN where it has none."""
        return self.fact(name)["value"].to_numpy().astype(float)

    def points(self) -> np.ndarray:
        """Each row on the unit sphere; zeros for one that is no place."""
        return np.nan_to_num(on_sphere(self.numbers("latitude"), self.numbers("longitude")))


def on_sphere(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    north, east = np.radians(latitude), np.radians(longitude)
    axes = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return np.column_stack(axes)


def _evidence(places: np.ndarray, source: str) -> pa.Array:
    kind = gazetteer().kind[places]
    address = pc.binary_join_element_wise(
        facts.values("name", places),
        facts.values("region", np.where(kind == CITY, places, -1)),
        facts.values("country", np.where(kind != COUNTRY, places, -1)),
        ", ",
        null_handling="skip",
    )
    return pc.binary_join_element_wise(address, f"({source})", " ")
