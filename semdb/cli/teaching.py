"""Commands that learn from examples."""

from __future__ import annotations

from typing import Any

import click

from semdb.cli.options import LEARNING, entities, formatted, learning, reading
from semdb.cli.program import examples_in, main, open_to_change, open_to_read
from semdb.cli.terminal import note, show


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
    examples = examples_in(pairs, **how)
    with open_to_change(database, **options) as db:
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
    options, given = {key: how.pop(key) for key in LEARNING}, examples_in(examples)
    with open_to_change(database, **options) as db:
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
    with open_to_read(source, **options) as db:
        show(db.wordings(table, column, entities=entities or None), format)


@main.command("learn-graph")
@click.argument("database")
@click.option("--model", help="A scorer, or query2box. Default: the one that measures best.")
@click.option("--seconds", type=float, help="A time budget.")
@learning
def learn_graph(database: str, model: str | None, seconds: float | None, **options: Any) -> None:
    """Train link prediction now, rather than on the first MATCH."""
    with open_to_read(database, **options) as db:
        click.echo(db.learn_graph(model, seconds=seconds))
