"""Adagrad with one sum for each row, so that a step costs only as much as the rows it moves."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor


class Adagrad:
    """Moves `values` in place."""

    def __init__(self, values: np.ndarray, rate: float) -> None:
        self.values, self._rate = torch.from_numpy(values), rate
        self._sums = torch.full((len(values),), 1e-20)

    def leaf(self, rows: Tensor | None = None) -> Tensor:
        """The rows, or all, to take a gradient for."""
        chosen = self.values.detach() if rows is None else self.values.index_select(0, rows)
        return chosen.requires_grad_()

    def step(self, slope: Tensor, pace: float = 1.0, rows: Tensor | None = None) -> None:
        """`rows` are distinct. `slope` is used up."""
        flat = slope.reshape(len(slope), -1)
        at = slice(None) if rows is None else rows
        self._sums[at] += torch.linalg.vector_norm(flat, dim=1).square() / flat.shape[1]
        flat *= (-self._rate * pace * self._sums[at].rsqrt())[:, None]
        if rows is None:
            self.values += flat.reshape(slope.shape)
        else:
            self.values.index_add_(0, rows, flat.reshape(slope.shape))
