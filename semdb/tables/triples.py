"""The tables as a graph: head, relation, tail."""

from collections.abc import Callable, Sequence

from semdb.tables.quoting import literal, quote
from semdb.tables.schema import Link, Schema, Table
from semdb.tables.types import as_text

Source = Callable[[Table], str]

EDGE_COLUMNS = ("head", "relation", "tail")
ENTITY_LABELS, RELATION_LABELS = "entity_labels", "relation_labels"

_NOTHING = (
    "SELECT NULL::VARCHAR AS head, NULL::VARCHAR AS relation, NULL::VARCHAR AS tail WHERE false"
)


def triples_sql(schema: Schema, source: Source = lambda table: table.sql) -> str:
    """One query for all the triples. `source` gives a table's rows: a name or `(SELECT ...)`."""
    queries = [query for table in schema.tables for query in _triples(schema, table, source)]
    return "\nUNION ALL ".join([_NOTHING, *queries])


def entity_sql(table: Table, alias: str) -> str:
    """A row's name: `towers/17`, `lines/8/2`, or without a key `notes/#` and a digest of it."""
    if not table.key:
        content = ", ".join(f"{alias}.{quote(c.name)}" for c in table.columns if c.role != "ignore")
        return f"{literal(table.name + '/#')} || left(md5(row({content})::VARCHAR), 16)"
    parts = [cell_text(table, alias, name) for name in table.key]
    if len(parts) > 1:
        # Escaped, so that ('a/b', 'c') and ('a', 'b/c') stay two rows.
        parts = [f"replace(replace({part}, '%', '%25'), '/', '%2F')" for part in parts]
    return " || '/' || ".join([literal(table.name), *parts])


def is_edge_table(table: Table) -> bool:
    return all(map(table.find, EDGE_COLUMNS))


def is_label_table(table: Table) -> bool:
    return table.name.lower() in (ENTITY_LABELS, RELATION_LABELS) and bool(table.find("id"))


def cell_text(table: Table, alias: str, name: str) -> str:
    return as_text(f"{alias}.{quote(name)}", table.column(name).type)


def link_name(table: Table, columns: Sequence[str]) -> str:
    return f"{table.name}.{'+'.join(columns)}"


def junction_ends(schema: Schema, table: Table) -> list[Link]:
    """The two links of a table whose rows connect pairs, in the order of its columns."""
    links = schema.links_from(table.name)
    ends = [a for a in links if not any(set(a.columns) < set(b.columns) for b in links)]
    between_edges = any(is_edge_table(schema.table(end.parent)) for end in ends)
    if len(ends) != 2 or schema.links_to(table.name) or between_edges:
        return []
    keyed_by_pair = set(table.key) == {name for end in ends for name in end.columns}
    others = [c for c in table.columns if c.role not in ("link", "ignore")]
    if not (keyed_by_pair or all((c.name,) == table.key for c in others)):
        return []
    names = [column.name for column in table.columns]
    return sorted(ends, key=lambda link: sorted(map(names.index, link.columns)))


def _triples(schema: Schema, table: Table, source: Source) -> list[str]:
    links = schema.links_from(table.name)

    def joined(link: Link, alias: str) -> str:
        parent = source(schema.table(link.parent))
        return f"JOIN {parent} AS {alias} ON {schema.join(link, 'child', alias)}"

    rows = f"FROM {source(table)} AS child"
    if is_label_table(table) or (is_edge_table(table) and table.find("confidence")):
        return []
    if is_edge_table(table):
        cells = [cell_text(table, "child", name) for name in EDGE_COLUMNS]
        return [f"SELECT {', '.join(cells)} {rows} WHERE {' NOTNULL AND '.join(cells)} NOTNULL"]
    bare = all(column.role in ("link", "ignore") for column in table.columns)
    if bare and (ends := junction_ends(schema, table)):
        first, second = ends
        head = entity_sql(schema.table(first.parent), "a")
        tail = entity_sql(schema.table(second.parent), "b")
        joins = f"{joined(first, 'a')} {joined(second, 'b')}"
        return [f"SELECT {head}, {literal(table.name)}, {tail} {rows} {joins}"]

    head = entity_sql(table, "child")
    queries = [
        f"SELECT {head}, {_relation(table, link.columns)},"
        f" {entity_sql(schema.table(link.parent), 'parent')} {rows} {joined(link, 'parent')}"
        for link in links
    ]
    facts = [
        f"({_relation(table, [c.name])}, {cell_text(table, 'child', c.name)})"
        for c in table.columns
        if c.role not in ("link", "ignore") and (c.name,) != table.key
    ]
    if facts:
        unnested = f"SELECT {head} AS head, unnest([{', '.join(facts)}]) AS fact {rows}"
        queries.append(f"SELECT head, fact[1], fact[2] FROM ({unnested}) WHERE fact[2] IS NOT NULL")
    return queries


def _relation(table: Table, columns: Sequence[str]) -> str:
    return literal(link_name(table, columns))
