"""An empty result is no error, but a misspelt name or a reversed arrow should not pass for one."""

from __future__ import annotations

from semdb.graph.nodes import is_among
from semdb.match.domains import Domains
from semdb.match.setting import Setting
from semdb.match.syntax.tree import EQUAL, Constant, Expression, Operation, Parameter, Property
from semdb.match.writer import Writer


def warn_of_value(setting: Setting, domains: Domains, condition: Expression) -> None:
    """If the condition asks for a name, or other value, that none of its variable's nodes has."""
    if not (isinstance(condition, Operation) and condition.template == EQUAL):
        return
    read, value = condition.parts
    if not (isinstance(read, Property) and isinstance(value, Constant | Parameter)):
        return
    if (node := read.variable).is_edge:
        return
    graph, kinds = setting.graph, domains[node]
    akin = frozenset().union(*(graph.nodes.kinds_in(*held) for held in graph.nodes.holders(kinds)))
    writer = Writer(setting, domains | {node: akin})
    has, wanted = (f"CAST({writer.sql(part)} AS VARCHAR)" for part in condition.parts)
    near = setting.bind(f"""
        SELECT DISTINCT {writer.sql(condition)} AS same, {is_among("m.node", kinds)} AS fits,
            jaro_winkler_similarity(lower({has}), lower({wanted})) AS likeness,
            {has}, {wanted}, {graph.label_sql("m.node")}
        FROM (SELECT node, node AS {node.column} FROM {graph.nodes.of(akin)}) m {writer.joins()}
        WHERE same OR (fits AND likeness NOTNULL) ORDER BY ALL DESC LIMIT 3""").fetchall()
    if not near:
        return
    same, fits, _, _, name, label = near[0]
    if not same:
        offer = ", ".join(f"{row[3]!r:.60}" for row in near)
        setting.warn(f"No node there has the {read.name} {name!r:.60}. The nearest are {offer}.")
    elif not fits:
        setting.warn(
            f"{name!r:.60} has the label {label}, where the pattern needs "
            f"{' or '.join(graph.labels(kinds))}. Check its arrows."
        )
