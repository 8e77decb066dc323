"""Rule: columns get their names while they still read as the user wrote them."""

from __future__ import annotations

import duckdb
from sqlglot import exp

from semdb.errors import Error
from semdb.sql.nodes import CLAUSE, calls_to, name_of, write
from semdb.sql.sources import is_wide


def name_columns(tree: exp.Expr, forms: frozenset[str]) -> None:
    for select in tree.find_all(exp.Select):
        for item in list(select.expressions):
            if isinstance(item, exp.Alias | exp.Column | exp.PositionalColumn) or is_wide(item):
                continue
            if name_of(item) in forms and item.expressions:
                name = _form_name(item)
            else:
                name = _duckdb_name(item.meta.get("text", ""))
            if not name and not calls_to({*forms, CLAUSE}, item):
                continue
            name = name or item.meta.get("text", write(item)).strip()
            alias = exp.Alias(alias=exp.to_identifier(name, quoted=True))
            item.replace(alias)
            alias.set("this", item)


def path_names(node: exp.Expr) -> list[str]:
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return [*path_names(node.this), node.expression.name]
    if isinstance(node, exp.Column) and not node.is_star:
        return [part.name for part in node.parts]
    hint = " Names go in double quotes, or none." if node.is_string else ""
    raise Error(f"Only a column or a path can be predicted, and {write(node)} is computed.{hint}")


def _form_name(call: exp.Expr) -> str:
    """`condition`, `condition_confidence` and so on."""
    form = name_of(call)
    if form == "similarity":
        return form
    suffix = {"predict": "", "predict_range": "_range"}.get(form, f"_{form}")
    return path_names(call.expressions[0])[-1] + suffix


def _duckdb_name(text: str) -> str:
    try:
        return duckdb.SQLExpression(text).get_name()
    except duckdb.Error:  # it has the PREDICT clause, or names a window
        return ""
