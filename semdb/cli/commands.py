"""The commands and their options."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import semdb
from semdb.cli.terminal import Program, note, show

if TYPE_CHECKING:
    from semdb.backfill.report import Report

Command = Callable[..., None]


def _options(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


class _Confidence(click.ParamType):
    name = "0..1|none"

    def convert(self, value: Any, param: Any, context: Any) -> float | None:
        return None if str(value).lower() == "none" else click.FLOAT(value, param, context)


formatted = click.option(
    "--format", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)
space = click.option("--space", help="A sentence-transformers name or folder, or word vectors.")
learning = _options(space, click.option("--store", help="Where to keep what is learned."))
reading = _options(
    click.option("--encoding", help="Of a text file, where it cannot be told."),
    click.option("--delimiter", help="Of a text file: one character, or 'tab'."),
    click.option("--decimal", help="The decimal mark, '.' or ','."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option("--header-row", type=int, help="The row of column names; 0 for none."),
)
tolerance = click.option(
    "--tolerance", type=float, help="How near a number, or in days a date, must be."
)
terms = _options(
    click.option("--min-confidence", type=_Confidence(), default=0.8, show_default=True),
    tolerance,
    click.option("--all-gaps", is_flag=True, help="Also fill cells that may not apply."),
)


def _open(source: str, **options: Any) -> semdb.Database:
    # A mistyped name must not become a new, empty database.
    if source != ":memory:" and not Path(source).expanduser().exists():
        raise semdb.Error(f"There is no file or folder {source}. `semdb load` makes a database.")
    return semdb.connect(source, **options)


def _open_to_change(database: str, **options: Any) -> semdb.Database:
    from semdb.tables.sources import is_database

    if not is_database(database) and Path(database).expanduser().exists():
        raise semdb.Error(
            f"{database} is no DuckDB file, and semdb changes no other kind. Make one with "
            f"`semdb load NAME.duckdb {database}`, or get a filled copy with `semdb fill`."
        )
    return _open(database, **options)


def _report(report: Report, format: str) -> None:
    if format != "table" or (report.dry_run and report.filled):
        show(report.cells, format)
        note(str(report))
    else:
        click.echo(report)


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


@main.command()
@click.argument("database")
@click.argument("files", nargs=-1, required=True)
@click.option("--name", help="The table's name, for a file of one table.")
@click.option("--if-exists", type=click.Choice(["error", "replace", "append"]), default="error")
@reading
@formatted
def load(database: str, files: tuple[str, ...], format: str, **options: Any) -> None:
    """Add the tables of FILES to a DuckDB file, which is made if need be."""
    from semdb.result import Result

    is_new = not Path(database).expanduser().exists()
    with semdb.connect(database) if is_new else _open_to_change(database) as db:
        show(Result.stacked([db.load(file, **options) for file in files]), format)


@main.command()
@click.argument("source")
@reading
@formatted
def describe(source: str, format: str, **options: Any) -> None:
    """List the columns with their roles, keys, links and gaps."""
    with _open(source, **options) as db:
        show(db.describe(), format)


@main.command()
@click.argument("database")
@click.argument("column")
@click.argument("parent")
def link(database: str, column: str, parent: str) -> None:
    """State that COLUMN names rows of PARENT: towers.site sites.code. 'none' says it names none."""
    with _open_to_change(database) as db:
        db.link(column, None if parent.lower() == "none" else parent)


@main.command()
@click.argument("database")
@click.argument("column")
@click.argument("role")
def role(database: str, column: str, role: Any) -> None:
    """State the ROLE of a COLUMN: towers.zone category."""
    with _open_to_change(database) as db:
        db.role(column, role)


@main.command()
@click.argument("source")
@reading
@formatted
def triples(source: str, format: str, **options: Any) -> None:
    """List the tables as head, relation, tail."""
    with _open(source, **options) as db:
        show(db.triples(), format)


@main.command()
@click.argument("source")
@click.argument("query")
@learning
@reading
@formatted
def sql(source: str, query: str, format: str, **options: Any) -> None:
    """Run a QUERY, which may use PREDICT. '-' reads it from standard input."""
    with _open(source, **options) as db:
        result = db.sql(click.get_text_stream("stdin").read() if query == "-" else query)
    show(result, format)
    if result.rests_on_predictions:
        note(result.explain())


@main.command()
@click.argument("file")
@click.option("-o", "--out", required=True, help="The new file, of the same format.")
@click.option("--column", "columns", multiple=True, help="May be repeated. Default: all.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
@terms
@space
@reading
@formatted
def fill(
    file: str,
    out: str,
    columns: tuple[str, ...],
    min_confidence: float | None,
    tolerance: float | None,
    all_gaps: bool,
    format: str,
    **options: Any,
) -> None:
    """Write a copy of FILE with its gaps filled and their confidence beside them."""
    from semdb.backfill.proposals import Terms
    from semdb.filling import fill_file

    reports = fill_file(file, out, columns, Terms(min_confidence, tolerance, all_gaps), **options)
    for report in reports:
        if len(reports) > 1:
            note(f"{report.table}:")
        _report(report, format)
    note(f"Wrote {out}")


@main.command()
@click.argument("source")
@click.argument("table")
@click.argument("column")
@tolerance
@learning
@reading
@formatted
def evaluate(
    source: str, table: str, column: str, tolerance: float | None, format: str, **options: Any
) -> None:
    """Say how well a COLUMN can be filled."""
    with _open(source, **options) as db:
        evaluation = db.evaluate(table, column, tolerance=tolerance)
    if format == "csv":
        show(evaluation.by_confidence(), format)
    else:
        click.echo(json.dumps(vars(evaluation)) if format == "json" else evaluation)


@main.command()
@click.argument("database")
@click.argument("table")
@click.argument("columns", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="List what would be written, and write nothing.")
@terms
@learning
@formatted
def backfill(
    database: str,
    table: str,
    columns: tuple[str, ...],
    space: str,
    store: str,
    format: str,
    **how: Any,
) -> None:
    """Write predictions into the gaps of COLUMNS, or of '*'."""
    with _open(database, space=space, store=store) as db:
        _report(db.backfill(table, "*" if columns == ("*",) else columns, **how), format)


@main.command()
@click.argument("database")
@formatted
def history(database: str, format: str) -> None:
    """List the backfill runs."""
    with _open(database) as db:
        show(db.history(), format)


@main.command()
@click.argument("database")
@click.argument("run", type=int, required=False)
def confirm(database: str, run: int | None) -> None:
    """Accept a RUN, by default the latest, as recorded values."""
    with _open_to_change(database) as db:
        db.confirm(run)


@main.command()
@click.argument("database")
@click.argument("run", type=int, required=False)
@formatted
def undo(database: str, run: int | None, format: str) -> None:
    """Take back a RUN, by default the latest, and list any cells that are kept."""
    with _open_to_change(database) as db:
        undone = db.undo(run)
    if undone.kept or format != "table":
        show(undone.kept_cells, format)
    click.echo(undone, err=format != "table")


@main.command()
@click.argument("database")
@click.option("--store", help="Where what is learned was kept.")
def forget(database: str, store: str | None) -> None:
    """Erase the log and all that was learned. No backfill can be undone afterwards."""
    with _open_to_change(database, store=store) as db:
        db.forget()


@main.command()
@click.argument("source")
@click.argument("path")
@reading
def save(source: str, path: str, **options: Any) -> None:
    """Keep a SOURCE as a new DuckDB file."""
    with _open(source, **options) as db:
        db.save(path)
