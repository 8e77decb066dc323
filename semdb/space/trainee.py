"""A sentence encoder in training. Importing this module takes seconds.

Only the biases and normalisation gains of the upper layers move. That makes a step cheap and the
result small.
"""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from semdb.errors import Error
from semdb.space.device import best_device
from semdb.space.transformer import load
from semdb.space.tuning import Tuning, pace

MOST_TOKENS = 64
LEARNING_RATE = 0.004
SHARPNESS = 20.0


class Trainee:
    def __init__(self, folder: Path, steps: int) -> None:
        self._device, self._dtype = best_device()
        model = load(folder, MOST_TOKENS)
        transformer = getattr(model[0], "auto_model", None)
        if transformer is None:
            raise Error("Only a transformer can be tuned. Connect with the default space=.")
        # Evaluation mode leaves out dropout, and with it all chance.
        self._model = model.float().eval().requires_grad_(False)
        light = [
            (name, weight)
            for name, weight in transformer.named_parameters()
            if weight.ndim == 1 and not name.startswith(("embeddings", "pooler"))
        ]
        self._weights = {name: w.requires_grad_() for name, w in light[len(light) // 2 :]}
        self._optimizer = torch.optim.Adam(self._weights.values(), LEARNING_RATE)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimizer, partial(pace, steps=steps)
        )

    @torch.enable_grad()
    def step(self, sentences: list[str], options: list[str], answers: list[int]) -> None:
        """Draws each sentence towards its answer, and away from the other options."""
        scores = SHARPNESS * self._encode(sentences) @ self._encode(options).T
        cross_entropy(scores, torch.tensor(answers, device=self._device)).backward()
        torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
        self._optimizer.step()
        self._schedule.step()
        self._optimizer.zero_grad()

    def tuning(self) -> Tuning:
        return Tuning({name: w.detach().cpu().numpy() for name, w in self._weights.items()})

    def _encode(self, texts: list[str]) -> Tensor:
        features = {
            name: value.to(self._device) if isinstance(value, Tensor) else value
            for name, value in self._model.preprocess(texts).items()
        }
        with torch.autocast(self._device.type, torch.bfloat16, self._dtype == torch.bfloat16):
            return normalize(self._model(features)["sentence_embedding"].float())
