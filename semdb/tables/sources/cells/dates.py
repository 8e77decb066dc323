"""Dates as people write them: `2024-01-05`, `5/1/24 9:30 PM`, `Jan 5, 2024`."""

import re
from datetime import UTC, date, datetime, time

import pyarrow as pa
import pyarrow.compute as pc

from semdb.tables.scratch import scratch
from semdb.tables.sources.arrays import all_match, any_match

_ISO_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_TIME = r"[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,9})?)?"
_ISO = {
    _ISO_DAY: pa.date32(),
    f"{_ISO_DAY}(?:{_ISO_TIME})?": pa.timestamp("us"),
    f"{_ISO_DAY}{_ISO_TIME}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)": pa.timestamp("us", "UTC"),
}
_N, _YEAR, _MONTH = "[0-9]{1,2}", "(?:[0-9]{4}|[0-9]{2})", "[A-Za-z]{3,9}"
_DAY = (
    f"[0-9]{{4}}[-/.]{_N}[-/.]{_N}|{_N}[-/]{_N}[-/]{_YEAR}"
    rf"|{_N}\.{_N}\.[0-9]{{4}}|[0-9]{{2}}\.[0-9]{{2}}\.[0-9]{{2}}"  # 1.2.10 is a version
    f"|{_N}[-/ ]{_MONTH}[-/ ]{_YEAR}|{_MONTH} {_N},? {_YEAR}"
)
_TIME = rf"{_N}:[0-9]{{2}}(?::[0-9]{{2}}(?:\.[0-9]{{1,6}})?)?(?: ?[AaPp][Mm])?"
_WRITTEN = f"(?:{_DAY})(?:(?:T|,? +){_TIME})?"
_BEFORE_YEAR = f"(?:(?:{_N}|{_MONTH})[-/., ]+){{2}}"
_FIELD = "[0-9]+|[A-Za-z]{2,}"


def read_dates(cells: pa.ChunkedArray) -> dict[bool | None, pa.ChunkedArray]:
    """The column under each `day_first` that fits it, or under None if the order is no matter."""
    if all_match(cells, _TIME):
        return _parse(cells, "TIME")
    for pattern, kind in _ISO.items():
        if all_match(cells, pattern):
            try:
                return {None: cells.cast(kind)}
            except pa.ArrowInvalid:  # such as 30 February
                return {}
    if not all_match(cells, _WRITTEN):
        return {}
    for decades, century in (("[0-4]", "20"), ("[5-9]", "19")):  # as spreadsheets have it
        short_year = f"^({_BEFORE_YEAR})({decades}[0-9])([T, ]|$)"
        cells = pc.replace_substring_regex(cells, short_year, rf"\1{century}\2\3")
    return _parse(cells, "TIMESTAMP" if any_match(cells, ":") else "DATE")


def is_dotted(cells: pa.ChunkedArray) -> bool:
    """Wherever dates are written 01.02.2024, the day comes first."""
    return all_match(cells, rf"{_N}\.{_N}\..*")


def _parse(cells: pa.ChunkedArray, kind: str) -> dict[bool | None, pa.ChunkedArray]:
    distinct = pc.unique(cells).drop_null()
    shapes = pc.unique(pc.replace_substring_regex(distinct, "[0-9]", "1")).to_pylist()
    readings: dict[bool | None, pa.ChunkedArray] = {}
    with scratch() as duck:  # Arrow's own `strptime` turns 30 February into March
        duck.register("written", pa.Table.from_arrays([distinct], ["cell"]))
        for day_first in (True, False):
            formats = sorted({_format(shape, day_first) for shape in shapes})
            query = f"SELECT try_strptime(cell, ?)::{kind} FROM written"
            parsed = duck.sql(query, params=[formats]).to_arrow_table()[0]
            if not parsed.null_count:
                readings[day_first] = parsed.take(pc.index_in(cells, value_set=distinct))
    if len(readings) == 2 and readings[True].equals(readings[False]):
        return {None: readings[True]}
    return readings


def _format(cell: str, day_first: bool) -> str:
    """The `strptime` format of which this cell is an example."""
    fields = re.findall(_FIELD, cell)
    if re.fullmatch(_TIME, cell):
        day = []
    elif re.match("[0-9]{4}", cell):
        day = ["%Y", "%m", "%d"]
    else:
        named = [field.isalpha() for field in fields[:2]]
        month = "%m" if not any(named) else "%b" if len(fields[named[1]]) == 3 else "%B"
        day = ["%d", month] if (named[1] if any(named) else day_first) else [month, "%d"]
        day.append("%Y" if len(fields[2]) == 4 else "%y")
    clock = ["%I" if fields[-1].isalpha() else "%H", "%M", "%S", "%f"]
    codes = (day + clock)[: len(fields)]
    if fields[-1].isalpha():
        codes[-1:] = ["%p"] if len(codes) == len(fields) else [codes[-1], "%p"]
    remaining = iter(codes)
    return re.sub(_FIELD, lambda _: next(remaining), cell)


class DateStyle:
    """Writes dates as a column's own cells are written."""

    def __init__(self, written: list[str], day_first: bool) -> None:
        example = max(written, key=len)
        zone = re.search(r":\d\d(?:\.\d+)?(Z|[-+][\d:]+)$", example)
        self.zone = datetime.fromisoformat(example).tzinfo if zone else UTC
        self.suffix = zone[1] if zone else ""
        example = example.removesuffix(self.suffix)
        self.format = _format(example, day_first)
        self.codes = re.findall("%.", self.format)
        self.widths = dict.fromkeys(self.codes, 9)
        for cell in written:
            for code, field in zip(self.codes, re.findall(_FIELD, cell), strict=False):
                self.widths[code] = min(self.widths[code], len(field))
        self.upper = example.isupper()

    def __call__(self, value: date | time) -> str:
        if isinstance(value, datetime) and value.tzinfo:
            value = value.astimezone(self.zone)

        def field(code: re.Match[str]) -> str:
            text, width = value.strftime(code[0]), self.widths[code[0]]
            if code[0] == "%y" and isinstance(value, date) and not 1950 <= value.year < 2050:
                return str(value.year)  # two digits would be read as another century
            if code[0] == "%f":
                return text.rstrip("0").ljust(width, "0")
            return text.removeprefix("0") if width == 1 else text

        text = re.sub("%.", field, self.format) + self.suffix
        return text.upper() if self.upper else text
