"""The readings of a question, best first."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from semdb.english.composing.compose import compose
from semdb.english.composing.display import displayed
from semdb.english.composing.draft import Draft, Misfit, Placed
from semdb.english.joints import is_verb, joint_of
from semdb.english.linking.item import Item
from semdb.english.linking.mentions import Mentions
from semdb.english.meaning import Field, Query, field_of
from semdb.english.parsing.chart import clauses
from semdb.english.parsing.search import Sequence, join_score, sequences
from semdb.english.weights import Features, score

MOST_DRAFTS, MARGIN, EFFORTS = 45, 6.0, (1, 4)


@dataclass(frozen=True)
class Reading:
    query: Query
    score: float
    features: Features
    sequence: Sequence
    passed: tuple[int, ...]
    """The tokens that play no part in it, other than joining words and echoes of names."""


def readings(mentions: Mentions) -> list[Reading]:
    """The search is widened where it finds nothing that beats declining."""
    items = clauses(mentions.linker.catalog, mentions.items, mentions.joints)
    for effort in EFFORTS:
        found = _search(mentions, items, effort)
        if found and found[0].score > 0:
            break
    return found


def caveats(mentions: Mentions, reading: Reading) -> Iterator[str]:
    """The words that might have meant more than the reading makes of them."""
    tokens = mentions.question.tokens
    for token in (tokens[at] for at in reading.passed):
        if is_verb(token.key) or token.key in ("available", "present"):
            yield f"{token.text!r} adds no condition"
    for item in (step.item for step in reading.sequence.steps()):
        for at in range(*item.span) if item and item.doubt == "guessed" else ():
            if at not in mentions.named and not joint_of(tokens[at].key):
                yield f"what {tokens[at].text!r} names is a guess"


def _search(mentions: Mentions, items: list[Item], effort: int) -> list[Reading]:
    found = sequences(items, mentions.joints, mentions.linker.catalog.joins, effort)
    queue: list[tuple[float, int, tuple[int, ...]]] = [
        (-sequence.score, place, ()) for place, sequence in enumerate(found)
    ]
    best: dict[Query, Reading] = {}
    highest = float("-inf")
    for _ in range(MOST_DRAFTS * effort):
        if not queue or -queue[0][0] < highest - MARGIN:
            break
        cost, place, script = heapq.heappop(queue)
        reading, untried = _read(mentions, found[place], script)
        if reading:
            highest, cost = max(highest, reading.score), -reading.score
            if reading.score >= best.get(reading.query, reading).score:
                best[reading.query] = reading
        for loss, other in untried:
            heapq.heappush(queue, (cost + loss, place, other))
    return sorted(best.values(), key=lambda reading: -reading.score)


def _read(
    mentions: Mentions, sequence: Sequence, script: tuple[int, ...]
) -> tuple[Reading | None, list[tuple[float, tuple[int, ...]]]]:
    catalog, steps = mentions.linker.catalog, sequence.steps()
    pieces = [piece for step in steps for piece in (step.joint, step.item) if piece]
    skipped = [at for piece in pieces for at in piece.skipped]
    parts = [
        Placed(step.item.meaning, step.joint, step.item.doubt, step.item.is_verbal)
        for step in steps
        if step.item and step.joint
    ]
    draft = Draft(catalog, list(parts), [mentions.echoes(at) for at in skipped], script)
    try:
        query = compose(draft)
    except Misfit:
        return None, draft.untried
    used = _words_used(draft, parts) if skipped else set()
    passed = tuple(at for at, echo in zip(skipped, draft.echoes, strict=True) if not echo & used)
    excuses = mentions.joints.excuses
    if any(excuses[at] == "echo" for at in passed):
        return None, draft.untried
    draft.features += ["passes an echo of what is used"] * (len(skipped) - len(passed))
    draft.features += ["passes a name that is not used" for at in passed if mentions.echoes(at)]
    is_plain = not any(part.doubt for part in parts) and not any(map(mentions.echoes, passed))
    draft.features += [f"plain words over {min(len(query.links), 3)} joins"] * is_plain
    own = tuple(draft.features)
    features = (*(f for piece in (*pieces, *steps) for f in piece.features), *own, "reading")
    total = sequence.score - join_score(catalog.joins, sequence.tables) + score((*own, "reading"))
    query = displayed(catalog, query, draft.marked("everything"))
    return Reading(query, total, features, sequence, passed), draft.untried


def _words_used(draft: Draft, parts: list[Placed]) -> set[str]:
    """Those in the names of the tables, columns and links that a reading rests on."""
    catalog = draft.catalog
    terms = [term for part in parts for term in part.terms]
    fields: list[Field] = list(filter(None, map(field_of, terms)))
    links = [*draft.links, *(field.via for field in fields if field.via)]
    fields += [catalog.field(link.table, link.columns[0]) for link in links]
    fields += [catalog.field(field.table, field.column) for field in fields]
    tables = (
        {term.home for term in terms} | {link.parent for link in links} | {f.table for f in fields}
    )
    names = [catalog.table_words[table] for table in tables if table]
    return {
        word for words in (*names, *(catalog.profile(f).words for f in fields)) for word in words
    }
