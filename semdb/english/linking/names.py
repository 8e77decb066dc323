"""Words that name tables and columns: exactly, loosely, or by their meaning in the space."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from semdb.english.catalog import Catalog
from semdb.english.joints import joint_of
from semdb.english.linking.item import Item
from semdb.english.linking.likeness import are_apart, likeness, readable
from semdb.english.meaning import Field, Rows
from semdb.english.naming import pieces
from semdb.english.tokens import Question
from semdb.english.words import base, bases, data, is_participle, root, senses, word_set

CLOSE = ("exact", "stem", "joined", "abbreviation")
LEAST_COSINE, MOST_BY_MEANING = 0.35, 5
_WITHIN_NAMES = frozenset(("of", "the", "'s", "-", "in", "on", "to", "for", "at", "a"))


@dataclass(frozen=True, eq=False)
class Name:
    meaning: Field | Rows
    words: tuple[str, ...]
    owner: tuple[str, ...] = ()
    """The words of a column's table, which a question may add or leave out."""
    is_alias: bool = False
    """It is "name", for a row's label that is called something else."""

    @property
    def symbol(self) -> str:
        return "column" if isinstance(self.meaning, Field) else "table"

    @cached_property
    def as_typed(self) -> list[str]:
        return pieces(getattr(self.meaning, "column", self.meaning.home))

    @cached_property
    def own(self) -> frozenset[str]:
        """The words that a question is expected to use."""
        said = {w for w in self.words if not any(o.startswith(w) for o in self.owner)}
        return frozenset(said or self.words)


class Names:
    def __init__(self, catalog: Catalog, fields: list[Field]) -> None:
        self._space = catalog.library.space
        self.names = [_table_name(catalog, table) for table in catalog.tables]
        self.names += [
            Name(field, catalog.profile(field).words, catalog.table_words[field.table])
            for field in fields
        ]
        for table in catalog.tables:
            label = catalog.full_name(table)
            if label and (label.part or "name" not in catalog.profile(label).words):
                words = ("full", "name") if label.part else ("name",)
                self.names.append(Name(label, words, catalog.table_words[table], is_alias=True))
        self._using: dict[str, list[Name]] = defaultdict(list)
        for name in self.names:
            for word in dict.fromkeys((*name.words, *name.owner)):
                self._using[word].append(name)
        self.alike = lru_cache(maxsize=4096)(self._alike)

    def mentions(self, question: Question) -> Iterator[Item]:
        steps = [list(self._steps(question, start)) for start in range(len(question))]
        said = {word for here in steps for _, words, _ in here for word in words}
        for start, here in enumerate(steps):
            names = (name for _, words, _ in here for name in self._using[words[0]])
            for name in dict.fromkeys(names):
                for end, matched, kinds in _runs(question, steps, name, start):
                    if name.own & matched:
                        features = (*kinds, *_fit(name, matched, said))
                        item = Item.of(start, end, name.symbol, name.meaning, *features)
                        is_close = all(kind.endswith((*CLOSE, "'")) for kind in kinds)
                        is_whole = name.own <= matched
                        item.doubt = "loose" if not is_close else "" if is_whole else "partial"
                        item.is_verbal = _is_verbal([t.key for t in question.tokens[start:end]])
                        if item.is_verbal and getattr(name.meaning, "kind", "") == "date":
                            item.add(f"a date by its verb, {kinds[-1].rpartition(' ')[2]}")
                        yield item

    def opposites(self, question: Question) -> Iterator[Item]:
        """Flags denied by a prefix, as in "unpaid"."""
        for at, token in enumerate(question.tokens):
            if rest := re.fullmatch("(?:un|non|in)(....+)", token.key):
                for name in self._using.get(base(rest[1]), ()):
                    if getattr(name.meaning, "kind", "") == "flag" and base(rest[1]) in name.words:
                        yield Item.of(at, at + 1, "unflag", name.meaning)

    def by_meaning(self, question: Question, spans: list[tuple[int, int]]) -> Iterator[Item]:
        if not (spans and self.names and self._space.available()):
            return
        asked = self._space.encode(pa.array([question.span(*span).lower() for span in spans]))
        for (start, end), cosines in zip(spans, asked @ self._vectors.T, strict=True):
            bar = max(LEAST_COSINE, np.unique(cosines)[-MOST_BY_MEANING:][0])
            is_amount = question.tokens[end - 1].base in word_set("thesaurus", "additive")
            for place in np.flatnonzero(cosines >= bar):
                name, cosine = self.names[place], cosines[place]
                differ = are_apart(question.tokens[end - 1].base, name.words[-1])
                if differ if name.symbol == "column" else is_amount:
                    continue
                features = [f"{name.symbol} by meaning", *["meaning +0.05"] * int(cosine * 20 - 7)]
                features += ["meaning, not the nearest"] * bool(cosine < cosines.max() - 0.01)
                features += ["meaning, against the thesaurus"] * differ
                features += ["meaning, further word"] * (end - start - 1)
                item = Item.of(start, end, name.symbol, name.meaning, *features)
                item.doubt = "guessed"
                yield item

    @cached_property
    def _vectors(self) -> np.ndarray:
        texts = [" ".join(map(readable, name.words)) for name in self.names]
        return self._space.encode(pa.array(texts))

    def _steps(self, question: Question, start: int) -> Iterator[tuple[int, tuple[str, ...], str]]:
        """How the tokens from `start` may be words of a name: their end, those words, and how."""
        token = question.tokens[start]
        if token.kind in ("word", "number"):
            yield from ((start + 1, *match) for match in self.alike(token.key))
        for end in range(start + 2, min(start + 3, len(question)) + 1):
            keys = [token.key for token in question.tokens[start:end]]
            joined = (base("".join(keys)), root(keys[0]) + "".join(keys[1:]))
            yield from ((end, (word,), "joined") for word in joined if word in self._using)
            yield from ((end, words, "synonym") for words in self._synonyms(" ".join(keys)))
            # `percap` is "per capita", cut short in its last word.
            whole, before_last = "".join(keys), len("".join(keys[:-1]))
            cuts = (whole[:length] for length in range(before_last + 3, len(whole)))
            yield from ((end, (cut,), "abbreviation") for cut in cuts if cut in self._using)

    def _alike(self, word: str) -> list[tuple[tuple[str, ...], str]]:
        found: dict[tuple[str, ...], str] = {}
        if joint_of(word):
            meant = [(base(word),), *(self._synonyms(word) if word in ("from", "to") else ())]
            return [(words, "joining word") for words in meant if words[0] in self._using]
        if word != "no" and (spelt := data("thesaurus")["abbreviations"].get(base(word))):
            found[tuple(bases(spelt).split())] = "exact"
        for other in self._using:
            if kind := likeness(word, other):
                found.setdefault((other,), kind)
        for words in self._synonyms(word):
            found.setdefault(words, "synonym")
        return [(words, kind) for words, kind in found.items() if words[0] in self._using]

    def _synonyms(self, phrase: str) -> Iterator[tuple[str, ...]]:
        alike = senses("synonyms")
        stems = (phrase, phrase.removesuffix("ed"), phrase.removesuffix("ing"), phrase.rstrip("d"))
        for other in sorted({other for stem in stems for other in alike.get(bases(stem), ())}):
            words = tuple(word for word in bases(other).removesuffix(" to").split() if word != "of")
            if all(word in self._using for word in words):
                yield words


def _table_name(catalog: Catalog, table: str) -> Name:
    """Beside a table of products, `ProductCategory` holds the categories."""
    first, *rest = words = catalog.table_words[table] or ("",)
    others = set(catalog.table_words.values())
    is_telling = not word_set("thesaurus", "vague").issuperset(rest) and (*rest,) not in others
    return Name(Rows(table), words, (first,) if is_telling and (first,) in others else ())


def _is_past(word: str) -> bool:
    return is_participle(word) and not word.endswith("ing")


def _is_verbal(words: list[str]) -> bool:
    """As "hired" and "born in a country" are, and "opening year" is not."""
    return is_participle(words[0]) and (len(words) == 1 or any(map(joint_of, words)))


def _runs(
    question: Question, steps: list[list[tuple[int, tuple[str, ...], str]]], name: Name, start: int
) -> Iterator[tuple[int, frozenset[str], tuple[str, ...]]]:
    """Each run of tokens from `start` that are different words of the name, in any order."""
    stack: list[tuple[int, frozenset[str], tuple[str, ...]]] = [(start, frozenset(), ())]
    while stack:
        at, matched, kinds = stack.pop()
        if at == len(question):
            continue
        # In "patients born in", the table is no part of the column's name.
        if matched and matched.isdisjoint(name.words) and _is_past(question.tokens[at].key):
            continue
        for end, words, kind in steps[at]:
            if matched.isdisjoint(words) and all(w in name.words + name.owner for w in words):
                role = "owner" if name.own.isdisjoint(words) else name.symbol
                run = (end, matched | set(words), (*kinds, *[f"{role} word, {kind}"] * (end - at)))
                stack.append(run)
                # A table's name after its column is a phrase of its own.
                if not matched or words[0] in name.words:
                    yield run
        within = _WITHIN_NAMES if matched.intersection(name.words) else ("'s",)
        key = question.tokens[at].key
        if matched and (key in within or (key in ("and", "or", "by") and key in name.as_typed)):
            stack.append((at + 1, matched, (*kinds, f"name with '{key}'")))


def _fit(name: Name, matched: frozenset[str], said: set[str]) -> list[str]:
    """Features for the words of a name that its mention lacks."""
    if name.is_alias:
        return [f"name for a label, in {len(name.words)} columns"] + ["no name"] * (
            "name" not in matched
        )
    vague, features = word_set("thesaurus", "vague"), []
    for word in name.own - matched:
        kind = "vague" if word in vague else "short" if len(word) < 3 else "telling"
        place = "last" if word == name.words[-1] else "first"
        features.append(f"{name.symbol} lacks {place} {kind} word{', said' * (word in said)}")
        features += [f"column lacks '{word}'"] * (word in ("id", "name", "date", "code"))
    if features and matched & name.own <= vague:
        features.append(f"{name.symbol} by a vague word alone")
    return sorted(features) or [f"whole {name.symbol}"]
