"""Results go to standard output; progress, notes and failures to standard error."""

from __future__ import annotations

import gc
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from semdb import progress
from semdb.errors import Error

if TYPE_CHECKING:
    from semdb.backfill.report import Report
    from semdb.result import Result


class Program(click.Group):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """As a process of its own."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        gc.set_threshold(50_000)  # the imported libraries need no search for garbage
        try:
            return super().__call__(*arguments, **options)
        finally:
            gc.freeze()

    def invoke(self, context: click.Context) -> Any:
        logger, notes = logging.getLogger("semdb"), _Notes()
        logger.addHandler(notes)
        displayed = progress.display.set(_Bars()) if sys.stderr.isatty() else None
        try:
            return super().invoke(context)
        except Error as error:
            raise click.ClickException(_safe(str(error))) from None
        finally:
            logger.removeHandler(notes)
            if displayed:
                progress.display.reset(displayed)


def show(result: Result, format: str, most: int | None = None) -> None:
    from semdb.result import export
    from semdb.result.text import as_table

    if format == "table":
        click.echo(as_table(result, most))
        return
    if result.reading:
        note(f"Read as: {result.reading}")
    text = export.as_csv(result) if format == "csv" else export.as_json(result)
    # For another program it is UTF-8, whatever the system's code page.
    click.echo(_safe(text) if sys.stdout.isatty() else text.encode(), nl=False)


def show_reports(reports: list[Report], format: str) -> None:
    """The cells where they were asked for, and then what was filled and left."""
    import pyarrow as pa

    from semdb.result import Result

    lists_cells = format != "table" or any(r.dry_run and r.filled for r in reports)
    if lists_cells:
        show(Result(pa.concat_tables(report.cells.arrow() for report in reports)), format)
    for report in reports:
        if len(reports) > 1:
            click.echo(_safe(f"{report.table}:"), err=lists_cells)
        click.echo(report, err=lists_cells)


def note(text: str) -> None:
    click.echo(_safe(text), err=True)


def _safe(text: str) -> str:
    from semdb.result.text import harmless

    return "\n".join(map(harmless, text.split("\n")))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


class _Bars:
    """A bar for each task under way. They vanish when the last one ends."""

    def __init__(self) -> None:
        self._bars: Any = None

    @contextmanager
    def __call__(self, description: str, total: int) -> Iterator[progress.Advance]:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with ExitStack() as stack:
            if self._bars is None:
                self._bars = stack.enter_context(
                    Progress(console=Console(stderr=True), transient=True)
                )
                stack.callback(setattr, self, "_bars", None)
            task = self._bars.add_task(escape(_safe(description)), total=total)
            stack.callback(self._bars.remove_task, task)
            yield lambda steps: self._bars.advance(task, steps)
