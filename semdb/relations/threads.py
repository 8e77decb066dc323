"""Sharing the cores. NumPy's and SciPy's thread pools spin while idle and starve each other, so
they are held to one thread, and whole pieces of work run side by side instead."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import TypeVar

import scipy.linalg  # noqa: F401  (its pool must be loaded to be found)
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Done = TypeVar("Done")
_ALLOWED = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CORES = min(_ALLOWED or 1, 16)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def blas_threads(count: int) -> AbstractContextManager[object]:
    return _pools().limit(limits=count)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def side_by_side(work: Callable[[Piece], Done], pieces: Sequence[Piece]) -> list[Done]:
    if len(pieces) < 2:
        return list(map(work, pieces))
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, pieces))
