"""Running a causal language model on many short questions that follow one long prefix.

The prefix is read once. Its keys and values are then shared by all questions, where the usual
cache would copy them for each. Importing this module takes seconds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

from semdb.space.device import best_device
from semdb.space.quiet import no_progress_bars

BATCH_TOKENS_CPU = 512
BATCH_TOKENS_GPU = 8_192
# Fewer rows would take other kernels, which round otherwise.
ROW_MULTIPLE = 4
# Questions are padded to a multiple of this, so that many are answered in the same steps.
LENGTH_MULTIPLE = 16
ANSWERED_AT_ONCE = 256
LONGEST_ANSWER = 10
# A second opening is followed up only if it has this chance.
WORTH_WRITING = 0.05

Layers = dict[int, tuple[Tensor, Tensor]]
"""Keys and values by layer, each of the shape (rows, heads, tokens, width)."""


@dataclass
class Memory:
    prefix: Layers
    own: Layers
    lengths: Tensor
    """The tokens that each row has read, the prefix included."""
    padding: Tensor
    """The empty places with which each row's own keys and values begin."""

    @classmethod
    def after(cls, prefix: Layers, rows: int) -> Memory:
        length = next((keys.shape[2] for keys, _ in prefix.values()), 0)
        return cls(prefix, {}, torch.full((rows,), length), torch.zeros(rows, dtype=torch.long))

    @classmethod
    def joined(cls, parts: list[Memory], size: int) -> Memory:
        """The rows of all parts, each padded to `size` tokens."""

        def rows(layer: int, side: int) -> Tensor:
            owns = [part.own[layer][side] for part in parts]
            return torch.cat([pad(own, (0, 0, size - own.shape[2], 0)) for own in owns])

        own = {layer: (rows(layer, 0), rows(layer, 1)) for layer in parts[0].own}
        lengths = torch.cat([part.lengths for part in parts])
        start = cls.after(parts[0].prefix, len(lengths))
        return cls(start.prefix, own, lengths, size - (lengths - start.lengths))

    def take(self, rows: Tensor) -> Memory:
        own = {layer: (keys[rows], values[rows]) for layer, (keys, values) in self.own.items()}
        return Memory(self.prefix, own, self.lengths[rows], self.padding[rows])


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
    empty = (torch.arange(seen) < memory.padding[:, None, None]).to(key.device)
    scores.masked_fill_(empty, -torch.inf)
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
        if not self._last_read[1]:
            raise ValueError("its architecture cannot share a prefix between questions")

    def tokens(self, texts: list[str]) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False)["input_ids"] if texts else []

    def token_vectors(self, tokens: list[int]) -> np.ndarray:
        return self._head.weight[tokens].float().cpu().numpy()

    def likeliest(self, state: np.ndarray, count: int) -> list[str]:
        tokens = self._head(torch.from_numpy(state).to(self._head.weight)).topk(count).indices
        return [self._tokenizer.decode([token]).strip() for token in tokens.tolist()]

    def normalisers(self, states: np.ndarray) -> np.ndarray:
        """What to take from a logit after each state, to leave the log of a chance."""
        logits = self._head(torch.from_numpy(states).to(self._head.weight))
        return logits.float().logsumexp(dim=1).cpu().numpy()

    @torch.inference_mode()
    def _read(self, text: str) -> Layers:
        memory = Memory.after({}, 1)
        self._step(torch.tensor([self._tokenizer(text)["input_ids"]]), memory)
        return {layer: (k.float(), v.float()) for layer, (k, v) in memory.own.items()}

    @torch.inference_mode()
    def ask(self, text: str, questions: list[str], answers: int = 0) -> Reply:
        """Reads each question after the text, and writes up to so many `answers` to it."""
        known, prefix = self._last_read
        if known != text:
            prefix = self._read(text)
            self._last_read = text, prefix
        states = np.zeros((len(questions), self._head.weight.shape[1]), np.float32)
        reply, tokens = Reply(states, [{} for _ in questions]), self.tokens(questions)
        sizes = np.array([len(t) + -len(t) % LENGTH_MULTIPLE for t in tokens], int)
        for size, group in _alike(sizes, lambda _: ANSWERED_AT_ONCE):
            rows, lasts, memories = [], [], []
            lengths = np.array([len(tokens[row]) for row in group])
            for _, batch in _alike(lengths, lambda length: self._batch_tokens // length):
                padded = _filled_up(torch.tensor([tokens[row] for row in group[batch]]))
                memory = Memory.after(prefix, len(padded))
                lasts.append(self._step(padded, memory)[: len(batch)])
                rows += group[batch].tolist()
                memories += [memory.take(torch.arange(len(batch)))] if answers else []
            last = torch.cat(lasts)
            states[rows] = last.float().cpu().numpy()
            if answers:
                for row, line, chance in self._write(last, Memory.joined(memories, size), answers):
                    reply.written[rows[row]].setdefault(line, chance)
        return reply

    def _write(
        self, states: Tensor, memory: Memory, answers: int
    ) -> Iterator[tuple[int, str, float]]:
        """Follows each row's likeliest openings greedily to the end of the line."""
        chances, tokens = self._chances(_filled_up(states))[: len(states)].topk(answers)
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
        places = (memory.lengths[:, None] + torch.arange(tokens.shape[1])).to(self._device)
        memory.lengths = memory.lengths + tokens.shape[1]
        found = self._body(
            input_ids=tokens.to(self._device), position_ids=places, use_cache=False, memory=memory
        )
        return found.last_hidden_state[:, -1]


def _alike(lengths: np.ndarray, most: Callable[[int], int]) -> Iterator[tuple[int, np.ndarray]]:
    """Batches of the rows that have one length, so that no other row sways their arithmetic."""
    for length in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == length)
        size = max(most(length) // ROW_MULTIPLE, 1) * ROW_MULTIPLE
        for start in range(0, len(rows), size):
            yield length, rows[start : start + size]


def _filled_up(rows: Tensor) -> Tensor:
    return torch.cat([rows, *[rows[-1:]] * (-len(rows) % ROW_MULTIPLE)])
