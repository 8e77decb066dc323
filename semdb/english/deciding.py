"""Takes the best reading if it is likely enough, and else says what stands in the way."""

from __future__ import annotations

import math
from collections.abc import Callable
from difflib import get_close_matches
from itertools import compress

import pyarrow as pa

from semdb.english.answering import answer
from semdb.english.linking.item import Item
from semdb.english.linking.mentions import LINKED, Mentions
from semdb.english.meaning import Field, Rows
from semdb.english.reading import Reading
from semdb.english.writing.paraphrase import paraphrase
from semdb.errors import QuestionError
from semdb.tables.scratch import scratch

LIKELY, SLIGHT = 0.5, 0.03
MOST_COMPARED, MOST_OFFERED = 6, 3


def decide(mentions: Mentions, readings: list[Reading]) -> Reading:
    if not readings:
        raise _unplaced(mentions)
    top = max(readings[0].score, 0)
    odds = [math.exp(reading.score - top) for reading in readings]
    chances = [each / (sum(odds) + math.exp(-top)) for each in odds]
    place = likeliest(chances, lambda place: outline(_rows(mentions, readings[place])))
    if place is None:
        raise _unsure(mentions, readings, chances)
    return readings[place]


def likeliest(chances: list[float], outline_of: Callable[[int], set[int]]) -> int | None:
    """The first reading that is likely enough, with those that give the same rows as it does."""
    if chances[0] >= LIKELY:
        return 0
    rivals = [place for place in range(len(chances))[:MOST_COMPARED] if chances[place] >= SLIGHT]
    if sum(chances[place] for place in rivals) >= LIKELY:
        outlines = [outline_of(place) for place in rivals]
        for place, own in enumerate(outlines):
            agreeing = (other <= own or own <= other for other in outlines)
            if sum(compress(chances, agreeing)) >= LIKELY:
                return place
    return None


def outline(rows: pa.Table) -> set[int]:
    """A digest of each column, whatever the order of the rows."""
    digests = "sum(hash(COLUMNS(*)::VARCHAR))"
    return set(scratch().from_arrow(rows).aggregate(digests).fetchall()[0])


def _rows(mentions: Mentions, reading: Reading) -> pa.Table:
    return answer(mentions.linker, reading.query, False, []).arrow()


def _unsure(mentions: Mentions, readings: list[Reading], chances: list[float]) -> QuestionError:
    near = [r for r, chance in zip(readings, chances, strict=True) if chance >= chances[0] / 5]
    offers = list(dict.fromkeys(paraphrase(reading.query) for reading in near))[:MOST_OFFERED]
    items = [[step.item for step in reading.sequence.steps() if step.item] for reading in near]
    guessed = [at for at in mentions.strange() if at not in mentions.named]
    if guessed:
        return _unplaced(mentions, offers)
    others = {(item.start, item.end, item.meaning) for found in items[1:2] for item in found}
    differing = [item for item in items[0] if (item.start, item.end, item.meaning) not in others]
    weakest = min(differing or items[0], key=lambda item: item.score)
    word = mentions.question.span(weakest.start, weakest.end)
    problem = "can be read in several ways" if offers[1:] else "is not understood for certain"
    listed = "".join(f"\n  - {offer}" for offer in offers)
    return QuestionError(
        f"{word!r} {problem}. The question may mean:{listed}\n"
        "Reword it with the names of the tables and columns, or give its SQL to db.correct.",
        word,
        offers,
    )


def _unplaced(mentions: Mentions, offers: list[str] | None = None) -> QuestionError:
    strange = mentions.strange()
    unknown = [at for at in strange if at not in mentions.named] or strange
    if not unknown:
        if not any(item.symbol in LINKED for item in mentions.items):
            tables = list(mentions.linker.catalog.tables)
            listed = (
                f"The tables are {', '.join(tables[:20])}." if tables else "There are no tables."
            )
            return QuestionError(
                f"The question names no table, column or value. {listed}", "", tables
            )
        return QuestionError(
            "The words are known, but they do not fit together as one query over linked tables. "
            "Try a plainer wording, state a missing link with db.link, or give the SQL to db.correct."
        )
    # The stranger a word is to this database, the likelier it is the cause.
    start = min(
        unknown,
        key=lambda at: (_nearest(mentions, at)[:1] and _nearest(mentions, at)[0].score) or -99,
    )
    end = next(at for at in range(start, len(mentions.question) + 1) if at not in unknown)
    start = next(at for at in range(start, -2, -1) if at not in unknown) + 1
    word = mentions.question.span(start, end)
    names = _suggestions(mentions, start, word)
    advice = f" Did you mean {' or '.join(map(repr, names))}?" if names else ""
    advice += "".join(f"\n  The question may mean: {offer}" for offer in (offers or [])[:1])
    return QuestionError(
        f"{word!r} cannot be placed: it is no table, column or value of this database.{advice}\n"
        f"Reword the question, or say what the word means with db.synonym({word!r}, ...).",
        word,
        [*names, *(offers or [])],
    )


def _nearest(mentions: Mentions, at: int) -> list[Item]:
    found = [i for i in mentions.items if i.start <= at < i.end and i.symbol in LINKED]
    return sorted(found, key=lambda item: -item.score)


def _suggestions(mentions: Mentions, at: int, word: str) -> list[str]:
    catalog = mentions.linker.catalog
    meanings = [item.meaning for item in _nearest(mentions, at)]
    names = [
        m.column if isinstance(m, Field) else m.home
        for m in meanings
        if isinstance(m, Field | Rows)
    ]
    known = [*catalog.tables, *(field.column for field in catalog.profiles)]
    return list(dict.fromkeys([*get_close_matches(word, known, cutoff=0.7), *names]))[:MOST_OFFERED]
