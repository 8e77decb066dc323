"""A BERT encoder whose layers are tuned to tell how two marked words of a text are related."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear

from semdb.progress import Advance
from semdb.space.bert import Bert
from semdb.space.tuning import Tuning, pace

TEXTS_PER_STEP = 32
# A step takes a few runs of texts that are alike in length: quick, and still varied.
RUN = 8
TEXTS_JUDGED_AT_ONCE = 64
LEARNING_RATE = 2e-4
VERDICT = "verdict"


class Classifier(Bert):
    def __init__(self, folder: Path, marks: tuple[str, str], tuning: Tuning | None = None) -> None:
        """`marks` are two words of the vocabulary. Each text holds both, once."""
        super().__init__(folder, tuning)
        self._marks = [self._tokenizer.token_to_id(mark) for mark in marks]

    @torch.enable_grad()
    def learn(
        self, texts: list[str], answers: np.ndarray, options: int, steps: int, advance: Advance
    ) -> Tuning:
        tokens, rng = self._tokens(texts), np.random.default_rng(0)
        self._weights[VERDICT] = torch.zeros(options, 3 * self.width, device=self._device)
        working = {
            name: weight.requires_grad_()
            for name, weight in self._weights.items()
            if name.startswith(("encoder.", VERDICT))
        }
        # Small steps are lost in bfloat16, so they add up in a float32 copy.
        exact = [weight.detach().float().clone() for weight in working.values()]
        optimizer = torch.optim.AdamW(exact, LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, partial(pace, steps=steps))
        lengths, waiting = np.array([len(text) for text in tokens]), np.zeros(0, int)
        for _ in range(steps):
            while len(waiting) < TEXTS_PER_STEP:
                waiting = np.append(waiting, _in_runs(lengths, rng))
            rows, waiting = waiting[:TEXTS_PER_STEP], waiting[TEXTS_PER_STEP:]
            right = torch.tensor(answers[rows], device=self._device)
            loss = cross_entropy(self._scores([tokens[row] for row in rows]), right)
            slopes = torch.autograd.grad(loss, [*working.values()])
            for weight, slope in zip(exact, slopes, strict=True):
                weight.grad = slope.float()
            torch.nn.utils.clip_grad_norm_(exact, 1.0)
            optimizer.step()
            schedule.step()
            for weight, value in zip(working.values(), exact, strict=True):
                weight.data.copy_(value)
            advance(1)
        return Tuning({name: w.detach().half().cpu().numpy() for name, w in working.items()})

    @torch.inference_mode()
    def scores(self, texts: list[str], advance: Advance) -> np.ndarray:
        """Texts by answers, as logits."""
        tokens = self._tokens(texts)
        order = np.argsort([len(text) for text in tokens], kind="stable")
        scores = np.zeros((len(texts), len(self._weights[VERDICT])))
        for first in range(0, len(order), TEXTS_JUDGED_AT_ONCE):
            rows = order[first : first + TEXTS_JUDGED_AT_ONCE]
            scores[rows] = self._scores([tokens[row] for row in rows]).cpu().numpy()
            advance(len(rows))
        return scores

    def _scores(self, texts: list[list[int]]) -> Tensor:
        states = torch.cat([block.flatten(0, 1) for block in self._states(texts)])
        starts = np.cumsum([0, *map(len, texts)])[:-1, None]
        # A mark that was cut off with the end of a long text is read from its first token.
        places = [[0, *(t.index(m) if m in t else 0 for m in self._marks)] for t in texts]
        marked = states[torch.tensor(starts + places, device=self._device)]
        return linear(marked.flatten(1).float(), self._weights[VERDICT].float())


def _in_runs(lengths: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = np.argsort(lengths + rng.random(len(lengths)))
    runs = np.array_split(order, -(-len(order) // RUN))
    return np.concatenate([runs[run] for run in rng.permutation(len(runs))])
