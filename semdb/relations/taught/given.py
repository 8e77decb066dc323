"""What the user gives, checked and brought into one form."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from semdb.errors import Error, unknown
from semdb.relations.inputs import is_table, text_of, to_learn_from, values_of

TYPES = {
    "VARCHAR": pa.string(),
    "BOOLEAN": pa.bool_(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
}
PAIRS = "Give pairs as (head, tail) tuples, a dict, or a table of two columns"
# Beyond this, squares and sums of numbers overflow.
LARGEST = 1e100


@dataclass
class Given:
    heads: list[str]
    tails: list[str]
    labels: list[str]
    """The allowed answers, or none if any answer is allowed."""
    type: str
    """Of the answers, which are all held as text."""
    name: str = ""

    @classmethod
    def of(cls, pairs: Any, labels: Any) -> Given:
        examples = [(head, tail) for head, tail in _pairs(pairs) if text_of(head) and text_of(tail)]
        if isinstance(labels, Mapping):
            raise Error("Give labels as a list of words that say what each means, not a dict.")
        allowed = [] if labels is None else [x for x in values_of(labels, "labels") if text_of(x)]
        if not examples and not allowed:
            raise Error(
                "There is nothing to learn from. Give example pairs that have both a head and a "
                "tail, or the allowed answers as labels, or both."
            )
        type = _type_of([*allowed, *(tail for _, tail in examples)])
        allowed = allowed or ([True, False] if type == "BOOLEAN" else [])
        spellings: dict[str, str] = {}
        for label in allowed:
            spellings.setdefault(key_of(text_of(label)), text_of(label))
        if labels is not None and len(spellings) < 2:
            raise Error("Labels are the answers to choose from, so give at least two, or none.")
        listed = list(spellings.values())
        taught: dict[str, tuple[str, str]] = {}
        for head, tail in ((text_of(head), text_of(tail)) for head, tail in examples):
            if listed and key_of(tail) not in spellings:
                raise Error(
                    f"The example {head!r} has the answer {tail!r}, which is not among the labels. "
                    f"Add it to them, or correct it. {unknown('label', tail, listed)}"
                )
            tail = spellings.setdefault(key_of(tail), tail)
            if (earlier := taught.setdefault(key_of(head), (head, tail))[1]) != tail:
                raise Error(
                    f"The examples contradict each other: {head!r} is given both {earlier!r} and "
                    f"{tail!r}. A head has one answer, so keep one of them."
                )
        return cls([h for h, _ in taught.values()], [t for _, t in taught.values()], listed, type)

    @property
    def is_numeric(self) -> bool:
        return self.type in ("BIGINT", "DOUBLE") and not self.labels

    @property
    def varies(self) -> bool:
        """Examples that all have one answer cannot show when it is wrong."""
        return len(set(self.tails)) > 1

    @property
    def noun(self) -> str:
        """The name as words: `drug_class` and `DrugClass` give "drug class"."""
        return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.name).lower().split())


def key_of(text: str) -> str:
    """One spelling for `Poor`, `poor ` and `POOR`. In codes of a letter or two, case counts."""
    return text.lower() if len(text) > 2 else text


def _pairs(pairs: Any) -> list[Any]:
    if pairs is None:
        return []
    if is_table(pairs):
        table = to_learn_from(pairs, "pairs")
        if table.num_columns != 2:
            names = ", ".join(table.column_names)
            raise Error(f"{PAIRS}. This table has {table.num_columns}: {names}.")
        return list(zip(table[0].to_pylist(), table[1].to_pylist(), strict=True))
    if hasattr(pairs, "items"):
        return list(pairs.items())
    if isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise Error(f"{PAIRS}, not {pairs!r:.80}.")
    listed = list(pairs)
    for pair in listed:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise Error(f"{PAIRS}. This is not a pair: {pair!r:.80}.")
    return listed


def _type_of(answers: list[Any]) -> str:
    truths = [isinstance(answer, bool | np.bool_) for answer in answers]
    if any(truths):
        return "BOOLEAN" if all(truths) else "VARCHAR"
    if not all(isinstance(answer, Real | Decimal) for answer in answers):
        return "VARCHAR"
    if (largest := max(map(abs, answers))) > LARGEST:
        raise Error(f"An answer is beyond {LARGEST}. Scale the numbers down, or give them as text.")
    is_whole = largest < 2**53 and all(isinstance(answer, Integral) for answer in answers)
    return "BIGINT" if is_whole else "DOUBLE"
