"""The scorers. Each formula rates every tail for every head, and runs on NumPy or torch as `xp`.

`h` is heads by width and `t` tails by width. `r` has the weights of each head's relation, and `w`
those that all relations share. Terms that are the same for all of a head's tails are left out.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Array = Any
Weights = dict[str, Array]
SLICES = 4
MOST_CELLS = 1 << 24


def complex_(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """Re <h, r, conj(t)>. Trouillon and others, 2016."""
    (a, b), (c, d) = halves(h), halves(r["vector"])
    return xp.concat([a * c - b * d, a * d + b * c], axis=1) @ t.T


def transe(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """-|h + r - t|² / 2. Bordes and others, 2013."""
    return (h + r["vector"]) @ t.T - (t * t).sum(1) / 2


def transr(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """-|Mh + r - Mt|² / 2, with a matrix M for each relation. Lin and others, 2015."""
    m = r["matrix"]
    target = xp.einsum("bij,bj->bi", m, h) + r["vector"]
    squares = (m.mT @ m).reshape(len(h), -1) @ (t[:, :, None] * t[:, None]).reshape(len(t), -1).T
    return xp.einsum("bi,bij->bj", target, m) @ t.T - squares / 2


def sme(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """((L r) h + b) . ((R r) t), with tensors L and R. Bordes and others, 2014."""
    left, right = (xp.einsum("ijk,bk->bij", w[side], r["vector"]) for side in ("left", "right"))
    return xp.einsum("bi,bij->bj", xp.einsum("bij,bj->bi", left, h) + w["bias"], right) @ t.T


def ntn(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """u . tanh(h W t + V [h, t] + b), all of each relation's own. Socher and others, 2013."""
    of_tail = xp.einsum("bkij,bj->bki", r["tensor"], h) + r["tail"]
    of_head = xp.einsum("bki,bi->bk", r["head"], h) + r["bias"]
    return (4 * r["out"][:, :, None] * xp.tanh(of_tail @ t.T + of_head[:, :, None])).sum(1)


def mlp(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """u . relu(W [h, r, t] + b). Dong and others, 2014."""
    query = h @ w["head"] + r["vector"] @ w["relation"] + w["bias"]
    return (query[:, None] + t @ w["tail"]).clip(min=0) @ (4 * w["out"])


def nam(xp: Any, h: Array, r: Weights, t: Array, w: Weights) -> Array:
    """t . z, where z is h after layers z = relu(W z + B r). Liu and others, 2016."""
    for layer in ("first", "second"):
        h = (h @ w[layer] + r["vector"] @ w[f"{layer} relation"]).clip(min=0)
    return h @ t.T


def halves(vectors: Array) -> tuple[Array, Array]:
    half = vectors.shape[1] // 2
    return vectors[:, :half], vectors[:, half:]


@dataclass(frozen=True)
class Scorer:
    """Shapes are spelled with d for the width and k for the slices."""

    formula: Callable[[Any, Array, Weights, Array, Weights], Array]
    width: int
    """At most."""
    own: dict[str, str] = field(default_factory=lambda: {"vector": "d"})
    shared: dict[str, str] = field(default_factory=dict)
    effort: int = 1
    """Work and memory for one score, relative to a dot product."""
    start: float = 0.1
    """The size of the numbers that vectors start from."""
    penalty: float = 0.005


_NTN = {"tensor": "kdd", "head": "kd", "tail": "kd", "bias": "k", "out": "k"}
_MLP = {"head": "dd", "relation": "dd", "tail": "dd", "bias": "d", "out": "d"}
_NAM = dict.fromkeys(["first", "first relation", "second", "second relation"], "dd")
SCORERS = {
    "complex": Scorer(complex_, 768, start=0.001, penalty=0.006),
    "transe": Scorer(transe, 128),
    "transr": Scorer(transr, 32, own={"vector": "d", "matrix": "dd"}, effort=32),
    "sme": Scorer(sme, 32, shared={"left": "ddd", "right": "ddd", "bias": "d"}, effort=4),
    "ntn": Scorer(ntn, 32, own=_NTN, effort=32),
    "mlp": Scorer(mlp, 64, shared=_MLP, effort=128),
    "nam": Scorer(nam, 128, shared=_NAM),
}
MODELS = tuple(SCORERS)


@dataclass
class Embedding:
    """What a scorer learned."""

    model: str
    entities: np.ndarray
    own: dict[str, np.ndarray]
    shared: dict[str, np.ndarray]

    def scores(self, heads: np.ndarray, relations: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Heads by tails, both given as vectors."""
        scorer = SCORERS[self.model]
        own = {name: weights[relations] for name, weights in self.own.items()}
        block = max(1, MOST_CELLS // (max(len(heads), 32) * scorer.effort))
        parts = [
            scorer.formula(np, heads, own, tails[start : start + block], self.shared)
            for start in range(0, len(tails), block)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
