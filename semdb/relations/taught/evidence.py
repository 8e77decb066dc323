"""Why an answer was given, in plain words."""

from __future__ import annotations

import numpy as np

from semdb.relations.taught.neighbours import Neighbours, Voices
from semdb.relations.taught.witnesses import Scores

REASONS = {
    "the relation's vector leads to it": ("vector", "kind"),
    "close to it in meaning": ("likeness",),
    "like {example}": ("neighbours", "ridge", "spelling"),
    "shares words or letters with it": ("letters", "words", "itself"),
    "a common answer among the examples": ("frequency", "seen"),
    "the language model expects it": ("likely", "lifted", "evoked", "written"),
}
# A second reason is given if it weighs this much of the first.
WORTH_MENTION = 0.3


def of_choice(
    support: Scores, voices: Voices, examples: Neighbours, tails: np.ndarray, chosen: np.ndarray
) -> list[str]:
    nothing = np.zeros(len(chosen))
    weights = np.column_stack(
        [sum(support.get(name, nothing) for name in names) for names in REASONS.values()]
    )
    phrases, found = list(REASONS), []
    for row, (first, second) in enumerate(np.argsort(-weights, axis=1, kind="stable")[:, :2]):
        if weights[row, first] <= 0:
            found.append("no other answer fits better")
            continue
        reason = phrases[first]
        if weights[row, second] >= WORTH_MENTION * weights[row, first]:
            reason += f"; {phrases[second]}"
        example = "examples with similar answers"
        if len(alike := np.flatnonzero(tails == chosen[row])):
            example = (
                f"the example {examples.heads.texts[alike[voices.likeness[row, alike].argmax()]]!r}"
            )
        found.append(reason.format(example=example))
    return found
