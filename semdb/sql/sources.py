"""The parts of a query that rows come from."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from semdb.sql.nodes import CLAUSE, name_of


def sources(select: exp.Select) -> list[exp.Expr]:
    """What a SELECT reads from, also within bracketed joins."""

    def within(node: exp.Expr) -> Iterator[exp.Expr]:
        bracketed = isinstance(node, exp.Subquery) and not isinstance(node.unnest(), exp.Query)
        if bracketed and not node.alias:
            yield from within(node.this)
        elif not is_clause(node):
            yield node
        for join in node.args.get("joins") or []:
            yield from within(join.this)

    parts = [select.args.get("from_"), *(select.args.get("joins") or [])]
    return [source for part in parts if part for source in within(part.this)]


def visible_from(node: exp.Expr) -> Iterator[exp.Select]:
    select = node.parent_select
    while select:
        yield select
        select = select.parent_select


def alias_of(source: exp.Expr) -> str:
    return source.alias or (source.name if isinstance(source, exp.Table) else "")


def column_of(source: exp.Expr, name: str) -> exp.Column:
    return exp.column(name, alias_of(source) or None, quoted=True)


def stars(select: exp.Select, source: exp.Expr) -> list[exp.Star]:
    """The stars of a SELECT that take in the columns of one of its sources."""
    found = []
    for star in select.find_all(exp.Star):
        qualifier = star.parent.table if isinstance(star.parent, exp.Column) else ""
        if star.parent_select is select and not _counts_rows(star) and not only_filters(source):
            found += [star] * (qualifier.lower() in ("", alias_of(source).lower()))
    return found


def is_wide(item: exp.Expr) -> bool:
    """Whether an item of a SELECT may stand for several columns."""
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query))
    return any(isinstance(n, exp.Columns | exp.Star) and not _counts_rows(n) for n in nodes)


def _counts_rows(node: exp.Expr) -> bool:
    return isinstance(node, exp.Star) and bool(node.parent and name_of(node.parent) == "count")


def only_filters(source: exp.Expr) -> bool:
    return isinstance(source.parent, exp.Join) and source.parent.kind in ("SEMI", "ANTI")


def is_clause(source: exp.Expr) -> bool:
    return isinstance(source, exp.Table) and name_of(source.this) == CLAUSE


def is_named(source: exp.Expr) -> bool:
    return isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)


def merges_rows(select: exp.Select) -> bool:
    distinct = select.args.get("distinct")
    return bool(select.args.get("group") or (distinct and not distinct.args.get("on")))


def using(join: exp.Join, name: str) -> set[str]:
    natural = {name.lower()} if join.method == "NATURAL" else set()
    return natural | {column.name.lower() for column in join.args.get("using") or []}


def shared(select: exp.Select, name: str) -> set[str]:
    return {found for join in select.args.get("joins") or [] for found in using(join, name)}


def cte_of(source: exp.Expr) -> exp.CTE | None:
    if not is_named(source) or source.text("db"):
        return None
    inside, node = None, source.parent
    while node:
        inside = node if isinstance(node, exp.CTE) else inside
        with_ = node.args.get("with_")
        for cte in with_.expressions if with_ else []:
            if cte is inside and not (with_ and with_.recursive):
                break
            if cte.alias.lower() == source.name.lower():
                return cte
        node = node.parent
    return None


def body_of(source: exp.Expr) -> exp.Expr | None:
    """The query behind a subquery or CTE."""
    holder = cte_of(source) or source
    if isinstance(holder, exp.Subquery | exp.Lateral | exp.CTE) and not source.args.get("pivots"):
        body = holder.this.unnest()
        return body if isinstance(body, exp.Query) else None
    return None


def branches(query: exp.Expr) -> list[exp.Expr]:
    """The queries that UNION ALL stacks by position, or else the query itself."""
    if isinstance(query, exp.Union) and not (query.args["distinct"] or query.args.get("by_name")):
        return [*branches(query.left.unnest()), *branches(query.right.unnest())]
    return [query]


def replace_source(source: exp.Expr, query: exp.Expr, columns: list[str]) -> exp.Subquery:
    """Puts a subquery in a source's place, under its alias and with what was attached to it."""
    name = exp.to_identifier(alias_of(source), quoted=True) if alias_of(source) else None
    names = [exp.to_identifier(column, quoted=True) for column in columns]
    subquery = exp.Subquery(this=query, alias=name and exp.TableAlias(this=name, columns=names))
    for attached in ("joins", "pivots", "sample"):
        subquery.set(attached, source.args.get(attached))
        source.set(attached, None)
    # A subquery has no schema to be qualified by.
    for column in source.parent_select.find_all(exp.Column) if source.parent_select else ():
        if (column.db.lower(), column.table) == (source.text("db").lower() or "main", source.name):
            column.set("db", None)
            column.set("catalog", None)
    return source.replace(subquery)
