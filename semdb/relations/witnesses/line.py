"""A straight line through the row's numbers, which alone can reach beyond the known range."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

# Squares of anything larger overflow.
HUGE = 1e100
RIDGES = (1e-7, 1e-3, 1e-2, 0.1, 1.0)
MOST_NAMED = 3
SLIGHT = 0.02


@dataclass
class Line:
    clues: list[str]
    centres: np.ndarray
    scales: np.ndarray
    slopes: np.ndarray

    @classmethod
    def learn(
        cls, clues: list[str], examples: pa.Table, answers: np.ndarray, folds: np.ndarray
    ) -> tuple[Line, np.ndarray]:
        known = [examples[clue].drop_null().to_numpy().clip(-HUGE, HUGE) for clue in clues]
        centres = np.array([numbers.mean() for numbers in known])
        line = cls(clues, centres, np.array([n.std() or 1.0 for n in known]), np.zeros(0))
        inputs, members = line._inputs(examples), [folds == fold for fold in np.unique(folds)]
        squares = np.stack([inputs[rows].T @ inputs[rows] for rows in members])
        products = np.stack([inputs[rows].T @ answers[rows] for rows in members])[..., None]
        attempts = []
        for ridge in RIDGES:
            penalty = np.diag(np.append(np.full(len(clues), ridge * len(answers)), 1e-9))
            square, product = squares.sum(axis=0) + penalty, products.sum(axis=0)
            slopes = np.linalg.solve(square - squares, product - products)[..., 0]
            held_out = np.einsum(
                "ij,ij->i", inputs, slopes[np.unique(folds, return_inverse=True)[1]]
            )
            attempts.append((np.linalg.solve(square, product)[:, 0], held_out))
        line.slopes, held_out = min(attempts, key=lambda a: np.abs(a[1] - answers).mean())
        return line, held_out

    def hear(self, rows: pa.Table) -> np.ndarray:
        return self._inputs(rows) @ self.slopes

    def steepest(self) -> list[str]:
        """The few clues that move it most."""
        sizes = np.abs(self.slopes[:-1])
        order = np.argsort(-sizes, kind="stable")[:MOST_NAMED]
        return [self.clues[i] for i in order if sizes[i] > SLIGHT * sizes.max()]

    def _inputs(self, rows: pa.Table) -> np.ndarray:
        columns = [
            np.nan_to_num((rows[clue].to_numpy().clip(-HUGE, HUGE) - centre) / scale)
            for clue, centre, scale in zip(self.clues, self.centres, self.scales, strict=True)
        ]
        return np.column_stack([*columns, np.ones(len(rows))])
