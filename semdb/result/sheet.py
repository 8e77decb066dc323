"""A result saved for a spreadsheet program, with text that stays text."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

from semdb.errors import Error
from semdb.result.export import as_csv
from semdb.result.result import Result
from semdb.tables.saving import PathLike, as_path, check_free, write_file

MOST_ROWS = 1_048_575


def check_sheet(path: PathLike, overwrite: bool) -> Path:
    if (target := as_path(path)).suffix.lower() not in (".csv", ".xlsx"):
        raise Error(f"{target} must end in .csv or .xlsx.")
    check_free(target, overwrite)
    return target


def save(result: Result, path: PathLike, overwrite: bool) -> None:
    target = check_sheet(path, overwrite)
    # Without the byte order mark, Excel would garble accents, and they would pass for edits.
    is_csv = target.suffix.lower() == ".csv"
    content = as_csv(result).encode("utf-8-sig") if is_csv else _workbook(result)
    write_file(target, content, overwrite)


def _workbook(result: Result) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
    from openpyxl.utils import get_column_letter

    if len(result) > MOST_ROWS:
        raise Error(f"A sheet holds at most {MOST_ROWS:,} rows. Save these as .csv.")
    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(result.columns))}{len(result) + 1}"

    def as_text(text: str) -> Cell:
        cell = Cell(sheet, 1, 1, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    rows: list[Any] = [result.columns, *result]
    if any(isinstance(v, str) and ILLEGAL_CHARACTERS_RE.search(v) for row in rows for v in row):
        raise Error("A cell holds a character that Excel cannot. Save these as .csv.")
    for row in rows:
        sheet.append([as_text(value) if isinstance(value, str) else value for value in row])
    book.save(content)
    return content.getvalue()
