"""The shapes of query that the literature measures: drawing them, and their exact answers."""

import random
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

# "e" is an anchor, ("p", shape) a projection, and ("i", ...) and ("u", ...) join shapes.
ONE = ("p", "e")
SHAPES = {
    "1p": ONE,
    "2p": ("p", ONE),
    "3p": ("p", ("p", ONE)),
    "2i": ("i", ONE, ONE),
    "3i": ("i", ONE, ONE, ONE),
    "pi": ("i", ("p", ONE), ONE),
    "ip": ("p", ("i", ONE, ONE)),
    "2u": ("u", ONE, ONE),
    "up": ("p", ("u", ONE, ONE)),
}

Triples = list[list[str]]
Tails = dict[tuple[str, str, bool], set[str]]
"""By head, relation, and whether it is followed backwards."""


def triples(*files: Path) -> Triples:
    return [line.split("\t") for file in files for line in file.read_text().splitlines()]


def tails_of(edges: Triples) -> Tails:
    tails: Tails = defaultdict(set)
    for head, relation, tail in edges:
        tails[head, relation, False].add(tail)
        tails[tail, relation, True].add(head)
    return tails


def answers(tails: Tails, query: tuple) -> set[str]:
    kind, *parts = query
    if kind == "e":
        return set(parts)
    if kind == "p":
        return set().union(*(tails.get((e, *parts[1:]), ()) for e in answers(tails, parts[0])))
    return (set.intersection if kind == "i" else set.union)(*(answers(tails, p) for p in parts))


def sampled(tails: Tails, shape: tuple) -> Iterator[tuple]:
    """Endless queries, each drawn backwards from an answer. None comes twice."""
    draw, into = random.Random(0), defaultdict(lambda: defaultdict(list))
    for (head, relation, backwards), ends in sorted(tails.items()):
        for tail in sorted(ends):
            into[tail][relation, backwards].append(head)

    def ending_in(entity: str, shape: tuple | str, onward: tuple | None = None) -> tuple:
        if shape == "e":
            return "e", entity
        if shape[0] == "p":
            relation, backwards = step = draw.choice(list(into[entity]))
            if onward == (relation, not backwards):
                raise LookupError  # straight back, as in "the citizens of her country"
            return "p", ending_in(draw.choice(into[entity][step]), shape[1], step), *step
        parts = [ending_in(entity, part, onward) for part in shape[1:]]
        if len(set(parts)) < len(parts):
            raise LookupError
        return shape[0], *parts

    seen, entities = set(), sorted(into)
    while True:
        with suppress(LookupError):
            if (query := ending_in(draw.choice(entities), shape)) not in seen:
                seen.add(query)
                yield query


def as_match(query: tuple) -> str:
    """For its predicted answers, the likeliest first."""
    paths, unions, numbers = [], [], count()

    def hop(query: tuple, end: str) -> str:
        _, inner, relation, backwards = query
        start = f"{{id: '{inner[1]}'}}" if inner[0] == "e" else f"v{next(numbers)}"
        if inner[0] != "e":
            bind(inner, start)
        return f"({start}){'<' * backwards}-[:`{relation}`]-{'>' * (not backwards)}({end})"

    def bind(query: tuple, name: str) -> None:
        if query[0] == "u":
            paths.append(f"({name})")
            unions.append(f"({' OR '.join(hop(part, name) for part in query[1:])})")
        else:
            paths.extend([hop(part, name) for part in (query[1:] if query[0] == "i" else [query])])

    bind(query, "x")
    where = " AND ".join([*unions, "CONFIDENCE(x) < 1"])
    return f"MATCH {', '.join(paths)} WHERE {where} RETURN x, CONFIDENCE(x)"
