"""The role of a column, judged by its own name and values."""

from semdb.tables.discovery import words
from semdb.tables.discovery.profiles import Profile
from semdb.tables.schema import Role
from semdb.tables.types import NUMERIC

SENTENCE_LENGTH = 60
FEW_ROWS = 30


def own_role(column: Profile) -> Role:
    """The role of a column that is not a link."""
    if column.kind == "other" or _marks_predictions(column):
        return "ignore"
    if column.kind == "date":
        return "date"
    if column.kind in ("choice", "time"):
        return "category"
    if _identifies(column):
        return "identifier"
    if column.kind in NUMERIC:
        return "category" if _is_code(column) else "number"
    return "text" if column.kind == "text" and _is_text(column) else "category"


def _marks_predictions(column: Profile) -> bool:
    marked = column.name.text.lower().removesuffix("_confidence")
    return column.fractions and marked in map(str.lower, column.table.columns)


def _identifies(column: Profile) -> bool:
    name = column.name
    if not column.filled:
        return name.identifying and not name.stem
    if not column.mostly_unique or (column.kind == "real" and not column.whole):
        return False
    if name.mentions(words.POSTAL) and not (column.unique and column.leads):
        return False
    # A few cells differ by chance, so that only a name or a whole column can be trusted.
    telling = column.complete or column.filled >= FEW_ROWS
    if column.kind == "uuid" or (name.identifying and column.length < SENTENCE_LENGTH):
        return telling
    if not (column.unique and telling) or name.measure:
        return False
    if column.kind == "text":
        return name.coded or name.numbering or (column.coded > 0.9 and column.spaced < 0.05)
    low, high = column.span
    counts_rows = high - low + 1 == column.filled and column.complete
    if counts_rows and (name.row_number or (low in (0, 1) and column.filled >= FEW_ROWS)):
        return True
    leads = column.leads and (counts_rows or name.stem == column.table.name.stem)
    return name.coded or name.numbering or (leads and column.filled >= 5)


def _is_code(column: Profile) -> bool:
    name = column.name
    if not column.filled:
        return name.coded
    if not column.whole:
        return False
    flag = column.span[0] >= 0 and column.span[1] <= 1
    return name.coded or (not name.measure and (flag or name.ends_in(words.CLASSES)))


def _is_text(column: Profile) -> bool:
    name, share = column.name, column.distinct / max(column.filled, 1)
    prose = name.ends_in(words.PROSE) and (column.spaced > 0.5 or not column.filled)
    if not column.filled:
        return prose
    if column.spaced > 0.5 and column.length >= SENTENCE_LENGTH:
        return column.distinct > FEW_ROWS or share > 0.2
    if prose and column.length >= 15:
        return share > 0.2 or column.distinct > 10 * FEW_ROWS
    if not column.unique and (column.length <= 3 or name.ends_in(words.CLASSES | words.POSTAL)):
        return column.mostly_unique and column.distinct > FEW_ROWS
    if column.filled < FEW_ROWS:
        # Even a category seldom repeats in so few cells.
        sparse = not column.complete and column.filled < 8 and column.length < 20
        return share > 0.85 and not sparse and not name.ends_in(words.CLASSES)
    return share > (0.35 if column.spaced > 0.9 and column.length > 25 else 0.6)
