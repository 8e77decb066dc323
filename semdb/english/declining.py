"""Says why a question was not answered: the word at fault, and what it may mean."""

from __future__ import annotations

from difflib import get_close_matches
from itertools import combinations

from semdb.english.linking.item import LINKED, Item
from semdb.english.linking.mentions import Mentions
from semdb.english.meaning import Field, Rows
from semdb.english.parsing.chart import clauses
from semdb.english.reading import Reading
from semdb.english.writing.paraphrase import paraphrase
from semdb.errors import QuestionError

MOST_OFFERED, MOST_TABLES_LISTED = 3, 20


def unread(mentions: Mentions) -> QuestionError:
    strange = mentions.strange()
    if unknown := [at for at in strange if at not in mentions.named] or strange:
        return _unplaced(mentions, unknown)
    found = clauses(mentions.linker.catalog, mentions.items, mentions.joints)
    needed = (at for at, excuse in enumerate(mentions.joints.excuses) if excuse is None)
    if idle := [at for at in needed if not any(item.start <= at < item.end for item in found)]:
        return _unplaced(mentions, idle)
    if not any(item.symbol in LINKED for item in mentions.items):
        tables = list(mentions.linker.catalog.tables)[:MOST_TABLES_LISTED]
        listed = f"The tables are {', '.join(tables)}." if tables else "There are no tables."
        return QuestionError(f"The question names no table, column or value. {listed}", "", tables)
    return QuestionError(
        "The words are known, but they do not fit together as one query over linked tables. Try a "
        "plainer wording, state a missing link with db.link, or give the SQL to db.correct."
    )


def check_dates(mentions: Mentions) -> None:
    """01/02/2020 is two dates, unless it is the very text of a cell."""
    cells = {item.span for item in mentions.items if item.symbol == "value" and item.is_exact}
    periods = [
        item for item in mentions.items if item.symbol == "period" and item.span not in cells
    ]
    for one, other in combinations(periods, 2):
        if one.span == other.span:
            word = mentions.question.span(*one.span)
            days = [str(item.meaning.start.date()) for item in (one, other)]
            message = f"{word!r} can be read in several ways. Write {' or '.join(days)}."
            raise QuestionError(message, word, days)


def unsure(mentions: Mentions, readings: list[Reading], chances: list[float]) -> QuestionError:
    near = [r for r, chance in zip(readings, chances, strict=True) if chance >= chances[0] / 5]
    offers = list(dict.fromkeys(paraphrase(reading.query) for reading in near))[:MOST_OFFERED]
    if unknown := [at for at in mentions.strange() if at not in mentions.named]:
        return _unplaced(mentions, unknown)
    first, *others = ([s.item for s in reading.sequence.steps() if s.item] for reading in near)
    shared = {(item.span, item.meaning) for items in others[:1] for item in items}
    differing = [item for item in first if (item.span, item.meaning) not in shared]
    word = mentions.question.span(*min(differing or first, key=lambda item: item.score).span)
    problem = "can be read in several ways" if offers[1:] else "is not understood for certain"
    listed = "".join(f"\n  - {offer}" for offer in offers)
    return QuestionError(
        f"{word!r} {problem}. The question may mean:{listed}\n"
        "Reword it with the names of the tables and columns, or give its SQL to db.correct.",
        word,
        offers,
    )


def _unplaced(mentions: Mentions, unknown: list[int]) -> QuestionError:
    # The stranger a word is to this database, the likelier it is the cause.
    worst = min(unknown, key=lambda at: [item.score for item in _nearest(mentions, at)[:1]])
    start = next(at for at in range(worst, -2, -1) if at not in unknown) + 1
    end = next(at for at in range(worst, len(mentions.question) + 1) if at not in unknown)
    word, catalog = mentions.question.span(start, end), mentions.linker.catalog
    known = [*catalog.tables, *(field.column for field in catalog.profiles)]
    meanings = [item.meaning for item in _nearest(mentions, worst)]
    near = [
        m.name if isinstance(m, Field) else m.home for m in meanings if isinstance(m, Field | Rows)
    ]
    names = list(dict.fromkeys([*get_close_matches(word, known, cutoff=0.7), *near]))[:MOST_OFFERED]
    advice = f" Did you mean {' or '.join(map(repr, names))}?" if names else ""
    return QuestionError(
        f"{word!r} cannot be placed: it is no table, column or value of this database.{advice}\n"
        f"Reword the question, or say what the word means with db.synonym({word!r}, ...).",
        word,
        names,
    )


def _nearest(mentions: Mentions, at: int) -> list[Item]:
    found = [i for i in mentions.items if i.start <= at < i.end and i.symbol in LINKED]
    return sorted(found, key=lambda item: -item.score)
