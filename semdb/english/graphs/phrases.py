"""A question as a run of entities, kinds of entity, relations and a few operators."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import process
from rapidfuzz.distance import OSA

from semdb.english.joints import joint_of
from semdb.english.linking.likeness import likeness
from semdb.english.linking.numbers import numbers
from semdb.english.linking.operators import operators
from semdb.english.linking.values import spans
from semdb.english.naming import pieces
from semdb.english.tokens import Question
from semdb.english.words import base, bases, fold, fold_sql, is_word, root, senses, word_set
from semdb.errors import QuestionError
from semdb.graph.outline import EdgeOutline, Outline
from semdb.relations.library import Library

PARAPHRASE = 0.92
"""A name that is less near than this in the space is only suggested: it is often another thing."""
MOST_BY_MEANING = 50_000


@dataclass(frozen=True)
class Phrase:
    role: str
    """entity, kind, relation, count, limit, not, or unknown."""
    start: int
    end: int
    text: str = ""
    names: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    """Of each entity that it names."""
    lead: tuple[str, ...] = ()
    """The joining words before it."""
    is_guess: bool = False


class Vocabulary:
    def __init__(self, graph: Outline, library: Library) -> None:
        self.edges = {edge.name: edge for edge in graph.types}
        self._space, connection = library.space, library.connection
        entities = connection.lend(graph.entities)
        self._entities = connection.arrow(f"""
            SELECT DISTINCT {fold_sql("text")} AS key, name, kind
            FROM (SELECT unnest([name, id]) AS text, name, kind FROM {entities})""")
        kinds = graph.entities["kind"].unique().to_pylist()
        self._words = [("kind", kind, _words(kind)) for kind in kinds if kind]
        self._words += [("relation", e.name, _words(e.label or e.name)) for e in graph.types]

    def phrases(self, question: Question) -> list[Phrase] | None:
        found = _longest_first(
            [*self._named(question), *self._entities_in(question), *_operators(question)]
        )
        taken = {at for phrase in found for at in range(phrase.start, phrase.end)}
        found += _unknown(question, taken)
        found.sort(key=lambda phrase: phrase.start)
        roles = {phrase.role for phrase in found}
        if not (roles & {"entity", "unknown"} and roles & {"relation", "kind"}):
            return None
        keys, ends = [token.key for token in question.tokens], [0, *(p.end for p in found)]
        found = [
            replace(
                phrase,
                text=question.span(phrase.start, phrase.end),
                lead=(*keys[end : phrase.start],),
            )
            for phrase, end in zip(found, ends, strict=False)
        ]
        return [
            self._guess(p, found[:at]) if p.role == "unknown" else p for at, p in enumerate(found)
        ]

    def _named(self, question: Question) -> Iterator[Phrase]:
        """Kinds and relations, by their own words before any synonym's."""
        keys = [token.key for token in question.tokens]
        for start, end in spans(question):
            said = [key for key in keys[start:end] if not joint_of(key)]
            if not said or end - start > 6 or joint_of(keys[start]) or joint_of(keys[end - 1]):
                continue
            stems = {
                bases(" ".join(said)),
                *(f"{root(said[0])}{e}" for e in ("", "e") if not said[1:]),
            }
            alike = sorted({other for stem in stems for other in senses("synonyms").get(stem, ())})
            for wordings in ([said], [other.split() for other in alike]):
                fits = [
                    (r, n) for r, n, words in self._words if any(_fits(w, words) for w in wordings)
                ]
                if fits:
                    role = fits[0][0]
                    yield Phrase(role, start, end, names=tuple(n for r, n in fits if r == role))
                    break

    def _entities_in(self, question: Question) -> Iterator[Phrase]:
        wanted = {}
        for start, end in spans(question):
            if not all(joint_of(token.key) for token in question.tokens[start:end]):
                key = fold(question.span(start, end))
                alike = sorted(senses("values").get(bases(key), ()))
                wanted[start, end] = [key, key.removesuffix("s"), *alike]
        keys = pa.array([key for forms in wanted.values() for key in forms], pa.string())
        rows = self._entities.filter(pc.is_in(self._entities["key"], keys)).to_pylist()
        for span, forms in wanted.items():
            for place, form in enumerate(forms):
                if own := [row for row in rows if row["key"] == form]:
                    yield _entity(Phrase("entity", *span, is_guess=place > 1), own)
                    break

    def _guess(self, phrase: Phrase, before: list[Phrase]) -> Phrase:
        """The entity that is spelt nearly so, or else is a paraphrase."""
        edges = [self.edges[name] for p in before[-1:] if p.role == "relation" for name in p.names]
        kinds = sorted({kind for edge in edges for kind in edge.head_kinds + edge.tail_kinds})
        rows = self._entities
        rows = rows.filter(pc.is_in(rows["kind"], pa.array(kinds))) if kinds else rows
        names, key = rows["name"].unique().sort().to_pylist(), fold(phrase.text)
        near = process.extract(key, names, scorer=OSA.distance, processor=fold, score_cutoff=2)
        offers, is_code = [name for name, _, _ in near[:3]], any(map(str.isdigit, key))
        is_slip = len(key) > 4 and not (is_code or is_word(key))
        is_sure = is_slip and [far for _, far, _ in near[:2]] in ([1], [1, 2])
        may_encode = kinds and len(names) <= MOST_BY_MEANING
        if not (is_sure or is_code) and may_encode and self._space.available():
            cosines = self._space.encode(pa.array(names)) @ self._space.encode(pa.array([key]))[0]
            offers = [names[at] for at in np.argsort(-cosines)[:3]]
            is_sure = cosines.max() >= PARAPHRASE
        if not is_sure:
            advice = f" Did you mean {' or '.join(map(repr, offers))}?" if offers else ""
            message = f"{phrase.text!r} cannot be placed: it is no entity or relation of the graph."
            raise QuestionError(message + advice, phrase.text, offers)
        own = rows.filter(pc.equal(rows["name"], offers[0])).to_pylist()
        return _entity(replace(phrase, role="entity", is_guess=True), own)


def is_mutual(edge: EdgeOutline) -> bool:
    """Whether it holds both ways, though it may be recorded in one."""
    mutual = set(map(root, word_set("lexicon", "graphs", "mutual")))
    return edge.head_kinds == edge.tail_kinds and bool(
        mutual & set(map(root, _words(edge.label or edge.name)))
    )


def _words(name: str) -> tuple[str, ...]:
    """Of a path such as /film/actor/born_in, the last part says what it is."""
    words = [word for word in pieces(name.rpartition("/")[2]) if not joint_of(word)]
    return tuple(map(base, words))


def _fits(said: list[str], words: tuple[str, ...]) -> bool:
    def is_said(word: str) -> bool:
        return any(likeness(each, word) in ("exact", "stem", "typo") for each in said)

    return len(said) == len(words) and all(map(is_said, words))


def _entity(phrase: Phrase, rows: list[dict[str, str]]) -> Phrase:
    names, kinds = zip(*sorted({(row["name"], row["kind"]) for row in rows}), strict=True)
    return replace(phrase, names=names, kinds=kinds)


def _operators(question: Question) -> Iterator[Phrase]:
    for item in operators(question):
        if item.symbol == "not" or (item.symbol == "count" and item.start < 4 and " " in item.cue):
            yield Phrase(item.symbol, item.start, item.end)
    for item in numbers(question):
        if item.symbol == "number" and item.start < 5 and item.meaning == int(item.meaning) > 0:
            start = item.start - (item.start and question.tokens[item.start - 1].key == "top")
            yield Phrase("limit", start, item.end, names=(str(int(item.meaning)),))


def _longest_first(phrases: list[Phrase]) -> list[Phrase]:
    kept: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.start - phrase.end):
        if all(phrase.end <= other.start or phrase.start >= other.end for other in kept):
            kept.append(phrase)
    return kept


def _unknown(question: Question, taken: set[int]) -> Iterator[Phrase]:
    """Each run of other words, with any "of" within it."""
    tokens, light = question.tokens, word_set("lexicon", "graphs", "light")

    def is_strange(at: int) -> bool:
        if not 0 <= at < len(tokens) or at in taken:
            return False
        if tokens[at].key in ("of", "-"):
            return all(
                0 <= n < len(tokens) and not joint_of(tokens[n].key) and is_strange(n)
                for n in (at - 1, at + 1)
            )
        if tokens[at].key in ("only", "all", "every"):  # they quantify, unless they open it
            return any(earlier < at for earlier in taken)
        return not joint_of(tokens[at].key) and tokens[at].base not in light

    for strange, run in groupby(range(len(tokens)), is_strange):
        if strange:
            places = list(run)
            yield Phrase("unknown", places[0], places[-1] + 1)
