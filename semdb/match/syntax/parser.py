"""Reading a whole query: its branches, what they return, and how many answers in what order."""

from __future__ import annotations

from semdb.errors import Error
from semdb.match.syntax.patterns import Patterns
from semdb.match.syntax.refusals import unsupported
from semdb.match.syntax.tree import (
    ABOUT,
    Branch,
    Call,
    Constant,
    Expression,
    Parameter,
    Pattern,
    Query,
    Variable,
    patterns_in,
)

MOST_COLUMNS = 200


class Parser(Patterns):
    def query(self) -> Query:
        query, unions = Query([], parameters=self.parameters), set()
        query.branches.append(self._branch(query))
        while self.takes("UNION"):
            unions.add(self.takes("ALL"))
            self.takes("DISTINCT")
            query.branches.append(self._branch(query))
        if len(unions) > 1:
            raise unsupported("both UNION and UNION ALL", "Stack two subqueries in SQL.")
        if len({len(branch.items) for branch in query.branches}) > 1:
            raise Error("Each MATCH of a UNION must return as many columns as the others.")
        query.distinct = False in unions
        if self.takes("ORDER", "BY"):
            self._order(query)
        for _ in range(2):
            if query.skip is None and (self.takes("SKIP") or self.takes("OFFSET")):
                query.skip = self._number("SKIP")
            elif query.limit is None and self.takes("LIMIT"):
                query.limit = self._number("LIMIT")
        self._bar(query)
        if self.sees("UNION"):
            raise unsupported("ORDER BY or LIMIT before UNION", "At the end, they apply to all.")
        if self.peek().kind != "end":
            raise self.expected("ORDER BY, LIMIT or nothing more")
        return query

    def _branch(self, query: Query) -> Branch:
        self.scope, pattern = {}, Pattern()
        while not pattern.nodes or self.sees("MATCH"):
            self.expect("MATCH")
            self.paths(pattern)
            self._bar(query)
            self.where(pattern)
            self._bar(query)
        self.expect("RETURN")
        branch = Branch(pattern, {}, self.takes("DISTINCT"))
        self._item(branch)
        while self.takes(","):
            self._item(branch)
        self._bar(query)
        return branch

    def _item(self, branch: Branch) -> None:
        if self.takes("*"):
            if not self.scope:
                raise Error("RETURN * needs a variable. Name a node, as in (x).")
            found = dict(self.scope)
        else:
            start = self.at
            value = self._value()
            name = value.name if isinstance(value, Variable) else self.since(start)
            if isinstance(value, Call) and value.name in ABOUT:
                inner = name.partition("(")[2].removesuffix(")").strip().replace("`", "")
                name = f"{inner}_{value.name}"
            found = {self.name("a name") if self.takes("AS") else name: value}
        for name, value in found.items():
            if name.lower() in map(str.lower, branch.items):
                raise Error(f"Two returned columns are called {name!r}. Rename one with AS.")
            if len(branch.items) >= MOST_COLUMNS:
                raise Error(f"A MATCH may return at most {MOST_COLUMNS} columns.")
            branch.items[name] = value

    def _value(self) -> Expression:
        if patterns_in(value := self.expression()):
            raise unsupported("a pattern as a value", "Use it as a condition, in WHERE.")
        return value

    def _order(self, query: Query) -> None:
        first, last = query.branches[0], query.branches[-1]
        values = list(last.items.values())
        self.scope |= last.items | dict(zip(first.items, values, strict=True))
        while not query.order or self.takes(","):
            key: Expression | int = (value := self._value())
            if isinstance(value, Constant) and value.sql.isdigit():
                if value.sql not in map(str, range(1, len(values) + 1)):
                    raise Error(f"ORDER BY {value.sql:.9} is beyond the last returned column.")
                key = int(value.sql) - 1
            elif value in values:
                key = values.index(value)
            elif first is not last:
                raise Error("After UNION, ORDER BY takes only the returned columns.")
            direction = "DESC" if self.takes("DESC") or self.takes("DESCENDING") else "ASC"
            if direction == "ASC" and not self.takes("ASC"):
                self.takes("ASCENDING")
            for end in ("FIRST", "LAST"):
                if "NULLS" not in direction and self.takes("NULLS", end):
                    direction += f" NULLS {end}"
            query.order.append((key, direction))

    def _bar(self, query: Query) -> None:
        if self.takes("WITH", "CONFIDENCE"):
            bar = self._number("WITH CONFIDENCE")
            if query.bar not in (None, bar):
                raise Error("WITH CONFIDENCE applies to the whole MATCH, so give it once.")
            query.bar = bar

    def _number(self, clause: str) -> Constant | Parameter:
        if self.peek().kind not in ("number", "parameter"):
            raise self.expected(f"a number that is not negative, or a parameter, for {clause}")
        found = self.expression()
        if not isinstance(found, Constant | Parameter):
            raise Error(f"{clause} takes one number or parameter, not a calculation.")
        return found
