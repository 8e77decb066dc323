"""A fact in its document, and the contexts that are mentioned around it."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise

from semdb.extraction.mentions import Finder, Mention, sentences
from semdb.extraction.pairs import Pair
from semdb.extraction.words import has_verb

NEARBY = 30
COMMONEST = 8
FAR = 200
REACHES = (2, 8, 30)
# Without examples, a context holds for so many sentences after the one that names it.
CARRIES = 20
_CLAUSE_END = re.compile(r";|\b(?:but|while|whereas|although|though|yet|unlike)\b", re.IGNORECASE)

_EXCEPTION = re.compile(
    r"\b(?:not|never|except|excluding|other than|apart from|outside|non)[ -]"
    r"(?:(?:in|at|on|for|during|of|the) ){0,3}$",
    re.IGNORECASE,
)


@lru_cache(maxsize=64)
def _clause_ends(sentence: str) -> list[int]:
    """An "and" ends a clause only between verbs."""
    ands = [found.start() for found in re.finditer(r"\band\b", sentence)]
    joints = (
        start
        for start, stop in pairwise([*ands, len(sentence)])
        if has_verb(sentence[start:stop]) and has_verb(sentence[:start])
    )
    return sorted([*joints, *(found.start() for found in _CLAUSE_END.finditer(sentence))])


def _held(text: str, find: Finder) -> list[Mention]:
    """Less those that are named as exceptions: "except in winter"."""
    return [m for m in find(text) if not _EXCEPTION.search(text, max(0, m.start - 30), m.start)]


class Document:
    """Cells that follow each other. Places are counted in characters from the first."""

    def __init__(self, texts: list[str], find: Finder) -> None:
        self.offsets = list(accumulate(map(len, texts), initial=0))
        cells = list(zip(texts, self.offsets, strict=False))
        self.starts = [at + start for text, at in cells for start, _ in sentences(text)]
        self.mentions = [mention.moved(at) for text, at in cells for mention in _held(text, find)]
        self.named_in: dict[str, list[int]] = defaultdict(list)
        for mention in self.mentions:
            self.named_in[mention.name].append(self.sentence_at(mention.start))
        self.commonest = sorted(self.named_in, key=lambda n: -len(self.named_in[n]))[:COMMONEST]

    def sentence_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1


@dataclass
class Setting:
    document: Document
    cell: int
    pair: Pair

    def __post_init__(self) -> None:
        head, tail = self.pair.head, self.pair.tail
        self.offset = self.document.offsets[self.cell] + self.pair.offset
        self.start = self.offset + min(head.start, tail.start)
        self.last = self.offset + max(head.start, tail.start)
        self.end = self.offset + max(head.end, tail.end)
        self.sentence = self.document.sentence_at(self.last)

    @cached_property
    def nearby(self) -> list[Mention]:
        """Nearest first."""
        mentions = self.document.mentions
        middle = bisect_left(mentions, (self.last,))
        return sorted(mentions[max(0, middle - NEARBY) : middle + NEARBY], key=self._distance)

    @cached_property
    def in_sentence(self) -> list[str]:
        """Those of the pair's clause, or else of the nearest in its sentence that names any."""
        here = [m for m in self.nearby if self.document.sentence_at(m.start) == self.sentence]
        ends = [self.offset + end for end in _clause_ends(self.pair.sentence)]
        clauses = [bisect_right(ends, mention.start) for mention in here]
        own = bisect_right(ends, self.last)
        chosen = clauses[0] if clauses and own not in clauses else own
        names = (m.name for m, clause in zip(here, clauses, strict=True) if clause == chosen)
        return list(dict.fromkeys(names))

    @cached_property
    def by_rule(self) -> list[str]:
        """Those of the sentence, or else of the latest that names any, or else of the next."""
        gaps = [(self.sentence - self.document.sentence_at(m.start), m.name) for m in self.nearby]
        gap = min((gap for gap, _ in gaps if 0 < gap <= CARRIES), default=-1)
        return self.in_sentence or list(dict.fromkeys(name for at, name in gaps if at == gap))

    @cached_property
    def candidates(self) -> list[str]:
        return list(dict.fromkeys([*(m.name for m in self.nearby), *self.document.commonest]))

    def measures(self) -> tuple[list[list[float]], list[list[float]]]:
        """For each candidate: how near it is named, and how often. None is below 0."""
        document, here = self.document, self.sentence
        distances = {mention.name: self._distance(mention) for mention in reversed(self.nearby)}
        named = [document.named_in[name] for name in self.candidates]
        back = [here - at[n - 1] if (n := bisect_right(at, here)) else FAR for at in named]
        ahead = [at[n] - here if (n := bisect_left(at, here)) < len(at) else FAR for at in named]
        recent = sorted(back)
        nearness: list[list[float]] = [
            [
                name in self.by_rule,
                back[rank] == 0,
                (back[rank] == 0) * (len(named[rank]) - 1),
                back[rank],
                ahead[rank],
                min(back[rank], ahead[rank]),
                distances.get(name, 100 * FAR),
                rank,
                bisect_left(recent, back[rank]),
                named[rank][0],
                100 * len(named[rank]) / len(document.mentions),
                len(self.in_sentence),
                here / len(document.starts),
            ]
            for rank, name in enumerate(self.candidates)
        ]
        counts: list[list[float]] = [
            [len(at), *(bisect_right(at, here + r) - bisect_left(at, here - r) for r in REACHES)]
            for at in named
        ]
        return nearness, counts

    def _distance(self, mention: Mention) -> int:
        return max(self.start - mention.end, mention.start - self.end, 0)
