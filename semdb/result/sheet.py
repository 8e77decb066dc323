"""A result saved for a spreadsheet program, with text that stays text."""

from __future__ import annotations

import io
import os
from pathlib import Path

from semdb.errors import Error
from semdb.result.export import as_csv
from semdb.result.result import Result

MOST_ROWS = 1_048_575


def save(result: Result, path: str | os.PathLike[str], overwrite: bool) -> None:
    target = Path(path).expanduser()
    if (suffix := target.suffix.lower()) not in (".csv", ".xlsx"):
        raise Error(f"{target} must end in .csv or .xlsx.")
    # Without the byte order mark, Excel would garble accents, and they would pass for edits.
    content = as_csv(result).encode("utf-8-sig") if suffix == ".csv" else _workbook(result)
    try:
        with target.open("wb" if overwrite else "xb") as file:
            file.write(content)
    except FileExistsError:
        raise Error(f"{target} exists. Pass overwrite=True (--overwrite) to replace it.") from None
    except OSError as error:
        raise Error(f"{target} cannot be written: {error.strerror}.") from None


def _workbook(result: Result) -> bytes:
    from openpyxl import Workbook
    from openpyxl.utils.exceptions import IllegalCharacterError

    if len(result) > MOST_ROWS:
        raise Error(f"A sheet holds at most {MOST_ROWS:,} rows. Save these as .csv.")
    book, content = Workbook(), io.BytesIO()
    sheet = book.active
    try:
        for row in [result.columns, *result]:
            sheet.append(row)
    except IllegalCharacterError:
        raise Error("A cell holds a character that Excel cannot. Save these as .csv.") from None
    for cell in (cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)):
        cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    book.save(content)
    return content.getvalue()
