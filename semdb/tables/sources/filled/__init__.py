"""The user's own file, written again with its gaps filled."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

from semdb.errors import Error
from semdb.tables.saving import PathLike, as_path, check_free, write_file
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


def check_output(path: PathLike, out: PathLike, overwrite: bool = False) -> None:
    """Raises if `write_filled` would refuse these files."""
    path, out = as_path(path), as_path(out)
    suffix = path.suffix.lower()
    if path.is_dir() or kind_of(path) not in _WRITERS:
        raise Error(
            f"fill writes back one CSV, TSV, xlsx, Parquet or JSON file, which {path} is not. "
            "Load it into a DuckDB file and use backfill."
        )
    if suffix in (".xls", ".xlsb", ".ods"):
        raise Error(f"fill cannot write {suffix} workbooks. Save {path} as .xlsx first.")
    if out.exists() and out.samefile(path):
        raise Error(f"{out} is the input, which is never overwritten. Name another file.")
    check_free(out, overwrite)
    if out.suffix.lower() not in next((s for s in _SAME_FORMAT if suffix in s), {suffix}):
        raise Error(f"fill keeps the format of {path}, so the name {out} should end in {suffix}.")


def write_filled(
    path: PathLike,
    out: PathLike,
    filled: Mapping[str, Mapping[str, pa.Table]],
    *,
    options: ReadOptions = DEFAULTS,
    overwrite: bool = False,
) -> None:
    """Writes `path` to `out` with the given cells filled, and their confidence beside them.

    `filled` has, by table and column, the row (its position), value and confidence of each cell.
    """
    check_output(path, out, overwrite)
    path, out = as_path(path), as_path(out)
    writer = import_module(f"{__name__}.{_WRITERS[kind_of(path)]}")
    write_file(out, writer.with_fills(path, filled, options), overwrite)
