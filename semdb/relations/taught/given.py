"""What the user gives, checked and brought into one form."""

from __future__ import annotations

import logging
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pyarrow as pa

from semdb.errors import Error, unknown
from semdb.tables.sources.frames import read_frame

TYPES = {
    "VARCHAR": pa.string(),
    "BOOLEAN": pa.bool_(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
}
PAIRS = "Give pairs as (head, tail) tuples, a dict, or a table of two columns"

log = logging.getLogger("semdb")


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
    def noun(self) -> str:
        """The name as words: `drug_class` and `DrugClass` give "drug class"."""
        return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", self.name).lower().split())


def key_of(text: str) -> str:
    """One spelling for `Poor`, `poor ` and `POOR`. In codes of a letter or two, case counts."""
    return text.lower() if len(text) > 2 else text


def text_of(value: Any) -> str:
    """On one line. A gap of any kind is the empty text."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Real | Decimal) and not isinstance(value, Integral):
        return str(float(value)).removesuffix(".0") if math.isfinite(value) else ""
    if isinstance(value, list | tuple | set | dict):
        raise Error(f"A head, tail or label is one text or number, not {value!r:.80}.")
    return " ".join(str(value).split())


def values_of(values: Any, what: str) -> list[Any]:
    """A list, series, array or table of one column as a list."""
    if _is_table(values):
        table = _arrow(values)
        if table.num_columns != 1:
            raise Error(f"Give {what} as a list or one column, not {table.num_columns} columns.")
        values = table[0]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.to_pylist()
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise Error(f"Give {what} as a list, not {values!r:.80}.")
    return sorted(values, key=str) if isinstance(values, set | frozenset) else list(values)


def _pairs(pairs: Any) -> list[Any]:
    if pairs is None:
        return []
    if _is_table(pairs):
        return _rows(pairs)
    if isinstance(pairs, Mapping) or hasattr(pairs, "items"):
        return list(pairs.items())
    if isinstance(pairs, str | bytes) or not isinstance(pairs, Iterable):
        raise Error(f"{PAIRS}, not {pairs!r:.80}.")
    listed = list(pairs)
    for pair in listed:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise Error(f"{PAIRS}. This is not a pair: {pair!r:.80}.")
    return listed


def _rows(pairs: Any) -> list[Any]:
    table = _arrow(pairs)
    if table.num_columns != 2:
        raise Error(
            f"{PAIRS}. This table has {table.num_columns}: {', '.join(table.column_names)}."
        )
    if hasattr(type(pairs), "predicted"):
        guessed = pairs.predicted.any(axis=1).to_numpy()
        if guessed.any():
            log.warning("Left out %d pairs that are predictions themselves.", guessed.sum())
        table = table.filter(~guessed)
    return list(zip(table[0].to_pylist(), table[1].to_pylist(), strict=True))


def _is_table(value: Any) -> bool:
    return hasattr(type(value), "columns")


def _arrow(table: Any) -> pa.Table:
    if hasattr(type(table), "predicted"):
        return table.arrow()
    if hasattr(table, "reset_index") and table.shape[1] > 1:
        table = table.reset_index(drop=True)
    return read_frame(table, "pairs").rows


def _type_of(answers: list[Any]) -> str:
    truths = [isinstance(answer, bool | np.bool_) for answer in answers]
    if any(truths):
        return "BOOLEAN" if all(truths) else "VARCHAR"
    if all(isinstance(answer, Integral) and abs(int(answer)) < 2**53 for answer in answers):
        return "BIGINT"
    return "DOUBLE" if all(isinstance(answer, Real | Decimal) for answer in answers) else "VARCHAR"
