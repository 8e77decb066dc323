"""Users' names and text as SQL, so that they stay names and text."""

from collections.abc import Iterable


def quote(*parts: str) -> str:
    """An identifier, qualified if there are several parts."""
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def quote_all(names: Iterable[str], table: str = "") -> str:
    """A list of columns, of the alias `table` if one is given."""
    prefix = f"{table}." if table else ""
    return ", ".join(prefix + quote(name) for name in names)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
