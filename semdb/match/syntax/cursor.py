"""A place among the tokens, and the errors for what cannot stand there."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from semdb.errors import Error
from semdb.match.syntax.lexer import Token
from semdb.match.syntax.refusals import UNSUPPORTED, unsupported

DEEPEST = 30


class Cursor:
    def __init__(self, script: str, tokens: list[Token]) -> None:
        self._script, self._tokens, self.at, self._depth = script, tokens, 0, 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self.at + ahead, len(self._tokens) - 1)]

    def sees(self, *keys: str, ahead: int = 0) -> bool:
        return all(self.peek(i).key == key for i, key in enumerate(keys, ahead))

    def take(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def takes(self, *keys: str) -> bool:
        found = self.sees(*keys)
        self.at += len(keys) * found
        return found

    def expect(self, key: str) -> None:
        if not self.takes(key):
            raise self.expected(key if key.isalpha() else repr(key))

    def sees_name(self, ahead: int = 0) -> bool:
        return self.peek(ahead).kind in ("word", "name")

    def name(self, what: str) -> str:
        if not self.sees_name() or not self.peek().value:
            raise self.expected(f"{what}, in backticks unless it is one word,")
        return self.take().value

    def since(self, start: int) -> str:
        """The text of the tokens that were taken from there on."""
        return self._script[self._tokens[start].start : self.peek(-1).end]

    def expected(self, what: str) -> Error:
        token = self.peek()
        if token.key in UNSUPPORTED:
            word = {"OPTIONAL": "OPTIONAL MATCH", "GROUP": "GROUP BY"}.get(token.key, token.key)
            return unsupported(word, UNSUPPORTED[token.key])
        if token.kind == "unclosed":
            return Error(f"In the MATCH, {token.spelt[:30]!r} is never closed.")
        before = self._script[max(self._tokens[0].start, token.start - 30) : token.start].strip()
        found = f"has {token.spelt[:30]!r}" if token.spelt else "ends"
        return Error(f"The MATCH needs {what} after {before!r}, where it {found}.")

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > DEEPEST:
            raise Error(f"A MATCH may be nested at most {DEEPEST} deep. Split it into steps.")
        yield
        self._depth -= 1
