"""MATCH's own tokens. To SQL's lexers, `-->` and `<--` would start a comment."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from semdb.errors import Error

_TOKEN = re.compile(
    r"""(?P<gap>\s+|//[^\n]*|/\*.*?\*/)
    |(?P<word>[^\W\d]\w*)
    |(?P<number>(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>`(?:[^`]|``)*+`)
    |(?P<text>'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.|"")*+")
    |(?P<parameter>\$[A-Za-z0-9_]+|\?)
    |(?P<unclosed>['"`].*|/\*.*)
    |(?P<symbol><>|<=|>=|!=|=~|\|\||::|\.\.|.)""",
    re.S | re.X,
)
_ARROW_GOES_ON = re.compile(r"-->?\s*[({*+]|-->")
_COMMENT = re.compile(r"(?P<gap>--[^\n]*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
LONGEST_MATCH = 100_000


@dataclass(frozen=True)
class Token:
    kind: str
    spelt: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.spelt)

    @property
    def key(self) -> str:
        """A keyword in capitals or a symbol, and nothing for users' text."""
        return self.spelt.upper() if self.kind in ("word", "symbol") else ""

    @property
    def value(self) -> str:
        if self.kind == "name":
            return self.spelt[1:-1].replace("``", "`")
        if self.kind != "text":
            return self.spelt
        doubled = self.spelt[0] * 2

        def plain(found: re.Match[str]) -> str:
            if found[1]:
                return chr(int(found[1], 16))
            return doubled[0] if found[0] == doubled else _ESCAPES.get(found[0][1], found[0])

        text = re.sub(rf"\\u([0-9a-fA-F]{{4}})|\\.|{doubled}", plain, self.spelt[1:-1], flags=re.S)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def tokens_from(script: str, start: int) -> Iterator[Token]:
    """Up to the end of the statement, or of the brackets that the MATCH stands in."""
    at, depth, last = start, 0, ""
    while at < len(script):
        is_arrow = last in ("<", "-") or (last == ")" and _ARROW_GOES_ON.match(script, at))
        found = (None if is_arrow else _COMMENT.match(script, at)) or _TOKEN.match(script, at)
        assert found and found.lastgroup
        token = Token(found.lastgroup, found[0], at)
        depth += (token.key == "(") - (token.key == ")")
        if depth < 0 or token.key == ";":
            break
        at = token.end
        if at - start > LONGEST_MATCH:
            raise Error(
                f"A MATCH may have at most {LONGEST_MATCH:,} characters. Pass long lists as "
                "parameters."
            )
        if token.kind != "gap":
            last = token.key
            yield token
    yield Token("end", "", at)


def spelt_name(name: str) -> str:
    """A variable, label, type or property as MATCH reads it back."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) else f"`{name.replace('`', '``')}`"


def spelt_text(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
