"""Loading a model through transformers: no progress bars, no network, none of its own code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers.utils import logging as transformers_logging

SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def quietly() -> Iterator[None]:
    """It also leaves the user's random numbers as they were."""
    previous = transformers_logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **{**options, "disable": True})
    )
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        transformers_logging.set_tqdm_hook(previous)
