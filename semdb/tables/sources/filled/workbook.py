"""Workbooks. Only the changed rows and the styles are rewritten.

A library that loads and saves the whole book would lose the results of its formulas, which other
programs then read as gaps, and whatever else it does not know, such as slicers and shapes.
"""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import pyarrow as pa
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, to_excel

from semdb.errors import Error
from semdb.tables.sources.filled.edits import Edit, Filled, check_tables, edits
from semdb.tables.sources.filled.filters import with_columns
from semdb.tables.sources.filled.sheet_xml import Cell, Styles, with_cells
from semdb.tables.sources.formats.workbook import Sheet, read_workbook
from semdb.tables.sources.options import ReadOptions


def with_fills(path: Path, filled: Filled, options: ReadOptions) -> bytes:
    sheets = {sheet.table: sheet for sheet in read_workbook(path, options)}
    check_tables(filled, sheets)
    try:
        with ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        book, sheet_parts, styles_part = _find_parts(parts)
        styles = Styles(parts[styles_part].decode())
    except (BadZipFile, KeyError, StopIteration, UnicodeError):
        raise Error(
            f"{path} is not laid out as spreadsheet programs save .xlsx. Save it again in one."
        ) from None
    epoch = MAC_EPOCH if re.search(rb'date1904="(1|true)"', parts[book]) else WINDOWS_EPOCH
    for table, columns in filled.items():
        sheet = sheets[table]
        part = sheet_parts[sheet.name]
        cells = _cells(sheet, columns, epoch)
        parts[part] = with_cells(parts[part].decode(), cells, styles).encode()
        if (header := sheet.layout.header) is not None and header in cells:
            added = {place: cell.value for place, cell in cells[header].items()}
            tables = (name for kind, name in _related(parts, part).values() if kind == "table")
            for name in (part, *tables):
                parts[name] = with_columns(parts[name].decode(), header, added).encode()
    parts[styles_part] = styles.xml().encode()
    _recalculate_on_opening(parts, book)
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return content.getvalue()


def _cells(
    sheet: Sheet, filled: Mapping[str, pa.Table], epoch: datetime
) -> dict[int, dict[int, Cell]]:
    layout = sheet.layout
    rows, places = layout.rows.tolist(), dict(layout.columns)
    cells: dict[int, dict[int, Cell]] = defaultdict(dict)
    for edit in edits(filled, {name: column.values for name, column in sheet.columns.items()}):
        if edit.column not in places:
            places[edit.column] = last = max(places.values()) + 1
            if layout.header is not None:
                cells[layout.header][last] = Cell(edit.column, like=(layout.header, last - 1))
        place = places[edit.column]
        stored = _style(sheet, edit)
        for row, value in edit.cells.items():
            if value is not None:
                value, model = stored(value)
                if isinstance(value, date | time | timedelta):
                    value = str(value) if model is None else to_excel(value, epoch)
                like = None if model is None else (model, place)
                cells[rows[row]][place] = Cell(value, like, marked=not edit.is_confidence)
    return cells


def _style(sheet: Sheet, edit: Edit) -> Callable[[Any], tuple[Any, int | None]]:
    """Gives a value as the column stores it, and a recorded row that has its number format."""
    column = sheet.columns.get(edit.column)
    if column is None or edit.is_confidence or column.values.null_count == len(column.values):
        return lambda value: (value, None)
    place = sheet.layout.columns[edit.column]
    known = sheet.layout.rows[column.values.is_valid().to_numpy()].tolist()
    if column.kind == "text":  # durations, and numbers among words, were read as text
        pairs = zip(column.values.drop_null().to_pylist(), known, strict=True)
        originals = {text: (sheet.cells[row][place], row) for text, row in pairs}
        return lambda value: originals.get(value, (value, None))
    typed = next((row for row in known if not isinstance(sheet.cells[row][place], str)), None)
    spell = column.style()
    return lambda value: (spell(value) if typed is None else value, typed)


def _find_parts(parts: dict[str, bytes]) -> tuple[str, dict[str, str], str]:
    """The names in the archive of the book, of each of its sheets, and of its styles."""
    book = next(t for kind, t in _related(parts, "").values() if kind == "officeDocument")
    related = _related(parts, book)
    sheets = {
        sheet.attrib["name"]: related[value][1]
        for sheet in ElementTree.fromstring(parts[book]).iterfind("{*}sheets/{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id")
    }
    return book, sheets, next(target for kind, target in related.values() if kind == "styles")


def _related(parts: dict[str, bytes], part: str) -> dict[str, tuple[str, str]]:
    folder, name = posixpath.split(part)
    links = parts.get(posixpath.join(folder, "_rels", f"{name}.rels"), b"<none/>")
    return {
        link.attrib["Id"]: (
            link.attrib["Type"].rpartition("/")[2],
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in ElementTree.fromstring(links)
    }


def _recalculate_on_opening(parts: dict[str, bytes], book: str) -> None:
    """Totals must take in the new values, and the order of calculation may list a replaced cell."""
    if b"fullCalcOnLoad" not in parts[book]:
        parts[book] = re.sub(rb"(<(?:\w+:)?calcPr)\b", rb'\1 fullCalcOnLoad="1"', parts[book])
    for name in list(parts):
        if name.endswith("calcChain.xml"):
            del parts[name]
        elif name.endswith((".rels", "[Content_Types].xml")):
            parts[name] = re.sub(rb"<[^<>]*calcChain\.xml[^<>]*/>", b"", parts[name])
