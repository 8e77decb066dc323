"""`%%semdb` and `%ask`, for IPython and Jupyter."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand

from semdb.database import Database
from semdb.errors import Error, unknown
from semdb.result import Result

_OPTIONS = re.compile(r"\s*(?:--db\s+(?P<db>\w+)\s*|--to\s+(?P<to>\w+)\s*)*(?P<rest>.*)", re.S)
# Outside text and comments. In MATCH, `--` is an edge.
_PARAMETER = re.compile(
    r"""'[^']*'|"[^"]*"|(?<![\])<])--(?![>(\[]).*|(?s:/\*.*?\*/|\$\$.*?\$\$)|\$([^\W\d]\w*)"""
)
_QUESTION_MARKS = re.compile(r"^(\s*(?:\w+\s*=\s*)?%ask\s+\S.*?)\s*\?+[ \t]*$")


def register(shell: Any) -> None:
    variables = shell.user_ns

    def kept(result: Result, name: str | None) -> Result:
        if name:
            variables[name] = result
        return result

    @no_var_expand
    def semdb(line: str, cell: str = "") -> Result:
        """%%semdb [--db NAME] [--to NAME]: runs the cell as SQL. $name is a Python variable."""
        with _briefly():
            options = _options(line)
            if options["rest"].startswith("--"):
                raise Error("Write %%semdb [--db NAME] [--to NAME], and then the SQL.")
            query = f"{options['rest']}\n{cell}".strip()
            names = filter(None, _PARAMETER.findall(query))
            params = {name: variables[name] for name in names if name in variables}
            result = _database(variables, options["db"]).sql(query, params or None)
        return kept(result, options["to"])

    @no_var_expand
    def ask(line: str) -> Result:
        """%ask [--db NAME] [--to NAME] QUESTION: answers a question in English."""
        options = _options(line)
        with _briefly():
            result = _database(variables, options["db"]).ask(options["rest"].strip())
        return kept(result, options["to"])

    shell.register_magic_function(semdb, "line_cell")
    shell.register_magic_function(ask, "line")
    if _without_question_marks not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_without_question_marks)


def _options(line: str) -> re.Match[str]:
    options = _OPTIONS.fullmatch(line)
    assert options
    return options


def _without_question_marks(lines: list[str]) -> list[str]:
    """IPython would take a line that ends in one for a call for help."""
    return [_QUESTION_MARKS.sub(r"\1", line) for line in lines]


def _database(variables: dict[str, Any], name: str | None) -> Database:
    # Names with an underscore are IPython's memory of earlier outputs.
    found = {n: v for n, v in variables.items() if isinstance(v, Database) and n[0] != "_"}
    if name and name not in found:
        raise unknown("database", name, found)
    if not found:
        raise Error("There is no database yet. Run db = semdb.connect(...) first.")
    if name is None and len(set(found.values())) == 1:
        return next(iter(found.values()))
    if (name or "db") not in found:
        raise Error(f"Say which database is meant: {' or '.join(f'--db {n}' for n in found)}.")
    return found[name or "db"]


@contextmanager
def _briefly() -> Iterator[None]:
    """IPython shows a UsageError as its message, with no traceback."""
    try:
        yield
    except Error as error:
        raise UsageError(str(error)) from None
