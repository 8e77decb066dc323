"""A reading is scored by the sum of its features' weights. Declining scores zero."""

from __future__ import annotations

from functools import cache, lru_cache

from semdb.english.words import data

Features = tuple[str, ...]


@cache
def weights() -> dict[str, float]:
    """benchmarks/fit_questions.py fits them, starting from the priors."""
    return {**data("priors"), **data("weights")}


@lru_cache(maxsize=2**16)
def score(features: Features) -> float:
    known = weights()
    return sum([known.get(feature, 0.0) for feature in features])
