"""Whether the row's text names an answer: in its words, in its letters or in its meaning."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.features.hashing import positions
from semdb.relations.features.views import Meaning, Rows, Split, count_tokens
from semdb.relations.witnesses.testimony import Testimony, at, scaled, shortlist

SAMPLE = 400
MOST_CLUES = 2
LEAST_LIFT = 0.02
# A token that more names share says little about any, and would pair every row with them all.
MOST_SHARERS = 100
MOST_VECTORS = 5000
WAYS: tuple[Split, ...] = ("words", "letters")


@dataclass
class Names:
    """The tokens of the answers' names. Those of one name weigh 1 together."""

    way: Split
    vocabulary: np.ndarray
    weights: sparse.csr_array

    @classmethod
    def of(cls, names: pa.Array, way: Split) -> Names:
        vocabulary, counts, which = count_tokens(names, way)
        holds = (counts[which] > 0).astype(np.float32)
        sharers = holds.sum(axis=0)
        rarity = np.log1p(len(names) / sharers) * (sharers <= MOST_SHARERS) * (vocabulary != 0)
        weights = sparse.csr_array(holds * rarity)
        weights.eliminate_zeros()
        return cls(way, vocabulary, scaled(weights, 1 / (weights.sum(axis=1) + 1e-9)).T.tocsr())

    def found_in(self, texts: pa.Array) -> sparse.csr_array:
        """For each text and answer, the share of the answer's name that the text holds."""
        hashes, counts, which = count_tokens(texts, self.way)
        places = positions(self.vocabulary, hashes)
        known = np.flatnonzero(places >= 0)
        shares = (counts[:, known] > 0).astype(np.float32) @ self.weights[places[known]]
        shares.data[shares.data < 0.25] = 0
        shares.eliminate_zeros()
        return shortlist(shares)[which]


@dataclass
class Mentions:
    clues: list[str]
    names: list[Names]
    meaning: Meaning | None
    vectors: np.ndarray | None

    @classmethod
    def learn(
        cls,
        clues: list[str],
        meaning: Meaning | None,
        examples: Rows,
        answers: np.ndarray,
        names: pa.Array,
    ) -> Mentions:
        """Keeps the clues that name their own row's answer more often than another row's."""
        tokens, lifts = [Names.of(names, way) for way in WAYS], {}
        some = answers[:SAMPLE]
        for clue in clues:
            shares = tokens[0].found_in(examples.column(clue)[:SAMPLE])
            own, other = at(shares, np.column_stack([some, np.roll(some, 1)])).mean(axis=0)
            lifts[clue] = own - other
        best = [c for c in sorted(clues, key=lambda c: -lifts[c]) if lifts[c] > LEAST_LIFT]
        meaning = meaning if len(names) <= MOST_VECTORS else None
        vectors = examples.encode(names) if meaning else None
        return cls(best[:MOST_CLUES], tokens if best else [], meaning, vectors)

    def hear(self, rows: Rows) -> Testimony:
        scores = {
            f"{names.way} in {clue}": names.found_in(rows.column(clue))
            for clue in self.clues
            for names in self.names
        }
        if self.meaning and self.vectors is not None:
            scores["meaning"] = shortlist(rows.vectors(self.meaning) @ self.vectors.T)
        return Testimony(scores)
