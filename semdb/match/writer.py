"""Expressions as SQL over a table of matches, `m`, which has a column for each variable."""

from __future__ import annotations

from semdb.errors import Error
from semdb.graph.nodes import is_among
from semdb.match.domains import Domains, labelled
from semdb.match.properties import DISPLAY, KEY, Properties
from semdb.match.setting import Setting
from semdb.match.syntax.refusals import unsupported
from semdb.match.syntax.tree import (
    ABOUT,
    IN_LIST,
    Call,
    Constant,
    Expression,
    Labelled,
    Logic,
    Operation,
    Parameter,
    Property,
    Variable,
)

CYPHER = {
    "tolower": "lower({})",
    "toupper": "upper({})",
    "size": "len({})",
    "head": "list_extract({}, 1)",
    "tostring": "CAST({} AS VARCHAR)",
    "tofloat": "TRY_CAST({} AS DOUBLE)",
    "tointeger": "TRY_CAST(trunc(TRY_CAST({} AS DOUBLE)) AS BIGINT)",
}
FORMS = ("predict", "probability", "predict_range", "similarity")


class Writer:
    def __init__(self, setting: Setting, domains: Domains, of_answers: bool = False) -> None:
        self._setting, self._domains, self._of_answers = setting, domains, of_answers
        self._properties: dict[Variable, Properties] = {}

    def joins(self) -> str:
        """To follow `FROM matches m`, once all is written."""
        return " ".join(properties.join("m") for properties in self._properties.values())

    def sql(self, expression: Expression) -> str:
        graph = self._setting.graph
        match expression:
            case Constant(sql):
                return sql
            case Parameter(name):
                return f"$p_{name}"
            case Variable(is_edge=True):
                return graph.type_sql(self.identity(expression), labelled=True)
            case Variable():
                return self._of(expression).read(DISPLAY)
            case Property(variable, name):
                return self._of(variable).read(name)
            case Labelled(variable):
                return is_among(self.identity(variable), labelled(graph, expression))
            case Logic("NOT", (part,)):
                return f"(NOT {self.sql(part)})"
            case Logic(operator, parts):
                return f"({f' {operator} '.join(map(self.sql, parts))})"
            case Operation(template, parts):
                return f"({template.format(*self._operands(template, parts))})"
            case Call():
                return self._call(expression)
        raise unsupported("a pattern within a value", "Join patterns by AND, OR and NOT only.")

    def identity(self, expression: Expression) -> str:
        """Like `sql`, but it tells apart two nodes of one name."""
        return (
            f"m.{expression.column}" if isinstance(expression, Variable) else self.sql(expression)
        )

    def _operands(self, template: str, parts: tuple[Expression, ...]) -> list[str]:
        equates = template.startswith(("{} = ", "{} <> ", "{} IN "))
        compares = equates or template.startswith(("{} <", "{} >"))
        if compares and all(isinstance(part, Variable) for part in parts):
            return list(map(self.identity, parts))
        # An id may be text, yet `{id: 7}` should find its node.
        if equates and self._is_text(parts[0]):
            left, *others = parts
            text = "VARCHAR[]" if template == IN_LIST else "VARCHAR"
            return [self.sql(left), *(f"CAST({self.sql(other)} AS {text})" for other in others)]
        return list(map(self.sql, parts))

    def _is_text(self, value: Expression) -> bool:
        types = self._of(value.variable).types(value.name) if isinstance(value, Property) else ()
        return "VARCHAR" in types

    def _call(self, call: Call) -> str:
        name, parts, graph = call.name, call.parts, self._setting.graph
        if name in FORMS:
            raise unsupported(
                f"{name.upper()} within it",
                "Follow the column's edge, as in (t)-[:column]->(c), or use it in a SELECT around.",
            )
        if name in ABOUT:
            if len(parts) != 1 or not isinstance(parts[0], Variable | Property):
                raise Error(f"{name.upper()} takes a variable of the pattern: {name.upper()}(x).")
            if not self._of_answers:
                raise unsupported(f"{name.upper()} beside or within a pattern", "Use AND for it.")
            return f"m.{name}"
        match name, parts:
            case "type", (Variable(is_edge=True) as edge,):
                return graph.type_sql(self.identity(edge))
            case "labels", (Variable(is_edge=False) as node,):
                return f"[{graph.label_sql(self.identity(node))}]"
            case "id", (Variable(is_edge=False) as node,):
                return self._of(node).read(KEY)
            case _, (part,) if name in CYPHER:
                return CYPHER[name].format(self.sql(part))
        if name in self._setting.aggregates and not self._of_answers:
            raise unsupported("an aggregate in WHERE", "Return it, and filter in a SELECT around.")
        arguments = ", ".join(map(self.identity if name == "count" else self.sql, parts))
        # So that the same data gives the same list.
        order = f" ORDER BY {arguments}" if name == "list" and len(parts) == 1 else ""
        return f"{name}({'DISTINCT ' * call.distinct}{arguments}{order})"

    def _of(self, variable: Variable) -> Properties:
        if variable not in self._properties:
            domain = self._domains[variable]
            self._properties[variable] = Properties(self._setting.graph, variable, domain)
        return self._properties[variable]
