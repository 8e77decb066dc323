"""Commands that answer a query or a question."""

from __future__ import annotations

import re
import sys
from typing import Any

import click

from semdb.cli.options import TAKES_DASHES, formatted, learning, reading
from semdb.cli.program import main, open_source, open_to_change, open_to_read
from semdb.cli.prompt import converse
from semdb.cli.terminal import note, show

_CHANGES = re.compile(r"(^|;)\s*(update|insert|delete|merge|alter)\b", re.I)


@main.command(context_settings=TAKES_DASHES)
@click.argument("source")
@click.argument("query")
@learning
@reading
@formatted
def sql(source: str, query: str, format: str, **options: Any) -> None:
    """Run a QUERY, which may use PREDICT. '-' reads it from standard input."""
    from semdb.tables.sources import is_database

    query = sys.stdin.read() if query == "-" else query
    with open_source(source, **options) as db:
        result = db.sql(query)
    show(result, format)
    if _CHANGES.search(query) and not is_database(source):
        note(f"{source} is as it was: the query ran on a copy. `semdb load` makes a database.")
    if result.rests_on_predictions:
        note(result.explain())


@main.command()
@click.argument("source")
@click.argument("question", required=False)
@click.option("--predict/--no-predict", default=True, help="Go beyond the recorded values.")
@learning
@reading
@formatted
def ask(source: str, question: str | None, predict: bool, format: str, **options: Any) -> None:
    """Answer a QUESTION in English. Without one, open a prompt that takes English or SQL."""
    with (open_source if question is None else open_to_read)(source, **options) as db:
        if question is None:
            converse(db, predict, format)
        else:
            show(db.ask(question, predict=predict), format)


@main.command()
@click.argument("database")
@click.argument("word")
@click.argument("meaning", required=False)
def synonym(database: str, word: str, meaning: str | None) -> None:
    """Make a WORD stand for a table, column, value or phrase. Without a MEANING, take it back."""
    with open_to_change(database) as db:
        db.synonym(word, meaning)


@main.command()
@click.argument("database")
@click.argument("question")
@click.argument("query", required=False)
def correct(database: str, question: str, query: str | None) -> None:
    """Answer a QUESTION with this QUERY from now on. Without a QUERY, take that back."""
    with open_to_change(database) as db:
        db.correct(question, query)


@main.command()
@click.argument("database")
@formatted
def contradictions(database: str, format: str) -> None:
    """List extracted facts with opposite signs, and whether context explains them."""
    with open_to_read(database) as db:
        show(db.contradictions(), format)
