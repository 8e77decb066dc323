"""The weight that each witness usually deserves, and how widely that varies between relations.

The weights are the likeliest ones for some twenty public relations together, each taught from 20
pairs. A witness counts differently in different company, so there is a column for each.
Their heads seldom mention the answer, so shared words and letters are set to do no harm instead,
except against the vocabulary, which is full of variants of the head. Their labels all mean
something, so the neighbours are given more say, for labels that do not.
"""

from __future__ import annotations

import numpy as np

# After the spread come three pairs, with and without a language model: for answers among labels,
# for open answers, and for open answers that are also sought in the vocabulary.
WEIGHTS = {
    "any":        (1.23,   0.00,   0.00,  -3.76,  -4.21,  -3.14, -11.61),
    "frequency":  (0.43,   0.36,   0.36,   0.82,   0.72,   1.56,   1.05),
    "seen":       (1.02,   0.00,   0.00,   4.23,   2.61,   4.10,   2.58),
    "vector":     (1.15,   3.53,   5.27,  -1.81,  -0.95,   2.22,   6.82),
    "kind":       (0.89,   1.09,   1.34,   1.36,   2.19,   7.25,  17.56),
    "likeness":   (1.84,   1.96,   7.44,   5.31,   8.69,   2.88,  10.71),
    "ridge":      (0.59,  -0.28,   2.68,   0.18,   1.36,   0.78,   2.58),
    "neighbours": (1.50,   1.55,   1.50,   2.00,   1.82,   1.98,   1.63),
    "spelling":   (1.21,   1.94,   3.15,   1.11,   3.27,   1.09,   2.78),
    "letters":    (1.00,   0.43,   1.29,   0.00,   0.00,  -2.02,  -1.32),
    "words":      (1.00,   0.00,   0.00,   0.00,   0.00,  -2.86,  -2.78),
    "itself":     (0.81,  -1.89,  -2.52,  -3.30,  -5.61,  -4.25,  -6.04),
    "likely":     (0.28,   0.20,   0.00,   0.18,   0.00,   0.47,   0.00),
    "lifted":     (0.27,   0.30,   0.00,   0.26,   0.00,   0.19,   0.00),
    "evoked":     (0.24,   0.18,   0.00,  -0.01,   0.00,  -0.07,   0.00),
    "written":    (1.51,   0.00,   0.00,   3.04,   0.00,   3.21,   0.00),
    "back":       (1.80,   0.00,   0.00,   0.00,   0.00,   4.56,  17.08),
    "kindred":    (0.80,   1.04,   0.00,   0.00,   0.00,   0.00,   0.00),
    "recalled":   (0.25,   0.65,   0.00,   0.00,   0.00,   0.00,   0.00),
    "fact":       (0.66,   1.42,   2.11,   1.76,   3.17,   1.76,   3.17),
    "nearby":     (1.26,   3.24,   2.01,   2.98,   1.94,   2.98,   1.94),
}  # fmt: skip


def usual_weights(witnesses: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The weights of these witnesses when heard together, and their spreads."""
    pair = ("any" in witnesses) + ("back" in witnesses)
    table = np.array([WEIGHTS[name] for name in witnesses])
    return table[:, 1 + 2 * pair + ("likely" not in witnesses)], table[:, 0]
