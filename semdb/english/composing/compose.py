"""From clauses to a query."""

from __future__ import annotations

from dataclasses import replace

from semdb.english.composing import (
    denials,
    figures,
    filters,
    implied,
    misfits,
    outputs,
    ranking,
    regrouping,
    things,
    wording,
)
from semdb.english.composing.draft import Draft, Options
from semdb.english.joins import Tree
from semdb.english.meaning import Field, Query
from semdb.english.parsing.clauses import Each, Rival
from semdb.english.parsing.search import MOST_TABLES, tree_features


def compose(draft: Draft) -> Query:
    misfits.check(draft)
    regrouping.regroup(draft)
    implied.supply(draft)
    draft.note(*wording.features(draft))
    draft.links = draft.choose(_trees(draft)).links
    filters.close_rivals(draft)
    ranking.sum_children(draft)
    groups = tuple(dict.fromkeys(part.noun for part in draft.of_kind(Each) if part.noun))
    query = ranking.rank(draft, Query(outputs.asked_for(draft), draft.links, groups=groups))
    denials.close(draft)
    denials.exclude_the_rest(draft)
    query = replace(query, where=filters.connected(draft, draft.parts))
    for step in (outputs.sort, figures.group, things.require, outputs.make_distinct):
        query = step(draft, query)
    draft.note(*outputs.features(draft, query))
    return query


def _trees(draft: Draft) -> Options[Tree]:
    catalog = draft.catalog
    operands = [test.operand for part in draft.parts for test in part.tests]
    others = [operand.field if isinstance(operand, Rival) else operand for operand in operands]
    tables = {part.home for part in draft.parts} - {""}
    tables |= {other.home for other in others if isinstance(other, Field)}
    said = {part.term for part in draft.parts}
    for tree in catalog.joins.trees(frozenset(tables)) if 0 < len(tables) <= MOST_TABLES else ():
        features = list(tree_features(len(tree.links), tree.siblings))
        for link in tree.links:
            column = catalog.field(link.table, link.columns[0])
            role = set(catalog.profile(column).words) - {*catalog.table_words[link.parent], "id"}
            features += ["join by a link that is named"] * (column in said or draft.is_echoed(role))
        for table in {end for link in tree.links for end in (link.table, link.parent)} - tables:
            is_echoed = draft.is_echoed(catalog.table_words[table])
            features.append(f"join through a table, echoed: {is_echoed}")
        yield tree, tuple(sorted(features))
