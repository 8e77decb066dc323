"""The weight that each witness usually deserves, and how widely that varies between relations."""

from __future__ import annotations

import numpy as np

LISTED = {
    "frequency": (0.5, 0.2),
    "vector": (2.0, 2.0),
    "likeness": (5.0, 2.0),
    "fact": (2.0, 0.5),
    "nearby": (1.5, 1),
    "ridge": (2.0, 1.0),
    "likely": (0.3, 0.15),
    "lifted": (0.3, 0.15),
}
OPEN = LISTED | {"any": (-3.0, 1.0), "written": (5.0, 1.0)}


def usual_weights(witnesses: list[str], is_open: bool) -> tuple[np.ndarray, np.ndarray]:
    table = OPEN if is_open else LISTED
    usual, spread = np.array([table.get(name, (0, 1)) for name in witnesses]).T
    return usual, spread
