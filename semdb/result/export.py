"""Results for other programs. Predictions carry their confidence with them."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from semdb.errors import Error
from semdb.tables.quoting import literal, quote
from semdb.tables.scratch import scratch

if TYPE_CHECKING:
    from semdb.result.result import Result
    from semdb.tables.sources.incoming import Incoming

# What a spreadsheet would run as a formula. A signed number is not among it.
_FORMULA = r"^([=@\t\r]|[-+].*[^\d\s.,%()-])"


def as_csv(result: Result) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    if not result.columns:
        return ""
    rows = result.with_confidence().relation()
    cells = []
    for name, kind in zip(rows.columns, rows.types, strict=True):
        cell = quote(name)
        if kind.id in ("varchar", "enum"):
            text = f"{cell}::VARCHAR"
            cell = f"if(regexp_matches({text}, {literal(_FORMULA)}, 's'), '''' || {text}, {text})"
        cells.append(f"{cell} AS {quote(chr(39) * bool(re.match(_FORMULA, name, re.S)) + name)}")
    return _copied(rows.project(", ".join(cells)), "FORMAT csv, HEADER")


def as_json(result: Result) -> str:
    if not result.columns:
        return "[]\n"
    rows = result.with_confidence().relation()
    # JSON has no NaN or infinity.
    cells = [
        f"if(isfinite({name}), {name}, NULL) AS {name}" if kind.id in ("double", "float") else name
        for name, kind in zip(map(quote, rows.columns), rows.types, strict=True)
    ]
    return _copied(rows.project(", ".join(cells)), "FORMAT json, ARRAY")


def as_incoming(result: Result) -> Incoming:
    """To be loaded as a table, in which its predicted cells stay predictions."""
    import pyarrow as pa

    from semdb.tables.sources.incoming import Incoming

    if not result.columns:
        return Incoming("data", result.arrow())
    rows = result.relation()
    marked = [
        scratch()
        .from_arrow(pa.table({"mark": marks}))
        .project("row_number() OVER () - 1 AS rowid, mark::DOUBLE AS mark")
        .filter("mark IS NOT NULL")
        .project(f"""rowid, {literal(rows.columns[place])} AS "column",
            nullif(mark, 'NaN') AS confidence, 'copied from a query' AS evidence""")
        .to_arrow_table()
        for place, marks in result._marks.items()
    ]
    return Incoming(
        "data",
        result.arrow().rename_columns(rows.columns),
        types=dict(zip(rows.columns, map(str, rows.types), strict=True)),
        predictions=pa.concat_tables(marked) if marked else None,
    )


def _copied(rows: duckdb.DuckDBPyRelation, options: str) -> str:
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "rows"
            rows.query("rows", f"COPY rows TO {literal(str(path))} ({options})")
            return path.read_bytes().decode()
    except (OSError, duckdb.IOException) as problem:
        raise Error(
            f"The result cannot be put together in the temporary folder: {problem}. Make room "
            "there, or name another in the environment variable TMPDIR."
        ) from None
