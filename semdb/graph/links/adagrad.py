"""Adagrad in which a step costs only as much as the rows that it moves."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

# The average forgets its past as this power of the time.
RECENCY = 4


class Adagrad:
    """Steps are long and noisy. Their running average does better, and is kept in `average`."""

    def __init__(self, average: np.ndarray, rate: float) -> None:
        self.average, self._rate = torch.from_numpy(average), rate
        self._values = self.average.clone()
        self._sums = torch.full(average.shape, 1e-20)
        self._averaged = 0

    def leaf(self, rows: Tensor | None = None) -> Tensor:
        """The rows, or all, to take a gradient for."""
        chosen = self._values.detach() if rows is None else self._values.index_select(0, rows)
        return chosen.requires_grad_()

    @torch.no_grad()
    def step(self, leaf: Tensor, rows: Tensor | None = None) -> None:
        """`rows` are distinct."""
        assert leaf.grad is not None
        sums = self._sums if rows is None else self._sums.index_select(0, rows)
        sums.addcmul_(leaf.grad, leaf.grad)
        leaf.addcmul_(leaf.grad, sums.rsqrt(), value=-self._rate)
        if rows is not None:
            self._sums.index_copy_(0, rows, sums)
            self._values.index_copy_(0, rows, leaf)

    def settle(self) -> None:
        """Takes the present values into the average."""
        self.average.lerp_(self._values, RECENCY / (RECENCY + self._averaged))
        self._averaged += 1
