"""Why an answer was given, in plain words."""

from __future__ import annotations

import numpy as np

from semdb.relations.taught.answers import quoted
from semdb.relations.taught.hearing import Heard, Hearing
from semdb.relations.taught.witnesses import Scores

COMMON = "a common answer among the examples"
REASONS = {
    "the relation's vector leads to it": ("vector", "kind", "back"),
    "close to it in meaning": ("likeness",),
    "like {alike}": ("neighbours", "ridge", "spelling"),
    "shares words or letters with it": ("letters", "words", "itself"),
    COMMON: ("frequency", "seen"),
    "the language model expects it": ("likely", "evoked", "written", "kindred", "recalled"),
    "{fact}": ("fact",),
    "near {near}": ("nearby",),
}
# A second reason is given if it weighs this much of the first.
WORTH_MENTION = 0.3


def reasons(support: Scores, hearing: Hearing, heard: Heard, chosen: np.ndarray) -> list[str]:
    nothing = np.zeros(len(chosen))
    weights = np.column_stack(
        [sum(support.get(name, nothing) for name in names) for names in REASONS.values()]
    ).round(6)
    phrases, found = list(REASONS), []
    weights[~np.isin(chosen, hearing.tails), phrases.index(COMMON)] = 0
    for row, (first, second) in enumerate(np.argsort(-weights, axis=1, kind="stable")[:, :2]):
        reason = phrases[first] if weights[row, first] > 0 else "no other answer fits better"
        if weights[row, second] > WORTH_MENTION * weights[row, first] > 0:
            reason += f"; {phrases[second]}"
        found.append(reason.format(**_details(hearing, heard, row, chosen[row])))
    return found


def _details(hearing: Hearing, heard: Heard, row: int, answer: int) -> dict[str, str]:
    agreeing = np.flatnonzero(hearing.tails == answer)

    def example(closeness: np.ndarray) -> str:
        if not len(agreeing):
            return "examples with similar answers"
        closest = agreeing[closeness[agreeing].argmax()]
        return f"the example {quoted(hearing.examples.heads.texts[closest])}"

    details = {"alike": example(heard.voices.likeness[row])}
    if heard.told:
        details["fact"] = heard.told.evidence[row]
    if heard.points is not None and hearing.points is not None:
        details["near"] = example(hearing.points @ heard.points[row])
    return details
