"""Plain BERT encoders, the default among them, run straight from their files.

This spares seconds of importing sentence-transformers, and lets texts of any lengths share a
batch as one unpadded sequence: only attention and pooling need to know where a text ends.
"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from semdb.space.device import best_device
from semdb.space.hub import is_one_piece, settings
from semdb.space.model import MOST_TOKENS, whole_words
from semdb.space.tuning import Tuning

Blocks = list[tuple[int, int]]
"""Successive stretches of a sequence: how many texts, and the tokens in each of them."""

TEXTS_TOKENIZED_AT_ONCE = 32_768
BATCH_TOKENS_CPU = 1_024
BATCH_TOKENS_GPU = 32_768
# The processor's matrix kernels are compiled anew for each shape, so sizes are rounded up.
TOKEN_MULTIPLE = 32


def is_plain_bert(folder: Path) -> bool:
    """Whether the model is BERT followed by mean pooling, with nothing else to apply."""
    config = settings(folder / "config.json")
    pooling = settings(folder / "1_Pooling" / "config.json")
    modes = [value for key, value in pooling.items() if key == "pooling_mode"]
    modes += [key for key, value in pooling.items() if key.startswith("pooling_mode_") and value]
    modules = [module["type"].rpartition(".")[2] for module in settings(folder / "modules.json")]
    return (
        (config.get("model_type"), config.get("hidden_act")) == ("bert", "gelu")
        and config.get("position_embedding_type", "absolute") == "absolute"
        and modules in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and modes in (["mean"], ["pooling_mode_mean_tokens"])
        and not settings(folder / "sentence_bert_config.json").get("do_lower_case")
        and not settings(folder / "config_sentence_transformers.json").get("default_prompt_name")
        and is_one_piece(folder, "embeddings.LayerNorm.weight")
    )


class Bert:
    """The forward pass of Devlin et al. (2019). States have the shape (tokens, width)."""

    def __init__(self, folder: Path, tuning: Tuning | None) -> None:
        self._config = settings(folder / "config.json")
        self.width: int = self._config["hidden_size"]
        self._device, dtype = best_device()
        self._batch_tokens = BATCH_TOKENS_CPU if self._device.type == "cpu" else BATCH_TOKENS_GPU
        weights = load_file(folder / "model.safetensors") | (tuning.tensors() if tuning else {})
        self._weights = {name: tensor.to(self._device, dtype) for name, tensor in weights.items()}
        limit = settings(folder / "sentence_bert_config.json").get("max_seq_length") or MOST_TOKENS
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(
            min(MOST_TOKENS, limit, self._config["max_position_embeddings"])
        )

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), TEXTS_TOKENIZED_AT_ONCE):
            chunk = texts[first : first + TEXTS_TOKENIZED_AT_ONCE]
            tokens = self._tokens(chunk)
            lengths = np.array([len(row) for row in tokens])
            order = np.argsort(lengths, kind="stable")
            batch_number = np.cumsum(lengths[order]) // self._batch_tokens
            for rows in np.split(order, np.flatnonzero(np.diff(batch_number)) + 1):
                yield first + rows, self._encode([tokens[row] for row in rows])

    def vocabulary(self) -> list[str]:
        return whole_words(self._tokenizer)

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts)]

    @torch.inference_mode()
    def _encode(self, texts: list[list[int]]) -> np.ndarray:
        means = [block.float().mean(dim=1) for block in self._states(texts)]
        return torch.cat(means).cpu().numpy()

    def _states(self, texts: list[list[int]]) -> Iterator[Tensor]:
        """Texts by tokens by width, for each run of texts of one length."""
        blocks = [(len(list(alike)), length) for length, alike in groupby(texts, len)]
        states = self._embed(texts)
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self._attend(f"{layer}.attention.self", states, blocks)
            states = self._add(f"{layer}.attention.output", attended, states)
            expanded = gelu(self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", expanded, states)
        return _split(states, blocks)

    def _embed(self, texts: list[list[int]]) -> Tensor:
        triples = [(token, place, 0) for text in texts for place, token in enumerate(text)]
        triples += [(0, 0, 0)] * (-len(triples) % TOKEN_MULTIPLE)
        indices = torch.from_numpy(np.array(triples).T).to(self._device)
        word, position, segment = (
            self._weights[f"embeddings.{kind}_embeddings.weight"].index_select(0, rows)
            for kind, rows in zip(("word", "position", "token_type"), indices, strict=True)
        )
        return self._normalize("embeddings", word + segment + position)

    def _attend(self, name: str, states: Tensor, blocks: Blocks) -> Tensor:
        heads = (self._config["num_attention_heads"], -1)
        projections = (
            _split(self._linear(f"{name}.{part}", states).unflatten(1, heads), blocks)
            for part in ("query", "key", "value")
        )
        attended = [
            scaled_dot_product_attention(*(part.transpose(1, 2) for part in block))
            .transpose(1, 2)
            .reshape(-1, self.width)
            for block in zip(*projections, strict=True)
        ]
        filler = states[sum(map(len, attended)) :]
        return torch.cat([*attended, filler])

    def _add(self, name: str, update: Tensor, states: Tensor) -> Tensor:
        return self._normalize(name, self._linear(f"{name}.dense", update).add_(states))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return linear(states, self._weights[f"{name}.weight"], self._weights[f"{name}.bias"])

    def _normalize(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return layer_norm(states, [self.width], weight, bias, self._config["layer_norm_eps"])


def _split(sequence: Tensor, blocks: Blocks) -> Iterator[Tensor]:
    """Each block, with its first axis parted into texts and tokens."""
    sizes = [count * length for count, length in blocks]
    parts = sequence.split([*sizes, len(sequence) - sum(sizes)])
    return (part.unflatten(0, block) for part, block in zip(parts, blocks, strict=False))
