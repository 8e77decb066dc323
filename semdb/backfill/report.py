"""What a backfill or an undo did."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from semdb.errors import Error
from semdb.result import Result, charts, markup
from semdb.result.text import harmless
from semdb.tables.saving import PathLike

if TYPE_CHECKING:
    import pandas as pd

SHOWN_CELLS = 8
UNSURE = "the confidence is below"
_LESS_SURE = (
    "A lower min_confidence (--min-confidence) fills more, as does a wider tolerance for numbers "
    "and dates. evaluate says how often they would be right."
)


@dataclass(frozen=True)
class Outcome:
    column: str
    filled: int
    left: dict[str, int]
    """How many gaps were left for each reason."""

    def lines(self, verb: str) -> list[str]:
        head = f"{self.column}: {verb} {self.filled:,}, left {sum(self.left.values()):,}"
        return [head, *(f"  {count:,} because {reason}" for reason, count in self.left.items())]


@dataclass(frozen=True, repr=False)
class Report:
    table: str
    run: int | None
    """Its number in the history, if it wrote to a database."""
    columns: list[Outcome]
    cells: Result
    """Each cell that was or would be filled, with its confidence and evidence."""
    dry_run: bool = False
    _review: Result | None = None

    @property
    def filled(self) -> int:
        return sum(outcome.filled for outcome in self.columns)

    @property
    def left(self) -> int:
        return sum(sum(outcome.left.values()) for outcome in self.columns)

    @property
    def why(self) -> dict[str, dict[str, int]]:
        """For each column, how many gaps were left for each reason."""
        return {outcome.column: outcome.left for outcome in self.columns if outcome.left}

    @property
    def proposals(self) -> pd.DataFrame:
        """A dry run's cells in a new frame, to filter or correct and then give to `db.apply`."""
        return self.for_review().df()

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes a dry run's proposals as .xlsx or .csv, to edit and then give to `db.apply`."""
        from semdb.result.sheet import save

        save(self.for_review(), path, overwrite)

    def for_review(self) -> Result:
        if self._review is None:
            raise Error("Only a backfill with dry_run=True has proposals. .cells lists these.")
        return self._review

    def __repr__(self) -> str:
        lines = [line for outcome in self.columns for line in outcome.lines(self._verb)]
        return "\n".join(map(harmless, lines + self._ending()))

    def _repr_html_(self) -> str:
        from semdb.result.html import as_html

        parts = []
        for outcome in self.columns:
            head, *reasons = outcome.lines(self._verb)
            shares = [(outcome.filled, 1, self._verb), (sum(outcome.left.values()), 0, "")]
            parts.append(markup.tag("div", charts.strip(shares, 120), " ", markup.tag("b", head)))
            parts += [markup.tag("div", why, style="margin-left: 136px") for why in reasons]
        parts += map(markup.note, self._ending())
        if self.dry_run and self.filled:
            parts.append(
                markup.note("Nothing is written yet. Review .proposals, then db.apply them.")
            )
        parts += [
            as_html(c, SHOWN_CELLS, ["table_name", "confidence"]) for c in self._listed() if len(c)
        ]
        return markup.page(*parts)

    @property
    def _verb(self) -> str:
        return "would fill" if self.dry_run else "filled"

    def _ending(self) -> list[str]:
        untouched = (outcome for outcome in self.columns if not outcome.filled)
        lines = [_LESS_SURE] * any(why.startswith(UNSURE) for o in untouched for why in o.left)
        if self.run is not None:
            lines.append(f"Written to {self.table} as run {self.run}, which undo takes back.")
        return lines if self.columns else [f"{self.table} has no gaps."]

    def _listed(self) -> list[Result]:
        return [self.cells]


@dataclass(frozen=True, repr=False, kw_only=True)
class Applied(Report):
    corrected: int
    """The filled cells whose values were given in review, and so count as recorded."""
    left_cells: Result
    """Each proposal that was not written, and why."""

    def _ending(self) -> list[str]:
        recorded = f"Of those filled, {self.corrected:,} corrected in review now count as recorded."
        return [recorded] * bool(self.corrected) + super()._ending()

    def _listed(self) -> list[Result]:
        return [self.left_cells, self.cells]


@dataclass(frozen=True, repr=False)
class Undone:
    run: int
    table: str
    restored: int
    """Cells that are empty again."""
    kept: int
    """Cells that were edited since, or whose rows were not found for certain."""
    doubtful: int
    """The kept cells that may still hold what was written, and so stay predictions."""
    kept_cells: Result
    kept_columns: list[str]
    """Those that backfill added, and that hold other values or that DuckDB cannot drop."""
    dropped_columns: list[str]

    def __repr__(self) -> str:
        text = f"Run {self.run} is undone: {self.restored:,} cells of {self.table} are empty again."
        if self.kept:
            text += f" {self.kept:,} were kept: edited since, or not found for certain."
        if self.doubtful:
            text += f" {self.doubtful:,} of those stay predictions until edited or confirmed."
        for name in self.dropped_columns:
            text += f" The added column {name} is dropped."
        for name in self.kept_columns:
            text += f" The column {name} stays: it holds other values, or DuckDB cannot drop it."
        return harmless(text)

    def _repr_html_(self) -> str:
        from semdb.result.html import as_html

        return markup.page(repr(self), as_html(self.kept_cells) if self.kept else "")
