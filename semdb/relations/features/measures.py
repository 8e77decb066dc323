"""Rows as a few plain numbers each, for trees to split on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from semdb.relations.features.views import Rank, Rows, Tokens, View

MOST_THEMES = 32
SAMPLE = 2000


@dataclass
class Themes:
    """The main directions in which the vectors of a text or bag vary."""

    view: View
    directions: np.ndarray | sparse.csr_array

    @classmethod
    def learn(cls, view: View, examples: Rows, count: int) -> Themes:
        vectors = examples.vectors(view)[:SAMPLE]
        basis = np.random.default_rng(0).standard_normal((vectors.shape[0], count + 4), np.float32)
        for _ in range(2):
            basis = vectors @ (vectors.T @ (basis - basis.mean(axis=0)))
            basis = np.linalg.svd(basis - basis.mean(axis=0), full_matrices=False)[0]
        directions = vectors.T @ basis[:, :count]
        return cls(view, sparse.csr_array(directions) if isinstance(view, Tokens) else directions)

    def of(self, rows: Rows) -> np.ndarray:
        themes = rows.vectors(self.view) @ self.directions
        return themes if isinstance(themes, np.ndarray) else themes.toarray()


@dataclass
class Measures:
    ranks: list[Rank]
    themes: list[Themes]

    @classmethod
    def learn(
        cls, ranks: list[Rank], weighted: list[tuple[View, float]], examples: Rows
    ) -> Measures:
        """Views that count for more get more themes."""
        wide = [(view, share) for view, share in weighted if not isinstance(view, Rank)]
        counts = [min(12, round(MOST_THEMES * share)) for _, share in wide]
        themes = [Themes.learn(v, examples, n) for (v, _), n in zip(wide, counts, strict=True) if n]
        return cls(ranks, themes)

    def of(self, rows: Rows) -> np.ndarray:
        columns = [np.zeros((len(rows), 0 if self.ranks or self.themes else 1))]
        for view in self.ranks:
            rank, missing = rows.vectors(view).T
            columns.append(np.where(missing, -0.6, rank)[:, None])
        return np.hstack(columns + [themes.of(rows) for themes in self.themes], dtype=np.float32)
