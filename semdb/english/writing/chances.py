"""The chance that a row meets a condition which rests on predictions, as SQL."""

from __future__ import annotations

from semdb.english.meaning import Compare, Condition, Field, Junction, Not, Some, compares
from semdb.english.writing.cells import SPREAD, Cells
from semdb.english.writing.conditions import Conditions
from semdb.english.writing.text import value
from semdb.tables.values import is_measured


def guesses(cells: Cells, *conditions: Condition) -> list[Field]:
    """The predicted fields that they test."""
    tests = (test for condition in conditions for test in compares(condition))
    terms = (test.term for test in tests if test.op != "null")
    return [term for term in terms if isinstance(term, Field) and cells.is_guessed(term)]


def has_odds(cells: Cells, condition: Condition) -> bool:
    """Whether its chance is known for every row, and not only for those that likely meet it."""
    tests = [test for test in compares(condition) if guesses(cells, test)]
    return bool(tests) and all(_odds(cells, test) for test in tests)


def chance_of_all(writer: Conditions, conditions: list[Condition]) -> str:
    """For rows that meet those without predictions. Predictions count as independent."""
    doubtful = [condition for condition in conditions if guesses(writer.cells, condition)]
    return " * ".join(chance(writer, condition, holds=True) for condition in doubtful)


def chance(writer: Conditions, condition: Condition, holds: bool = False) -> str:
    """1 for a row that meets it as recorded. `holds` says that every row asked about meets it."""
    cells, fields = writer.cells, dict.fromkeys(guesses(writer.cells, condition))
    match condition:
        case _ if not fields:
            return f"coalesce({writer.sql(condition)}, false)::DOUBLE"
        case Compare() if odds := _odds(cells, condition):
            return odds
        case Not(part) if isinstance(part, Some) or has_odds(cells, part):
            return f"(1 - {chance(writer, part)})"
        case Some():
            select, where = writer.linked(condition)
            # Taken in a query of its own, since an aggregate of outer columns alone is outer.
            select.columns = [f"{chance_of_all(writer, where)} AS chance"]
            return f"coalesce((SELECT max(chance) FROM ({select})), 0)"
        case Junction("OR", parts):
            return f"greatest({', '.join(chance(writer, part) for part in parts)})"
        case Junction("AND", parts) if not _is_range(parts):
            return " * ".join(chance(writer, part) for part in parts)
    sure = " * ".join(f"CONFIDENCE({cells.path(field)})" for field in fields)
    return sure if holds else f"CASE WHEN {writer.sql(condition)} THEN {sure} ELSE 0 END"


def _is_range(parts: tuple[Condition, ...]) -> bool:
    return len({part.term if isinstance(part, Compare) else part for part in parts}) == 1


def _odds(cells: Cells, test: Compare) -> str | None:
    """The chance that a test of a category holds, whatever the likeliest value is."""
    field = test.term
    if not isinstance(field, Field) or field.part:
        return None
    column = cells.catalog.profile(field).column
    match test.op:
        case _ if is_measured(column):
            return None
        case "in":
            values = [value(text) for text in {t.strip().lower(): t for t in test.operand}.values()]
        case "true" if field.step or column.type == "BOOLEAN":
            values = ["true"]
        case "=" if not isinstance(test.operand, Field):
            values = [value(test.operand)]
        case "spread":
            values = [f"{SPREAD}.value"]
        case _:
            return None
    chances = " + ".join(f"PROBABILITY({cells.path(field)}, {each})" for each in values)
    return f"({chances})" if values[1:] else chances
