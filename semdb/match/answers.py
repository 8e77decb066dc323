"""Which answers a query returns, and in what order."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real

import pyarrow as pa

from semdb.errors import Error
from semdb.match.branches import BEST, BranchRows, distinct, values_of
from semdb.match.setting import Setting
from semdb.match.syntax.tree import Constant, Expression, Parameter, Query, calls

# Without a bar or a limit: the predicted answers that are likely, and a few plausible ones.
LIKELY, FEW, PLAUSIBLE = 0.5, 10, 0.01
MOST_ROWS = 10**15


@dataclass(frozen=True)
class Answers:
    rows: pa.Table
    """The returned columns as `c0` and so on, and where each is a prediction, its mark as `m0`."""
    types: list[str]


class Request:
    """A query with the values of its parameters."""

    def __init__(self, setting: Setting, query: Query) -> None:
        self._setting, self._query = setting, query
        self._skip = int(self._number(query.skip, "SKIP", MOST_ROWS) or 0)
        self._limit = self._number(query.limit, "LIMIT", MOST_ROWS)
        self._bar = self._number(query.bar, "WITH CONFIDENCE", 1)
        totals = [v for b in query.branches for v in values_of(query, b) if setting.is_total(v)]
        conditions = [c for branch in query.branches for c in branch.pattern.conditions]
        if self._bar is None and any("confidence" in calls(part) for part in conditions + totals):
            self._bar = 0
        elif self._bar is None and totals:
            self._bar = 1
        self.predicts = self._bar != 1
        self._may_stop_early = self._limit is not None and not (query.order or totals)

    def answers(self) -> Answers:
        # Where the recorded answers fill the limit, nothing needs to be learned.
        if self.predicts and self._may_stop_early:
            branches = self._branches(1)
            if sum(len(branch.matches.rows) for branch in branches) >= (self._limit or 0):
                recorded = self._answers(branches)
                if len(recorded.rows) == self._limit:
                    return recorded
        return self._answers(self._branches(self._bar or 0))

    def _branches(self, bar: float) -> list[BranchRows]:
        query = self._query
        return [
            BranchRows(self._setting, query, number, bar) for number in range(len(query.branches))
        ]

    def _answers(self, branches: list[BranchRows]) -> Answers:
        query, width = self._query, len(self._query.branches[0].items)
        rows = " UNION ALL ".join(f"({branch.sql()})" for branch in branches)
        rows = distinct(rows, width) if query.distinct else rows
        if self._bar is None:
            rows = f"FROM ({rows}) QUALIFY coalesce(chance >= {LIKELY}, true) OR {self._few()}"
        order = [
            f"c{key} {direction}" if isinstance(key, int) else f"o{at} {direction}"
            for at, (key, direction) in enumerate(query.order)
        ]
        limit = "" if self._limit is None else f"LIMIT {int(self._limit)}"
        relation = self._setting.bind(f"""
            SELECT {", ".join(f"{kind}{at}" for kind in "cm" for at in range(width))} FROM ({rows})
            ORDER BY {", ".join([*order, BEST])} {limit} OFFSET {self._skip}""")
        return Answers(relation.to_arrow_table(), [str(type) for type in relation.types[:width]])

    def _few(self) -> str:
        """The condition on which an answer that is not likely is given all the same."""
        if self._limit is not None:
            return f"row_number() OVER (ORDER BY {BEST}) <= {self._skip + int(self._limit)}"
        rank = f"row_number() OVER (PARTITION BY predicted ORDER BY {BEST})"
        return f"(chance >= {PLAUSIBLE} AND {rank} <= {FEW})"

    def _number(self, given: Expression | None, clause: str, most: int) -> float | None:
        if not isinstance(given, Constant | Parameter):
            return None
        params = self._setting.params
        value = float(given.sql) if isinstance(given, Constant) else params[given.name]
        if isinstance(value, Real | Decimal) and not isinstance(value, bool):
            number = float(value)
            if 0 <= number <= most and (most == 1 or number.is_integer()):
                return number
        wanted = "a number from 0 to 1" if most == 1 else f"a whole number from 0 to {most:.0e}"
        raise Error(f"{clause} takes {wanted}, not {value!r:.40}.")
