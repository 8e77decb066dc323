"""What a backfill or an undo did."""

from __future__ import annotations

from dataclasses import dataclass

from semdb.result import Result
from semdb.result.text import harmless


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

    def __repr__(self) -> str:
        verb = "would fill" if self.dry_run else "filled"
        lines = [line for outcome in self.columns for line in outcome.lines(verb)]
        lines = lines or [f"{self.table} has no gaps."]
        if self.run is not None:
            lines.append(f"Written to {self.table} as run {self.run}, which undo takes back.")
        return "\n".join(map(harmless, lines))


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
