"""The best ways to cover a question with clauses, by a beam search from left to right."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest

from semdb.english.joins import Joins
from semdb.english.joints import Joint, Joints
from semdb.english.linking.item import Item
from semdb.english.meaning import Aggregate, Rows
from semdb.english.parsing.clauses import (
    Clause,
    Marker,
    Noun,
    Show,
    ShowImplied,
    Test,
    home_of,
    term_of,
)
from semdb.english.weights import Features, score

BEAM, MOST_SEQUENCES, MARGIN, MOST_TABLES = 12, 24, 6.0, 5


@dataclass(slots=True)
class Sequence:
    """A last clause, and the sequence before it."""

    score: float = 0.0
    before: Sequence | None = None
    item: Item | None = None
    joint: Joint | None = None
    features: Features = ()
    kind: str = "start"
    home: str = ""
    zone: str = "start"
    tables: frozenset[str] = frozenset()
    """Its score counts the joins between these, by the cheapest tree."""

    def steps(self) -> list[Sequence]:
        return [*self.before.steps(), self] if self.before else []


def sequences(items: list[Item], joints: Joints, joins: Joins, effort: int) -> list[Sequence]:
    """The last step of each has no item: it is the end of the question."""
    length = len(joints.excuses)
    starting: dict[int, list[tuple[Item | None, str, str]]] = defaultdict(list)
    for item in items:
        starting[item.start].append((item, _kind(item.meaning), home_of(item.meaning)))
    starting[length].append((None, "end", ""))
    ending: dict[int, list[Sequence]] = defaultdict(list, {0: [Sequence()]})
    for at in range(length + 1):
        beam = _best(ending[at], BEAM * effort, MARGIN + effort)
        for start in range(at, length + 1) if beam else ():
            if (joint := joints.between(at, start)) is None:
                break
            for following, kind, home in starting[start]:
                longer = _extended(beam, joint, following, kind, home, joins)
                ending[following.end if following else length + 1] += longer
    return _best(ending[length + 1], MOST_SEQUENCES * effort, MARGIN + effort)


def tree_features(links: int, siblings: int) -> Features:
    return ("join",) * links + ("join after two",) * (links - 2) + ("join of siblings",) * siblings


def _extended(
    beam: list[Sequence], joint: Joint, item: Item | None, kind: str, home: str, joins: Joins
) -> Iterator[Sequence]:
    gain = joint.score + (item.score if item else 0)
    for before in beam:
        tables, cost = before.tables, 0.0
        if home and home not in tables:
            tables = tables | {home}
            if len(tables) > MOST_TABLES or not joins.trees(tables):
                continue
            cost = join_score(joins, tables) - join_score(joins, before.tables)
        relation = joins.relation(before.home, home) if before.home and home else ""
        zone, features, step = _step(
            before.kind, before.zone, joint.name, joint.kinds, kind, relation
        )
        total = before.score + gain + step + cost
        yield Sequence(
            total, before, item, joint, features, kind, home or before.home, zone, tables
        )


@lru_cache(maxsize=2**12)
def _joining(links: int, siblings: int) -> float:
    return score(tree_features(links, siblings))


def join_score(joins: Joins, tables: frozenset[str]) -> float:
    tree = joins.trees(tables)[0]
    return _joining(len(tree.links), tree.siblings)


@lru_cache(maxsize=2**16)
def _step(
    last: str, zone: str, joint: str, kinds: frozenset[str], kind: str, relation: str
) -> tuple[str, Features, float]:
    """The zone says how far the sentence has come: start, outputs, or what follows them."""
    zone = "again" if joint == "stop" and zone != "start" else zone
    features = [f"{last} ({joint}) {kind}", f"{last} then {kind}", f"{kind} in zone {zone}"]
    features += [f"({each}) {kind}" for each in sorted(kinds)]
    if relation:
        features.append(f"{last} then {relation} {kind}")
        features.append(f"({joint}) {kind} of the same table: {relation == 'same'}")
    if kind in ("field", "figure", "rows", "implied"):
        zone = "outputs" if zone != "rest" else zone
    elif zone in ("outputs", "rest") and kind != "distinct":
        zone = "rest"
    return zone, tuple(features), score(tuple(features))


def _kind(clause: Clause) -> str:
    term = term_of(clause)
    match clause:
        case Show():
            return {Aggregate: "figure", Rows: "rows"}.get(type(term), "field")
        case ShowImplied():
            return "implied"
        case Noun():
            return "thing" if isinstance(term, Rows) else "noun"
        case Marker(word):
            return word
        case Test() if isinstance(term, Aggregate):
            return "having"
    return type(clause).__name__.lower().removeprefix("implied")


def _best(found: list[Sequence], most: int, margin: float) -> list[Sequence]:
    """Of those with the same clauses, the best is kept, and the best that passes no word over."""
    best: list[Sequence] = []
    seen = set()
    for sequence in nlargest(4 * most, found, key=lambda sequence: sequence.score):
        steps = sequence.steps()
        passes = any(piece.skipped for s in steps for piece in (s.item, s.joint) if piece)
        key = (passes, *(step.item.meaning for step in steps if step.item))
        if len(best) == most or (best and sequence.score < best[0].score - margin):
            break
        if key not in seen:
            seen.add(key)
            best.append(sequence)
    return best
