"""Running a sentence-transformers model. Importing this module takes seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from transformers.utils import logging as transformers_logging

MOST_TOKENS = 128
# Far more than MOST_TOKENS can cover, so that a huge cell is not tokenized in vain.
MOST_CHARACTERS = 16 * MOST_TOKENS
TEXTS_TOKENIZED_AT_ONCE = 32_768
BATCH_TOKENS_CPU = 1_024
BATCH_TOKENS_GPU = 32_768


class SentenceEncoder:
    """Batches hold texts of one length in tokens: no padding to compute, or to sway a vector."""

    def __init__(self, folder: Path) -> None:
        with _no_progress_bars(), torch.random.fork_rng(devices=[]):
            model = SentenceTransformer(str(folder), local_files_only=True, trust_remote_code=False)
        on_cpu = model.device.type == "cpu"
        fast_bfloat16 = on_cpu and torch.cpu.get_capabilities().get("avx512_bf16")
        self._model = model.to(torch.bfloat16 if fast_bfloat16 else torch.float32).eval()
        self._batch_tokens = BATCH_TOKENS_CPU if on_cpu else BATCH_TOKENS_GPU
        self._prompt = model.prompts.get(model.default_prompt_name or "") or ""
        self._tokenizer: Tokenizer = model.tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(MOST_TOKENS, model.max_seq_length or MOST_TOKENS))
        self.width: int = model.get_embedding_dimension()

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), TEXTS_TOKENIZED_AT_ONCE):
            tokens = self._tokenize(texts[first : first + TEXTS_TOKENIZED_AT_ONCE])
            lengths = np.array([len(row) for row in tokens])
            for length in np.unique(lengths[lengths > 0]):
                alike = np.flatnonzero(lengths == length)
                count = -(-len(alike) * length // self._batch_tokens)
                for rows in np.array_split(alike, count):
                    yield first + rows, self._forward(np.array([tokens[row] for row in rows]))

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        inputs = [self._prompt + text[:MOST_CHARACTERS] for text in texts]
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(inputs)]

    @torch.inference_mode()
    def _forward(self, tokens: np.ndarray) -> np.ndarray:
        ids = torch.from_numpy(tokens).to(self._model.device)
        output = self._model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        return output["sentence_embedding"].float().cpu().numpy()


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    previous = transformers_logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **{**options, "disable": True})
    )
    try:
        yield
    finally:
        transformers_logging.set_tqdm_hook(previous)
