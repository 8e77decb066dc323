"""Cells as people write them become numbers, dates, truths and gaps."""

from semdb.tables.sources.cells.columns import TypedColumn, incoming, type_columns
from semdb.tables.sources.cells.mixed import as_text, type_values

__all__ = ["TypedColumn", "as_text", "incoming", "type_columns", "type_values"]
