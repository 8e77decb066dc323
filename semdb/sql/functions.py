"""What DuckDB's functions are like, the user's own among them."""

from __future__ import annotations

from dataclasses import dataclass

from semdb.tables.connection import Connection

FORMS = frozenset(
    {"predict", "confidence", "evidence", "probability", "predict_range", "similarity"}
)


@dataclass(frozen=True)
class Functions:
    forms: frozenset[str]
    """semdb's functions, less those whose name the user has taken."""
    aggregates: frozenset[str]
    unsteady: frozenset[str]
    """Those that may give another result each time."""

    @classmethod
    def of(cls, connection: Connection) -> Functions:
        def read() -> Functions:
            rows = connection.rows("""
                SELECT lower(function_name), bool_or(function_type = 'aggregate'),
                    bool_or(stability = 'VOLATILE' OR NOT internal)
                FROM duckdb_functions() GROUP BY 1""")
            return cls(
                FORMS - {name for name, *_ in rows},
                frozenset(name for name, aggregates, _ in rows if aggregates),
                frozenset(name for name, _, unsteady in rows if unsteady),
            )

        return connection.remember("functions", read)
