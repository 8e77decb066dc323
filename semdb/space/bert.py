"""A faster way through BERT models, the default among them: many texts as one unpadded sequence.

Only attention and pooling need to know where a text ends, so every other layer gets one large
matrix product of a few fixed shapes, however varied the texts are in length.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer
from torch.nn.functional import scaled_dot_product_attention

Shapes = list[tuple[int, int]]
"""Successive blocks of a sequence: how many texts, and the tokens in each of them."""

TEXTS_TOKENIZED_AT_ONCE = 32_768
BATCH_TOKENS_CPU = 1_024
BATCH_TOKENS_GPU = 32_768
# The processor's matrix kernels are compiled for each new shape, so sizes are rounded up.
TOKEN_MULTIPLE = 64


def is_plain_bert(model: SentenceTransformer) -> bool:
    bert = getattr(model[0], "auto_model", None)
    return (
        type(bert).__name__ == "BertModel"
        and hasattr(model.tokenizer, "backend_tokenizer")
        and not model.prompts.get(model.default_prompt_name or "")
    )


class PackedBert:
    def __init__(self, model: SentenceTransformer, width: int) -> None:
        self.width = width
        transformer, *self._pooling = model
        self._bert: Any = transformer.auto_model
        self._tokenizer: Tokenizer = model.tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(model.max_seq_length)
        self._batch_tokens = BATCH_TOKENS_CPU if model.device.type == "cpu" else BATCH_TOKENS_GPU

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), TEXTS_TOKENIZED_AT_ONCE):
            chunk = texts[first : first + TEXTS_TOKENIZED_AT_ONCE]
            tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(chunk)]
            lengths = np.array([len(row) for row in tokens])
            order = np.argsort(lengths, kind="stable")
            batch_number = np.cumsum(lengths[order]) // self._batch_tokens
            for rows in np.split(order, np.flatnonzero(np.diff(batch_number)) + 1):
                yield first + rows, self._encode([tokens[row] for row in rows])

    @torch.inference_mode()
    def _encode(self, texts: list[list[int]]) -> np.ndarray:
        shapes = [(len(list(alike)), length) for length, alike in groupby(texts, len)]
        pairs = [(token, position) for text in texts for position, token in enumerate(text)]
        pairs += [(0, 0)] * (-len(pairs) % TOKEN_MULTIPLE)
        ids, positions = torch.from_numpy(np.array(pairs).T[:, None]).to(self._bert.device)
        states = self._bert.embeddings(
            input_ids=ids, position_ids=positions, token_type_ids=torch.zeros_like(ids)
        )[0]
        for layer in self._bert.encoder.layer:
            states = layer.attention.output(_attend(layer.attention.self, states, shapes), states)
            states = layer.output(layer.intermediate(states), states)
        vectors = torch.cat([self._pool(block) for block in _blocks(states, shapes)])
        return vectors.float().cpu().numpy()

    def _pool(self, block: torch.Tensor) -> torch.Tensor:
        mask = block.new_ones(block.shape[:2], dtype=torch.long)
        features = {"token_embeddings": block, "attention_mask": mask}
        for module in self._pooling:
            features = module(features)
        return features["sentence_embedding"]


def _attend(attention: Any, states: torch.Tensor, shapes: Shapes) -> torch.Tensor:
    """Self-attention within each text. Shape (tokens, width), in and out."""
    queries, keys, values = (
        _blocks(project(states).unflatten(1, (attention.num_attention_heads, -1)), shapes)
        for project in (attention.query, attention.key, attention.value)
    )
    attended = [
        scaled_dot_product_attention(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2))
        .transpose(1, 2)
        .reshape(-1, states.shape[1])
        for q, k, v in zip(queries, keys, values, strict=True)
    ]
    filler = states[sum(map(len, attended)) :]
    return torch.cat([*attended, filler])


def _blocks(sequence: torch.Tensor, shapes: Shapes) -> Iterator[torch.Tensor]:
    start = 0
    for count, length in shapes:
        yield sequence[start : start + count * length].unflatten(0, (count, length))
        start += count * length
