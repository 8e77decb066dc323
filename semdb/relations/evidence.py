"""What the witnesses said for an answer, in plain words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb.relations.context.clues import Clue
from semdb.relations.phrases import Piece, as_list, listed, quoted, shown, when, whole
from semdb.relations.witnesses.nearness import MOST_CLUES
from semdb.relations.witnesses.panel import Panel
from semdb.relations.witnesses.testimony import Testimony, at

LEAST_STRENGTH = 0.2
# Fewer rows may share a measurement by chance.
FEWEST_WITH_A_NUMBER = 3


@dataclass
class Wording:
    rows: str
    """What the table's rows are called."""
    is_date: bool
    clues: dict[str, Clue]
    is_sampled: bool
    """Whether the nearest examples are sought among only some of them."""

    def of_choice(
        self, panel: Panel, rows: pa.Table, said: Testimony, chosen: np.ndarray, values: pa.Array
    ) -> pa.Array:
        def support(name: str) -> np.ndarray:
            return at(said.scores[name], chosen[:, None])[:, 0]

        answer = quoted(values)
        reasons = [
            when(support(name) > 0.99, f"{name.removeprefix('words in ')} names it")
            for name in said.scores
            if name.startswith("words in ")
        ]
        if "new" in said.scores:
            reasons.append(when(support("new") > 0, "read from its text; no other row has it"))
        polls = self._polls(panel, said)
        agreeing = {name: support(f"votes {name}") * voters for name, voters in polls.items()}
        strengths = [agreeing[name] / (voters + 1) for name, voters in polls.items()]
        best = np.argmax([np.full(len(rows), LEAST_STRENGTH), *strengths], axis=0) - 1
        for place, (name, voters) in enumerate(polls.items()):
            if (spoken := best == place).any():
                who, count = self._who(panel, rows, name), whole(agreeing[name])
                several = count, " of ", whole(voters), f" {self.rows}", *who, " are ", answer
                reasons.append(when(spoken & (voters > 1), *several))
                reasons.append(when(spoken & (voters <= 1), "the one", *who, " is ", answer))
        for name in self._networks():
            share, opening = support(f"votes {name}"), f"{name}, weighted by closeness, is "
            reasons.append(when(share >= 0.5, opening, whole(100 * share), "% ", answer))
        near, among, alike, unlike = self._near(panel, rows, said)
        count, same = np.isfinite(near).sum(axis=1), np.sum(near == chosen[:, None], axis=1)
        reasons += [
            when(count > 1, whole(same), *among, pc.if_else(same == 1, "is ", "are "), answer),
            when(count == 1, f"the one {alike}", pc.if_else(same > 0, " is ", " is not "), answer),
        ]
        return listed([*reasons, *unlike])

    def of_number(
        self,
        panel: Panel,
        rows: pa.Table,
        said: Testimony,
        line: list[str],
        agrees: Callable[[np.ndarray], np.ndarray],
        restore: Callable[[np.ndarray], np.ndarray],
    ) -> pa.Array:
        """`line` has the clues of the straight line, if that counts for most. Only a guess that
        `agrees` with the estimate is a reason for it."""

        def guess(name: str) -> np.ndarray:
            return said.scores[name].toarray()[:, 0]

        def amount(squashed: np.ndarray) -> pa.Array:
            return shown(pa.array(restore(squashed)), self.is_date)

        reasons, spoken = [], np.zeros(len(rows), bool)
        if line:
            opening = f"a straight line, chiefly in {as_list(line)}, gives "
            reasons.append(when(agrees(guess("line")), opening, amount(guess("line"))))
        for name, voters in self._polls(panel, said).items():
            if (first := (voters > 0) & agrees(guess(f"votes {name}")) & ~spoken).any():
                who, typical = self._who(panel, rows, name), amount(guess(f"votes {name}"))
                several = whole(voters), f" {self.rows}", *who, " are around ", typical
                reasons.append(when(first & (voters > 1), *several))
                reasons.append(when(first & (voters <= 1), "the one", *who, " is ", typical))
                spoken |= first
        for name in self._networks():
            opening = f"{name}, weighted by closeness, is around "
            heard = said.facts[f"voters {name}"] > 0
            reasons.append(when(heard, opening, amount(guess(f"votes {name}"))))
        near, among, alike, unlike = self._near(panel, rows, said)
        count = np.isfinite(near).sum(axis=1)
        middle = np.column_stack([count // 4, count - 1 - count // 4])
        low, high = np.nan_to_num(np.take_along_axis(np.sort(near), middle, axis=1)).T
        within = whole(np.sum((low[:, None] <= near) & (near <= high[:, None]), axis=1))
        reasons += [
            when(low < high, within, *among, "lie from ", amount(low), " to ", amount(high)),
            when((count > 1) & (low == high), within, *among, "are ", amount(low)),
            when(count == 1, f"the one {alike} is ", amount(low)),
        ]
        return listed([*reasons, *unlike])

    def _near(
        self, panel: Panel, rows: pa.Table, said: Testimony
    ) -> tuple[np.ndarray, list[Piece], str, list[pa.Array]]:
        """The answers of each row's near examples; the words for those, and for what they are
        alike in; and why there are none."""
        assert said.near is not None
        nearness = panel.hop.nearness
        clues, beyond, is_far = (
            as_list(nearness.clues),
            nearness.far_beyond(rows),
            nearness.is_far(rows),
        )
        unlike = [when(far, f"its {c} lies far beyond the examples'") for c, far in beyond.items()]
        is_alone = np.isnan(said.near[:, 0]) & ~is_far
        sample, weighty = "of a sample " * self.is_sampled, list(panel.reliance())[:MOST_CLUES]
        unlike.append(when(is_alone, f"no example {sample}is much like it in {as_list(weighty)}"))
        near = np.where(is_far[:, None], np.nan, said.near)
        alike = f"{sample}most alike in {clues}"
        among = [" of the ", whole(np.isfinite(near).sum(axis=1)), f" {self.rows} {alike} "]
        return near, among, alike, unlike

    def _polls(self, panel: Panel, said: Testimony) -> dict[str, np.ndarray]:
        """For each poll, how many voted on each row, where they are enough to cite."""
        kin = {c.name: 0 for c in self.clues.values() if c.kind == "kin" and not c.is_spread}
        fewest = {
            poll.name: FEWEST_WITH_A_NUMBER * any(self.clues[c].is_numeric for c in poll.clues)
            for poll in panel.votes.polls
        } | kin
        voters = {name: said.facts[f"voters {name}"] for name in fewest}
        return {name: np.where(v >= fewest[name], v, 0) for name, v in voters.items()}

    def _who(self, panel: Panel, rows: pa.Table, name: str) -> list[Piece]:
        pieces: list[Piece] = []
        for clue in next((poll.clues for poll in panel.votes.polls if poll.name == name), []):
            value = shown(rows[clue].combine_chunks(), self.clues[clue].kind == "date")
            pieces += [f" {'and' if pieces else 'with'} {clue} ", value]
        return pieces or [f" linked by {name}"]

    def _networks(self) -> list[str]:
        """The clues that weigh the answers of a network by closeness, and so count no voters."""
        return [c.name for c in self.clues.values() if c.kind == "kin" and c.is_spread]
