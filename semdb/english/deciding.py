"""Takes the best reading if it is likely enough, and else says what stands in the way."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import compress

from semdb.english import declining
from semdb.english.answering import answer
from semdb.english.linking.mentions import Mentions
from semdb.english.meaning import Query
from semdb.english.parsing.comparing import UNIT_IN_DOUBT
from semdb.english.reading import Reading
from semdb.errors import QuestionError
from semdb.tables.scratch import scratch

LIKELY, SLIGHT = 0.55, 0.03
AS_GOOD = 0.75
"""A rival with this share of a reading's chance, and other rows, makes the question ambiguous."""
MOST_COMPARED = 6


def decide(mentions: Mentions, readings: list[Reading]) -> Reading:
    if not readings:
        raise declining.unread(mentions)
    declining.check_dates(mentions)
    top = max(readings[0].score, 0)
    odds = [math.exp(reading.score - top) for reading in readings]
    chances = [each / (sum(odds) + math.exp(-top)) for each in odds]
    place = likeliest(chances, lambda place: _outline(mentions, readings[place].query))
    if UNIT_IN_DOUBT in readings[place or 0].features:
        raise QuestionError(
            "The column's name does not give its unit, and its values fit more than one. "
            "Give the number in the column's own unit, without naming it."
        )
    if place is None:
        raise declining.unsure(mentions, readings, chances)
    return readings[place]


def likeliest(chances: list[float], outline_of: Callable[[int], set[int]]) -> int | None:
    """The first reading that is likely enough, with those that give the same rows as it does."""
    rivals = [chance for chance in chances[:MOST_COMPARED] if chance >= SLIGHT]
    if sum(rivals) < LIKELY:
        return None
    if rivals[0] >= LIKELY and sum(rivals[1:]) < AS_GOOD * rivals[0]:
        return 0
    outlines = [outline_of(place) for place in range(len(rivals))]
    agreeing = [[other <= own or own <= other for other in outlines] for own in outlines]
    masses = [sum(compress(rivals, agrees)) for agrees in agreeing]
    for place, (mass, agrees) in enumerate(zip(masses, agreeing, strict=True)):
        against = [other for other, agreed in zip(masses, agrees, strict=True) if not agreed]
        if mass >= LIKELY and max(against, default=0) < AS_GOOD * mass:
            # Of about equal readings, the one that shows more leaves less to doubt.
            near = [
                at for at in range(len(rivals)) if agrees[at] and rivals[at] >= rivals[place] / 2
            ]
            return max(near, key=lambda at: len(outlines[at]))
    return None


def empty_outline(query: Query) -> set[int]:
    """Readings that find nothing agree only if they look for the same."""
    return {hash((frozenset(query.where), query.having))}


def _outline(mentions: Mentions, query: Query) -> set[int]:
    """A digest of each column, whatever the order of the rows."""
    rows = answer(mentions.linker, query, False, []).arrow()
    if not len(rows):
        return empty_outline(query)
    digests = "sum(hash(COLUMNS(*)::VARCHAR))"
    return set(scratch().from_arrow(rows).aggregate(digests).fetchall()[0])
