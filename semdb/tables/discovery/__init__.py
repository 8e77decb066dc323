"""Discovers keys, links and roles. What was stated comes first, then what was declared."""

from __future__ import annotations

import hashlib
from collections.abc import Collection

from semdb.tables.connection import Connection
from semdb.tables.discovery.catalog import Catalog, Claim, definitions, read_catalog
from semdb.tables.discovery.keys import Key, best_key, composite_key, single_key
from semdb.tables.discovery.links import composite_links, single_links, without_echoes
from semdb.tables.discovery.profiles import Profile, TableProfile, profile_tables
from semdb.tables.discovery.roles import own_role
from semdb.tables.quoting import quote
from semdb.tables.schema import Column, Link, Role, Schema, Table
from semdb.tables.types import kind_of

__all__ = ["discover", "fingerprint", "has_true_types"]

Tables = dict[str, TableProfile]


def discover(connection: Connection, only: Collection[str] | None = None) -> Schema:
    """With `only`, as if the database had no other tables than those, named in lower case."""
    catalog = read_catalog(connection, only)
    tables = profile_tables(connection, catalog.tables)
    for name, table in tables.items():
        for column in table.columns.values():
            column.stated = catalog.roles.get((name, column.name.text))
            column.role = column.stated or own_role(column)
    profiles = list(tables.values())
    declared = _declared_keys(catalog, tables)

    claimed = [link for c in catalog.claims if (link := _claimed_link(c, tables, declared))]
    links = _admit(claimed + single_links(profiles), catalog)
    links = _admit(links + _composite_links(profiles, declared, links), catalog)
    links = without_echoes(links)

    links.sort(key=lambda link: (link.table, len(link.columns), link.columns, link.parent))
    described = (_table(table, declared.get(name, ()), links) for name, table in tables.items())
    return Schema(tuple(described), tuple(links))


def fingerprint(connection: Connection) -> str:
    """A digest of all that `discover` depends on. The order of rows does not matter."""
    catalog = read_catalog(connection)
    contents = []
    for table in catalog.tables:
        cells = ", ".join(
            quote(name) + " IS NULL" * (kind_of(type) == "other")
            for name, type in table.types.items()
        )
        # Hashed twice, so that values which trade rows do not cancel out in the sum.
        contents += connection.rows(f"SELECT count(*), sum(hash(hash({cells}))) FROM {table.sql}")
    return hashlib.sha256(repr((catalog, contents)).encode()).hexdigest()


def has_true_types(connection: Connection, schema: Schema) -> bool:
    """Types go into SQL as they are, so those of a stored schema are not taken on trust."""
    true = {type for table in definitions(connection)[0] for type in table.types.values()}
    return all(column.type in true for table in schema.tables for column in table.columns)


def _declared_keys(catalog: Catalog, tables: Tables) -> dict[str, Key]:
    return {
        claim.table: claim.columns
        for claim in catalog.claims
        if claim.origin == "declared"
        and claim.parent is None
        and all(tables[claim.table].columns[name].complete for name in claim.columns)
        and tables[claim.table].unique(claim.columns)
    }


def _claimed_link(claim: Claim, tables: Tables, keys: dict[str, Key]) -> Link | None:
    if claim.parent is None:
        return None
    targets = claim.parent_columns or keys.get(claim.parent, ())
    if len(targets) != len(claim.columns) or not tables[claim.parent].unique(targets):
        return None
    if (claim.table, claim.columns) == (claim.parent, targets):
        return None
    return Link(claim.table, claim.columns, claim.parent, targets, claim.origin)


def _admit(links: list[Link], catalog: Catalog) -> list[Link]:
    """The first link from each set of columns, unless the user has ruled it out."""
    rejected = [c for c in catalog.claims if c.origin == "stated" and c.parent is None]
    admitted: dict[tuple[str, frozenset[str]], Link] = {}
    for link in links:
        columns = frozenset(link.columns)
        roles = {catalog.roles.get((link.table, name)) for name in columns} - {None, "identifier"}
        if "ignore" in roles or (roles and link.origin == "discovered"):
            continue
        if link.origin == "stated" or not any(
            claim.table == link.table and columns.issuperset(claim.columns) for claim in rejected
        ):
            admitted.setdefault((link.table, columns), link)
    return list(admitted.values())


def _composite_links(
    tables: list[TableProfile], declared: dict[str, Key], links: list[Link]
) -> list[Link]:
    found = []
    for table in tables if len(tables) > 1 else ():
        linking, targets = _ends(table, links)
        key = declared.get(table.definition.name) or single_key(table, linking, targets)
        # A row number may stand beside the combination by which other tables know the rows.
        if not key or (len(key) == 1 and table.columns[key[0]].name.generic and key not in targets):
            key = composite_key(table, linking)
        if len(key) > 1 and not linking.issuperset(table.columns):
            found += composite_links(tables, table, key)
    # A table that holds nothing but links has nothing to look up.
    bare = {t.definition.name for t in tables if _ends(t, links + found)[0].issuperset(t.columns)}
    return [link for link in found if link.parent not in bare]


def _ends(table: TableProfile, links: list[Link]) -> tuple[set[str], list[Key]]:
    """The table's columns that are part of a link, and the combinations that links point to."""
    name = table.definition.name
    linking = {column for link in links if link.table == name for column in link.columns}
    return linking, [link.parent_columns for link in links if link.parent == name]


def _table(table: TableProfile, declared: Key, links: list[Link]) -> Table:
    linking, targets = _ends(table, links)
    key = declared or best_key(table, linking, targets)

    def role(column: Profile) -> Role:
        if column.name.text in linking and not column.stated:
            return "link"
        own = column.role
        # A key of words, such as a river's name, still says something as text.
        coded = own == "number" or own == "category" or (own == "text" and column.whole)
        identifies = (column.name.text,) in (key, *targets) and coded and not column.stated
        return "identifier" if identifies else own

    columns = (
        Column(name, c.type, role(c), c.filled, c.distinct, c.has_plus)
        for name, c in table.columns.items()
    )
    name, parts = table.definition.name, table.definition.parts
    return Table(name, parts, table.rows, tuple(columns), key, bool(declared))
