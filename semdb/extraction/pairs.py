"""Two entities in one sentence."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from semdb.extraction.mentions import LONGEST_SENTENCE, Mention, sentences

# Each mention is paired with this many of the next, which keeps the work linear in the text.
REACH = 10


class Pair(NamedTuple):
    sentence: str
    head: Mention
    tail: Mention
    masked: str
    """The sentence in lower case, with HEAD, TAIL and OTHER in place of its entities."""
    offset: int
    """Of the sentence in its cell."""

    @classmethod
    def of(
        cls, text: str, span: tuple[int, int], head: Mention, tail: Mention, others: list[Mention]
    ) -> Pair:
        start, end = span
        holes = [(head.start, head.end, "HEAD"), (tail.start, tail.end, "TAIL")]
        if _overlap(head, tail):
            holes = [(min(head.start, tail.start), max(head.end, tail.end), "HEAD = TAIL")]
        holes += [
            (other.start, other.end, "OTHER")
            for other in others
            if start <= other.start < end and not (_overlap(other, head) or _overlap(other, tail))
        ]
        parts, place = [], start
        for opening, closing, mask in sorted(holes):
            if opening >= place:
                parts += [text[place:opening].lower(), mask]
            place = max(place, closing)
        masked = " ".join([*parts, text[place:end].lower()])
        return cls(text[start:end], head.moved(-start), tail.moved(-start), masked, start)

    @classmethod
    def given(cls, text: str, head: Mention, tail: Mention, others: list[Mention]) -> Pair:
        """The text is taken as the sentence, unless it is too long to be one."""
        start = max(0, min(head.start, tail.start) - LONGEST_SENTENCE)
        end = max(head.end, tail.end) + LONGEST_SENTENCE
        return cls.of(text, (start, end), head, tail, within(others, start, end))

    def reversed(self) -> Pair:
        parts = (part.replace("TAIL", "HEAD") for part in self.masked.split("HEAD"))
        return self._replace(head=self.tail, tail=self.head, masked="TAIL".join(parts))


def pairs_among(text: str, mentions: list[Mention]) -> Iterator[Pair]:
    """Each two different entities of a sentence, with the earlier as the head."""
    for span in sentences(text) if len(mentions) > 1 else ():
        here = [mention for mention in within(mentions, *span) if mention.end <= span[1]]
        for place, first in enumerate(here):
            near = here[max(0, place - REACH) : place + 2 * REACH]
            for second in here[place + 1 : place + 1 + REACH]:
                if first.name == second.name:
                    break  # the later mention stands for it from here on
                if not _overlap(first, second):
                    yield Pair.of(text, span, first, second, near)


def within(mentions: list[Mention], start: int, end: int) -> list[Mention]:
    return mentions[bisect_left(mentions, (start,)) : bisect_left(mentions, (end,))]


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end
