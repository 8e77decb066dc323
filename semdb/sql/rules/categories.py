"""A category's values in SQL. `Poor`, `poor ` and `POOR` are one, as they are in learning."""

from __future__ import annotations

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlglot import exp

from semdb.errors import unknown
from semdb.plan import Path
from semdb.relations.features.hashing import SHORT_WORDS
from semdb.relations.library import Library
from semdb.sql.parsing import parse
from semdb.sql.probes import Probes
from semdb.tables.quoting import quote
from semdb.tables.recorded import recorded

if TYPE_CHECKING:
    import pyarrow as pa

MOST_SUGGESTED = 1000
_TRIMMED = r"trim(trim(CAST($value AS VARCHAR)), chr(9) || chr(10) || chr(13) || ' ')"
_FOLDED = f"lower({_TRIMMED})"
_CASED = f"if(length({_TRIMMED}) > 2 OR {_FOLDED} IN {SHORT_WORDS}, {_FOLDED}, {_TRIMMED})"


@dataclass(frozen=True)
class Category:
    name: str
    form: str
    """SQL that turns `$value` into what is compared."""
    shares: pa.Table | None
    """Each recorded value in that form, and its share, the greatest first. A step has none."""

    @classmethod
    def at(cls, library: Library, path: Path) -> Category:
        connection, column = library.connection, path.column
        is_text = column.type == "VARCHAR" or column.type.startswith("ENUM")
        form = _FOLDED if is_text else f"TRY_CAST($value AS {column.type})"
        if path.steps:
            return cls(column.name, form, None)
        table = library.schema.table(path.links[-1].parent) if path.links else path.table

        def count() -> Category:
            counts = connection.arrow(f"""
                SELECT {quote(column.name)} AS cell, count(*) AS count
                FROM {recorded(connection, table)} WHERE {quote(column.name)} NOTNULL GROUP BY 1""")

            def by(form: str) -> Category:
                shares = connection.arrow(f"""
                    SELECT {form.replace("$value", "cell")} AS "semdb value",
                        sum(count) / sum(sum(count)) OVER () AS "semdb share"
                    FROM {connection.lend(counts)} GROUP BY 1 ORDER BY 2 DESC, 1""")
                return cls(f"{table.name}.{column.name}", form, shares)

            # Case counts only where the column itself tells codes such as `Aa` and `aa` apart.
            options = map(by, [form, _CASED] if is_text else [form])
            return max(options, key=lambda category: len(category.shares or ()))

        return connection.remember(("category", table.name, column.name), count)

    def comparable(self, value: exp.Expr) -> exp.Expr:
        return exp.replace_placeholders(parse(self.form), value=value.copy())

    def warn_if_unknown(self, probes: Probes, value: exp.Expr) -> None:
        """A slip would otherwise pass for a value that no row is likely to have."""
        if not self.shares or not isinstance(value, exp.Literal | exp.Placeholder):
            return
        given, known = probes.constant(exp.cast(value, "VARCHAR")), self.shares[0]
        wanted = probes.constant(self.comparable(value))
        if given is not None and (wanted is None or known.index(wanted).as_py() < 0):
            listed = map(str, known[:MOST_SUGGESTED].to_pylist())
            logging.getLogger("semdb").warning(
                "%s", unknown(f"{self.name} recorded as", given, listed)
            )
