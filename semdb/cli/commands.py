"""The commands and their options."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import click

import semdb
from semdb.cli.options import (
    LEARNING,
    entities,
    formatted,
    learning,
    reading,
    space,
    terms,
    tolerance,
)
from semdb.cli.prompt import converse
from semdb.cli.terminal import Program, note, show, show_reports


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


def _examples(file: str | None, **reading: Any) -> semdb.Result | None:
    if file is None:
        return None
    with semdb.connect() as source:
        source.load(file, "examples", **reading)
        return source.sql("FROM examples")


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
@click.option("--triples", is_flag=True, help="Read the files as head, relation, tail.")
@click.option("--labels", help="A file that names the entities of the triples.")
@reading
@formatted
def load(database: str, files: tuple[str, ...], format: str, **options: Any) -> None:
    """Add the tables of FILES to a DuckDB file, which is made if need be."""
    from semdb.result import Result

    path = Path(database).expanduser()
    is_new, loaded = not path.exists(), []
    try:
        with semdb.connect(database) if is_new else _open_to_change(database) as db:
            for file in files:
                loaded.append(db.load(file, **options))
    finally:
        # Each file is a transaction of its own, so those before a failure are in, and are listed.
        if loaded:
            show(Result.stacked(loaded), format)
        elif is_new:
            path.unlink(missing_ok=True)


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
    """State that COLUMN names rows of PARENT (towers.site sites.code), or of 'none'."""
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
        result = db.sql(sys.stdin.read() if query == "-" else query)
    show(result, format)
    if result.rests_on_predictions:
        note(result.explain())


@main.command()
@click.argument("source")
@click.argument("question", required=False)
@click.option("--predict/--no-predict", default=True, help="Go beyond the recorded values.")
@learning
@reading
@formatted
def ask(source: str, question: str | None, predict: bool, format: str, **options: Any) -> None:
    """Answer a QUESTION in English. Without one, open a prompt that takes English or SQL."""
    with _open(source, **options) as db:
        if question is None:
            converse(db, predict, format)
        else:
            show(db.ask(question, predict=predict), format)


@main.command()
@click.argument("database")
@click.argument("word")
@click.argument("meaning", required=False)
def synonym(database: str, word: str, meaning: str | None) -> None:
    """Make a WORD stand for a table, column, value or phrase. Without a MEANING, take it back."""
    with _open_to_change(database) as db:
        db.synonym(word, meaning)


@main.command()
@click.argument("database")
@click.argument("question")
@click.argument("query", required=False)
def correct(database: str, question: str, query: str | None) -> None:
    """Answer a QUESTION with this QUERY from now on. Without a QUERY, take that back."""
    with _open_to_change(database) as db:
        db.correct(question, query)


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

    when = Terms(min_confidence, tolerance, all_gaps, marked=True)
    reports = fill_file(file, out, columns, when, **options)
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
@click.option("-o", "--out", help="Save a dry run's proposals as .xlsx or .csv, for `apply`.")
@click.option("--overwrite", is_flag=True, help="Replace OUT if it exists.")
@terms
@learning
@formatted
def backfill(database: str, table: str, columns: tuple[str, ...], format: str, **how: Any) -> None:
    """Write predictions into the gaps of COLUMNS, or of '*'. A path adds its column."""
    options = {name: how.pop(name) for name in LEARNING}
    out, overwrite = how.pop("out"), how.pop("overwrite")
    if out and not how["dry_run"]:
        raise semdb.Error("--out saves the proposals of a dry run, so it needs --dry-run.")
    with _open(database, **options) as db:
        report = db.backfill(table, "*" if columns == ("*",) else columns, **how)
    if out:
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
    with _open_to_change(database) as db:
        applied = db.apply(file, **options)
    if applied.left or format != "table":
        show(applied.left_cells, format)
    click.echo(applied, err=format != "table")


@main.command()
@click.argument("database")
@click.argument("name")
@click.argument("pairs", required=False)
@click.option("--label", "labels", multiple=True, help="An allowed answer. May be repeated.")
@click.option("--predict", "heads", multiple=True, help="A head to try. May be repeated.")
@learning
@reading
@formatted
def teach(
    database: str,
    name: str,
    pairs: str | None,
    labels: tuple[str, ...],
    heads: tuple[str, ...],
    format: str,
    **how: Any,
) -> None:
    """Teach the relation NAME from PAIRS, a file of two columns with a header, or from labels."""
    options = {key: how.pop(key) for key in LEARNING}
    examples = _examples(pairs, **how)
    with _open_to_change(database, **options) as db:
        relation = db.teach(name, examples, labels=labels or None)
        if heads:
            show(relation.predict(heads), format)
    note(f"Taught {name}. Use it in a path: PREDICT(column.{name}).")


@main.command()
@click.argument("database")
@click.argument("table")
@click.argument("column")
@click.argument("examples", required=False)
@entities
@click.option("--context", multiple=True, help="A name or a column. May be repeated.")
@click.option("--document", help="A column whose value joins rows into one document.")
@click.option("--name", help="The table to write. Default: TABLE_COLUMN_facts.")
@click.option("--min-confidence", type=float, default=0.3, show_default=True)
@learning
@formatted
def extract(
    database: str, table: str, column: str, examples: str | None, format: str, **how: Any
) -> None:
    """Find facts in a COLUMN of text. EXAMPLES is a file of sentence, head, tail and label."""
    options, given = {key: how.pop(key) for key in LEARNING}, _examples(examples)
    with _open_to_change(database, **options) as db:
        facts = db.extract(table, column, given, entities=how.pop("entities") or None, **how)
    show(facts, format)
    note(facts.explain())


@main.command()
@click.argument("source")
@click.argument("table")
@click.argument("column")
@entities
@reading
@formatted
def wordings(
    source: str, table: str, column: str, entities: tuple[str, ...], format: str, **options: Any
) -> None:
    """List how a COLUMN words its pairs. Label the CSV, and give it to `semdb extract`."""
    with _open(source, **options) as db:
        show(db.wordings(table, column, entities=entities or None), format)


@main.command()
@click.argument("database")
@formatted
def contradictions(database: str, format: str) -> None:
    """List extracted facts with opposite signs, and whether context explains them."""
    with _open(database) as db:
        show(db.contradictions(), format)


@main.command("learn-graph")
@click.argument("database")
@click.option("--model", help="A scorer, or query2box. Default: the one that measures best.")
@click.option("--seconds", type=float, help="A time budget.")
@learning
def learn_graph(database: str, model: str | None, seconds: float | None, **options: Any) -> None:
    """Train link prediction now, rather than on the first MATCH."""
    with _open(database, **options) as db:
        click.echo(db.learn_graph(model, seconds=seconds))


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
