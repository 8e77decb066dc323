"""Rule: PREDICT and its kin become hidden columns of the table that they ask about."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from math import inf
from numbers import Real
from typing import Any

from sqlglot import exp

from semdb.errors import Error, unknown
from semdb.plan import Path, Wanted, resolve
from semdb.plan.paths import link_called
from semdb.sql.nodes import CLAUSE, calls_to, name_of, verbatim, write
from semdb.sql.probes import Probes
from semdb.sql.rules.categories import Category
from semdb.sql.rules.completion import Completion
from semdb.sql.rules.hiding import hide_columns
from semdb.sql.rules.naming import path_names
from semdb.sql.scopes import HIDDEN, Origin, Scopes
from semdb.sql.sources import alias_of, column_of, replace_source, sources, visible_from
from semdb.tables.quoting import quote
from semdb.tables.values import is_measured

USAGE = {
    "predict": "PREDICT(column)",
    "confidence": "CONFIDENCE(column), or CONFIDENCE(column, tolerance) for a number or date",
    "evidence": "EVIDENCE(column)",
    "probability": "PROBABILITY(column, value)",
    "predict_range": "PREDICT_RANGE(column), or PREDICT_RANGE(column, level)",
}
_ARGUMENTS = {"predict": (1,), "evidence": (1,), "probability": (2,)}
DEFAULT_LEVEL = 0.9


@dataclass(frozen=True)
class Target:
    """What a form asks about."""

    source: exp.Expr
    """The source that the form itself can see."""
    name: str
    origin: Origin
    path: Path


class Forms:
    def __init__(self, scopes: Scopes, probes: Probes) -> None:
        self.scopes, self.probes = scopes, probes
        self.completions: dict[int, Completion] = {}
        self.explanations: dict[str, None] = {}
        self.spellings: dict[str, str] = {}
        """The form that each hidden column stands for, as the user wrote it."""
        self.completed: dict[int, dict[str, exp.Column]] = {}
        """By source and name: the columns that a clause completes."""
        self._sources: dict[int, exp.Expr] = {}

    def rewrite(self) -> None:
        tree = self.scopes.tree
        clauses = calls_to({CLAUSE}, tree)
        calls = calls_to(self.probes.functions.forms & USAGE.keys(), tree)
        for call in calls:
            if len(call.expressions) not in _ARGUMENTS.get(name_of(call), (1, 2)):
                raise Error(f"{write(call)} is not right. Write {USAGE[name_of(call)]}.")
        asked = [(call, self._target(call.expressions[0])) for call in calls]
        listed = [(c, self._target(name)) for c in clauses for name in c.expressions[1:]]

        # The probes need the query as it was written, so they come before any change.
        completed = {name.lower() for _, t in listed for name in (t.name, t.path.column.name)}
        for _, target in asked + listed:
            origin = target.origin
            if id(origin.source) not in self.completions:
                rows = None
                if not origin.table.find("rowid"):
                    rowid = column_of(origin.source, "rowid")
                    rows = self.probes.kept(origin.source, rowid, completed, origin.table)
                self.completions[id(origin.source)] = Completion(self.scopes, origin, rows)

        for clause, target in listed:
            self._complete(target, self._number(clause.expressions[0], "WITH CONFIDENCE", 1))
        for clause in clauses:
            join = clause.find_ancestor(exp.Join)
            assert join is not None
            join.pop()
        for call, target in asked:
            written, found = write(call), self._expression(call, target)
            self.spellings |= {
                c.name: written for c in found.find_all(exp.Column) if HIDDEN in c.name
            }
            call.replace(found)

    def completed_column(self, source: exp.Expr, name: str) -> exp.Column | None:
        completed = self.completed.get(id(source), {})
        return next((c for own, c in completed.items() if own.lower() == name.lower()), None)

    def finish(self) -> None:
        """Joins the answers in. No hidden column can be asked for afterwards."""
        hide_columns(self.scopes)
        for key, source in self._sources.items():
            replaced = [f"{write(c.this)} AS {quote(n)}" for n, c in self.completed[key].items()]
            query = exp.select(verbatim(f"* REPLACE ({', '.join(replaced)})"))
            replace_source(source, query, [])
            query.set("from_", exp.From(this=source))
        for completion in self.completions.values():
            completion.join()

    def _target(self, node: exp.Expr) -> Target:
        names, selects = path_names(node), list(visible_from(node))
        scopes = self.scopes
        source, how = None, ""
        for skipped in (1, 2, 3):  # an alias, perhaps with its schema and catalog
            if len(names) > skipped and (skipped == 1 or not scopes.find(selects, "", names[0])):
                source = scopes.find(selects, names[skipped - 1], "")
                if source and (
                    skipped == 1 or source.text("db").lower() == names[skipped - 2].lower()
                ):
                    names, how = names[skipped:], f"{alias_of(source)} is a table alias; "
                    break
                source = None
        every = [source] if source else [s for select in selects for s in sources(select)]
        first = names[0]
        if not source or scopes.place(source, first) is None:
            found = None if source else scopes.find(selects, "", first)
            source, first = (found, first) if found else self._by_link(every, names)
        origin = scopes.origin(source, first)
        column = origin.table.column(origin.column)
        if len(names) > 1 and column.type.startswith("STRUCT"):
            raise Error(
                f"{'.'.join(names)} is a field of a struct, which cannot be predicted. "
                "Make it a column of its own first."
            )
        path = resolve(scopes.library, origin.table, [origin.column, *names[1:]])
        self.explanations[f"{write(node)}: {how}{path.explain()}"] = None
        return Target(source, first, origin, path)

    def _by_link(self, every: list[exp.Expr], names: list[str]) -> tuple[exp.Expr, str]:
        """A first name that is no column may still name a link, as `site` does `site_id`."""
        schema = self.scopes.library.schema
        for source in every if len(names) > 1 else ():
            table = self.scopes.base(source)
            if table and (link := link_called(schema, table, names[0])):
                return source, link.columns[0]
        known = [self.scopes.names(source) for source in every]
        if None in known or len(every) == 1:
            self.scopes.origin(every[known.index(None) if None in known else 0], names[0])
        raise unknown("column", names[0], (name for listed in known for name in listed or []))

    def _expression(self, call: exp.Anonymous, target: Target) -> exp.Expr:
        form, second = name_of(call), next(iter(call.expressions[1:]), None)
        column, wanted = target.path.column, Wanted()
        if form == "probability" and is_measured(column):
            raise Error(
                f"{column.name} is a {column.role}, so use PREDICT_RANGE, not PROBABILITY. If its "
                "values are codes or grades, give it the role 'category' with db.role."
            )
        is_for_numbers = form == "predict_range" or (form == "confidence" and second)
        if is_for_numbers and not is_measured(column):
            raise Error(
                f"{column.name} is no number or date, so it has no range or tolerance. "
                "Use CONFIDENCE(column) or PROBABILITY(column, value)."
            )
        if form == "predict_range":
            level = self._number(second, "A range's level", 1)
            wanted = Wanted(level=DEFAULT_LEVEL if level is None else level)
        elif form == "confidence":
            wanted = Wanted(
                tolerance=self._number(second, "A tolerance", inf, column.role == "date")
            )

        if form == "probability":
            assert second is not None
            Category.at(self.scopes.library, target.path).warn_if_unknown(self.probes, second)
            completion = self.completions[id(target.origin.source)]
            return completion.probability(target.path, self._hidden(target, "odds", wanted), second)
        return self._hidden(target, form, wanted)

    def _hidden(
        self, target: Target, part: str, wanted: Wanted, bar: float | None = None
    ) -> exp.Column:
        """One part of the answer. A prediction has functions in `meta` that give its `path`, and
        its `mark` and `evidence`, which are joined in only if they are called."""
        completion = self.completions[id(target.origin.source)]
        found = self.scopes.carry(target.origin, completion.add(target.path, wanted, part, bar))
        if part == "predict":
            found.meta["path"] = lambda: target.path
            found.meta["mark"] = lambda: self._hidden(target, "mark", wanted, bar)
            found.meta["evidence"] = lambda: self._hidden(target, "evidence", wanted, bar)
        elif part == "predict_range":
            found.meta["mark"] = lambda: self._hidden(target, "range mark", wanted)
        return found

    def _complete(self, target: Target, bar: float | None) -> None:
        if not target.path.is_column:
            raise Error("The PREDICT clause takes columns. For a path, write PREDICT(a.b).")
        value = self._hidden(target, "predict", Wanted(), bar)
        place = self.scopes.place(target.source, target.name) or 0
        name = (self.scopes.names(target.source) or [])[place]
        self._sources[id(target.source)] = target.source
        self.completed.setdefault(id(target.source), {})[name] = value

    def _number(
        self, node: exp.Expr | None, what: str, most: float, in_days: bool = False
    ) -> float | None:
        if node is None or isinstance(node, exp.Null):
            return None
        node = node.expression if isinstance(node, exp.PropertyEQ | exp.Kwarg) else node
        tried = (
            node
            if isinstance(node, exp.Literal)
            else exp.Anonymous(this="try", expressions=[node.copy()])
        )
        value: Any = self.probes.constant(tried) if self.probes.is_constant(node) else None
        if in_days and isinstance(value, timedelta):
            value /= timedelta(days=1)
        if isinstance(value, Real | Decimal) and 0 <= float(value) <= most:
            return float(value)
        span = "from 0 to 1" if most == 1 else "that is not negative"
        raise Error(f"{what} must be a constant number {span}, not {write(node)}.")
