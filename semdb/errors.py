"""Errors that a user can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class Error(Exception):
    """Something the user can put right. The message names the cause and the way out."""


class QuestionError(Error):
    """A question that was not understood for certain."""

    def __init__(self, message: str, word: str = "", suggestions: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.word = word
        """The word that could not be placed, or that has several readings."""
        self.suggestions = list(suggestions)


def unknown(what: str, name: str, known: Iterable[str]) -> Error:
    """The error for a name that does not exist, offering the nearest ones that do."""
    spellings = {option.casefold(): option for option in known}
    if not spellings:
        return Error(f"There is no {what} {name!r}, nor any other.")
    near = get_close_matches(name.casefold(), spellings, n=3, cutoff=0.5)
    offer = ", ".join(repr(spellings[option]) for option in near or list(spellings)[:10])
    advice = f"Did you mean {offer}?" if near else f"Those that exist include {offer}."
    return Error(f"There is no {what} {name!r}. {advice}")
