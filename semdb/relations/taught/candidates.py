"""The answers among which a head chooses: the fixed ones and, without labels, new ones."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from semdb.relations.taught.given import key_of
from semdb.relations.taught.texts import Texts
from semdb.space import Space


@dataclass
class Candidates:
    answers: Texts
    """The fixed answers, then all that were proposed for any of the heads."""
    places: np.ndarray
    """Heads by candidates: where each stands in `answers`."""
    proposed: np.ndarray

    @classmethod
    def of(cls, fixed: Texts, proposals: list[list[str]], space: Space) -> Candidates:
        known = {key_of(text): place for place, text in enumerate(fixed.texts)}
        shape = len(proposals), len(fixed) + max(map(len, proposals))
        places, proposed, new = np.zeros(shape, int), np.zeros(shape, bool), list[str]()
        places[:, : len(fixed)] = np.arange(len(fixed))
        for row, texts in enumerate(proposals):
            slots: dict[str, int] = {}
            for text in texts:
                if (key := key_of(text)) in known:
                    proposed[row, known[key]] = True
                elif key not in slots:
                    slot = slots[key] = len(fixed) + len(slots)
                    places[row, slot], proposed[row, slot] = len(fixed) + len(new), True
                    new.append(text)
        return cls(fixed + Texts.of(new, space) if new else fixed, places, proposed)

    def pick(self, scores: np.ndarray) -> np.ndarray:
        """From heads by answers to heads by candidates."""
        return np.take_along_axis(scores, self.places, axis=1)

    def chances(self, proposals: list[dict[str, float]]) -> np.ndarray:
        """The chance with which one witness proposed each candidate."""
        found = np.zeros(self.places.shape)
        for row, proposed in enumerate(proposals):
            chances = {key_of(text): chance for text, chance in reversed(proposed.items())}
            for slot in np.flatnonzero(self.proposed[row]):
                answer = self.answers.texts[self.places[row, slot]]
                found[row, slot] = chances.get(key_of(answer), 0)
        return found
