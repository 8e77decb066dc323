"""Running a sentence-transformers model. Importing this module takes seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from transformers.utils import logging as transformers_logging

from semdb.space.bert import PackedBert, is_plain_bert
from semdb.space.model import Encoder

MOST_TOKENS = 128
TEXTS_SORTED_AT_ONCE = 4_096


def load(folder: Path) -> Encoder:
    with _no_progress_bars(), torch.random.fork_rng(devices=[]):
        model = SentenceTransformer(str(folder), local_files_only=True, trust_remote_code=False)
    # Twice as fast or more where the processor has it, and far slower where it is emulated.
    bfloat16 = model.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    model.to(torch.bfloat16 if bfloat16 else torch.float32).eval()
    if hasattr(model[0], "auto_model"):
        model.max_seq_length = min(MOST_TOKENS, model.max_seq_length or MOST_TOKENS)
    width = model.get_embedding_dimension() or len(model.encode("width"))
    return PackedBert(model, width) if is_plain_bert(model) else AnyModel(model, width)


class AnyModel:
    """Batches hold texts of one length in tokens: no padding to compute, or to sway a vector."""

    def __init__(self, model: SentenceTransformer, width: int) -> None:
        self.width = width
        self._model = model

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), TEXTS_SORTED_AT_ONCE):
            chunk = texts[first : first + TEXTS_SORTED_AT_ONCE]
            mask = self._model.preprocess(chunk).get("attention_mask")
            lengths = np.zeros(len(chunk)) if mask is None else mask.sum(dim=1).numpy()
            for length in np.unique(lengths):
                rows = np.flatnonzero(lengths == length)
                alike = [chunk[row] for row in rows]
                yield (
                    first + rows,
                    self._model.encode(alike, batch_size=64, show_progress_bar=False),
                )


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    previous = transformers_logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **{**options, "disable": True})
    )
    try:
        yield
    finally:
        transformers_logging.set_tqdm_hook(previous)
