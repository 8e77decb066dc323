"""Learning the metric, down the slope of the hop's held-out error on small batches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from semdb.relations.examples import Examples
from semdb.relations.features.distances import square_of
from semdb.relations.features.views import Meaning, Rank, Rows, View
from semdb.relations.threads import side_by_side
from semdb.relations.witnesses.metric import Metric, Trial
from semdb.relations.witnesses.testimony import Target

BATCH = 420
MOST_BATCHES = 3
STEPS = 17
RATE = 0.45
TETHER = 0.3
MOST_OWN_VIEWS = 64
MOST_LINKED_VIEWS = 48
LEAST_NOISE = 0.01
LEAST_SPREAD = 1e-3
LEAST_SHARES = (0.04, 0.01, 0.002)
BEARABLE_LOSS = 0.005

MOST_MEANINGS = 3
LEAST_WORDING = 0.01
DROWNED = 0.75
SMALL_TABLE = 500
UNTRIED_SHARE = 0.1
LEAST_GAIN = 0.006
# Each further percent of error that meaning must save, for this many letters to encode.
LETTERS_A_PERCENT = 100_000
BEST_GAIN = 0.3


def learn_metric(examples: Examples, target: Target) -> tuple[list[Metric], set[str]]:
    """The metric, perhaps a second of wording alone, and the clues worth any witness's time."""
    # Alphabetical order tells codes apart. Among words, it is only something to split on.
    codes = {view.clue for view in examples.views if view.way == "letters"}
    codes -= {view.clue for view in examples.views if view.way == "phrases"}
    compared = [view for view in examples.views if view.way != "order" or view.clue in codes]
    own = {clue.name for clue in examples.clues if clue.is_own}
    search = Search(compared or examples.views, own, examples.first_rows, target)
    search.descend()
    wording = {
        clue: search.worth(partial(_is_wording, clues={clue})) for clue in examples.unfamiliar
    }
    telling = {clue for clue in wording if wording[clue] >= LEAST_WORDING}
    # Among many independent examples, words that say nothing have no meaning that does.
    hopeful = telling if len(np.unique(examples.units)) > SMALL_TABLE else wording
    costs = {
        c: _least_gain(examples, c)
        for c in sorted(wording, key=lambda c: -wording[c])
        if c in hopeful
    }
    for clue in [c for c in costs if costs[c] < BEST_GAIN][:MOST_MEANINGS]:
        if examples.may_encode():
            search.attempt(Meaning(clue), 0 if clue in telling else UNTRIED_SHARE, costs[clue])
    metrics, kept = [search.metric(telling)], {view.clue for view in search.views}
    # Other clues drown the wording where they say much, yet it may be right where they are wrong.
    worded = np.array([_is_wording(view, telling) for view in search.views])
    if worded.any() and search.shares[worded].sum() < DROWNED * search.shares.sum():
        search.narrow(worded)
        metrics.append(search.metric(telling))
    in_full = examples.in_full([view for metric in metrics for view in metric.views])
    return [replace(m, views=[in_full[v.clue, v.way] for v in m.views]) for m in metrics], kept


def _least_gain(examples: Examples, clue: str) -> float:
    """Encoding is the dearest step, so a text must earn it on a sample, by this much."""
    counts = pc.value_counts(examples.rows.column(clue).drop_null())
    texts, times = counts.field("values"), counts.field("counts").to_numpy()
    # A text seen once in a sample stands for as many as the table is larger.
    copies = np.where(times == 1, len(examples.answers) / len(examples.rows), 1)
    return max(LEAST_GAIN, pc.utf8_length(texts).to_numpy() @ copies / LETTERS_A_PERCENT / 100)


def _is_wording(view: View, clues: set[str]) -> bool:
    return view.clue in clues and view.way in ("letters", "phrases", "meaning")


class Search:
    """The state of the search, so that a costly view can be tried once the cheap ones are set."""

    def __init__(self, views: list[View], own: set[str], examples: Rows, target: Target) -> None:
        count = len(examples)
        batches = min(MOST_BATCHES, max(1, round(count / BATCH)))
        parts = np.array_split(
            np.arange(count if batches == 1 else min(count, batches * BATCH)), batches
        )
        self.examples = examples
        self.trials = [Trial.of(rows, target) for rows in parts]
        # Few examples support only a few steps away from equal weights.
        self.rate = RATE * min(1, (count / 400) ** 0.5)
        self.tether = TETHER / min(count, BATCH) * max(1, 300 / count)
        # Apart, lest many linked clues that say one thing crowd out the row's own.
        views = [
            *self._most_promising([v for v in views if v.clue in own], MOST_OWN_VIEWS),
            *self._most_promising([v for v in views if v.clue not in own], MOST_LINKED_VIEWS),
        ]
        self.trials = side_by_side(lambda trial: trial.in_views(views, examples), self.trials)
        spreads = np.mean([trial.distances.mean(axis=1) for trial in self.trials], axis=0)
        self.views, self.spreads = views, np.maximum(spreads, LEAST_SPREAD)
        self.shares, self.noise = np.full(len(views), 1 / len(views)), 0.1

    def descend(self) -> None:
        """Adam's steps on the logarithms, tethered to equal shares."""
        logs = np.log(np.append(self.shares, self.noise).clip(min=1e-9))
        drift, size = np.zeros_like(logs), np.zeros_like(logs)
        steps = STEPS + len(self.views) // 5
        for step in range(1, steps + 1):
            weights = self.shares / self.spreads
            slope = self.trials[step % len(self.trials)].slope(weights, self.noise)
            slope = slope * np.append(weights, self.noise)
            slope[:-1] += self.tether * (logs[:-1] - logs[:-1].mean())
            drift, size = 0.6 * drift + 0.4 * slope, 0.9 * size + 0.1 * slope**2
            typical = np.sqrt(size / (1 - 0.9**step))
            move = drift / (1 - 0.6**step) / (typical + 0.1 * typical.mean() + 1e-9)
            logs -= self.rate * min(1, 2 - 1.7 * step / steps) * move
            logs[-1] = max(logs[-1], np.log(LEAST_NOISE))
            self.shares, self.noise = np.exp(logs[:-1]), float(np.exp(logs[-1]))

    def attempt(self, view: View, least_share: float, least_gain: float) -> None:
        """Keeps one more view if, given a part of its clue's weight, it lessens the error."""
        same_clue = np.array([other.clue == view.clue for other in self.views])
        share = max(self.shares[same_clue].sum(), least_share * self.shares.sum()) / 2
        shares = np.append(np.where(same_clue, self.shares / 2, self.shares), share)
        trials: list[Trial] = []
        gains, spreads = [], self.spreads
        for trial in self.trials:
            distances = trial.measure(view, self.examples)
            if not trials:
                spreads = np.append(spreads, max(distances.mean(), LEAST_SPREAD))
            trials.append(replace(trial, distances=np.vstack([trial.distances, distances])))
            before = trial.error(self.shares / self.spreads, self.noise)
            gains.append(1 - trials[-1].error(shares / spreads, self.noise) / max(before, 1e-9))
            # One batch is enough to turn down a view that falls well short.
            if np.mean(gains) < least_gain * len(trials) / len(self.trials):
                return
        self.views, self.trials = [*self.views, view], trials
        self.shares, self.spreads = shares, spreads

    def error(self, shares: np.ndarray, floor: float = 0) -> float:
        weights = shares / self.spreads
        errors = side_by_side(lambda trial: trial.error(weights, self.noise, floor), self.trials)
        return float(np.mean(errors))

    def worth(self, of: Callable[[View], bool]) -> float:
        """By what share the error grows without those views."""
        others = [not of(view) for view in self.views]
        return self.error(self.shares * others) / max(self.error(self.shares), 1e-9) - 1

    def narrow(self, kept: np.ndarray) -> None:
        """Begins again with some of the views."""
        self.views = [view for view, keep in zip(self.views, kept, strict=True) if keep]
        self.trials = [replace(trial, distances=trial.distances[kept]) for trial in self.trials]
        self.shares, self.spreads = np.full(kept.sum(), 1 / kept.sum()), self.spreads[kept]
        self.descend()

    def metric(self, telling: set[str]) -> Metric:
        """Without as many of the slight views as can go unmissed, since tokens are slow."""
        shares = self.shares / self.shares.sum()
        slightness = shares * [40 if isinstance(view, Rank) else 1 for view in self.views]
        # A small batch underrates wording, which gains most from more examples.
        slightness[[_is_wording(view, telling) for view in self.views]] = 1
        bearable = self.error(self.shares) * (1 + BEARABLE_LOSS)
        options = (slightness >= min(least, slightness.max()) for least in LEAST_SHARES)
        tried = ((kept, float(self.shares[~kept].sum())) for kept in options)
        kept, floor = next(
            ((k, floor) for k, floor in tried if self.error(self.shares * k, floor) <= bearable),
            (shares > 0, 0.0),
        )
        views = [view for view, keep in zip(self.views, kept, strict=True) if keep]
        weights, usual = (self.shares / self.spreads)[kept], float(self.shares[kept].sum())
        return Metric(views, weights, shares[kept], self.noise, floor, usual)

    def _most_promising(self, views: list[View], most: int) -> list[View]:
        if len(views) <= most:
            return views
        promise = np.array(side_by_side(self._alignment, views))
        return [views[i] for i in np.sort(np.argsort(-promise, kind="stable")[:most])]

    def _alignment(self, view: View) -> float:
        """How far rows that are close in this view alone have the same answer."""
        trial = self.trials[0]
        near = -square_of(trial.measure(view, self.examples))
        near -= near.mean(axis=0)
        near -= near.mean(axis=1, keepdims=True)
        for fold in trial.folds:
            near[fold, fold] = 0
        return float(np.sum(trial.answers * (near @ trial.answers)) / (np.linalg.norm(near) + 1e-9))
