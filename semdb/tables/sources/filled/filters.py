"""A sheet's filter and tables take in added columns, or sorting would leave those behind."""

import re
from xml.sax.saxutils import quoteattr

from openpyxl.utils import get_column_letter


def with_columns(xml: str, header: int, added: dict[int, str]) -> str:
    """The XML of a sheet or of a table, with the ranges that end beside `added` widened."""
    if 'tableType="queryTable"' in xml:  # its columns are those of its query
        return xml
    old, new = get_column_letter(min(added)), get_column_letter(max(added) + 1)
    ranged = rf'(<(?:\w+:)?(?:table|autoFilter)(?: [^>]*)? ref="[A-Z]+{header + 1}:){old}(?=\d)'
    xml, widened = re.subn(ranged, rf"\g<1>{new}", xml)
    if not widened or not (end := re.search(r"</(\w+:)?tableColumns>", xml)):
        return xml
    ids = [int(found) for found in re.findall(r'tableColumn\b[^>]*? id="(\d+)"', xml)]
    columns = "".join(
        f'<{end[1] or ""}tableColumn id="{number}" name={quoteattr(name)}/>'
        for number, name in enumerate(added.values(), max(ids) + 1)
    )
    xml = xml[: end.start()] + columns + xml[end.start() :]
    return re.sub(r'(tableColumns count=")\d+', rf"\g<1>{len(ids) + len(added)}", xml)
