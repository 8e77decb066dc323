"""The relation that the examples teach: from a masked sentence to the chance of each label."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

import numpy as np

from semdb.extraction.encoder import FEWEST_TO_TUNE, Encoder
from semdb.extraction.given import OTHER, SIGNS, Example
from semdb.extraction.grammar import read
from semdb.extraction.judge import FEWEST_TO_MEASURE, Judge, picking_of
from semdb.extraction.pairs import Pair
from semdb.extraction.witnesses import Precedents, Scores, Words, clues_of
from semdb.relations.judges.checking import PARTS
from semdb.relations.judges.choice import SUREST
from semdb.relations.library import Library
from semdb.relations.threads import blas_threads
from semdb.space import Space

# Part of the version: raise it when a change alters what is learned.
RECIPE = 4
# The encoder spends no time on pairs that are less likely than this to be facts.
SETTLED = 0.04
PARTS_OF_FEW = 20
HELD_FROM_ENCODER = 8
PAIRS_AT_ONCE = 20_000


class Fact(NamedTuple):
    pair: Pair
    label: str
    confidence: float | None


@dataclass
class Reader:
    examples: int
    either_way: bool
    """Whether it is left to the reader which of a pair is the head."""
    precedents: Precedents
    words: Words
    judge: Judge
    encoder: Encoder | None = None
    last_judge: Judge | None = None
    """Hears the encoder too."""

    @classmethod
    def of(cls, library: Library, column: str, examples: list[Example], either_way: bool) -> Reader:
        lesson = [(e.pair.sentence, e.pair.masked, e.label) for e in examples]
        digest = blake2b(repr((lesson, either_way)).encode(), digest_size=16).hexdigest()
        entry = f"reader of {column}"
        version = f"{RECIPE}:{digest}:{library.space.identity if examples else ''}"
        if (reader := library.store.get(entry, version, cls)) is None:
            with blas_threads(1):
                reader = cls._learn(examples, either_way, library.space)
            library.store.put(entry, version, reader)
        return reader

    @classmethod
    def _learn(cls, examples: list[Example], either_way: bool, space: Space) -> Reader:
        count, examples = len(examples), examples + (_reverses(examples) if either_way else [])
        given = {example.label for example in examples} - {OTHER}
        labels = [*SIGNS] if given <= {*SIGNS} else sorted(given)
        answers = np.array([[*labels, OTHER].index(example.label) for example in examples], int)
        readings = np.fromiter((read(example.pair.masked) for example in examples), object)
        clues = clues_of(readings)

        def witnesses(rows: np.ndarray) -> tuple[Precedents, Words]:
            precedents = Precedents.learn(readings[rows], answers[rows], labels)
            return precedents, Words.learn(clues[rows], answers[rows], len(labels))

        # Pairs of one sentence are held out together.
        lots = np.array([crc32(example.pair.sentence.encode()) for example in examples], int)
        folds = lots % (PARTS if len(examples) >= FEWEST_TO_TUNE else PARTS_OF_FEW)
        precedents, words = witnesses(np.arange(len(examples)))
        scores = precedents.hear(readings, space) | words.hear(clues)
        for fold in np.unique(folds):
            held, others = np.flatnonzero(folds == fold), witnesses(np.flatnonzero(folds != fold))
            heard = others[0].hear(readings[held], space) | others[1].hear(clues[held])
            for name, score in heard.items():
                scores[name][held] = score
        picking = picking_of(answers < len(labels))
        reader = cls(count, either_way, precedents, words, Judge.learn(scores, answers, picking))

        is_open = reader.judge.weigh(scores).sum(axis=1) >= SETTLED
        is_held = lots // PARTS % HELD_FROM_ENCODER == 0
        taught, held = is_open & ~is_held, is_open & is_held
        reader.encoder = Encoder.learn(readings[taught], answers[taught], len(labels), space)
        if reader.encoder:
            heard = _rows(scores, held) | reader.encoder.hear(readings[held], space)
            reader.last_judge = Judge.learn(heard, answers[held], picking)
        return reader

    def facts(self, pairs: list[Pair], bar: float, space: Space) -> dict[Pair, Fact]:
        """The likeliest label and direction of each pair, if its chance reaches the bar."""
        ways = [pairs, [pair.reversed() for pair in pairs]] if self.either_way else [pairs]
        chances = np.hstack([self._chances([pair.masked for pair in way], space) for way in ways])
        best = chances.max(axis=1).clip(max=min(SUREST, 1 - 1 / (self.examples + 2)))
        is_measured, labels, facts = self.examples >= FEWEST_TO_MEASURE, self.precedents.labels, {}
        for at in np.flatnonzero((best if is_measured else chances.max(axis=1)) >= bar):
            way, label = divmod(int(chances[at].argmax()), len(labels))
            facts[pairs[at]] = Fact(ways[way][at], labels[label], best[at] if is_measured else None)
        return facts

    def _chances(self, masked: list[str], space: Space) -> np.ndarray:
        """Sentences by labels."""
        places = {text: place for place, text in enumerate(dict.fromkeys(masked))}
        distinct, parts = list(places), [np.zeros((0, len(self.precedents.labels)))]
        for first in range(0, len(distinct), PAIRS_AT_ONCE):
            readings = np.fromiter(map(read, distinct[first : first + PAIRS_AT_ONCE]), object)
            scores = self.precedents.hear(readings, space) | self.words.hear(clues_of(readings))
            chances = self.judge.weigh(scores)
            if self.encoder and self.last_judge:
                is_open = chances.sum(axis=1) >= SETTLED
                heard = _rows(scores, is_open) | self.encoder.hear(readings[is_open], space)
                chances[is_open] = self.last_judge.weigh(heard)
            parts.append(chances)
        return np.concatenate(parts)[[places[text] for text in masked]]


def _reverses(examples: list[Example]) -> list[Example]:
    """A fact also shows how it does not read, unless the user says that it reads both ways."""
    given = {example.pair.masked for example in examples}
    reverses = [Example(e.pair.reversed(), OTHER) for e in examples if e.label != OTHER]
    return [example for example in reverses if example.pair.masked not in given]


def _rows(scores: Scores, rows: np.ndarray) -> Scores:
    return {name: score[rows] for name, score in scores.items()}
