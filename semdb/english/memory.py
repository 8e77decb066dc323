"""Synonyms and corrected questions. They are the user's, so they are kept in the database."""

from __future__ import annotations

from semdb.english.tokens import Question
from semdb.english.words import base
from semdb.tables.connection import Connection

SYNONYMS, CORRECTIONS = "synonyms", "corrections"


def keep(connection: Connection, table: str, phrase: str, meaning: str | None) -> None:
    """In place of any meaning that the phrase had. None takes it away."""
    connection.create_own(table, "phrase VARCHAR, meaning VARCHAR")
    for known in _read(connection, table):
        if _key(Question(known), table) == _key(Question(phrase), table):
            connection.execute(f"DELETE FROM {connection.own(table)} WHERE phrase = ?", [known])
    if meaning is not None:
        connection.execute(f"INSERT INTO {connection.own(table)} VALUES (?, ?)", [phrase, meaning])


def correction(connection: Connection, question: Question) -> str | None:
    return _meanings(connection, CORRECTIONS).get(_key(question, CORRECTIONS))


def reworded(connection: Connection, question: Question) -> Question:
    """With each synonym's meaning in its place, the longest first."""
    meanings, keys = _meanings(connection, SYNONYMS), [token.base for token in question.tokens]
    text, done, start = "", 0, 0
    while meanings and start < len(keys):
        end = next((e for e in range(len(keys), start, -1) if (*keys[start:e],) in meanings), 0)
        if end:
            text += question.typed[done : question.tokens[start].start] + meanings[*keys[start:end]]
            done = question.tokens[end - 1].end
        start = end or start + 1
    return Question(text + question.typed[done:]) if done else question


def _key(question: Question, table: str) -> tuple[str, ...]:
    keys = [token.key for token in question.tokens]
    if table == SYNONYMS:
        return tuple(map(base, keys))
    # Case and marks may tell two quoted values apart.
    texts = [t.text if t.kind == "quoted" else t.key for t in question.tokens]
    return tuple(text for text in texts if text not in ("?", ".", "!", ","))


def _meanings(connection: Connection, table: str) -> dict[tuple[str, ...], str]:
    def read() -> dict[tuple[str, ...], str]:
        return {
            _key(Question(p), table): meaning for p, meaning in _read(connection, table).items()
        }

    return connection.remember(table, read)


def _read(connection: Connection, table: str) -> dict[str, str]:
    if not connection.has_own(table):
        return {}
    return dict(connection.rows(f"SELECT phrase, meaning FROM {connection.own(table)}"))
