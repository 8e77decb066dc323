"""Tuning the encoder on the tables, and keeping the result only if held-out facts gain by it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semdb import progress
from semdb.errors import Error
from semdb.joint.sentences import FEWEST_ROWS, Quiz, quizzes
from semdb.relations.inputs import check_count
from semdb.relations.library import Library
from semdb.relations.record import SURE_LEAD
from semdb.space import Space
from semdb.space.tuning import Tuning

SENTENCES_PER_STEP = 16
OPTIONS_PER_STEP = 32
MOST_FACTS_ASKED = 800


@dataclass(frozen=True, repr=False)
class Tuned:
    """The share of held-out facts whose sentence lies nearest to the recorded value."""

    before: float
    after: float
    constant: float
    """What always answering a column's commonest value gets."""
    facts: int
    kept: bool

    def __repr__(self) -> str:
        verdict = "Kept." if self.kept else "Not kept: it must beat both by more than luck."
        return (
            f"The tuned encoder gets {self.after:.1%} of {self.facts:,} held-out facts right, "
            f"against {self.before:.1%} before and {self.constant:.1%} by the constant guess. "
            + verdict
        )


def tune(library: Library, steps: int) -> Tuned:
    check_count(steps, "steps")
    space = library.space
    folder = space.folder_to_tune()
    found = quizzes(library)
    asked = _asked(found)
    if sum(map(len, asked)) < FEWEST_ROWS // 2:
        raise Error(
            "There is too little to tune on. It takes a table of about 50 rows or more with a "
            "category and something else to tell it by. db.describe() shows the columns' roles."
        )
    tuning = _train(folder, found, steps)
    before, after = _right(space, found, asked), _right(space.with_tuning(tuning), found, asked)
    constant = np.concatenate(
        [
            quiz.answers[facts] == np.bincount(quiz.answers[~quiz.held_out]).argmax()
            for quiz, facts in zip(found, asked, strict=True)
        ]
    )
    # Learning only which values are common would beat an untuned encoder, and help nobody.
    kept = _surely_better(after, before) and _surely_better(after, constant)
    if kept:
        space.adopt(tuning)
        library.connection.changed()
    was, now, guess = (float(right.mean()) for right in (before, after, constant))
    return Tuned(was, now, guess, len(after), kept)


def _asked(found: list[Quiz]) -> list[np.ndarray]:
    """Held-out facts of each quiz. One for a row, so that no two of them share their luck."""
    rng = np.random.default_rng(0)
    rows = np.concatenate([np.zeros(0, np.uint64), *(quiz.rows[quiz.held_out] for quiz in found)])
    order = rng.permutation(len(rows))
    chosen = order[np.sort(np.unique(rows[order], return_index=True)[1])][:MOST_FACTS_ASKED]
    ends = np.cumsum([quiz.held_out.sum() for quiz in found], dtype=int)
    masks = np.split(np.isin(np.arange(len(rows)), chosen), ends)
    return [np.flatnonzero(quiz.held_out)[mask] for quiz, mask in zip(found, masks, strict=False)]


def _train(folder: Path, found: list[Quiz], steps: int) -> Tuning:
    from semdb.space.trainee import Trainee

    rng = np.random.default_rng(0)
    sizes = np.array([len(quiz.answers) for quiz in found])
    with progress.task("Tuning the encoder", steps) as advance:
        trainee = Trainee(folder, steps)
        for number in rng.choice(len(found), steps, p=sizes / sizes.sum()):
            quiz = found[number]
            facts = rng.choice(np.flatnonzero(~quiz.held_out), SENTENCES_PER_STEP, replace=False)
            answers = quiz.answers[facts]
            decoys = rng.permutation(len(quiz.options))[: OPTIONS_PER_STEP - SENTENCES_PER_STEP]
            options = np.union1d(answers, decoys)
            trainee.step(
                quiz.sentences.take(facts).to_pylist(),
                quiz.options.take(options).to_pylist(),
                options.searchsorted(answers).tolist(),
            )
            advance(1)
    return trainee.tuning()


def _right(space: Space, found: list[Quiz], asked: list[np.ndarray]) -> np.ndarray:
    marks = []
    for quiz, facts in zip(found, asked, strict=True):
        cosines = space.encode(quiz.sentences.take(facts)) @ space.encode(quiz.options).T
        marks.append(cosines.argmax(axis=1) == quiz.answers[facts])
    return np.concatenate(marks)


def _surely_better(right: np.ndarray, other: np.ndarray) -> bool:
    """McNemar's test, with the correction for continuity."""
    won, lost = (right & ~other).sum(), (other & ~right).sum()
    return bool(won - lost - 1 > SURE_LEAD * np.sqrt(won + lost))
