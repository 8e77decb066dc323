"""The model of a relation whose answers are categories or names."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from semdb.relations.taught import prompt, witnesses
from semdb.relations.taught.candidates import Candidates, are_words, nearest_words, words_of
from semdb.relations.taught.evidence import of_choice
from semdb.relations.taught.given import Given
from semdb.relations.taught.judge import Case, Judge
from semdb.relations.taught.neighbours import MOST_EXAMPLES, MOST_JUDGED, Neighbours, Voices
from semdb.relations.taught.prompt import Prompt, Said
from semdb.relations.taught.sources import Sources
from semdb.relations.taught.texts import Texts, unit

CANDIDATES = 32
# New answers are looked for where the examples give them this chance.
WORTH_WRITING, WORTH_SEARCHING = 0.15, 0.5


@dataclass
class Hearing:
    examples: Neighbours
    fixed: Texts
    """The labels or, without any, the examples' tails."""
    tails: np.ndarray
    is_open: bool
    searches: bool
    prompt: Prompt | None

    def case(
        self, heads: Texts, voices: Voices, said: Said | None, sources: Sources
    ) -> tuple[Case, Candidates]:
        proposals = self._proposals(heads, voices, said, sources)
        candidates = Candidates.of(self.fixed, proposals, sources.space)
        is_fixed = np.arange(candidates.places.shape[1]) < len(self.fixed)
        counts = witnesses.tally(voices.heard, self.tails, candidates) * is_fixed
        present = candidates.proposed | ((counts > 0) if self.is_open else is_fixed)
        centre = self.fixed.vectors.sum(axis=0) / (len(self.fixed) + 1)
        scores = witnesses.of_space(heads, self.examples, self.tails, voices, candidates, centre)
        scores["frequency"] = witnesses.frequency(counts, 0 if self.is_open else len(self.fixed))
        if self.is_open:
            scores |= {"any": np.ones(counts.shape), "seen": (counts > 0).astype(float)}
        if said and sources.language:
            vectors = prompt.answer_vectors(sources.language, candidates.answers.texts)
            firsts, means = (v - v[: len(self.fixed)].mean(axis=0) for v in vectors)
            scores |= witnesses.of_language(said, firsts, means, candidates, present)
        return Case(scores, present), candidates

    def _proposals(
        self, heads: Texts, voices: Voices, said: Said | None, sources: Sources
    ) -> list[list[str]]:
        proposals = [list(lines) for lines in said.written] if said else [[] for _ in heads.texts]
        if self.searches:
            words = Texts.of(words_of(sources.space).to_pylist(), sources.space)
            vector = voices.even @ (self.fixed.vectors[self.tails] - self.examples.heads.vectors)
            # Further along the vector than the mean tail, where words of the heads' kind fall back.
            nearest = nearest_words(
                words, heads.vectors + vector + 0.5 * unit(vector), self.fixed.texts
            )
            proposals = [first + more for first, more in zip(proposals, nearest, strict=True)]
        return proposals


@dataclass
class ChoiceModel:
    hearing: Hearing
    judge: Judge | None

    @classmethod
    def learn(cls, given: Given, sources: Sources) -> ChoiceModel:
        hearing, held_out = cls.rehearse(given, sources)
        return cls(hearing, held_out and Judge.learn(*held_out, hearing.is_open))

    @staticmethod
    def rehearse(given: Given, sources: Sources) -> tuple[Hearing, tuple[Case, np.ndarray] | None]:
        """The witnesses, their case about the examples held out, and the right candidates."""
        pairs = list(zip(given.heads, given.tails, strict=True))[:MOST_EXAMPLES]
        fixed = given.labels or sorted({tail for _, tail in pairs})
        places = {answer: place for place, answer in enumerate(fixed)}
        tails = np.array([places[tail] for _, tail in pairs], int)
        new = 0 if given.labels else witnesses.novelty(np.bincount(tails))
        judged = min(len(pairs), MOST_JUDGED) if len(pairs) > 1 else 0
        asking, said = None, None
        if sources.language and sources.language.decoder:
            writes = bool(new >= WORTH_WRITING)
            asking, said = Prompt.learn(sources.language, pairs, fixed, judged, writes)
        examples = Neighbours(Texts.of(given.heads[:MOST_EXAMPLES], sources.space))
        searches = bool(new >= WORTH_SEARCHING) and are_words(fixed, sources.space)
        hearing = Hearing(
            examples, Texts.of(fixed, sources.space), tails, not given.labels, searches, asking
        )
        if not judged:
            return hearing, None
        heads, voices = examples.heads.first(judged), examples.held_out(judged)
        case, candidates = hearing.case(heads, voices, said, sources)
        return hearing, (case, case.present & (candidates.places == tails[:judged, None]))

    def predict(self, texts: list[str], hints: pa.Table | None, sources: Sources) -> pa.Table:
        hearing, heads = self.hearing, Texts.of(texts, sources.space)
        said = hearing.prompt and sources.language and hearing.prompt.hear(sources.language, texts)
        voices = hearing.examples.on(heads)
        case, candidates = hearing.case(heads, voices, said, sources)
        judge = self.judge or Judge.unchecked(case, hearing.is_open)
        chances = judge.weigh(case).round(9)
        order = np.argsort(np.where(case.present, -chances, 1), axis=1, kind="stable")
        order = order[:, :CANDIDATES]
        present, chances, places = (
            np.take_along_axis(a, order, axis=1) for a in (case.present, chances, candidates.places)
        )
        answers = pa.array(candidates.answers.texts, pa.string())
        bounds = pa.array(np.append(0, present.sum(axis=1).cumsum()), pa.int32())
        support = judge.support(case, order[:, 0], order[:, min(1, order.shape[1] - 1)])
        unmeasured = self.judge is None
        return pa.table(
            {
                "value": answers.take(places[:, 0]),
                "confidence": pa.array(chances[:, 0], mask=np.full(len(texts), unmeasured)),
                "evidence": of_choice(
                    support, voices, hearing.examples, hearing.tails, places[:, 0]
                ),
                "candidates": pa.ListArray.from_arrays(bounds, answers.take(places[present])),
                "chances": pa.ListArray.from_arrays(
                    bounds, pa.array(chances[present], mask=np.full(present.sum(), unmeasured))
                ),
            }
        )
