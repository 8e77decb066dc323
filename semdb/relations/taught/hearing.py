"""The witnesses of a relation whose answers are categories or names, and the case they make."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from semdb.relations.taught import prompt, search, witnesses
from semdb.relations.taught.bands import Bands
from semdb.relations.taught.candidates import Candidates
from semdb.relations.taught.facts import FactWitness
from semdb.relations.taught.given import Given
from semdb.relations.taught.judge import Case
from semdb.relations.taught.measures import Measures
from semdb.relations.taught.neighbours import MOST_EXAMPLES, MOST_JUDGED, Neighbours, Voices
from semdb.relations.taught.prompt import Prompt, Said
from semdb.relations.taught.search import Search
from semdb.relations.taught.sources import Sources
from semdb.relations.taught.texts import Texts
from semdb.relations.taught.told import Told
from semdb.world import Atlas

# New answers are looked for where the examples give them this chance.
WORTH_WRITING, WORTH_SEARCHING = 0.15, 0.5
# A fact that explains this much leaves too little to gain from the slow witnesses.
SETTLES_IT = 0.8
MANY_TAILS = 5

log = logging.getLogger("semdb")


@dataclass
class Heard:
    """What the witnesses have to say about some heads."""

    heads: Texts
    voices: Voices
    said: Said | None
    told: Told | None
    points: np.ndarray | None


@dataclass
class Hearing:
    examples: Neighbours
    fixed: Texts
    """The labels or, without any, the examples' tails."""
    tails: np.ndarray
    is_open: bool
    searches: bool = False
    prompt: Prompt | None = None
    atlas: Atlas | None = None
    teller: FactWitness | Bands | None = None
    points: np.ndarray | None = None

    @classmethod
    def learn(cls, given: Given, sources: Sources) -> tuple[Hearing, Heard | None]:
        """The witnesses, and what they say of the first examples when each is held out."""
        heads, tails = given.heads[:MOST_EXAMPLES], given.tails[:MOST_EXAMPLES]
        space = sources.space
        fixed = given.labels or sorted(set(tails))
        number = {answer: place for place, answer in enumerate(fixed)}
        self = cls(
            Neighbours(Texts.of(heads, space)),
            Texts.of(fixed, space),
            np.array([number[tail] for tail in tails], int),
            is_open=not given.labels,
            atlas=Atlas.learn(heads) if sources.world else None,
        )
        judged = min(len(heads), MOST_JUDGED) if len(heads) > 1 else 0
        told = self._learn_teller(given.labels, tails, judged)
        explained = self.teller.record.explained if tails and self.teller else 0
        is_settled = explained >= SETTLES_IT
        new = float(witnesses.novelty(np.bincount(self.tails))) if self.is_open else 0
        if new >= WORTH_SEARCHING and explained < 0.5:
            offsets = self.fixed.vectors[self.tails] - self.examples.heads.vectors
            # A few different tails may well be all the classes that there are.
            is_open_ended = len(fixed) >= MANY_TAILS or (
                not sources.language and len(offsets) > 2 and search.agree(offsets)
            )
            self.searches = is_open_ended and search.holds(space, fixed)
        if self.is_open and len(fixed) == len(tails) < MANY_TAILS and not explained:
            log.warning(
                "No two examples of %s share an answer, so it expects new ones. If these are all "
                "the answers, list them as labels.",
                given.name,
            )
        said = None
        if not is_settled and sources.language and (decoder := sources.language.decoder):
            self.prompt, said = Prompt.learn(decoder, given, judged, new >= WORTH_WRITING)
        if not judged:
            return self, None
        points = None if self.points is None else self.points[:judged]
        return self, Heard(
            self.examples.heads.first(judged), self.examples.held_out(judged), said, told, points
        )

    def _learn_teller(self, labels: list[str], tails: list[str], judged: int) -> Told | None:
        """Keeps the fact or measure that best explains the examples, and hears it on them."""
        heads, atlas = self.examples.heads.texts, self.atlas
        places = atlas.link(heads) if atlas else None
        tellers: list[FactWitness | Bands] = [*Bands.learn(Measures(heads, places), tails, judged)]
        if places:
            tellers[:0] = FactWitness.learn(places, tails, labels)
            self.points = places.points() if heads else None
        sound = (teller for teller in tellers if teller.record.explained > 0)
        self.teller = max(sound, key=lambda teller: teller.record.explained, default=None)
        if not (heads or self.teller):
            self.atlas = None
        if isinstance(self.teller, FactWitness) and atlas and judged:
            return self.teller.hear(atlas.link(heads[:judged]), held_out=True)
        return self.teller.held_out(judged) if isinstance(self.teller, Bands) else None

    def hear(self, texts: list[str], hints: pa.Table | None, sources: Sources) -> Heard:
        heads, language = Texts.of(texts, sources.space), sources.language
        places = self.atlas.link(texts, hints) if self.atlas else None
        said, told = None, None
        if self.prompt and language and language.decoder:
            said = self.prompt.hear(language.decoder, texts)
        if isinstance(self.teller, Bands):
            told = self.teller.hear(Measures(texts, places))
        elif self.teller and places:
            told = self.teller.hear(places)
        points = places.points() if places and self.points is not None else None
        return Heard(heads, self.examples.on(heads), said, told, points)

    def case(self, heard: Heard, sources: Sources) -> tuple[Case, Candidates]:
        voices, tails = heard.voices, self.fixed.vectors[self.tails]
        words = (
            Search.of(sources.space, self.examples.heads.vectors, tails) if self.searches else None
        )
        candidates = Candidates.of(self.fixed, self._proposals(heard, words), sources.space)
        is_fixed = np.arange(candidates.places.shape[1]) < len(self.fixed)
        counts = witnesses.tally(voices.heard, self.tails, candidates) * is_fixed
        present = candidates.proposed | ((counts > 0) if self.is_open else is_fixed)
        centre = self.fixed.vectors.sum(axis=0) / (len(self.fixed) + 1)
        scores = witnesses.of_space(
            heard.heads, self.examples, self.tails, voices, candidates, centre
        )
        scores["frequency"] = witnesses.frequency(counts, 0 if self.is_open else len(self.fixed))
        if self.is_open:
            scores |= {"any": np.ones(counts.shape), "seen": (counts > 0).astype(float)}
        if words:
            scores["back"] = words.way_back(heard.heads, candidates)
        if heard.said and sources.language and (decoder := sources.language.decoder):
            vectors = prompt.token_vectors(decoder, candidates.answers.texts)
            firsts, means = (v - v[: len(self.fixed)].mean(axis=0) for v in vectors)
            scores |= witnesses.of_language(heard.said, firsts, means, candidates, present)
        if heard.told:
            chances = candidates.chances(heard.told.answers)
            scores["fact"] = np.log1p(4 * chances / (1 - chances))
        if heard.points is not None and self.points is not None:
            nearness = voices.by_nearness(heard.points, self.points)
            scores["nearby"] = witnesses.tally(nearness, self.tails, candidates)
        return Case(scores, present), candidates

    def _proposals(self, heard: Heard, words: Search | None) -> list[list[str]]:
        """In order of authority, since the first spelling of an answer is kept."""
        lists: list[Sequence[Iterable[str]]] = [[[]] * len(heard.heads)]
        if heard.told:
            lists.append(heard.told.answers)
        if heard.said:
            lists.append(heard.said.written)
        if words:
            lists.append(words.proposals(heard.heads, self.fixed.texts))
        return [list(chain(*row)) for row in zip(*lists, strict=True)]
