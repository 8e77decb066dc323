"""What the witnesses said for an answer, in plain words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.relations.features.views import Rank
from semdb.relations.witnesses.panel import Panel
from semdb.relations.witnesses.testimony import Testimony, at

LONGEST_QUOTE = 40
MOST_CLUES_NAMED = 3
CLOSE = 0.05

Piece: TypeAlias = str | pa.Array


@dataclass
class Wording:
    rows: str
    """What the table's rows are called."""
    is_date: bool
    dates: list[str]
    """The clues that are dates."""
    spread: list[str]
    """The clues that weigh the answers of a network by closeness, and so count no voters."""

    def of_choice(
        self, panel: Panel, rows: pa.Table, said: Testimony, chosen: np.ndarray, values: pa.Array
    ) -> pa.Array:
        support = {name: at(s, chosen[:, None])[:, 0] for name, s in said.scores.items()}
        answer, reasons = _quoted(values), []
        for name, share in support.items():
            if name.startswith("words in "):
                reasons.append(_when(share > 0.99, f"{name.removeprefix('words in ')} names it"))
        if "new" in support:
            reasons.append(_when(support["new"] > 0, "read from its text; no other row has it"))
        polls = self._polls(panel, rows, said)
        voters = {name: said.facts[f"voters {name}"] for name in polls}
        # The strongest poll, and none where few would be for the answer.
        strengths = [support[f"votes {n}"] * v / (v + 1) for n, v in voters.items()]
        best = np.argmax([np.full(len(rows), 0.2), *strengths], axis=0) - 1
        for i, (name, who) in enumerate(polls.items()):
            if (spoken := best == i).any():
                count = _whole(support[f"votes {name}"] * voters[name])
                reasons.append(
                    _when(spoken, count, " of ", _whole(voters[name]), *who(), " are ", answer)
                )
        for name in self.spread:
            share = support[f"votes {name}"]
            opening = f"{name}, weighted by closeness, is "
            reasons.append(_when(share >= 0.5, opening, _whole(100 * share), "% ", answer))
        near, alike, unlike = self._near(panel, rows, said)
        count, agreeing = np.isfinite(near).sum(axis=1), np.sum(near == chosen[:, None], axis=1)
        verb = pc.if_else(agreeing > 0, " is ", " is not ")
        several = _whole(agreeing), " of the ", _whole(count), f" {self.rows} {alike} are ", answer
        one = f"the one {alike}", verb, answer
        return _listed([*reasons, _when(count > 1, *several), _when(count == 1, *one), *unlike])

    def of_number(
        self,
        panel: Panel,
        rows: pa.Table,
        said: Testimony,
        estimates: np.ndarray,
        restore: Callable[[np.ndarray], np.ndarray],
    ) -> pa.Array:
        def shown(squashed: np.ndarray) -> pa.Array:
            return _shown(pa.array(restore(squashed)), self.is_date)

        reasons, spoken = [], np.zeros(len(rows), bool)
        for name, who in self._polls(panel, rows, said).items():
            voters, means = said.facts[f"voters {name}"], said.scores[f"votes {name}"].toarray()
            # A poll is a reason if it comes halfway from the median, which is 0, to the estimate.
            agrees = np.abs(means[:, 0] - estimates) <= np.maximum(np.abs(estimates) / 2, CLOSE)
            if (first := (voters > 0) & agrees & ~spoken).any():
                typical = shown(means[:, 0])
                reasons.append(_when(first, _whole(voters), *who(), " are around ", typical))
                spoken |= first
        for name in self.spread:
            typical = shown(said.scores[f"votes {name}"].toarray()[:, 0])
            opening = f"{name}, weighted by closeness, is around "
            reasons.append(_when(said.facts[f"voters {name}"] > 0, opening, typical))
        near, alike, unlike = self._near(panel, rows, said)
        count = np.isfinite(near).sum(axis=1)
        middle = np.column_stack([count // 4, count - 1 - count // 4])
        low, high = np.nan_to_num(np.take_along_axis(np.sort(near), middle, axis=1)).T
        among = np.sum((low[:, None] <= near) & (near <= high[:, None]), axis=1)
        several = _whole(among), " of the ", _whole(count), f" {self.rows} {alike} "
        reasons += [
            _when(low < high, *several, "lie from ", shown(low), " to ", shown(high)),
            _when((count > 1) & (low == high), *several, "are ", shown(low)),
            _when(count == 1, f"the one {alike} is ", shown(low)),
        ]
        return _listed([*reasons, *unlike])

    def _near(
        self, panel: Panel, rows: pa.Table, said: Testimony
    ) -> tuple[np.ndarray, str, list[pa.Array]]:
        """The answers of the examples near each row, what they are alike in, and why none is."""
        assert said.near is not None
        *others, last = named = list(panel.reliance())[:MOST_CLUES_NAMED]
        clues = f"{', '.join(others)} and {last}" if others else last
        is_far, unlike = np.zeros(len(rows), bool), []
        for view in panel.hop.metric.views:
            if isinstance(view, Rank) and view.way == "value" and view.clue in named:
                beyond = view.is_far_beyond(rows[view.clue].combine_chunks())
                unlike.append(_when(beyond, f"its {view.clue} lies far beyond the examples'"))
                is_far |= beyond
        is_alone = np.isnan(said.near[:, 0]) & ~is_far
        unlike.append(_when(is_alone, f"no example is much like it in {clues}"))
        return np.where(is_far[:, None], np.nan, said.near), f"most alike in {clues}", unlike

    def _polls(
        self, panel: Panel, rows: pa.Table, said: Testimony
    ) -> dict[str, Callable[[], list[Piece]]]:
        """For each poll, a function that says who voted."""

        def sharing(clues: list[str]) -> list[Piece]:
            pieces: list[Piece] = []
            for clue in clues:
                value = _shown(rows[clue].combine_chunks(), clue in self.dates)
                pieces += [f" {'and' if pieces else f'{self.rows} with'} {clue} ", value]
            return pieces

        own = {poll.name: poll.clues for poll in panel.votes.polls}

        def who(name: str) -> Callable[[], list[Piece]]:
            return lambda: sharing(own[name]) if name in own else [f" {self.rows} linked by {name}"]

        names = (name.removeprefix("voters ") for name in said.facts if name.startswith("voters "))
        return {name: who(name) for name in names if name not in self.spread}


def _shown(values: pa.Array, is_date: bool) -> pa.Array:
    if not pa.types.is_floating(values.type):
        return _quoted(values)
    if is_date:
        return pc.floor(values).cast(pa.int32(), safe=False).cast(pa.date32()).cast(pa.string())
    return values.cast(pa.string())


def _quoted(texts: pa.Array) -> pa.Array:
    texts = texts.cast(pa.string())
    cut = _join(pc.utf8_slice_codeunits(texts, 0, LONGEST_QUOTE - 1), "…")
    return _join("'", pc.if_else(pc.greater(pc.utf8_length(texts), LONGEST_QUOTE), cut, texts), "'")


def _whole(numbers: np.ndarray) -> pa.Array:
    return pa.array(np.rint(numbers).astype(np.int64)).cast(pa.string())


def _join(*pieces: Piece) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _when(spoken: np.ndarray, *pieces: Piece) -> pa.Array:
    if not spoken.any():
        return pa.nulls(len(spoken), pa.string())
    return pc.if_else(spoken, _join(*pieces), pa.scalar(None, pa.string()))


def _listed(reasons: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*reasons, "; ", null_handling="skip")
