"""All the meanings that the runs of a question's tokens may have."""

from __future__ import annotations

from collections.abc import Iterator

from semdb.english.joints import Joints, joint_of
from semdb.english.linking.context import weigh
from semdb.english.linking.item import Item, best_of_each_span
from semdb.english.linking.linker import Linker
from semdb.english.linking.numbers import numbers
from semdb.english.linking.operators import operators
from semdb.english.linking.periods import periods
from semdb.english.linking.pruning import less_held, less_idle
from semdb.english.linking.values import shape, spans
from semdb.english.meaning import Rows
from semdb.english.tokens import Question
from semdb.english.words import is_participle, word_set

MOST_OF_A_SPAN, MARGIN = 7, 5.0
LONGEST_STRING = 6
Span = tuple[int, int]


class Mentions:
    def __init__(self, linker: Linker, question: Question, hops: bool) -> None:
        self.linker, self.question = linker, question
        figures, values = list(numbers(question)), list(linker.values.mentions(question))
        names = less_idle(linker.catalog, list(linker.names.mentions(question)))
        dates = list(periods(question, figures))
        items = [*operators(question), *figures, *dates, *values, *linker.values.months(dates)]
        items += linker.names.opposites(question)
        items += (
            less_held(linker.catalog, linker.hops.mentions(question), [*values, *names])
            if hops
            else ()
        )
        self.joints = self._joints(names, values)
        self.placed = _covered([*items, *(item for item in names if item.doubt != "loose")])
        """The tokens that have a plain meaning."""

        loose = [span for span in spans(question) if self._is_loose(*span)]
        nouns = {i.start for i in (*names, *values) if i.symbol != "column" and not i.doubt}
        items += [*names, *linker.values.loose(question, loose), *self._things(names)]
        self.named = _covered(items)
        """Those, and the tokens that have a loose one."""
        items += list(self._strings(items, loose))
        # A word that cells hold picks some rows, so it is no other word for all of them.
        held = {item.span for item in items if "value, part" in item.features}
        guesses = linker.names.by_meaning(question, list(self._unknown(loose, nouns)))
        items += (item for item in guesses if item.symbol == "column" or item.span not in held)
        weigh(items, linker.catalog)
        # However many tables have a column or value, those that the question names keep theirs.
        named = {item.meaning.home for item in names if item.symbol == "table" and item.is_exact}
        self.items = best_of_each_span(items, MOST_OF_A_SPAN, MARGIN, named)

    def echoes(self, at: int) -> set[str]:
        """The words of names that a token may stand for."""
        alike = self.linker.names.alike(self.question.tokens[at].key)
        return {word for words, kind in alike if kind != "contraction" for word in words}

    def strange(self) -> list[int]:
        """The tokens that have no plain meaning, and may not be passed over."""
        excuses = enumerate(self.joints.excuses)
        return [at for at, excuse in excuses if at not in self.placed and excuse in (None, "echo")]

    def _joints(self, names: list[Item], values: list[Item]) -> Joints:
        words = [item for item in (*names, *values) if item.end == item.start + 1 and item.is_exact]
        cells = {item.start for item in words if item.symbol == "value"}
        # A table's name is a phrase of its own, unless it ends a column's: "source airport".
        tables = {item.start for item in words if item.symbol == "table"}
        tables -= {item.end for item in names if item.symbol == "column"}
        echoes = {at for at in range(len(self.question)) if self.echoes(at)} - tables
        return Joints(self.question, echoes, cells)

    def _is_loose(self, start: int, end: int) -> bool:
        """Whether it is a short run that has a word of no plain meaning, or looks like a name."""
        tokens = self.question.tokens[start:end]
        if end - start > LONGEST_STRING or any(t.key in ",?;" for t in tokens):
            return False
        if any(joint_of(t.key) and not t.capital for t in (tokens[0], tokens[-1])):
            return False
        strange = [
            at not in self.placed and self.joints.excuses[at] in (None, "echo")
            for at in range(start, end)
        ]
        is_name = all(t.capital or t.kind != "word" or joint_of(t.key) for t in tokens)
        return any(strange) and (is_name or all(strange) or end - start == 2)

    def _unknown(self, loose: list[Span], nouns: set[int]) -> Iterator[Span]:
        """Nouns, which the space may know. An adjective or a state is never guessed at."""
        tokens = self.question.tokens
        for start, end in loose:
            is_new = not self.placed.intersection(range(start, end))
            joint = joint_of(tokens[start - 1].key) if start else None
            is_state = joint == "is" or is_participle(tokens[end - 1].key)
            is_noun = not is_state and end not in nouns
            if is_new and is_noun and shape(self.question, start, end) == "plain":
                yield start, end

    def _strings(self, items: list[Item], loose: list[Span]) -> Iterator[Item]:
        """Text to be taken as typed: what is quoted, unknown, or follows "contains" or "about"."""
        question = self.question
        follows = {item.end for item in items if item.symbol in ("like", "about")}
        follows |= {
            at + 1 for at in follows if at < len(question) and question.tokens[at].key == "the"
        }
        for start, end in spans(question):
            tokens, form = question.tokens[start:end], shape(question, start, end)
            joins = [joint_of(token.key) and token.kind == "word" for token in tokens]
            is_free = start in follows and end - start <= 4 and (end - start == 1 or not any(joins))
            is_free |= end - start == 1 and _is_framed(question, start) and not any(joins)
            if form == "quoted" or is_free or (form != "plain" and (start, end) in loose):
                known = sum(at in self.placed for at in range(start, end)) if end - start > 1 else 0
                features = (f"string, {form}", *["string has a known word"] * known)
                yield Item.of(start, end, "string", question.span(start, end), *features)
            if form == "quoted":
                yield Item.of(start, end, "quoted", question.span(start, end))

    def _things(self, names: list[Item]) -> Iterator[Item]:
        """An "asset" may be a row of any table, if it is no word for one of them."""
        taken = self.placed | _covered([item for item in names if item.symbol == "table"])
        for at, token in enumerate(self.question.tokens):
            if token.base in word_set("lexicon", "harmless", "things") and at not in taken:
                for table in self.linker.catalog.tables:
                    yield Item.of(at, at + 1, "table", Rows(table), "any table")


def _covered(items: list[Item]) -> set[int]:
    return {at for item in items for at in range(item.start, item.end)}


def _is_framed(question: Question, at: int) -> bool:
    """As "love" is in "with love in the title"."""
    keys = [token.key for token in question.tokens[max(at - 1, 0) : at + 3]]
    return (
        len(keys) == 4
        and joint_of(keys[0]) == "with"
        and keys[2:] in (["in", "the"], ["in", "their"], ["in", "its"])
    )
