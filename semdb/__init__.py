"""A semantic layer over DuckDB that fills in what tables are missing, and says how sure it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semdb.errors import Error, QuestionError

if TYPE_CHECKING:
    from semdb.database import Database, ask, connect
    from semdb.filling import fill
    from semdb.imputer import Imputer
    from semdb.result import Result
    from semdb.teaching import Relation

__version__ = "0.1.0"
__all__ = [
    "Database",
    "Error",
    "Imputer",
    "QuestionError",
    "Relation",
    "Result",
    "ask",
    "connect",
    "fill",
]

# Loaded on first use, so that importing semdb and asking for help take no time.
_HOMES = {
    "Database": "database",
    "ask": "database",
    "connect": "database",
    "fill": "filling",
    "Imputer": "imputer",
    "Relation": "teaching",
    "Result": "result",
}


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext semdb` calls."""
    import_module("semdb.magics").register(shell)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'semdb' has no attribute {name!r}")
    return getattr(import_module(f"semdb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
