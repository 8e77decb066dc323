"""One MATCH ... RETURN as SQL, with a row for every answer that it may give.

For each returned column there is its value `c0`, the key `k0` by which it is told from others, and
its mark `m0`. The keys of ORDER BY are `o0` and so on, and `BEST` sorts by the rest.
"""

from __future__ import annotations

from dataclasses import replace

from semdb.errors import Error
from semdb.match.domains import why_empty
from semdb.match.engines.boxes import by_boxes
from semdb.match.engines.matches import columns
from semdb.match.engines.search import Search
from semdb.match.evidence import with_evidence
from semdb.match.setting import Setting
from semdb.match.syntax.tree import (
    Branch,
    Call,
    Expression,
    Logic,
    Operation,
    Query,
    Variable,
    calls,
    is_about,
    variables_of,
)
from semdb.match.writer import Writer
from semdb.tables.recorded import MOST_MARKED

BEST = "predicted, chance DESC, branch, place"
# A prediction with a confidence of 1 would pass for a recorded answer.
_CONFIDENCE = f"CASE WHEN predicted AND chance > {MOST_MARKED} THEN {MOST_MARKED} ELSE chance END"


def values_of(query: Query, branch: Branch) -> list[Expression]:
    return [*branch.items.values(), *(key for key, _ in query.order if not isinstance(key, int))]


def distinct(rows: str, width: int) -> str:
    """Of rows that look alike, the best."""
    keys = ", ".join(f"k{at}" for at in range(width))
    return f"FROM ({rows}) QUALIFY row_number() OVER (PARTITION BY {keys} ORDER BY {BEST}) = 1"


class BranchRows:
    """A branch's matches that reach the bar. At 1, nothing is predicted."""

    def __init__(self, setting: Setting, query: Query, number: int, bar: float) -> None:
        self._setting, self._branch = setting, (branch := query.branches[number])
        late = [condition for condition in branch.pattern.conditions if is_about(condition)]
        early = [condition for condition in branch.pattern.conditions if not is_about(condition)]
        pattern, read = replace(branch.pattern, conditions=early), values_of(query, branch) + late
        self._grouped = any(map(setting.is_total, read))
        self._with_path = any("evidence" in calls(value) for value in read)
        search = Search(setting, pattern, {}, bar < 1, self._with_path)
        if not all(search.domains[node] for node in pattern.nodes):
            setting.warn(why_empty(setting.graph, pattern))

        # Written first, so that a mistake in them does not wait for any learning.
        self._writer = writer = Writer(setting, search.domains, of_answers=True)
        self._values = _values(setting, writer, query, branch, self._grouped)
        self._values.append(f"{number} AS branch")
        self._where = [f"coalesce(m.confidence, 0) >= {bar!r}", *map(writer.sql, late)]

        kept = frozenset().union(*map(variables_of, read))
        if self._grouped:
            kept = pattern.variables - {hop.edge for hop in pattern.hops if hop.lengths}
        self.matches = (bar < 1 and by_boxes(search, pattern, kept)) or search.matches(kept)

    def sql(self) -> str:
        setting, found = self._setting, self.matches
        rows = with_evidence(setting, found) if self._with_path else found.rows
        place = f"row({', '.join(columns(found.variables)) or 0})"
        sql = f"""
            SELECT {", ".join(self._values)} FROM (
                SELECT *, {_CONFIDENCE} AS confidence, {place} AS place
                FROM {setting.connection.lend(rows)}) m {self._writer.joins()}
            WHERE {" AND ".join(self._where)} {"GROUP BY ALL" * self._grouped}"""
        return distinct(sql, len(self._branch.items)) if self._branch.distinct else sql


def _values(
    setting: Setting, writer: Writer, query: Query, branch: Branch, grouped: bool
) -> list[str]:
    values = []
    for at, item in enumerate(branch.items.values()):
        are_nodes = all(isinstance([*b.items.values()][at], Variable) for b in query.branches)
        key = writer.identity(item) if are_nodes and not _is_edge(item) else writer.sql(item)
        mark = "CASE WHEN m.predicted THEN coalesce(m.confidence, 'NaN') END"
        if setting.is_total(item):
            mark = "CASE WHEN bool_or(m.predicted) THEN 'NaN'::DOUBLE END"
        elif is_about(item):
            key, mark = "NULL", "NULL::DOUBLE"
        elif grouped:
            mark = "CASE WHEN bool_and(m.predicted) THEN 'NaN'::DOUBLE END"
        values += [f"{writer.sql(item)} AS c{at}", f"{key} AS k{at}", f"{mark} AS m{at}"]
    for at, (value, _) in enumerate(query.order):
        if not isinstance(value, int):
            # Any other key would split the groups, or be that of an arbitrary match.
            merges = grouped or (branch.distinct and not is_about(value))
            if merges and not (setting.is_total(value) or _is_of(value, branch)):
                raise Error(
                    "Beside an aggregate or DISTINCT, ORDER BY takes what is returned, a property "
                    "of a returned node, or an aggregate such as max(x.p)."
                )
            values.append(f"{writer.sql(value)} AS o{at}")
    ranks = {"predicted": "bool_and", "chance": "max", "place": "min"}
    return values + [f"{total * grouped}(m.{name}) AS {name}" for name, total in ranks.items()]


def _is_of(value: Expression, branch: Branch) -> bool:
    """Whether the returned nodes and values determine it."""
    if value in branch.items.values() and not _is_edge(value):
        return True
    if isinstance(value, Operation | Call | Logic):
        return not is_about(value) and all(_is_of(part, branch) for part in value.parts)
    return all(not v.is_edge and v in branch.items.values() for v in variables_of(value))


def _is_edge(item: Expression) -> bool:
    return isinstance(item, Variable) and item.is_edge
