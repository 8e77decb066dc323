"""Phrases as a tree of hops from what is asked for. Kinds decide directions, then word order."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from semdb.english.graphs.phrases import Phrase, is_mutual
from semdb.errors import QuestionError
from semdb.graph.outline import EdgeOutline


@dataclass(eq=False)
class Node:
    kinds: frozenset[str] = frozenset()
    """Empty where it may be of any."""
    entities: tuple[tuple[str, str], ...] = ()
    """The name and kind of each that the question may mean by it."""
    hops: list[Hop] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, kind in self.entities if kind in self.kinds))

    def narrow(self, kinds: set[str]) -> None:
        self.kinds = self.kinds & kinds or frozenset(kinds)

    def below(self) -> Iterator[Node]:
        yield self
        for hop in self.hops:
            yield from hop.node.below()


@dataclass
class Hop:
    types: tuple[str, ...]
    way: int
    """1 from head to tail, -1 back, and 0 either way."""
    node: Node
    negated: bool = False
    is_alternative: bool = False
    """It may hold in place of the hop before it."""


class Pattern:
    def __init__(self, edges: dict[str, EdgeOutline], phrases: list[Phrase]) -> None:
        self._edges = edges
        self.counts = any(phrase.role == "count" for phrase in phrases)
        self.limit = next((p.names[0] for p in phrases if p.role == "limit"), None)
        self._rest = [phrase for phrase in phrases if phrase.role not in ("count", "limit")]
        self.root = self._noun() if self._rest[0].role == "kind" else Node()
        self._open = [self.root]
        while self._rest:
            self._clause()
        if not any(node.names for node in self.root.below()) or self.root.names:
            raise QuestionError(
                "A question about the graph must ask for what is linked to something that it names."
            )

    def _clause(self) -> None:
        """A relation and a noun, in either order. One of them may be left out."""
        lead, negated = self._rest[0].lead, bool(self._take("not"))
        relation, is_inverted = self._relation(), False
        if relation and self._rest and self._rest[0].role == "relation":
            node, words = Node(), self._rest[0].lead  # "born in the capital of Peru"
        elif self._rest and self._rest[0].role != "not":
            words, node = self._rest[0].lead, self._noun()
        else:
            word = relation.text if relation else "not"
            raise QuestionError(f"The question does not say what {word!r} applies to.", word)
        following = [phrase for phrase in self._rest[:2] if phrase.role != "not"][:1]
        if (
            not relation
            and following
            and following[0].role == "relation"
            and node.names
            and not _is_listed(self._rest[0].lead)
            and not self._has_object(following[0])
        ):
            negated ^= bool(self._take("not"))
            relation, is_inverted = self._relation(), True
        if not (relation or node.names or self._rest):
            [kind, *_] = sorted(node.kinds)
            raise QuestionError(f"The question does not say what {kind!r} has to do with it.", kind)
        is_listed, last = _is_listed(lead), next((n for n in self._open[::-1] if n.hops), None)
        if not relation and is_listed and last and node.names:
            return self._repeat(last, node, lead, negated)
        # "treated by X", "does X treat" and "the capital of X" all have X for their head.
        is_noun = relation and "of" in words and not _ends_in_of(self._edges[relation.names[0]])
        way = -1 if is_inverted or is_noun or ("by" in words and relation) else 1
        for owner in self._open if is_listed else self._open[::-1]:
            if hop := self._hop(owner, relation, way, node):
                owner.hops.append(replace(hop, negated=negated, is_alternative="or" in lead))
                self._open = [
                    *self._open[: self._open.index(owner) + 1],
                    *[node] * (not node.names),
                ]
                return None
        word = relation.text if relation else (node.names or sorted(node.kinds))[0]
        raise QuestionError(f"{word!r} does not fit what the rest of the question speaks of.", word)

    def _repeat(self, owner: Node, node: Node, lead: tuple[str, ...], negated: bool) -> None:
        """As in "bind ESR1 and ESR2"."""
        last = owner.hops[-1]
        if last.node.kinds.isdisjoint(node.kinds):
            raise QuestionError(f"{node.names[0]!r} is not of the kind before it.", node.names[0])
        node.narrow(set(last.node.kinds))
        if {"or", "nor"} & set(lead) and last.node.names and not negated:
            last.node.entities += node.entities
        else:
            owner.hops.append(replace(last, node=node, negated=negated or last.negated))

    def _has_object(self, relation: Phrase) -> bool:
        after = self._rest[self._rest.index(relation) + 1 :]
        return any(p.role in ("entity", "kind") and not p.lead for p in after[:1])

    def _take(self, role: str) -> Phrase | None:
        return self._rest.pop(0) if self._rest and self._rest[0].role == role else None

    def _relation(self) -> Phrase | None:
        relation = self._take("relation")
        while (
            relation
            and self._rest
            and self._rest[0].role == "relation"
            and self._rest[0].lead == ("or",)
        ):
            relation = replace(relation, names=relation.names + self._rest.pop(0).names)
        return relation

    def _noun(self) -> Node:
        phrase = self._rest.pop(0)
        if phrase.role == "entity":
            return Node(
                frozenset(phrase.kinds), tuple(zip(phrase.names, phrase.kinds, strict=True))
            )
        after = self._rest[0] if self._rest else None
        if after and after.role == "entity" and not after.lead and {*phrase.names} & {*after.kinds}:
            node = self._noun()  # "the gene ESR2"
            node.narrow(set(phrase.names))
            return node
        return Node(frozenset(phrase.names))

    def _hop(self, owner: Node, relation: Phrase | None, way: int, node: Node) -> Hop | None:
        edges = (
            [self._edges[name] for name in relation.names] if relation else [*self._edges.values()]
        )
        for tried in (way, -way):
            head, tail = (owner, node)[::tried]
            fitting = [
                e for e in edges if _allows(head, e.head_kinds) and _allows(tail, e.tail_kinds)
            ]
            if fitting[1:] and not relation:
                names = [edge.label or edge.name for edge in fitting]
                raise QuestionError(
                    f"Say which relation is meant: {', '.join(names[:12])}.", "", names
                )
            if fitting:
                head.narrow({kind for edge in fitting for kind in edge.head_kinds})
                tail.narrow({kind for edge in fitting for kind in edge.tail_kinds})
                is_either = all(map(is_mutual, fitting))
                return Hop(tuple(edge.name for edge in fitting), 0 if is_either else tried, node)
        return None


def _allows(node: Node, kinds: tuple[str, ...]) -> bool:
    return not node.kinds or not node.kinds.isdisjoint(kinds)


def _is_listed(lead: tuple[str, ...]) -> bool:
    return not {"and", "or", "but", "nor", ","}.isdisjoint(lead)


def _ends_in_of(edge: EdgeOutline) -> bool:
    return (edge.label or edge.name).lower().endswith("of")
