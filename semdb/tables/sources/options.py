"""What a user can say about a file that could be read in two ways."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any, Self

from semdb.errors import Error, unknown


@dataclass(frozen=True)
class ReadOptions:
    """Those that are None are found from the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    """The decimal mark: whether 1.234 is about one or about a thousand."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    header_row: int | None = None
    """The row of column names, counted from 1, or 0 if there is none."""
    missing: Sequence[str] = ()
    """What stands for an empty cell, such as NA or -999."""
    text: Sequence[str] = ()
    """The columns to keep as they are written, such as codes that look like numbers."""

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        known = [option.name for option in fields(cls)]
        for name in keywords:
            if name not in known:
                raise unknown("option", name, known)
        return cls(**keywords)

    def __post_init__(self) -> None:
        kinds = {"encoding": str, "delimiter": str, "day_first": bool, "header_row": Integral}
        for name, kind in kinds.items():
            if not isinstance(value := getattr(self, name), kind | None):
                wanted = {str: "text", bool: "True or False"}.get(kind, "a whole number")
                raise Error(f"{name} must be {wanted}, not {value!r}.")
        for name, given in (("missing", self.missing), ("text", self.text)):
            items = given if isinstance(given, list | tuple | set) else [given]
            object.__setattr__(self, name, tuple(str(i).strip() for i in items if i is not None))
        if self.delimiter in ("tab", r"\t"):  # a real one is hard to type in a shell
            object.__setattr__(self, "delimiter", "\t")
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise Error(f"delimiter must be one character such as ';', or 'tab', not {mark!r}.")
        if self.decimal not in (None, ".", ","):
            raise Error(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise Error("header_row counts from 1. Pass 0 for a file without column names.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise Error(
                f"There is no encoding {self.encoding!r}. Common ones are 'utf-8' and 'cp1252'."
            ) from None


DEFAULTS = ReadOptions()
