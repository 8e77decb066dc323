"""The column by which a prediction stays recognisable outside semdb."""

import pyarrow as pa
import pyarrow.compute as pc

ROUNDING = 0.051


def with_confidence(
    table: pa.Table, place: int, name: str, marks: pa.ChunkedArray
) -> tuple[pa.Table, int] | None:
    """The table with such a column for the one at `place`, and where it is. None if it has one."""
    if marks.null_count == len(marks):
        return None
    if pc.any(pc.is_nan(marks)).as_py():
        return table.append_column(f"{name}_predicted", marks.is_valid()), table.num_columns
    name = f"{name}_confidence"
    if table.column_names.count(name) != 1 or not _agree(table[name], marks):
        figures = pc.coalesce(marks, pc.if_else(table[place].is_valid(), 1.0, None))
        return table.append_column(name, figures), table.num_columns
    if not pc.any(pc.and_(table[name].is_null(), marks.is_valid())).as_py():
        return None
    # It is the user's own column, from an earlier fill, and knows nothing of these predictions.
    at = table.column_names.index(name)
    return table.set_column(at, name, pc.coalesce(table[at].cast(pa.float64()), marks)), at


def _agree(column: pa.ChunkedArray, marks: pa.ChunkedArray) -> bool:
    """Whether a column gives no predicted cell another confidence than its own."""
    if not (pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)):
        return column.null_count == len(column)
    return (pc.max(pc.abs(pc.subtract(column.cast(pa.float64()), marks))).as_py() or 0) < ROUNDING
