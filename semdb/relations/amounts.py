"""The answers that a number or date can take."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

FEW_VALUES = 20
ATOM_SHARE = 0.1
BEARABLE_LOSS = 0.005
MOST_DECIMALS = 6
LONG_TAIL = 4


@dataclass
class Amounts:
    """The recorded numbers' range and precision, and a squash that tames their outliers."""

    centre: float
    width: float
    low: float
    high: float
    decimals: int
    atoms: np.ndarray
    """Values that recur exactly, such as 0. An estimate within `reach` of one becomes it."""
    reach: float

    @classmethod
    def of(cls, answers: np.ndarray) -> Amounts:
        low, centre, high = np.quantile(answers, [0.05, 0.5, 0.95])
        exact = (d for d in range(MOST_DECIMALS) if np.mean(answers.round(d) == answers) > 0.98)
        width = (high - low) or np.abs(answers - centre).max() or 1
        # With a long tail, the usual rows would all be squashed alike.
        middle = np.ptp(np.quantile(answers, [0.25, 0.75]))
        has_tail = 0 < LONG_TAIL * middle < width
        width = middle / 4 if has_tail else width
        decimals = next(exact, max(MOST_DECIMALS, 4 - int(np.log10(width))))
        values, counts = np.unique(answers, return_counts=True)
        are_few = len(values) <= min(FEW_VALUES, len(answers) / 5)
        is_atom = are_few | (counts >= max(3, ATOM_SHARE * len(answers)))
        # New rows may break a record, but not one that many share, nor be the first below 0.
        floor, ceiling = values[[0, -1]] + np.ptp(values) * ~is_atom[[0, -1]] * [-1, 1]
        if values[0] >= 0:
            floor = values[0] if has_tail else max(floor, 0)
        bounds = float(centre), float(width), float(floor), float(ceiling)
        return cls(*bounds, decimals, values[is_atom], np.inf if are_few else 0.0)

    def stretch_reach(self, estimates: np.ndarray, truths: np.ndarray) -> None:
        """As far as held-out estimates bear it."""
        if len(self.atoms) and not self.reach:
            plain = self.restore(estimates)
            reaches = np.quantile(np.abs(plain - self._nearest_atom(plain)), np.linspace(0, 1, 21))
            settled = (replace(self, reach=reach).settle(estimates) for reach in reaches)
            errors = np.array([np.abs(truths - numbers).mean() for numbers in settled])
            self.reach = float(reaches[errors <= (1 + BEARABLE_LOSS) * errors.min()][-1])

    def squash(self, numbers: np.ndarray) -> np.ndarray:
        return np.arcsinh((numbers - self.centre) / self.width)

    def restore(self, squashed: np.ndarray) -> np.ndarray:
        numbers = np.sinh(squashed.astype(float).clip(-50, 50)) * self.width + self.centre
        return numbers.clip(self.low, self.high).round(self.decimals)

    def settle(self, squashed: np.ndarray) -> np.ndarray:
        numbers = self.restore(squashed)
        if not len(self.atoms):
            return numbers
        nearest = self._nearest_atom(numbers)
        return np.where(np.abs(numbers - nearest) <= self.reach, nearest, numbers)

    def _nearest_atom(self, numbers: np.ndarray) -> np.ndarray:
        return self.atoms[np.searchsorted((self.atoms[1:] + self.atoms[:-1]) / 2, numbers)]

    def stretch(self, squashed: np.ndarray) -> np.ndarray:
        """How much a small step grows on the way back."""
        return np.cosh(squashed.clip(-50, 50)) * self.width
