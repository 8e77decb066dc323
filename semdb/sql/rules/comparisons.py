"""Rule: a predicted category equals a text that differs from it only in case or outer spaces."""

from __future__ import annotations

from sqlglot import exp

from semdb.errors import Error
from semdb.plan import Path
from semdb.sql.rules.categories import Category
from semdb.sql.rules.forms import Forms
from semdb.sql.sources import body_of

_EQUALITIES = exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ


def compare_as_categories(forms: Forms) -> None:
    probes = forms.probes
    for test in list(forms.scopes.tree.find_all(*_EQUALITIES, exp.In, exp.Case)):
        operands, select = _operands(test), test.parent_select
        texts = [node for node in operands if probes.text(node) is not None]
        others = [node for node in operands if probes.text(node) is None]
        others = [node for node in others if not isinstance(node, exp.Null)]
        if not select or not texts or len(others) != 1:
            continue
        path = _path_behind(forms, select, others[0])
        if path and path.column.role in ("category", "text") and path.column.type == "VARCHAR":
            category = Category.at(forms.scopes.library, path)
            for text in texts:
                category.warn_if_unknown(probes, text)
            for node in others + texts:
                node.replace(category.comparable(node))


def _operands(test: exp.Expr) -> list[exp.Expr]:
    if isinstance(test, exp.Case):
        return [test.this, *(branch.this for branch in test.args["ifs"])] if test.this else []
    return [] if isinstance(test.parent, exp.Pivot) else list(test.iter_expressions())


def _path_behind(forms: Forms, select: exp.Select, value: exp.Expr) -> Path | None:
    """What a value is the prediction of, also through aliases and subqueries."""
    scopes = forms.scopes
    if not isinstance(value := value.unnest(), exp.Column):
        return None
    if "path" in value.meta:
        return value.meta["path"]()
    try:
        source = scopes.find([select], value.table, value.name)
    except Error:
        return None  # ambiguous, as DuckDB will say
    if source is None:
        named = [i.this for i in select.expressions if i.alias.lower() == value.name.lower()]
        return named[0].meta["path"]() if named and "path" in named[0].meta else None
    if completed := forms.completed_column(source, value.name):
        return completed.meta["path"]()
    body, place = body_of(source), scopes.place(source, value.name)
    while isinstance(body, exp.SetOperation):
        body = body.this.unnest()
    if isinstance(body, exp.Select) and place is not None and (outputs := scopes.outputs(body)):
        return _path_behind(forms, body, outputs[place][1])
    return None
