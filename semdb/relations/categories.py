"""The model of a column of categories or links."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from semdb.relations.choices import Choices, priors_of
from semdb.relations.evidence import Wording
from semdb.relations.examples import Examples
from semdb.relations.features.hashing import positions, ranges
from semdb.relations.features.views import Meaning, Rows
from semdb.relations.judges.choice import GUESSES, Case, ChoiceJudge
from semdb.relations.record import Record
from semdb.relations.witnesses.kin import kin_votes
from semdb.relations.witnesses.mentions import Mentions
from semdb.relations.witnesses.panel import Panel
from semdb.relations.witnesses.spans import SLOTS, Spans, Spotted, spelling_keys
from semdb.relations.witnesses.testimony import Target, Testimony, leading

CANDIDATES = 6


@dataclass
class Hearing:
    """The witnesses, and how their testimony becomes a case about a few candidates a row.

    Candidates past the last choice stand for new answers, read off the row's text.
    """

    choices: Choices
    panel: Panel
    kin: list[str]
    mentions: Mentions
    spans: Spans | None

    def hear(self, rows: Rows) -> tuple[Case, Spotted | None]:
        spotted = self.spans.hear(rows.column(self.spans.clue)) if self.spans else None
        everything = self.choices.counts[None], np.zeros(len(rows), int)
        return self.case(rows, *self.panel.hear(rows), spotted, *everything), spotted

    def case(
        self,
        rows: Rows,
        said: Testimony,
        measures: np.ndarray,
        spotted: Spotted | None,
        counts: np.ndarray,
        folds: np.ndarray,
    ) -> Case:
        """`counts` has, for each fold, how often each choice occurs outside it."""
        count, width = len(rows), len(self.choices) + SLOTS
        known = (counts > 0) | self.choices.are_listed
        kin = [kin_votes(c, rows.column(c), self.choices) for c in self.kin]
        said = Testimony.of_all([said, *kin, self.mentions.hear(rows)])
        for scores in said.scores.values():
            # An answer that only this row's fold has is as unknown as a new row's would be.
            scores.data *= known[folds[ranges(np.diff(scores.indptr))[0]], scores.indices]
            scores.resize((count, width))
        if spotted:
            said.scores |= self._spans_said(spotted, known, folds)
        priors = np.pad(priors_of(counts), ((0, 0), (0, SLOTS)), constant_values=0.1 / counts.sum())
        usual = np.arange(min(CANDIDATES, len(self.choices)))
        proposals = sparse.csr_array(1e-3 * (priors[:, usual] * known[:, usual])[folds])
        proposals.resize((count, width))
        for name, scores in said.scores.items():
            proposals += scores * (1 if name in (*GUESSES, "span") else 0.3)
        candidates, _ = leading(proposals, min(CANDIDATES, len(self.choices) + bool(spotted)))
        return Case(candidates, priors[folds[:, None], candidates], said, measures)

    def _spans_said(
        self, spotted: Spotted, known: np.ndarray, folds: np.ndarray
    ) -> dict[str, sparse.csr_array]:
        keys = spelling_keys(self.choices.values)
        order = np.argsort(keys)
        places = positions(keys[order], spotted.keys)
        new = (places < 0) | ~known[folds[:, None], order[places]]
        columns = np.where(new, len(self.choices) + np.arange(SLOTS), order[places])
        rows, slots = np.nonzero(spotted.chances > 0.01)
        where, shape = (rows, columns[rows, slots]), (len(folds), len(self.choices) + SLOTS)
        return {
            "span": sparse.csr_array((spotted.chances[rows, slots], where), shape),
            "new": sparse.csr_array((new[rows, slots].astype(np.float32), where), shape),
        }


@dataclass
class CategoryModel:
    hearing: Hearing
    judge: ChoiceJudge

    @classmethod
    def learn(cls, examples: Examples, listed: pa.Table | None) -> tuple[CategoryModel, Record]:
        choices, places = Choices.of(examples.answers, listed)
        everyone, rows = Target(places, len(choices), examples.folds), examples.rows
        panel, judged, said, measures = Panel.learn(examples, everyone, choices.places_of)
        rows, target = rows.take(judged, panel.hop.metric.views), everyone.take(judged)

        strings = [clue.name for clue in examples.clues if clue.is_string]
        meaning = next((v for v in panel.hop.metric.views if isinstance(v, Meaning)), None)
        mentions = Mentions.learn(strings, meaning, rows, target.answers, choices.names)
        read = None
        if mentions.clues and not choices.are_listed:
            clue = mentions.clues[0]
            read = Spans.learn(clue, rows.column(clue), choices.values, target)
        spans, spotted = read or (None, None)
        kin = [clue.name for clue in examples.clues if clue.kind == "kin"]
        hearing = Hearing(choices, panel, kin, mentions, spans)

        counts = np.tile(choices.counts, (everyone.folds.max() + 1, 1))
        np.subtract.at(counts, (everyone.folds, places), 1)
        case = hearing.case(rows, said, measures, spotted, counts, target.folds)
        right = case.candidates == target.answers[:, None]
        if spotted:
            found = spotted.keys == spelling_keys(choices.values)[target.answers, None]
            slots = case.candidates - len(choices)
            right |= (slots >= 0) & np.take_along_axis(found, slots.clip(min=0), axis=1)
        judge, checked, chances = ChoiceJudge.learn(case, right, examples.checking(judged))
        won = np.take_along_axis(right[checked], chances.argmax(axis=1)[:, None], axis=1)[:, 0]
        constant = (target.answers[checked] != 0).astype(float)
        record = Record(len(places), 1.0 - won, constant, chances.max(axis=1), panel.reliance())
        return cls(hearing, judge), record

    def predict(self, rows: Rows, wording: Wording) -> pa.Table:
        """Value, confidence and evidence; the best candidates with their chances; and `rest`,
        which times the prior of any other choice gives its chance."""
        choices, (case, spotted) = self.hearing.choices, self.hearing.hear(rows)
        chances = self._wary(self.judge.weigh(case) * case.present, case, rows)
        order = np.argsort(-chances, axis=1, kind="stable")
        chances, candidates = (np.take_along_axis(a, order, 1) for a in (chances, case.candidates))

        is_choice = (candidates >= 0) & (candidates < len(choices))
        spellings, places = choices.values, candidates
        if spotted:
            spellings = pa.concat_arrays([spellings, spotted.texts.cast(spellings.type)])
            places = np.where(
                is_choice, candidates, candidates + SLOTS * np.arange(len(rows))[:, None]
            )
        named = spellings.take(pa.array(places.ravel(), mask=candidates.ravel() < 0))
        values = named.take(np.arange(len(rows)) * candidates.shape[1])
        unnamed = 1 - np.sum(choices.priors[np.where(is_choice, candidates, 0)] * is_choice, axis=1)
        left = (1 - chances.sum(axis=1)).clip(min=0)
        # A part of what is left goes to answers that nobody has seen, and none outranks the best.
        rest = np.minimum(left / (unnamed + choices.new_share), chances[:, -1] / choices.priors[0])
        return pa.table(
            {
                "value": values,
                "confidence": chances[:, 0],
                "evidence": wording.of_choice(
                    self.hearing.panel, rows.values, case.testimony, candidates[:, 0], values
                ),
                "candidates": pa.FixedSizeListArray.from_arrays(named, candidates.shape[1]),
                "chances": pa.FixedSizeListArray.from_arrays(chances.ravel(), candidates.shape[1]),
                "rest": rest,
            }
        )

    def _wary(self, chances: np.ndarray, case: Case, rows: Rows) -> np.ndarray:
        """Half of the lead is given up where no held-out row was as odd."""
        nearness, likeness = self.hearing.panel.hop.nearness, case.testimony.facts["likeness"]
        is_odd = nearness.is_far(rows.values) | nearness.is_stranger(likeness)
        even = case.present * (chances.sum(axis=1) / case.present.sum(axis=1).clip(min=1))[:, None]
        return np.where((is_odd & ~case.is_plain())[:, None], (chances + even) / 2, chances)
