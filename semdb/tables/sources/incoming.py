"""A table that has been read and is about to be loaded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from semdb.tables.sources.limits import check_width


@dataclass(frozen=True)
class Key:
    """A primary key, or with a parent a foreign key, as the source declares it."""

    columns: tuple[str, ...]
    parent: str | None = None
    parent_columns: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Incoming:
    name: str
    rows: pa.Table
    placeholders: pa.Table | None = None
    """rowid (here the row's position), column and text of each cell such as `N/A`."""
    notes: tuple[str, ...] = ()
    keys: tuple[Key, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    """SQL types that Arrow cannot carry."""
    predictions: pa.Table | None = None
    """rowid, column, confidence and evidence of the cells that are predictions."""


def column_names(headers: Iterable[str | None]) -> list[str]:
    """Names that DuckDB can tell apart: `column3` for an empty one, `note_2` for a repeat."""
    wanted = [" ".join((header or "").replace("\0", "").split()) for header in headers]
    check_width("this", len(wanted))
    written = {name.lower() for name in wanted}
    names: dict[str, str] = {}
    for position, header in enumerate(wanted, 1):
        name = stem = header or f"column{position}"
        repeat = 1
        while name.lower() in names or (name != header and name.lower() in written):
            repeat += 1
            name = f"{stem}_{repeat}"
        names[name.lower()] = name
    return list(names.values())
