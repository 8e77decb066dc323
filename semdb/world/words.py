"""The word lists, and the one form in which names are compared."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

_WORD = re.compile(r"[^\W_]+")
# Letters that Unicode does not split into a base and an accent.
_PLAIN = str.maketrans(
    dict(zip("øłđðħ\u0131ə", "olddhia", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("`\u2018\u2019\u02bb\u02bc", "")
)


@cache
def lists() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))


def fold(name: str) -> str:
    """A name without case, accents or punctuation: "Saint-Étienne" gives "st etienne"."""
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name).casefold().translate(_PLAIN)
        name = "".join(c for c in letters if not unicodedata.category(c).startswith("M"))
    short = lists()["short_forms"]
    words = _WORD.findall(name.lower().replace("'", ""))
    return " ".join(filter(None, map(short.get, words, words)))


def title_words(title: str) -> set[str]:
    """The words of a column's title, in snake case or camel case."""
    return set(fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)).split())
