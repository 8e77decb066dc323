"""A pattern as MATCH, and as one line of English."""

from __future__ import annotations

from collections.abc import Iterator

from semdb.english.graphs.pattern import Hop, Node, Pattern
from semdb.errors import QuestionError
from semdb.match.syntax.lexer import spelt_name, spelt_text


def statement(pattern: Pattern, predict: bool) -> str:
    variables = _variables(pattern)
    answer = variables[pattern.root]
    returned = f"{answer}, CONFIDENCE({answer}) AS confidence" if predict else answer
    returned += f", EVIDENCE({answer}) AS evidence" * (predict and not pattern.counts)
    text = " UNION ".join(
        f"{_match(root, variables)} RETURN {returned}" for root in _branches(pattern, variables)
    )
    text += f" LIMIT {pattern.limit}" if pattern.limit else ""
    text += "" if predict else " WITH CONFIDENCE 1"
    if not pattern.counts:
        return text
    if not predict:
        return f"SELECT count(*) AS count FROM ({text})"
    figures = (
        "count(*) FILTER (WHERE confidence = 1) AS count, round(sum(confidence)) AS estimated_count"
    )
    return f"SELECT {figures} FROM ({text} WITH CONFIDENCE 0.01)"


def paraphrase(pattern: Pattern) -> str:
    return "the number of " * pattern.counts + _described(pattern.root)


def _described(node: Node) -> str:
    if node.names:
        return " or ".join(map(repr, node.names))
    text = " or ".join(sorted(node.kinds)) or "anything"
    for place, hop in enumerate(node.hops):
        joint = "with" if not place else "or" if hop.is_alternative else "and"
        other, types = _described(hop.node), " or ".join(hop.types)
        other = other if hop.node.names else f"({other})"
        way = {1: "to", -1: "from", 0: "to or from"}[hop.way]
        text += f" {joint} {'no ' * hop.negated}{types!r} {way} {other}"
    return text


def _variables(pattern: Pattern) -> dict[Node, str]:
    found: dict[Node, str] = {}
    for node in pattern.root.below():
        [word] = (
            [kind.lower().replace(" ", "_") for kind in node.kinds]
            if len(node.kinds) == 1
            else ["entity"]
        )
        taken = sum(name.rstrip("0123456789`").lstrip("`") == word for name in found.values())
        found[node] = spelt_name(f"{word}{taken + 1}" if taken else word)
    return found


def _branches(pattern: Pattern, variables: dict[Node, str]) -> Iterator[Node]:
    """The root once for each alternative among its hops."""
    root = pattern.root
    if any(hop.is_alternative for node in root.below() if node is not root for hop in node.hops):
        raise QuestionError(
            "An 'or' within a part of the question is not understood. Ask each way.", "or"
        )
    starts = [place for place, hop in enumerate(root.hops) if hop.is_alternative or not place]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        branch = Node(root.kinds, hops=root.hops[start:end])
        variables[branch] = variables[root]
        yield branch


def _match(root: Node, variables: dict[Node, str]) -> str:
    paths, conditions = [], []

    def walk(node: Node, text: str) -> None:
        if len(node.names) > 1:
            conditions.append(
                f"{variables[node]}.name IN [{', '.join(map(spelt_text, node.names))}]"
            )
        held = [hop for hop in node.hops if not hop.negated]
        paths.extend([text] * (not held))
        for hop in held:
            walk(hop.node, text + _step(hop, variables))
            text = f"({variables[node]})"
        for hop in node.hops:
            if hop.negated:
                inner = Node(hops=[Hop(hop.types, hop.way, hop.node)])
                variables[inner] = variables[node]
                conditions.append(
                    f"NOT EXISTS {{ {_match(inner, variables).removeprefix('MATCH ')} }}"
                )

    walk(root, _node(root, variables))
    return f"MATCH {', '.join(paths)}" + f" WHERE {' AND '.join(conditions)}" * bool(conditions)


def _step(hop: Hop, variables: dict[Node, str]) -> str:
    types = "|".join(map(spelt_name, hop.types))
    return f"{'<' * (hop.way < 0)}-[:{types}]-{'>' * (hop.way > 0)}{_node(hop.node, variables)}"


def _node(node: Node, variables: dict[Node, str]) -> str:
    if len(node.names) == 1:
        return f"({{name: {spelt_text(node.names[0])}}})"
    kinds = "|".join(map(spelt_name, sorted(node.kinds - {"entity"})))
    return f"({variables[node]}{':' * bool(kinds)}{kinds})"
