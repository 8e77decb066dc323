"""Cells and styles written into the XML of a workbook."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any
from xml.sax.saxutils import escape, unescape

from openpyxl.formula.translate import Translator
from openpyxl.utils import column_index_from_string, get_column_letter

from semdb.errors import Error

_MARK = "FFFFF2CC"  # pale yellow


@dataclass(frozen=True)
class Cell:
    value: Any
    like: tuple[int, int] | None = None
    """The row and column of a cell whose format it takes."""
    marked: bool = False


class Styles:
    """The cell formats of a book, to which marked ones are added."""

    def __init__(self, xml: str) -> None:
        self._xml = xml
        self._formats = _children(xml, "cellXfs", "xf")
        self._fills = _children(xml, "fills", "fill")
        self._marked: dict[tuple[int, int], int] = {}

    def marked(self, style: int, numbers_like: int) -> int:
        if (style, numbers_like) not in self._marked:
            form = self._formats[style]
            numbers = _get(self._formats[numbers_like], "numFmtId") or "0"
            self._marked[style, numbers_like] = len(self._formats)
            marks = {"fillId": len(self._fills), "applyFill": 1}
            self._formats.append(_set(form, **marks, numFmtId=numbers, applyNumberFormat=1))
        return self._marked[style, numbers_like]

    def xml(self) -> str:
        p = _prefix(self._xml, "fills")
        pattern = (
            f'<{p}patternFill patternType="solid"><{p}fgColor rgb="{_MARK}"/></{p}patternFill>'
        )
        fills = [*self._fills, f"<{p}fill>{pattern}</{p}fill>"]
        xml = self._xml
        for tag, items in (("fills", fills), ("cellXfs", self._formats)):
            new = f'<{p}{tag} count="{len(items)}">{"".join(items)}</{p}{tag}>'
            xml = xml.replace(next(_element(tag).finditer(xml))[0], new, 1)
        return xml


def with_cells(xml: str, cells: dict[int, dict[int, Cell]], styles: Styles) -> str:
    """A sheet with new cells, given by row and column from 0, in rows that it has already."""
    rows = dict(_numbered(xml, "row"))
    prefix = _prefix(xml, "sheetData")
    models = {cell.like for row in cells.values() for cell in row.values() if cell.like}
    style_of = {(r, c): _style(_cells_of(rows[r][0], r).get(c, "")) for r, c in models}
    shared: list[str] = []
    pieces, done = [], 0
    for at in sorted(cells):
        row = rows[at]
        written = _cells_of(row[0], at)
        for place, cell in cells[at].items():
            old = written.get(place, "")
            _check_calculated(old)
            shared += [old] if re.search(r'<(\w+:)?f\b[^>]*\bt="shared"[^>/]*>', old) else []
            style = style_of[cell.like] if cell.like else _style(old)
            if cell.marked:
                style = styles.marked(_style(old) if old else style, numbers_like=style)
            written[place] = _cell(prefix, _reference(at, place), cell.value, style)
        opening = re.sub(r'\sspans="[^"]*"|/(?=>$)', "", row[0][: row[0].index(">") + 1])
        body = "".join(written[place] for place in sorted(written))
        pieces += [xml[done : row.start()], f"{opening}{body}</{prefix}row>"]
        done = row.end()
    xml = "".join(pieces) + xml[done:]
    for cell_xml in shared:
        xml = _unshare(xml, cell_xml)
    return _widened(xml, max((max(row) for row in cells.values()), default=0))


def _cell(p: str, reference: str, value: Any, style: int) -> str:
    if isinstance(value, str):  # as a string of its own it is never taken for a formula
        safe = re.sub(r"[\0-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)", _code, escape(value))
        kind, body = "inlineStr", f'<{p}is><{p}t xml:space="preserve">{safe}</{p}t></{p}is>'
    elif isinstance(value, bool):
        kind, body = "b", f"<{p}v>{int(value)}</{p}v>"
    else:
        kind, body = "n", f"<{p}v>{value}</{p}v>"
    return f'<{p}c r="{reference}" s="{style}" t="{kind}">{body}</{p}c>'


def _code(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"


def _check_calculated(cell: str) -> None:
    if _element("f").search(cell) and _get(cell, "t") not in ("str", "e", "s"):
        raise Error(
            f"The formula in {_get(cell, 'r')} has never been calculated, so it may be no gap. "
            "Open the workbook in a spreadsheet program and save it first."
        )


def _unshare(xml: str, replaced: str) -> str:
    """Gives their own copy to the cells that shared the formula of a replaced one."""
    formula = next(_element("f").finditer(replaced))[0]
    text = unescape(re.sub("<[^>]*>", "", formula), {"&quot;": '"'})
    translator = Translator(f"={text}", _get(replaced, "r"))
    p = _prefix(replaced, "f")

    def own(cell: re.Match[str]) -> str:
        found = _element("f").search(cell[0])
        if not found or _get(found[0], "si") != _get(formula, "si"):
            return cell[0]
        moved = escape(translator.translate_formula(_get(cell[0], "r"))[1:])
        return cell[0].replace(found[0], f"<{p}f>{moved}</{p}f>")

    return _element("c").sub(own, xml)


def _widened(xml: str, place: int) -> str:
    """Some readers stop at the extent that a sheet states."""

    def widen(extent: re.Match[str]) -> str:
        return extent[1] + get_column_letter(max(column_index_from_string(extent[2]), place + 1))

    return re.sub(r'(dimension ref="[A-Z]+\d+:)([A-Z]+)', widen, xml, count=1)


def _cells_of(row: str, at: int) -> dict[int, str]:
    """By place. Each states where it is, so that others may come between."""
    return {
        place: cell[0] if cell[0].startswith("<c r=") else _set(cell[0], r=_reference(at, place))
        for place, cell in _numbered(row, "c")
    }


def _numbered(xml: str, tag: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Rows or cells with their positions. One that states none follows the one before."""
    at = -1
    for element in _element(tag).finditer(xml):
        if stated := _get(element[0], "r"):
            letters = stated.rstrip("0123456789")
            at = (column_index_from_string(letters) if letters else int(stated)) - 1
        else:
            at += 1
        yield at, element


def _reference(row: int, place: int) -> str:
    return f"{get_column_letter(place + 1)}{row + 1}"


def _style(cell: str) -> int:
    return int(_get(cell, "s") or 0)


@cache
def _element(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<((?:\w+:)?{tag})(?=[\s/>])[^>]*?(?:/>|>.*?</\1>)", re.S)


def _children(xml: str, parent: str, tag: str) -> list[str]:
    return [child[0] for child in _element(tag).finditer(next(_element(parent).finditer(xml))[0])]


def _prefix(xml: str, tag: str) -> str:
    return next(re.finditer(rf"<(\w+:)?{tag}\b", xml))[1] or ""


def _get(element: str, attribute: str) -> str | None:
    found = _attribute(attribute).match(element)
    return found[1] if found else None


@cache
def _attribute(name: str) -> re.Pattern[str]:
    return re.compile(rf"""<[^>]*?\s{name}=["']([^"']*)""")


def _set(element: str, **attributes: object) -> str:
    opening, rest = element.split(">", 1)
    for name, value in attributes.items():
        opening = re.sub(rf"""\s{name}=["'][^"']*["']""", "", opening)
        opening = re.sub(r"^<[\w:]+", rf'\g<0> {name}="{value}"', opening)
    return f"{opening}>{rest}"
