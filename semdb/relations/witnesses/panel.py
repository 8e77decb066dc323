"""The witnesses that every relation hears, whatever the kind of its answers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.examples import Examples
from semdb.relations.features.measures import Measures
from semdb.relations.features.views import Rank, Rows
from semdb.relations.witnesses.boosting import Boosting
from semdb.relations.witnesses.forest import Forest
from semdb.relations.witnesses.hop import Hop
from semdb.relations.witnesses.metric import Metric
from semdb.relations.witnesses.search import learn_metric
from semdb.relations.witnesses.testimony import Target, Testimony
from semdb.relations.witnesses.votes import Coded, Crowd, Votes, are_settled

FEW_ANCHORS = 3000
MOST_ANCHORS = 9000
WORDING = ("letters", "phrases", "meaning", "bag")
MOSTLY_WORDING = 0.5


@dataclass
class Panel:
    hop: Hop
    wording: Hop | None
    """A second hop, on the words alone."""
    votes: Votes
    measures: Measures
    forest: Forest
    boosting: Boosting

    @classmethod
    def learn(
        cls, examples: Examples, everyone: Target, coded: Coded
    ) -> tuple[Panel, np.ndarray, Testimony, np.ndarray]:
        """The panel; the examples to judge it on; its held-out testimony and their measures.

        `coded` turns further answers into numbers like those of `everyone`.
        """
        rows, target = examples.rows, everyone.take(slice(len(examples.rows)))
        (metric, *worded), kept = learn_metric(examples, target)
        polled = [c.name for c in examples.clues if c.name in kept and c.kind != "bag"]
        crowd = Crowd(examples, everyone, coded)
        votes, votes_said = Votes.learn(polled, rows.values, target, crowd)
        # Where one clue settles the answer, the other witnesses need few examples.
        is_settled = are_settled(votes_said, target)
        anchors = FEW_ANCHORS if is_settled else _anchors(metric, examples)
        judged = examples.judged(anchors)

        def learn_hop(metric: Metric) -> tuple[Hop, Testimony]:
            return Hop.learn(metric, rows.take(judged, metric.views), target.take(judged), anchors)

        hop, hop_said = learn_hop(metric)
        wording, wording_said = learn_hop(*worded) if worded else (None, None)
        weighty = {(view.clue, view.way) for view in metric.views}
        ranks = [
            view
            for view in examples.views
            if isinstance(view, Rank)
            and view.clue in kept
            and (view.way in ("value", "order") or (view.clue, view.way) in weighty)
        ]
        measures = Measures.learn(ranks, list(zip(metric.views, metric.shares, strict=True)), rows)
        measured = measures.of(rows)
        enough = slice(judged[-1] + 1 if is_settled else None)
        forest, forest_said = Forest.learn(measured[enough], target.take(enough), judged)
        measured, checking = measured[judged], examples.checking(judged)
        boosting, boosting_said = Boosting.learn(measured, target.take(judged), checking)
        said = [hop_said, forest_said, votes_said.take(judged), _aside(wording_said), boosting_said]
        panel = cls(hop, wording, votes, measures, forest, boosting)
        return panel, judged, Testimony.of_all(said), measured

    def hear(self, rows: Rows) -> tuple[Testimony, np.ndarray]:
        measured = self.measures.of(rows)
        said = [self.hop.hear(rows), self.forest.hear(measured), self.votes.hear(rows.values)]
        said.append(_aside(self.wording.hear(rows) if self.wording else None))
        return Testimony.of_all([*said, self.boosting.hear(measured)]), measured

    def reliance(self) -> dict[str, float]:
        """Each clue's share in making two rows alike, the greatest first."""
        shares: dict[str, float] = {}
        for view, share in zip(self.hop.metric.views, self.hop.metric.shares, strict=True):
            shares[view.clue] = shares.get(view.clue, 0) + float(share)
        return dict(sorted(shares.items(), key=lambda entry: -entry[1]))


def _aside(said: Testimony | None) -> Testimony:
    if said is None:
        return Testimony()
    likeness = {"likeness in wording": said.facts["likeness"]}
    return Testimony({"hop on wording": said.scores["hop"]}, likeness)


def _anchors(metric: Metric, examples: Examples) -> int:
    """The hop's cost grows with the cube of this, which pays only where no tree can follow."""
    wording = sum(s for v, s in zip(metric.views, metric.shares, strict=True) if v.way in WORDING)
    most = MOST_ANCHORS if wording > MOSTLY_WORDING else FEW_ANCHORS
    return min(most, max(FEW_ANCHORS, len(np.unique(examples.units))))
