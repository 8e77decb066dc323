"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]
TAKES_DASHES = {"ignore_unknown_options": True}
"""For an argument such as the run -1, or a query that opens with a comment."""


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


class _Confidence(click.ParamType):
    name = "0..1|none"

    def convert(self, value: Any, param: Any, context: Any) -> float | None:
        return None if str(value).lower() == "none" else click.FLOAT(value, param, context)


def _language_model(
    context: click.Context, option: click.Parameter, name: str | None
) -> str | None:
    from semdb.space import DEFAULT_LANGUAGE_MODEL

    return DEFAULT_LANGUAGE_MODEL if name is None else None if name.lower() == "none" else name


formatted = click.option(
    "--format", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)
space = _options(
    click.option("--space", help="A sentence-transformers name or folder, or word vectors."),
    click.option("--world/--no-world", default=True, help="Use facts about places."),
)
LEARNING = ("space", "world", "store", "language_model")
learning = _options(
    space,
    click.option("--store", help="Where to keep what is learned."),
    click.option(
        "--language-model",
        callback=_language_model,
        help="For taught relations: a model's name or folder, or 'none'.",
    ),
)
reading = _options(
    click.option("--encoding", help="Of a text file, where it cannot be told."),
    click.option("--delimiter", help="Of a text file: one character, or 'tab'."),
    click.option("--decimal", help="The decimal mark, '.' or ','."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option("--header-row", type=int, help="The row of column names; 0 for none."),
    click.option("--missing", multiple=True, help="Stands for a gap, as NA may. May be repeated."),
    click.option("--text", multiple=True, help="A column to keep as written. May be repeated."),
)
entities = click.option(
    "--entity", "entities", multiple=True, help="A name, or TABLE.COLUMN. May be repeated."
)
tolerance = click.option(
    "--tolerance", type=float, help="How near a number, or in days a date, must be."
)
terms = _options(
    click.option("--min-confidence", type=_Confidence(), default=0.8, show_default=True),
    tolerance,
    click.option("--all-gaps", is_flag=True, help="Also fill cells that may not apply."),
)
