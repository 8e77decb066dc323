"""An empty result is no error, but a misspelt name or a reversed arrow should not pass for one."""

from __future__ import annotations

from semdb.graph.nodes import is_among
from semdb.match.domains import Domains
from semdb.match.setting import Setting
from semdb.match.syntax.tree import EQUAL, Constant, Expression, Operation, Parameter, Property
from semdb.match.writer import Writer


def warn_of_name(setting: Setting, domains: Domains, condition: Expression) -> None:
    """If the condition asks for a name or an id that none of its variable's nodes has."""
    if not (isinstance(condition, Operation) and condition.template == EQUAL):
        return
    read, value = condition.parts
    if not (isinstance(read, Property) and isinstance(value, Constant | Parameter)):
        return
    graph, what, kinds = setting.graph, read.name.lower(), domains[read.variable]
    if read.variable.is_edge or what not in ("name", "id"):
        return
    akin = [kind for holder in graph.nodes.holders(kinds) for kind in graph.nodes.kinds_in(*holder)]
    wanted = f"CAST({Writer(setting, domains).sql(value)} AS VARCHAR)"
    near = setting.bind(f"""
        SELECT DISTINCT {what} = {wanted} AS same, {is_among("node", kinds)} AS fits,
            jaro_winkler_similarity(lower({what}), lower({wanted})) AS likeness,
            {what}, {wanted}, {graph.label_sql("node")}
        FROM {graph.nodes.of(akin)} WHERE same OR (fits AND likeness NOTNULL)
        ORDER BY ALL DESC LIMIT 3""").fetchall()
    if not near:
        return
    same, fits, _, _, name, label = near[0]
    if not same:
        offer = ", ".join(repr(row[3]) for row in near)
        setting.warn(f"No node there has the {what} {name!r}. The nearest are {offer}.")
    elif not fits:
        setting.warn(
            f"{name!r} has the label {label}, where the pattern needs "
            f"{' or '.join(graph.labels(kinds))}. Check its arrows."
        )
