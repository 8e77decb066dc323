"""Excel and OpenDocument workbooks: a table for each sheet that holds anything."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from semdb.errors import Error
from semdb.tables.sources.cells import TypedColumn, as_text, type_values
from semdb.tables.sources.formats.layout import Layout, doubt, find_header, lay_out, rows_of
from semdb.tables.sources.limits import check_sheets, check_span, too_sparse
from semdb.tables.sources.options import ReadOptions

Cells = list[list[Any]]
Merge = tuple[tuple[int, int], tuple[int, int]]
_UNNAMED = re.compile(r"(Sheet|Tabelle|Feuil|Hoja|Foglio|Blad|Planilha) ?\d*")


@dataclass(frozen=True)
class Sheet:
    name: str
    table: str
    cells: Cells
    layout: Layout
    columns: dict[str, TypedColumn]


def read_workbook(
    path: Path, options: ReadOptions, text_columns: Callable[[str], Collection[str]] = lambda _: ()
) -> list[Sheet]:
    contents = _contents(path)
    if not contents:
        raise Error(f"Every sheet of {path} is empty. One needs at least a row of column names.")
    sheets, longest = [], max(len(cells) for cells, _ in contents.values())
    for at, (name, (cells, merges)) in enumerate(contents.items()):
        table = name if len(contents) > 1 else path.stem
        if _UNNAMED.fullmatch(table):
            taken = path.stem.lower() in map(str.lower, contents)
            table = f"{path.stem}_{name}" if at or taken else path.stem
        origin = f"sheet {name!r} of {path}"
        layout = _lay_out(cells, merges, origin, options, alone=len(contents) == 1)
        rows = [cells[row] for row in layout.rows]
        values = {column: [row[place] for row in rows] for column, place in layout.columns.items()}
        # A doubt about a sheet of notes should not keep the others out.
        keep_text, refuse = text_columns(table), 2 * len(cells) > longest
        columns = type_values(values, origin, options, keep_text=keep_text, refuse=refuse)
        if columns:
            sheets.append(Sheet(name, table, cells, layout, columns))
    return sheets


def _contents(path: Path) -> dict[str, tuple[Cells, list[Merge]]]:
    contents = {}
    merged = path.suffix.lower() != ".ods"  # whose merged cells calamine cannot read
    check_sheets(path)
    try:
        with CalamineWorkbook.from_path(path) as book:
            for about in book.sheets_metadata:
                if about.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merged)
                last_row, last_column = sheet.end or (0, 0)
                check_span(path, last_row + 1, last_column + 1)
                rows = sheet.to_python(False, preserve_errors=True, empty_as_none=True)
                cells = [row if _is_empty(row) else list(map(_plain, row)) for row in rows]
                if not all(map(_is_empty, cells)):
                    contents[about.name] = cells, list(sheet.merged_cell_ranges or ())
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise too_sparse(path, "over 100,000,000 cells") from None
        raise Error(
            f"{path} cannot be read as a workbook ({error}). Open it in a spreadsheet program and "
            "save it as .xlsx, without a password."
        ) from None
    return contents


def _is_empty(row: list[Any]) -> bool:
    return not any(row) and row.count(None) + row.count("") == len(row)


def _plain(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < 1e18 else cell
    return cell.value if type(cell) is CellError else cell


def _lay_out(
    cells: Cells, merges: list[Merge], origin: str, options: ReadOptions, *, alone: bool
) -> Layout:
    texts = [as_text(column) for column in zip(*cells, strict=True)]
    grid = pa.Table.from_arrays(texts, [str(at) for at in range(len(texts))])
    header = find_header(grid, origin, options)
    if reason := doubt(grid, header, origin, options):
        if alone:
            raise Error(reason)
        layout = lay_out(grid, None)  # a stray sheet should not keep the others out
        return replace(layout, notes=(f"Every row was read as data. {reason}", *layout.notes))
    names = None
    if header is not None and (upper := _upper_header(grid, merges, header)) is not None:
        header, names = upper + 1, _joined_names(grid, merges, upper)
    # A cell merged down a column shows its value on each of its rows.
    downward = [m for m in merges if m[1][0] > m[0][0] > (-1 if header is None else header)]
    for (top, left), (bottom, _) in downward:
        for row in cells[top + 1 : bottom + 1] if left < grid.num_columns else ():
            row[left] = cells[top][left]
    return lay_out(grid, header, names)


def _upper_header(grid: pa.Table, merges: list[Merge], header: int) -> int | None:
    """The first row of a header of two, in which merged cells group the names below them."""
    for upper in range(max(header - 1, 0), min(header + 1, len(grid) - 1)):
        above, below = rows_of(grid, upper, upper + 2)
        for (top, left), (bottom, right) in merges:
            under = below[left : right + 1]
            is_title = sum(map(bool, above)) == 1 and not any(below[:left])
            is_names = all(under) and (upper < header or not any(map(_is_figure, below)))
            groups = top == bottom == upper and right > left and is_names and not is_title
            if groups or (top == upper and bottom == upper + 1 and not is_title):
                return upper
    return None


def _is_figure(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[\d.,]+", cell)) and not re.fullmatch(r"(19|20)\d\d", cell)


def _joined_names(grid: pa.Table, merges: list[Merge], upper: int) -> list[str]:
    above, below = rows_of(grid, upper, upper + 2)
    for (top, left), (_, right) in merges:
        if top == upper:
            for at in range(left, min(right + 1, len(above))):
                above[at] = above[left]
    return [f"{group} {name}".strip() for group, name in zip(above, below, strict=True)]
