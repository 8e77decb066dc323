"""Running a causal language model on many short questions that follow one long prefix.

The prefix is read once. Its keys and values are then shared by all questions, where the usual
cache would copy them for each. Importing this module takes seconds.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

from semdb.space.device import best_device
from semdb.space.quiet import no_progress_bars

BATCH_TOKENS_CPU = 512
BATCH_TOKENS_GPU = 8_192
# Fewer rows would take other kernels, which round otherwise.
ROW_MULTIPLE = 4
LONGEST_ANSWER = 10
# A second opening is followed up only if it has this chance.
WORTH_WRITING = 0.05

Layers = dict[int, tuple[Tensor, Tensor]]
"""Keys and values by layer, each of the shape (rows, heads, tokens, width)."""


@dataclass
class Memory:
    prefix: Layers = field(default_factory=dict)
    own: Layers = field(default_factory=dict)
    length: int = 0

    def take(self, rows: Tensor) -> Memory:
        own = {layer: (keys[rows], values[rows]) for layer, (keys, values) in self.own.items()}
        return Memory(self.prefix, own, self.length)


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    *,
    memory: Memory,
    **rest: Any,
) -> tuple[Tensor, None]:
    if (earlier := memory.own.get(module.layer_idx)) is not None:
        key, value = torch.cat([earlier[0], key], dim=2), torch.cat([earlier[1], value], dim=2)
    memory.own[module.layer_idx] = key, value
    (rows, heads, tokens, width), (groups, seen) = query.shape, key.shape[1:3]
    scale = rest.get("scaling") or width**-0.5
    # Shape (groups, rows, queries, width), so that all rows meet the prefix in one product.
    asked = (query.float() * scale).reshape(rows, groups, -1, width).transpose(0, 1).contiguous()
    key, value = key.float().transpose(0, 1), value.float().transpose(0, 1)
    future = torch.full((tokens, seen), -torch.inf, device=key.device).triu(seen - tokens + 1)
    scores = asked @ key.mT + future.repeat(heads // groups, 1)
    if shared := memory.prefix.get(module.layer_idx):
        before = (asked.flatten(1, 2) @ shared[0][0].mT).unflatten(1, (rows, -1))
        weights = torch.cat([scores, before], dim=3).softmax(dim=3)
        found = weights[..., :seen] @ value
        found += (weights[..., seen:].flatten(1, 2) @ shared[1][0]).view_as(found)
    else:
        found = scores.softmax(dim=3) @ value
    return found.transpose(0, 1).reshape(query.shape).transpose(1, 2).to(query.dtype), None


AttentionInterface.register("shared_prefix", _attend)


@dataclass
class Reply:
    states: np.ndarray
    """After each question. A state times a token's vector is the logit of that token."""
    written: list[dict[str, float]]
    """For each question, the likeliest ways to finish the line, and their chances."""


class Decoder:
    def __init__(self, folder: Path) -> None:
        self._device, dtype = best_device()
        self._batch_tokens = BATCH_TOKENS_CPU if self._device.type == "cpu" else BATCH_TOKENS_GPU
        safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        with no_progress_bars(), torch.random.fork_rng(devices=[]):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, **safely)
            model: Any = AutoModelForCausalLM.from_pretrained(
                folder, dtype=dtype, attn_implementation="shared_prefix", **safely
            )
        model.to(self._device).requires_grad_(False)
        self._body, self._head = model.base_model, model.get_output_embeddings()
        self._last_read = "\n", self._read("\n")
        if not self._last_read[1].prefix:
            raise ValueError("its architecture cannot share a prefix between questions")

    def tokens(self, texts: list[str]) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False)["input_ids"] if texts else []

    def token_vectors(self, tokens: list[int]) -> np.ndarray:
        return self._head.weight[tokens].float().cpu().numpy()

    @torch.inference_mode()
    def _read(self, prefix: str) -> Memory:
        memory = Memory()
        self._step(torch.tensor([self._tokenizer(prefix)["input_ids"]]), memory)
        layers = {layer: (k.float(), v.float()) for layer, (k, v) in memory.own.items()}
        return Memory(layers, {}, memory.length)

    @torch.inference_mode()
    def ask(self, text: str, questions: list[str], answers: int = 0) -> Reply:
        """Reads each question after the text, and writes up to so many `answers` to it."""
        known, prefix = self._last_read
        if known != text:
            prefix = self._read(text)
            self._last_read = text, prefix
        states = np.zeros((len(questions), self._head.weight.shape[1]), np.float32)
        reply = Reply(states, [{} for _ in questions])
        for rows, tokens in self._batches(self.tokens(questions)):
            memory = Memory(prefix.prefix, {}, prefix.length)
            last = self._step(tokens, memory)
            states[rows] = last[: len(rows)].float().cpu().numpy()
            for row, text, chance in self._write(last, memory, len(rows), answers):
                reply.written[rows[row]].setdefault(text, chance)
        return reply

    def _batches(self, texts: list[list[int]]) -> Iterator[tuple[np.ndarray, Tensor]]:
        """Texts of one length go together, so that no padding sways a state."""
        lengths = np.array([len(text) for text in texts], int)
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length)
            size = max(self._batch_tokens // length // ROW_MULTIPLE, 1) * ROW_MULTIPLE
            for start in range(0, len(alike), size):
                rows = alike[start : start + size]
                yield rows, _filled_up(torch.tensor([texts[row] for row in rows]))

    def _write(
        self, states: Tensor, memory: Memory, count: int, answers: int
    ) -> Iterator[tuple[int, str, float]]:
        """Follows each row's likeliest openings greedily to the end of the line."""
        if not answers:
            return
        chances, tokens = self._chances(states)[:count].topk(answers)
        rows, ranks = torch.nonzero((chances >= WORTH_WRITING) | (chances == chances[:, :1])).T
        chances, lines, going = chances[rows, ranks], tokens[rows, ranks, None], rows
        for _ in range(LONGEST_ANSWER):
            memory = memory.take(_filled_up(going))
            states = self._step(_filled_up(lines[:, -1:]), memory)
            best, tokens = self._chances(states)[: len(rows)].max(dim=1)
            chances, lines = chances * best, torch.column_stack([lines, tokens])
            texts = self._tokenizer.batch_decode(lines.tolist())
            for row, text, chance in zip(rows.tolist(), texts, chances.tolist(), strict=True):
                if "\n" in text and (answer := text.partition("\n")[0].strip()):
                    yield row, answer, chance
            going = torch.tensor([i for i, text in enumerate(texts) if "\n" not in text])
            if not len(going):
                return
            rows, chances, lines = rows[going], chances[going], lines[going]

    def _chances(self, states: Tensor) -> Tensor:
        return self._head(states).float().softmax(dim=1).cpu()

    def _step(self, tokens: Tensor, memory: Memory) -> Tensor:
        places = torch.arange(tokens.shape[1], device=self._device)[None] + memory.length
        memory.length += tokens.shape[1]
        found = self._body(
            input_ids=tokens.to(self._device), position_ids=places, use_cache=False, memory=memory
        )
        return found.last_hidden_state[:, -1]


def _filled_up(rows: Tensor) -> Tensor:
    return torch.cat([rows, *[rows[-1:]] * (-len(rows) % ROW_MULTIPLE)])
