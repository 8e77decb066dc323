"""A world fact as a witness: the one that best explains the examples, put in the user's words."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

from semdb import world
from semdb.relations.taught.told import Chances, Record, Told
from semdb.world import fold

# A spelling counts for this many examples; so does the doubt that a value decides anything.
SPELLING, DOUBT = 1.0, 0.05
# Without examples, a fact is heard if it can spell this share of the labels.
LABELS_SPELT = 0.75
UNCHECKED_TRUST = 0.95


@dataclass
class FactWitness:
    fact: str
    labels: list[str]
    examples: list[tuple[str, str]]
    """The fact's value for each example, or "", and its tail."""
    record: Record = field(default_factory=Record)

    @classmethod
    def learn(cls, places: world.Places, tails: list[str], labels: list[str]) -> list[FactWitness]:
        """A witness for each fact, with its record on the examples or else on the labels."""
        witnesses = []
        for fact in (fact.name for fact in world.FACTS.values() if not fact.is_number):
            found = places.fact(fact)["value"].fill_null("").to_pylist()
            witness = cls(fact, labels, list(zip(found, tails, strict=True)))
            if tails:
                witness.record = witness.hear(places, held_out=True).record(tails)
            else:
                spelt = _share_spelt(fact, labels)
                witness.record = Record(UNCHECKED_TRUST, spelt * (spelt >= LABELS_SPELT))
            witnesses.append(witness)
        return witnesses

    def hear(self, places: world.Places, held_out: bool = False) -> Told:
        """With `held_out`, the places are the examples' own, and none is told its own tail."""
        tails_of: dict[str, Counter[str]] = defaultdict(Counter)
        for value, tail in self.examples:
            tails_of[value][tail] += 1
        spelt, told = cache(self._speller()), Told([], [])
        says = "is" if "_or_" in self.fact else f"has the {self.fact.replace('_', ' ')}"
        for row, found in enumerate(places.fact(self.fact).to_pylist()):
            answers: Chances = defaultdict(float)
            for value, chance in zip(found["candidates"], found["chances"], strict=True):
                votes: Chances = dict(tails_of.get(value, {}))
                if held_out and self.examples[row][0] == value:
                    votes[self.examples[row][1]] -= 1
                for answer, share in spelt(value).items():
                    votes[answer] = votes.get(answer, 0) + SPELLING * share
                total = sum(votes.values()) + DOUBT
                for answer in filter(votes.get, votes):
                    answers[answer] += self.record.trust * chance * votes[answer] / total
            told.answers.append(dict(answers))
            told.evidence.append(f"{found['evidence']} {says} {found['value']}")
        return told

    def _speller(self) -> Callable[[str], Chances]:
        """From a value to the answers that spell it, by how the examples spell theirs."""
        known = {fold(answer): answer for answer in self.labels or [t for _, t in self.examples]}
        ranks, told = Counter[int](), [pair for pair in self.examples if pair[0]]
        for value, tail in told:
            if fold(tail) in (ways := _folded(self.fact, value)):
                ranks[ways.index(fold(tail))] += 1
        # A new answer is spelt as most examples are, if they are spellings at all.
        usual = next((rank for rank, n in ranks.most_common(1) if 3 * n > len(told)), None)

        def spelt(value: str) -> Chances:
            weights: Chances = {}
            ways = zip(world.spellings(self.fact, value), _folded(self.fact, value), strict=True)
            for rank, (way, key) in enumerate(ways):
                if key in known:
                    weights.setdefault(known[key], ranks[rank] + 0.5**rank)
                elif rank == usual and not self.labels:
                    weights.setdefault(way, ranks[rank])
            return {answer: weight / sum(weights.values()) for answer, weight in weights.items()}

        return spelt


def _share_spelt(fact: str, labels: list[str]) -> float:
    ways = [_folded(fact, value) for value in world.possible_values(fact)]
    wanted = {fold(label) for label in labels}
    spelt = len(wanted & {way for of_value in ways for way in of_value}) / len(wanted)
    # Among facts that spell as many, the one whose own values they are.
    own = len(wanted & {of_value[0] for of_value in ways}) / len(wanted)
    return spelt + 0.01 * own


@cache
def _folded(fact: str, value: str) -> list[str]:
    return [fold(way) for way in world.spellings(fact, value)]
