"""Conditions on matches. Those that hold patterns are true with some chance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.match.engines.matches import CERTAIN, NO_PATH, Matches, columns
from semdb.match.syntax.tree import (
    Expression,
    Logic,
    Pattern,
    patterns_in,
    variables_of,
)
from semdb.match.writer import Writer

if TYPE_CHECKING:
    from semdb.match.engines.search import Search


@dataclass(frozen=True)
class Truth:
    """All are SQL."""

    recorded: str
    """Whether it holds if only the recorded edges are true."""
    chance: str
    path: str = NO_PATH


def satisfying(search: Search, table: Matches, conditions: Sequence[Expression]) -> Matches:
    """A recorded match that holds on the recorded edges stays certain."""
    if plain := [condition for condition in conditions if not patterns_in(condition)]:
        writer = Writer(search.setting, search.domains)
        rows = search.setting.connection.lend(table.rows)
        where = writer.sql(Logic("AND", tuple(plain)))
        query = f"SELECT m.* FROM {rows} m {writer.joins()} WHERE {where}"
        table = Matches(table.variables, search.setting.bind(query).to_arrow_table())
    if fuzzy := [condition for condition in conditions if patterns_in(condition)]:
        table = _weighed(search, table, Logic("AND", tuple(fuzzy)))
    return table


def _weighed(search: Search, table: Matches, condition: Expression) -> Matches:
    connection, joins = search.setting.connection, list[str]()
    lent, aliases = connection.lend(table.rows), {}
    for pattern in dict.fromkeys(patterns_in(condition)):
        shared, alias = variables_of(pattern), f"s{len(joins)}"
        seeds = []
        for variable in sorted(shared, key=lambda variable: variable.number):
            rows = connection.arrow(f"SELECT DISTINCT {variable.column}, {CERTAIN} FROM {lent}")
            seeds.append(Matches(frozenset([variable]), rows))
        found = search.within(pattern).matches(shared, seeds)
        same = " AND ".join(["true", *(f"{alias}.{c} = m.{c}" for c in columns(shared))])
        joins.append(f"LEFT JOIN {connection.lend(found.rows)} {alias} ON {same}")
        aliases[pattern] = alias, found.has_path
    writer = Writer(search.setting, search.domains)
    truth = _truth(writer, condition, aliases, False)
    predicted = f"(m.predicted OR NOT {truth.recorded})"
    values = [
        *(f"m.{column}" for column in columns(table.variables)),
        f"CASE WHEN {predicted} THEN m.chance * {truth.chance} ELSE 1 END AS chance",
        f"{predicted} AS predicted",
        *[f"{'m.path || ' * table.has_path}{truth.path} AS path"] * search.with_path,
    ]
    query = f"""FROM (SELECT {", ".join(values)} FROM {lent} m {writer.joins()} {" ".join(joins)})
        WHERE chance IS DISTINCT FROM 0"""
    return Matches(table.variables, search.setting.bind(query).to_arrow_table())


def _truth(
    writer: Writer, condition: Expression, aliases: dict[Pattern, tuple[str, bool]], negated: bool
) -> Truth:
    if isinstance(condition, Pattern):
        alias, has_path = aliases[condition]
        recorded = f"coalesce(NOT {alias}.predicted, false)"
        chance = f"if({alias}.predicted IS NULL, 0, {alias}.chance)"
        if negated:
            return Truth(f"(NOT {recorded})", f"(1 - {chance})")
        return Truth(recorded, chance, f"coalesce({alias}.path, [])" if has_path else NO_PATH)
    if not (isinstance(condition, Logic) and patterns_in(condition)):
        holds = f"coalesce({'NOT ' * negated}{writer.sql(condition)}::BOOLEAN, false)"
        return Truth(holds, f"{holds}::DOUBLE")
    if condition.operator == "NOT":
        return _truth(writer, condition.parts[0], aliases, not negated)
    parts = [_truth(writer, part, aliases, negated) for part in condition.parts]
    if (condition.operator == "AND") != negated:
        return Truth(
            f"({' AND '.join(part.recorded for part in parts)})",
            f"({' * '.join(part.chance for part in parts)})",
            f"({' || '.join(part.path for part in parts)})",
        )
    ranked = ", ".join(f"{{'r': {p.recorded}, 'c': {p.chance}, 'path': {p.path}}}" for p in parts)
    return Truth(
        f"({' OR '.join(part.recorded for part in parts)})",
        f"sqrt(1 - {' * '.join(f'(1 - {part.chance} ^ 2)' for part in parts)})",
        f"list_max([{ranked}])['path']",
    )
