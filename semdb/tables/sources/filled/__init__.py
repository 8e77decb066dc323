"""The user's own file, written again with its gaps filled."""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from semdb.errors import Error
from semdb.tables.sources.kinds import kind_of
from semdb.tables.sources.options import DEFAULTS, ReadOptions

if TYPE_CHECKING:
    import pyarrow as pa

_WRITERS = {
    "delimited": "delimited",
    "workbook": "workbook",
    "json": "json_file",
    "parquet": "parquet",
}
_SAME_FORMAT = ({".csv", ".tsv", ".tab", ".txt"}, {".jsonl", ".ndjson"}, {".parquet", ".pq"})


def check_output(path: str | Path, out: str | Path, overwrite: bool = False) -> None:
    """Raises if `write_filled` would refuse these files."""
    path, out = Path(path).expanduser(), Path(out).expanduser()
    suffix = path.suffix.lower()
    if path.is_dir() or kind_of(path) not in _WRITERS:
        raise Error(
            f"fill writes back one CSV, TSV, xlsx, Parquet or JSON file, which {path} is not. "
            "Load it into a DuckDB file and use backfill."
        )
    if suffix in (".xls", ".xlsb", ".ods"):
        raise Error(f"fill cannot write {suffix} workbooks. Save {path} as .xlsx first.")
    if out.is_dir():
        raise Error(f"{out} is a folder. Name a file, such as {out / f'filled{suffix}'}.")
    if out.exists() and out.samefile(path):
        raise Error(f"{out} is the input, which is never overwritten. Name another file.")
    if out.suffix.lower() not in next((s for s in _SAME_FORMAT if suffix in s), {suffix}):
        raise Error(f"fill keeps the format of {path}, so the name {out} should end in {suffix}.")
    if out.exists() and not overwrite:
        raise Error(f"{out} exists. Name another file, or pass overwrite=True (--overwrite).")
    if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise Error(f"The folder {out.parent} is missing or read-only. Name a file in another.")


def write_filled(
    path: str | Path,
    out: str | Path,
    filled: Mapping[str, Mapping[str, pa.Table]],
    *,
    options: ReadOptions = DEFAULTS,
    overwrite: bool = False,
) -> None:
    """Writes `path` to `out` with the given cells filled, and their confidence beside them.

    `filled` has, by table and column, the row (its position), value and confidence of each cell.
    """
    check_output(path, out, overwrite)
    path, out = Path(path).expanduser(), Path(out).expanduser()
    writer = import_module(f"{__name__}.{_WRITERS[kind_of(path)]}")
    content = writer.with_fills(path, filled, options)
    partial = out.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        check_output(path, out, overwrite)
        partial.replace(out)
    except OSError as error:
        raise Error(f"{out} cannot be written: {error.strerror}. Nothing was changed.") from None
    finally:
        partial.unlink(missing_ok=True)
