"""The weight that each witness usually deserves, and how widely that varies between relations.

`benchmarks/fit_teaching.py` prints the table: the likeliest weights for several public relations
together, none of which the benchmarks score. A witness counts differently in different company,
so there is a column for each. Three floors are set by hand, for cases that the fit does not see:
- Shared words and letters never count against an answer, as a head may well mention its answer.
  The exception is the vocabulary, which is full of variants of the head.
- The neighbours get at least 1.5, as little else can speak for labels that mean nothing.
- A fact gets at least 2. Given examples, the language model is heard only beside weak facts, but
  given labels alone it is heard beside strong ones too.
"""

from __future__ import annotations

import numpy as np

# After the spread come three pairs, with and without a language model: for answers among labels,
# for open answers, and for open answers that are also sought in the vocabulary.
WEIGHTS = {
    "any":        (  2.36,   0.00,   0.00,  -7.09,  -0.92,  -3.60,  -9.27),
    "frequency":  (  0.63,   0.33,   0.47,   0.55,   0.79,   0.23,   0.45),
    "seen":       (  1.94,   0.00,   0.00,   6.63,   0.01,   0.49,   2.17),
    "vector":     (  3.06,   3.15,   4.59,  -0.09,  -1.44,   1.41,   7.79),
    "kind":       (  2.78,  -0.68,  -0.68,   0.40,   1.27,   3.89,   5.74),
    "likeness":   (  3.47,   2.12,   7.35,   4.14,   8.83,   3.75,   4.67),
    "ridge":      (  2.73,   3.23,   5.62,   3.76,   5.16,   7.27,  10.03),
    "neighbours": (  1.61,   1.50,   1.50,   1.50,   1.50,   1.50,   1.50),
    "spelling":   (  0.78,   0.98,   1.32,   1.82,   1.61,  -0.01,   0.56),
    "letters":    (  0.94,   0.46,   0.10,   0.00,   0.00,  -0.25,  -0.61),
    "words":      (  1.53,   1.04,   2.37,   0.00,   3.40,  -3.50,  -2.53),
    "itself":     (  0.85,   0.00,   0.00,  -4.22,   0.00,  -6.45,  -6.32),
    "likely":     (  0.71,   0.19,   0.00,   0.27,   0.00,   0.34,   0.00),
    "evoked":     (  0.43,   0.42,   0.00,   0.54,   0.00,   0.15,   0.00),
    "written":    (  1.29,   0.00,   0.00,   1.66,   0.00,   1.05,   0.00),
    "back":       (  3.90,   0.00,   0.00,   0.00,   0.00,   3.24,   5.36),
    "kindred":    (  1.59,   1.62,   0.00,   0.00,   0.00,   0.00,   0.00),
    "recalled":   (  0.37,   0.67,   0.00,   0.00,   0.00,   0.00,   0.00),
    "fact":       (  1.52,   2.00,   2.07,   2.00,   2.00,   2.00,   2.94),
    "nearby":     (  1.87,   2.55,   1.60,   2.33,   1.84,   2.27,   1.82),
}  # fmt: skip


def column_of(witnesses: list[str]) -> int:
    """Which of the six kinds of company these witnesses are."""
    return 2 * (("any" in witnesses) + ("back" in witnesses)) + ("likely" not in witnesses)


def usual_weights(witnesses: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The weights of these witnesses when heard together, and their spreads."""
    table = np.array([WEIGHTS[name] for name in witnesses])
    return table[:, 1 + column_of(witnesses)], table[:, 0]
