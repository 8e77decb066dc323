"""The program that the commands belong to, and how they open a database."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import semdb
from semdb.cli.terminal import Program


@click.group(cls=Program)
@click.version_option(semdb.__version__, prog_name="semdb")
def main() -> None:
    """Fill in what your tables are missing, and know how sure each answer is.

    A SOURCE is a DuckDB, CSV, TSV, Excel, Parquet, JSON or SQLite file, or a folder of them.
    """


@main.command()
def demo() -> None:
    """Tell the story of a utility's register of towers."""
    from semdb.demo.story import tell

    tell(click.echo)


def open_source(source: str, **options: Any) -> semdb.Database:
    # A mistyped name must not become a new, empty database.
    if source != ":memory:" and not Path(source).expanduser().exists():
        raise semdb.Error(f"There is no file or folder {source}. `semdb load` makes a database.")
    return semdb.connect(source, **options)


def open_to_read(source: str, **options: Any) -> semdb.Database:
    """So that other programs may read the file meanwhile."""
    return open_source(source, read_only=source != ":memory:", **options)


def open_to_change(database: str, **options: Any) -> semdb.Database:
    from semdb.tables.sources import is_database

    if not is_database(database) and Path(database).expanduser().exists():
        raise semdb.Error(
            f"{database} is no DuckDB file, and semdb changes no other kind. Make one with "
            f"`semdb load NAME.duckdb {database}`, or get a filled copy with `semdb fill`."
        )
    return open_source(database, **options)


def examples_in(file: str | None, **reading: Any) -> semdb.Result | None:
    if file is None:
        return None
    with semdb.connect() as source:
        source.load(file, "examples", **reading)
        return source.sql("FROM examples")
