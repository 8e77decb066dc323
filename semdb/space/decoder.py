"""Running a causal language model on many short questions that follow one long prefix."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import linear

from semdb.space.llama import Llama, is_plain_llama
from semdb.space.memory import Layers, Memory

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


class Body(Protocol):
    tokenizer: Tokenizer
    head: Tensor
    """A vector for each token."""

    def states(self, tokens: Tensor, places: Tensor, memory: Memory) -> Tensor:
        """After each row's last token."""


@dataclass
class Reply:
    states: np.ndarray
    """After each question. A state times a token's vector is the logit of that token."""
    written: list[dict[str, float]]
    """For each question, the likeliest ways to finish the line, and their chances."""


class Decoder:
    def __init__(self, folder: Path) -> None:
        self._body = _load(folder)
        self._tokenizer, self._head = self._body.tokenizer, self._body.head
        self._device = self._head.device
        self._batch_tokens = BATCH_TOKENS_CPU if self._device.type == "cpu" else BATCH_TOKENS_GPU
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._last_read = "\n", self._read("\n")
        if not self._last_read[1]:
            raise ValueError("its architecture cannot share a prefix between questions")

    def tokens(self, texts: list[str]) -> list[list[int]]:
        return [e.ids for e in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def token_vectors(self, tokens: list[int]) -> np.ndarray:
        return self._head[tokens].float().cpu().numpy()

    def likeliest(self, state: np.ndarray, count: int) -> list[str]:
        tokens = self._logits(torch.from_numpy(state)).topk(count).indices
        return [text.strip() for text in self._texts(tokens[:, None])]

    def normalisers(self, states: np.ndarray) -> np.ndarray:
        """What to take from a logit after each state, to leave the log of a chance."""
        return self._logits(torch.from_numpy(states)).logsumexp(dim=1).numpy()

    @torch.inference_mode()
    def _read(self, text: str) -> Layers:
        memory = Memory.after({}, 1)
        self._step(torch.tensor([self._tokenizer.encode(text).ids]), memory)
        return {layer: (k.float(), v.float()) for layer, (k, v) in memory.own.items()}

    @torch.inference_mode()
    def ask(self, text: str, questions: list[str], answers: int = 0) -> Reply:
        """Reads each question after the text, and writes up to so many `answers` to it."""
        known, prefix = self._last_read
        if known != text:
            prefix = self._read(text)
            self._last_read = text, prefix
        states = np.zeros((len(questions), self._head.shape[1]), np.float32)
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
            texts = self._texts(lines)
            for row, text, chance in zip(rows.tolist(), texts, chances.tolist(), strict=True):
                if "\n" in text and (answer := text.partition("\n")[0].strip()):
                    yield row, answer, chance
            going = torch.tensor([i for i, text in enumerate(texts) if "\n" not in text])
            if not len(going):
                return
            rows, chances, lines = rows[going], chances[going], lines[going]

    def _chances(self, states: Tensor) -> Tensor:
        return self._logits(states).softmax(dim=1)

    def _logits(self, states: Tensor) -> Tensor:
        return linear(states.to(self._head), self._head).float().cpu()

    def _texts(self, tokens: Tensor) -> list[str]:
        return self._tokenizer.decode_batch(tokens.tolist(), skip_special_tokens=False)

    def _step(self, tokens: Tensor, memory: Memory) -> Tensor:
        places = (memory.lengths[:, None] + torch.arange(tokens.shape[1])).to(self._device)
        memory.lengths = memory.lengths + tokens.shape[1]
        return self._body.states(tokens.to(self._device), places, memory)


def _load(folder: Path) -> Body:
    if is_plain_llama(folder):
        return Llama(folder)
    from semdb.space.causal import AnyCausalModel

    return AnyCausalModel(folder)


def _alike(lengths: np.ndarray, most: Callable[[int], int]) -> Iterator[tuple[int, np.ndarray]]:
    """Batches of the rows that have one length, so that no other row sways their arithmetic."""
    for length in np.unique(lengths).tolist():
        rows = np.flatnonzero(lengths == length)
        size = max(most(length) // ROW_MULTIPLE, 1) * ROW_MULTIPLE
        for start in range(0, len(rows), size):
            yield length, rows[start : start + size]


def _filled_up(rows: Tensor) -> Tensor:
    return torch.cat([rows, *[rows[-1:]] * (-len(rows) % ROW_MULTIPLE)])
