"""A prompt that takes a question or a query on each line."""

from __future__ import annotations

import re
import sys
from contextlib import suppress

import semdb
from semdb.cli.terminal import note, show

SHOWN_ROWS = 40
# "Select the oldest towers" and "Show towers" are English, though they begin as SQL does.
_SQL = re.compile(
    r"select\b(?! (me|the|all|every)\b)|from \S+( *;?$| (where|select|limit|order|group|join)\b)"
    r"|with \S+ as\b|match *\(|(create|drop|alter|insert|copy|pivot|summarize|explain|pragma)\b"
    r"|update \S+ set\b|delete from\b|describe \S+$|show tables\b|.*;$",
    re.I,
)


def converse(db: semdb.Database, predict: bool, format: str) -> None:
    at_terminal = sys.stdin.isatty()
    if at_terminal:
        with suppress(ImportError):
            import readline  # noqa: F401 (importing it gives input() editing and history)
        note("Ask in English, or type SQL; a line that ends in ; is SQL. Ctrl-D leaves.")
    while True:
        try:
            line = input("semdb> " * at_terminal).strip()
            if line.lower() in ("quit", "exit"):
                return
            if line:
                result = db.sql(line) if _SQL.match(line) else db.ask(line, predict=predict)
                show(result, format, SHOWN_ROWS if at_terminal else None)
        except semdb.Error as error:
            note(f"Error: {error}")
        except KeyboardInterrupt:
            note("")
        except EOFError:
            return
