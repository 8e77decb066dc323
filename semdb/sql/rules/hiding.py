"""Rule: whatever takes in a source's columns without naming them passes over the hidden ones."""

from __future__ import annotations

import re

from sqlglot import exp

from semdb.errors import Error
from semdb.sql.nodes import verbatim, write
from semdb.sql.scopes import Scopes
from semdb.sql.sources import alias_of, column_of, sources, stars, visible_from
from semdb.tables.quoting import literal, quote


def hide_columns(scopes: Scopes) -> None:
    for select in list(scopes.tree.find_all(exp.Select)):
        hiding = [(s, names) for s in sources(select) if (names := scopes.hidden.get(id(s)))]
        if not hiding:
            continue
        _name_positions(scopes, select)
        _spell_natural_joins(scopes, select)
        _filter_patterns(select, [name for _, names in hiding for name in names])
        for source, names in hiding:
            _pack_whole_rows(scopes, select, source)
            for star in stars(select, source):
                for name in names:
                    star.append("except_", column_of(source, name))


def _names(scopes: Scopes, source: exp.Expr) -> list[str]:
    if (names := scopes.names(source)) is None:
        raise Error(
            f"The columns of {alias_of(source) or 'a subquery'} cannot be told in advance. With "
            "predictions, name them instead of using NATURAL JOIN, a position or the whole row."
        )
    return names


def _substitute(node: exp.Expr, value: exp.Expr, name: str) -> None:
    is_output = node.arg_key == "expressions" and isinstance(node.parent, exp.Select)
    node.replace(exp.alias_(value, name, quoted=True) if is_output else value)


def _name_positions(scopes: Scopes, select: exp.Select) -> None:
    for node in list(select.find_all(exp.PositionalColumn)):
        # As a whole key of ORDER BY or GROUP BY, `#2` counts the SELECT's own columns.
        if node.parent_select is select and not isinstance(node.parent, exp.Ordered | exp.Group):
            every = [column_of(s, name) for s in sources(select) for name in _names(scopes, s)]
            if not 1 <= (place := int(node.name)) <= len(every):
                raise Error(f"There is no column #{place}, as there are only {len(every)}.")
            _substitute(node, every[place - 1], every[place - 1].name)


def _spell_natural_joins(scopes: Scopes, select: exp.Select) -> None:
    """Two readers of one CTE have the same hidden columns, which must not be joined on."""
    every = sources(select)
    for place, source in enumerate(every):
        join, hidden = source.parent, scopes.hidden.get(id(source), [])
        repeated = any(n in scopes.hidden.get(id(s), []) for s in every[:place] for n in hidden)
        if repeated and isinstance(join, exp.Join) and join.method == "NATURAL":
            earlier = {name.lower() for s in every[:place] for name in _names(scopes, s)}
            common = [name for name in _names(scopes, source) if name.lower() in earlier]
            join.set("method", None)
            join.set("using", [exp.to_identifier(name, quoted=True) for name in common])


def _filter_patterns(select: exp.Select, hidden: list[str]) -> None:
    for node in select.find_all(exp.Columns):
        chooser = node.this
        if node.parent_select is not select or isinstance(chooser, exp.Array) or chooser.is_star:
            continue
        wanted: exp.Expr
        if isinstance(chooser, exp.Lambda):
            name, wanted = write(chooser.expressions[0]), exp.paren(chooser.this)
        elif (alias := node.find_ancestor(exp.Alias)) and re.search(r"\\[1-9]", alias.alias):
            raise Error("COLUMNS cannot rename by groups beside predictions. Use a subquery.")
        else:
            name = quote("semdb name")
            wanted = exp.Anonymous(this="regexp_matches", expressions=[verbatim(name), chooser])
        shown = verbatim(f"{name} NOT IN ({', '.join(map(literal, hidden))})")
        condition = exp.And(this=shown, expression=wanted)
        node.set("this", exp.Lambda(this=condition, expressions=[verbatim(name)], colon=True))


def _pack_whole_rows(scopes: Scopes, select: exp.Select, source: exp.Expr) -> None:
    """A source's alias, where no column has that name, stands for its row as a struct."""
    for node in list(select.find_all(exp.Column)):
        if node.table or node.name.lower() != alias_of(source).lower():
            continue
        selects = list(visible_from(node))
        named = any(item.alias.lower() == node.name.lower() for item in select.expressions)
        if named or scopes.find(selects, "", node.name):
            continue
        if scopes.find(selects, node.name, "") is source:
            cells = (f"{literal(n)}: {write(column_of(source, n))}" for n in _names(scopes, source))
            _substitute(node, verbatim(f"{{{', '.join(cells)}}}"), node.name)
