"""What the witnesses said for an answer, in plain words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.relations.witnesses.hop import NEIGHBOURS
from semdb.relations.witnesses.panel import Panel
from semdb.relations.witnesses.testimony import Testimony, at

LONGEST_QUOTE = 40
MOST_CLUES_NAMED = 3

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
            near = f"{name}, weighted by closeness, is "
            reasons.append(_when(share >= 0.5, near, _whole(100 * share), "% ", answer))
        agreeing = support["neighbours"] * NEIGHBOURS
        alike = _whole(agreeing), f" of the {self._alike(panel)} are ", answer
        reasons.append(_join(*alike))
        return _listed(reasons)

    def of_number(
        self,
        panel: Panel,
        rows: pa.Table,
        said: Testimony,
        restore: Callable[[np.ndarray], np.ndarray],
    ) -> pa.Array:
        def shown(squashed: np.ndarray) -> pa.Array:
            return _shown(pa.array(restore(squashed)), self.is_date)

        reasons, spoken = [], np.zeros(len(rows), bool)
        for name, who in self._polls(panel, rows, said).items():
            voters = said.facts[f"voters {name}"]
            if (first := (voters > 0) & ~spoken).any():
                typical = shown(said.scores[f"votes {name}"].toarray()[:, 0])
                reasons.append(_when(first, _whole(voters), *who(), " are around ", typical))
                spoken |= first
        for name in self.spread:
            typical = shown(said.scores[f"votes {name}"].toarray()[:, 0])
            near = f"{name}, weighted by closeness, is around "
            reasons.append(_when(said.facts[f"voters {name}"] > 0, near, typical))
        low, high = (shown(said.facts[f"neighbours' {end}"]) for end in ("low", "high"))
        reasons.append(
            _join(f"the middle half of the {self._alike(panel)} lie from ", low, " to ", high)
        )
        return _listed(reasons)

    def _alike(self, panel: Panel) -> str:
        *others, last = list(panel.reliance())[:MOST_CLUES_NAMED]
        clues = f"{', '.join(others)} and {last}" if others else last
        return f"{NEIGHBOURS} {self.rows} most alike in {clues}"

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
    return pc.if_else(spoken, _join(*pieces), pa.scalar(None, pa.string()))


def _listed(reasons: list[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*reasons, "; ", null_handling="skip")
