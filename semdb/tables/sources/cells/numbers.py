"""Numbers as people write them: `1.234,50 €`, `(12)`, `7%`, `3 kg`."""

import math
import re
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from semdb.tables.sources.arrays import all_match, any_match

_SPACE = " \u00a0\u202f"
_MINUS = "\u2212"
_CURRENCY = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|kr|zł|Kč)"
# Without the space, 100m and 3g are more likely names.
_MEASURE = re.compile(r"( ([mck]?m|[mk]?g|m[lL]|ft|lbs?|ha|m[²³]|mph|km/h|k?V|[kM]?Wh?)| ?°[CF])$")
# A leading zero, or more digits than the type holds exactly, marks an identifier.
_INTEGER = "-?(?:0|[1-9][0-9]{0,17})"
_WHOLE = "(?:0|[1-9][0-9]{0,14})"
_EXPONENT = "[eE][-+][0-9]{1,2}"
_PLAIN = rf"-?(?:{_WHOLE}(?:{_EXPONENT})?|{_WHOLE}?\.[0-9]+(?:[eE][-+]?[0-9]{{1,3}})?|inf)"


def _grouping(mark: str) -> str:
    return "[" + ("," if mark == "." else ".") + _SPACE + "'\u2019]"


def _dressed(mark: str) -> str:
    group, space = _grouping(mark), f"[{_SPACE}]*"
    thousands = f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}}){{1,4}}"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2}){1,5},[0-9]{3}" if mark == "." else ""
    digits = f"(?:(?:{_WHOLE}|{thousands}{lakhs})(?:[{mark}][0-9]+)?|[{mark}][0-9]+)"
    digits += f"(?:{_EXPONENT})?"
    sign = f"[-+{_MINUS}]?"
    unit_after = f"{digits}(?:{space}(?:{_CURRENCY}|%))?"
    amount = f"(?:{_CURRENCY}{space}{digits}|{unit_after})"
    sign_inside = rf"{_CURRENCY}{space}(?:[-{_MINUS}]{digits}|\({digits}\))"
    return rf"{sign}{amount}|{sign_inside}|\({amount}\)|{digits}-"


_DRESSED = {mark: _dressed(mark) for mark in ".,"}


def read_numbers(cells: pa.ChunkedArray) -> dict[str | None, pa.ChunkedArray]:
    """The column under each decimal mark that fits it, or under None if the mark is no matter."""
    if unit := shared_unit(cells):
        cells = pc.utf8_slice_codeunits(cells, 0, -len(unit))
    if all_match(cells, _INTEGER):
        return {None: cells.cast(pa.int64())}
    readings: dict[str | None, pa.ChunkedArray] = {}
    for mark in ".,":
        if mark == "." and all_match(cells, _PLAIN):
            readings[mark] = cells.cast(pa.float64())
        elif all_match(cells, _DRESSED[mark]) and _of_one_unit(cells):
            readings[mark] = _undress(cells, mark)
    if len(readings) == 2 and readings["."].equals(readings[","]):
        return {None: readings["."]}
    return readings


def shared_unit(cells: pa.ChunkedArray) -> str:
    """The unit of measure in which every cell ends, if there is one."""
    found = _MEASURE.search(pc.first(cells).as_py())
    return found[0] if found and pc.all(pc.ends_with(cells, found[0])).as_py() else ""


def _of_one_unit(cells: pa.ChunkedArray) -> bool:
    """Dropping the signs of `$5` beside `€5`, of `5%` beside `0.05` or of `+44...` would lie."""
    found = pc.extract_regex(cells, f"(?P<unit>{_CURRENCY}|%)")
    units = pc.unique(pc.struct_field(found, "unit")).drop_null().to_pylist()
    if units == ["%"]:
        return found.null_count == cells.null_count
    return len(units) <= 1 and not any_match(cells, r"^\+[0-9 ]{7,}$")


def _undress(cells: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    bare = pc.replace_substring_regex(cells, f"{_CURRENCY}|{_grouping(mark)}|[%)+]", "")
    bare = pc.replace_substring_regex(bare, "^(.*)-$", r"-\1")
    bare = pc.replace_substring(pc.replace_substring_regex(bare, f"[({_MINUS}]", "-"), mark, ".")
    return bare.cast(pa.float64() if any_match(bare, "[.eE]") else pa.int64())


class NumberStyle:
    """Writes numbers as a column's own cells are written."""

    def __init__(self, written: list[str], mark: str) -> None:
        parts = [m for cell in written if (m := re.match(r"(.*?)([.,]?\d(?:.*\d)?)(.*)", cell))]
        digits = [part[2] for part in parts]
        fractions = [number.partition(mark)[2] for number in digits]
        groups = re.findall(_grouping(mark), "".join(digits))
        self.mark = mark
        self.group = groups[0] if groups else ""
        self.scientific = any("e" in number.lower() for number in digits)
        self.most_places = max(map(len, fractions), default=0)
        self.fewest_places = min(map(len, fractions), default=0)
        signed = [(bool(re.search(f"[-({_MINUS}]", p[1] + p[3])), (p[1], p[3])) for p in parts]
        positive = Counter(affixes for negative, affixes in signed if not negative)
        negatives = Counter(affixes for negative, affixes in signed if negative)
        self.positive = max(positive, key=positive.__getitem__, default=("", ""))
        minus = ("-" + self.positive[0].lstrip("+"), self.positive[1])
        self.negative = max(negatives, key=negatives.__getitem__, default=minus)

    def __call__(self, value: float | Decimal) -> str:
        if self.scientific or math.isinf(value):
            digits = f"{abs(value):.12g}"
        else:
            exact = f"{abs(Decimal(str(value))):,.{self.most_places}f}"
            whole, _, fraction = exact.partition(".")
            fraction = fraction.rstrip("0").ljust(self.fewest_places, "0")
            digits = f"{whole}.{fraction}".rstrip(".")
        before, after = self.negative if value < 0 and digits.strip("0.") else self.positive
        return before + digits.translate({ord(","): self.group, ord("."): self.mark}) + after
