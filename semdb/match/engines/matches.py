"""Tables of partial matches, and joining them.

Such a table has a column for each of its variables, and one row for each combination of them: its
`chance`, whether it rests on a `predicted` edge, and if wanted the `path` of its best match.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.errors import Error
from semdb.match.setting import Setting
from semdb.match.syntax.tree import Variable
from semdb.tables.connection import Connection

if TYPE_CHECKING:
    import pyarrow as pa

MOST_RECORDED = 20_000_000
MOST_PREDICTED = 1_000_000
NO_PATH = "[]::BIGINT[]"
CERTAIN = "1::DOUBLE AS chance, false AS predicted"


@dataclass(frozen=True)
class Matches:
    variables: frozenset[Variable]
    rows: pa.Table

    @property
    def has_path(self) -> bool:
        return "path" in self.rows.column_names


def columns(variables: Collection[Variable]) -> list[str]:
    return [variable.column for variable in sorted(variables, key=lambda v: v.number)]


def joined(
    setting: Setting, parts: Sequence[Matches], kept: frozenset[Variable], exclusive: bool
) -> Matches:
    """The parts joined on their variables, of which only some are kept.

    Matches that then look alike are merged: `exclusive` ones add up their chances. Any others
    share the model's errors, so they give more than the best one, and less than if independent.
    """
    connection = setting.connection
    every = frozenset().union(*(part.variables for part in parts))
    if not any(part.variables == every for part in parts):
        parts = _affordable(setting, parts)
    names = [f"m{place}" for place in range(len(parts))]
    paths = [f"{name}.path" for name, part in zip(names, parts, strict=True) if part.has_path]
    keys = columns(kept & every)
    values = [
        f"{' * '.join(f'{name}.chance' for name in names)} AS chance",
        f"({' OR '.join(f'{name}.predicted' for name in names)}) AS predicted",
        *[f"{' || '.join(paths)} AS path"] * bool(paths),
    ]
    sources = _sources([(connection.lend(part.rows), part.variables) for part in parts])
    either = "if(max(chance) < 1e-3, sum(chance ^ 2), 1 - product(1 - chance ^ 2))"
    chance = "if(sum(chance) > 1, 1, sum(chance))" if exclusive else f"sqrt({either})"
    merged = [
        # Rounded, as the order in which DuckDB's threads add and multiply is not fixed.
        f"round({chance}, 12) AS chance",
        "bool_and(predicted) AS predicted",
        *["arg_min(path, (predicted, -round(chance, 9), path)) AS path"] * bool(paths),
    ]
    query = f"""
        SELECT {", ".join(keys + merged)} FROM (SELECT {", ".join(keys + values)} FROM {sources})
        GROUP BY ALL HAVING count(*) > 0"""
    return Matches(kept & every, connection.arrow(query))


def _sources(parts: Sequence[tuple[str, frozenset[Variable]]]) -> str:
    (sql, seen), *rest = parts
    sql += " m0"
    for place, (source, variables) in enumerate(rest, 1):
        shared = ", ".join(columns(seen & variables))
        sql += f" JOIN {source} m{place} " + (f"USING ({shared})" if shared else "ON true")
        seen |= variables
    return sql


def _affordable(setting: Setting, parts: Sequence[Matches]) -> Sequence[Matches]:
    """With fewer of the least likely rows, if the join would be too large with them."""
    connection = setting.connection
    shared = [
        frozenset().union(
            *(part.variables & other.variables for other in parts if other is not part)
        )
        for part in parts
    ]
    while True:
        counted = [
            (
                f"""(SELECT {"".join(f"{column}, " for column in columns(variables))}
                    count(*)::DOUBLE AS total, count(*) FILTER (NOT predicted)::DOUBLE AS recorded
                FROM {connection.lend(part.rows)} GROUP BY ALL)""",
                variables,
            )
            for part, variables in zip(parts, shared, strict=True)
        ]
        sums = (
            f"coalesce(sum({' * '.join(f'm{place}.{name}' for place in range(len(parts)))}), 0)"
            for name in ("recorded", "total")
        )
        [(recorded, total)] = connection.rows(f"SELECT {', '.join(sums)} FROM {_sources(counted)}")
        if recorded > MOST_RECORDED:
            raise Error(
                f"Part of the pattern has {recorded:,.0f} matches, and MATCH can hold "
                f"{MOST_RECORDED:,}. Name a node, add a condition, or return fewer variables."
            )
        if total - recorded <= MOST_PREDICTED:
            return parts
        setting.warn("The least likely predicted matches were too many, and are left out.")
        parts = [_halved(connection, part) for part in parts]


def _halved(connection: Connection, part: Matches) -> Matches:
    order = ", ".join(["chance DESC", *columns(part.variables)])
    rows = connection.arrow(f"""
        FROM {connection.lend(part.rows)} QUALIFY NOT predicted
        OR 2 * row_number() OVER (PARTITION BY predicted ORDER BY {order})
            <= count(*) OVER (PARTITION BY predicted)""")
    return Matches(part.variables, rows)
