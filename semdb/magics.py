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

_OPTIONS = re.compile(r"\s*(?:--db\s+(?P<db>\w+)\s*)?(?:--to\s+(?P<to>\w+)\s*)?")
_PARAMETER = re.compile(r"""'[^']*'|"[^"]*"|(?<![\])])--\s.*|\$\$.*?\$\$|\$([^\W\d]\w*)""")
_QUESTION_MARKS = re.compile(r"^(\s*(?:\w+\s*=\s*)?%ask\s+\S.*?)\s*\?+[ \t]*$")


def register(shell: Any) -> None:
    variables = shell.user_ns

    @no_var_expand
    def semdb(line: str, cell: str) -> Result:
        """%%semdb [--db NAME] [--to NAME]: runs the cell as SQL. $name is a Python variable."""
        with _briefly():
            if not (options := _OPTIONS.fullmatch(line)):
                raise Error("Write %%semdb [--db NAME] [--to NAME], and the SQL on the next line.")
            names = filter(None, _PARAMETER.findall(cell))
            params = {name: variables[name] for name in names if name in variables}
            result = _database(variables, options["db"]).sql(cell, params or None)
        if options["to"]:
            variables[options["to"]] = result
        return result

    @no_var_expand
    def ask(line: str) -> Result:
        """%ask [--db NAME] QUESTION: answers a question in English."""
        options = re.fullmatch(r"\s*(?:--db\s+(\w+))?(.*)", line, re.S)
        assert options
        with _briefly():
            return _database(variables, options[1]).ask(options[2].strip())

    shell.register_magic_function(semdb, "cell")
    shell.register_magic_function(ask, "line")
    if _without_question_marks not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(_without_question_marks)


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
