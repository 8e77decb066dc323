"""A question as words, numbers, quoted texts and marks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from semdb.english.words import base, fold
from semdb.errors import Error

MOST_CHARACTERS, MOST_TOKENS = 1_000, 80
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d`\u2013\u2014", "''\"\"'--")
_TOKEN = re.compile(
    r"""(?P<quoted> (?<!\w)"[^"]+" | (?<!\w)'(?!s\b)(?:[^']|(?<=\w)'(?=\w))+'(?!\w) )
    | (?P<number> \d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d) | \d*\.\d+ | \d+ )
    | (?P<word> [^\W\d_]+?(?=n't\b) | n't\b | (?<=\w)'(?:s|re|d|ll|ve|m)\b | [^\W\d_]+ )
    | (?P<mark> [<>!=]= | <> | [^\s_] )""",
    re.X | re.I,
)
_ALL = frozenset(("all", "every", "everything", "everyone", "anything", "anyone"))
_CONTRACTED = {"n't": "not", "ca": "can", "wo": "will"}


@dataclass(frozen=True)
class Token:
    text: str
    """As typed, less any quotes."""
    key: str
    kind: Literal["word", "number", "quoted", "mark"]
    start: int
    end: int
    capital: bool
    """It has a capital that the start of a sentence does not explain."""

    @property
    def base(self) -> str:
        return base(self.key)


class Question:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise Error(f"A question must be text, not {type(text).__name__}.")
        if len(text) > MOST_CHARACTERS:
            raise Error(f"A question may have at most {MOST_CHARACTERS:,} characters.")
        self.typed = text.encode(errors="replace").decode()
        self.text = self.typed.translate(_PLAIN_MARKS)
        self.tokens: list[Token] = []
        for found in _TOKEN.finditer(self.text):
            self.tokens.append(self._token(found))
        if len(self.tokens) > MOST_TOKENS:
            raise Error(f"A question may have at most {MOST_TOKENS} words and marks.")

    def __len__(self) -> int:
        return len(self.tokens)

    def span(self, start: int, end: int) -> str:
        """The text of some tokens, as typed."""
        first, last = self.tokens[start], self.tokens[end - 1]
        return first.text if first is last else self.typed[first.start : last.end]

    def is_glued(self, place: int) -> bool:
        """Whether a token goes on from the one before it, as the 7 of `A7` does."""
        if not 0 < place < len(self):
            return False
        before, token = self.tokens[place - 1 : place + 1]
        return before.end == token.start and before.text[-1].isalnum() and token.text[0].isalnum()

    def _token(self, found: re.Match[str]) -> Token:
        kind, text = found.lastgroup, self.typed[found.start() : found.end()]
        key = found[0].lower()
        if kind == "quoted":
            text, key = text[1:-1], f'"{fold(text)}"'
        elif key == "n't" or self.text.startswith("n't", found.end()):
            key = _CONTRACTED.get(key, key)
        elif kind == "word" and key[0] != "'":
            key = fold(key) or key
        if key == "but" and _ALL.intersection(token.key for token in self.tokens[-3:]):
            key = "except"
        begins = not self.tokens or self.tokens[-1].key in ".?!"
        capital = text[begins:] != text[begins:].lower()
        return Token(text, key, kind, *found.span(), capital)  # type: ignore[arg-type]
