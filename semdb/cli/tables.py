"""Commands that load tables, and show or state how they fit together."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import semdb
from semdb.cli.options import formatted, reading
from semdb.cli.program import main, open_source, open_to_change, open_to_read
from semdb.cli.terminal import show


@main.command()
@click.argument("database")
@click.argument("files", nargs=-1, required=True)
@click.option("--name", help="The table's name, for a file of one table.")
@click.option("--if-exists", type=click.Choice(["error", "replace", "append"]), default="error")
@click.option("--triples", is_flag=True, help="Read the files as head, relation, tail.")
@click.option("--labels", help="A file that names the entities of the triples.")
@reading
@formatted
def load(database: str, files: tuple[str, ...], format: str, **options: Any) -> None:
    """Add the tables of FILES to a DuckDB file, which is made if need be."""
    import pyarrow as pa

    from semdb.tables.sources import check_database_name

    path, loaded = Path(database).expanduser(), []
    if is_new := not path.exists():
        check_database_name(path)
    try:
        with semdb.connect(database) if is_new else open_to_change(database) as db:
            for file in files:
                loaded.append(db.load(file, **options).arrow())
    finally:
        # Each file is a transaction of its own, so those before a failure are in, and are listed.
        if loaded:
            show(semdb.Result(pa.concat_tables(loaded)), format)
        elif is_new:
            path.unlink(missing_ok=True)


@main.command()
@click.argument("source")
@click.argument("table", required=False)
@reading
@formatted
def describe(source: str, table: str | None, format: str, **options: Any) -> None:
    """List the columns with their roles, keys, links and gaps."""
    with open_to_read(source, **options) as db:
        show(db.describe(table), format)


@main.command()
@click.argument("database")
@click.argument("column")
@click.argument("parent")
def link(database: str, column: str, parent: str) -> None:
    """State that COLUMN names rows of PARENT (towers.site sites.code), or of 'none'."""
    with open_to_change(database) as db:
        db.link(column, None if parent.lower() == "none" else parent)


@main.command()
@click.argument("database")
@click.argument("column")
@click.argument("role")
def role(database: str, column: str, role: Any) -> None:
    """State the ROLE of a COLUMN: towers.zone category."""
    with open_to_change(database) as db:
        db.role(column, role)


@main.command()
@click.argument("source")
@reading
@formatted
def triples(source: str, format: str, **options: Any) -> None:
    """List the tables as head, relation, tail."""
    with open_to_read(source, **options) as db:
        show(db.triples(), format)


@main.command()
@click.argument("source")
@click.argument("path")
@reading
def save(source: str, path: str, **options: Any) -> None:
    """Keep a SOURCE as a new DuckDB file."""
    with open_source(source, **options) as db:
        db.save(path)
