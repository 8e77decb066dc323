"""The witnesses that every relation hears, whatever the kind of its answers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.examples import Examples
from semdb.relations.features.measures import Measures
from semdb.relations.features.views import Meaning, Rank, Rows, cheap_views
from semdb.relations.witnesses.forest import Forest
from semdb.relations.witnesses.hop import Hop
from semdb.relations.witnesses.metric import Search
from semdb.relations.witnesses.testimony import Target, Testimony
from semdb.relations.witnesses.votes import Votes

MOST_MEANINGS = 2
LEAST_GAIN = 0.01
SMALL_TABLE = 300
LEAST_WORDING = 0.05


@dataclass
class Panel:
    hop: Hop
    votes: Votes
    measures: Measures
    forest: Forest

    @classmethod
    def learn(cls, examples: Examples, everyone: Target) -> tuple[Panel, Testimony, np.ndarray]:
        """The panel, and its held-out testimony on the examples with their measures."""
        rows, target = examples.rows, everyone.take(slice(len(examples.rows)))
        views = [view for clue in examples.clues for view in cheap_views(clue, rows)]
        # Alphabetical order tells codes apart. Among words, it is only something to split on.
        codes = {v.clue for v in views if v.way == "letters"}
        codes -= {v.clue for v in views if v.way == "phrases"}
        search = Search([v for v in views if v.way != "order" or v.clue in codes], rows, target)
        search.descend()
        _try_meanings(search, examples)
        metric = search.metric()
        for view in metric.views:
            rows.vectors(view)

        hop, hop_said = Hop.learn(metric, rows, target, examples.anchors)
        kept = {view.clue for view in search.views}
        polled = [c.name for c in examples.clues if c.name in kept and c.kind != "bag"]
        votes, votes_said = Votes.learn(polled, rows.values, target, (examples.crowd, everyone))
        weighty = {(view.clue, view.way) for view in metric.views}
        ranks = [
            view
            for view in views
            if isinstance(view, Rank)
            and view.clue in kept
            and (view.way in ("value", "order") or (view.clue, view.way) in weighty)
        ]
        measures = Measures.learn(ranks, list(zip(metric.views, metric.shares, strict=True)), rows)
        measured = measures.of(rows)
        forest, forest_said = Forest.learn(measured, target)
        testimony = Testimony.of_all([hop_said, forest_said, votes_said])
        return cls(hop, votes, measures, forest), testimony, measured

    def hear(self, rows: Rows) -> tuple[Testimony, np.ndarray]:
        measured = self.measures.of(rows)
        said = [self.hop.hear(rows), self.forest.hear(measured), self.votes.hear(rows.values)]
        return Testimony.of_all(said), measured

    def reliance(self) -> dict[str, float]:
        """Each clue's share in making two rows alike, the greatest first."""
        shares: dict[str, float] = {}
        for view, share in zip(self.hop.metric.views, self.hop.metric.shares, strict=True):
            shares[view.clue] = shares.get(view.clue, 0) + float(share)
        return dict(sorted(shares.items(), key=lambda entry: -entry[1]))


def _try_meanings(search: Search, examples: Examples) -> None:
    """Encoding is the dearest step, so a text earns it on a sample first."""
    shares = search.shares / search.shares.sum()
    wording = dict.fromkeys(examples.unfamiliar, 0.0)
    for view, share in zip(search.views, shares, strict=True):
        if view.clue in wording and view.way in ("letters", "phrases"):
            wording[view.clue] += share
    least = LEAST_WORDING if len(examples.rows) > SMALL_TABLE else 0
    tried = [c for c in sorted(wording, key=lambda c: -wording[c]) if wording[c] >= least]
    for clue in tried[:MOST_MEANINGS] if tried and examples.may_encode() else []:
        search.attempt(Meaning(clue), LEAST_GAIN)
