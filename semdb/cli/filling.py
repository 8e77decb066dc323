"""Commands that write predictions, and take them back."""

from __future__ import annotations

import json
from typing import Any

import click

import semdb
from semdb.cli.options import (
    LEARNING,
    TAKES_DASHES,
    formatted,
    learning,
    reading,
    space,
    terms,
    tolerance,
)
from semdb.cli.program import main, open_source, open_to_change, open_to_read
from semdb.cli.terminal import note, show, show_reports


@main.command()
@click.argument("file")
@click.option("-o", "--out", required=True, help="The new file, of the same format.")
@click.option("--column", "columns", multiple=True, help="May be repeated. Default: all.")
@click.option("--role", "roles", nargs=2, multiple=True, help="COLUMN ROLE, as in zone category.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
@terms
@space
@reading
@formatted
def fill(
    file: str,
    out: str,
    columns: tuple[str, ...],
    roles: tuple[tuple[str, str], ...],
    min_confidence: float | None,
    tolerance: float | None,
    all_gaps: bool,
    format: str,
    **options: Any,
) -> None:
    """Write a copy of FILE with its gaps filled and their confidence beside them."""
    from semdb.backfill.proposals import Terms
    from semdb.filling import fill_file

    when = Terms(min_confidence, tolerance, all_gaps, marked=True)
    reports = fill_file(
        file, out, () if "*" in columns else columns, when, roles=dict(roles), **options
    )
    show_reports(reports, format)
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
    with open_to_read(source, **options) as db:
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
@click.option("-o", "--out", help="Save a dry run's proposals as .xlsx or .csv, for `apply`.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
@terms
@learning
@formatted
def backfill(database: str, table: str, columns: tuple[str, ...], format: str, **how: Any) -> None:
    """Write predictions into the gaps of COLUMNS, or of '*'. A path adds its column."""
    from semdb.result.sheet import check_sheet

    options = {name: how.pop(name) for name in LEARNING}
    out, overwrite = how.pop("out"), how.pop("overwrite")
    if out and not how["dry_run"]:
        raise semdb.Error("--out saves the proposals of a dry run, so it needs --dry-run.")
    if out:
        check_sheet(out, overwrite)
    with (open_to_read if how["dry_run"] else open_source)(database, **options) as db:
        report = db.backfill(table, "*" if columns == ("*",) else columns, **how)
    if out and report.filled:
        report.save(out, overwrite=overwrite)
        click.echo(report)
        note(f"Wrote {out}. Delete lines or correct their value, then run `semdb apply`.")
    else:
        show_reports([report], format)


@main.command()
@click.argument("database")
@click.argument("file")
@reading
@formatted
def apply(database: str, file: str, format: str, **options: Any) -> None:
    """Write the reviewed proposals of FILE, and list any that are left."""
    with open_to_change(database) as db:
        applied = db.apply(file, **options)
    if applied.left or format != "table":
        show(applied.left_cells, format)
    click.echo(applied, err=format != "table")


@main.command()
@click.argument("database")
@formatted
def history(database: str, format: str) -> None:
    """List the backfill runs."""
    with open_to_read(database) as db:
        show(db.history(), format)


@main.command(context_settings=TAKES_DASHES)
@click.argument("database")
@click.argument("run", type=int, required=False)
def confirm(database: str, run: int | None) -> None:
    """Accept a RUN, by default the latest, as recorded values."""
    with open_to_change(database) as db:
        db.confirm(run)


@main.command(context_settings=TAKES_DASHES)
@click.argument("database")
@click.argument("run", type=int, required=False)
@formatted
def undo(database: str, run: int | None, format: str) -> None:
    """Take back a RUN, by default the latest, and list any cells that are kept."""
    with open_to_change(database) as db:
        undone = db.undo(run)
    if undone.kept or format != "table":
        show(undone.kept_cells, format)
    click.echo(undone, err=format != "table")


@main.command()
@click.argument("database")
@click.option("--store", help="Where what is learned was kept.")
def forget(database: str, store: str | None) -> None:
    """Erase the log and all that was learned. No backfill can be undone afterwards."""
    with open_to_change(database, store=store) as db:
        db.forget()
