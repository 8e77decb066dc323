"""Getting users' data in, and giving their files back."""

from semdb.tables.sources.filled import check_output, write_filled
from semdb.tables.sources.kinds import check_database_name
from semdb.tables.sources.loading import Loaded, load
from semdb.tables.sources.opening import Opened, is_database, open_source
from semdb.tables.sources.options import ReadOptions

__all__ = [
    "Loaded",
    "Opened",
    "ReadOptions",
    "check_database_name",
    "check_output",
    "is_database",
    "load",
    "open_source",
    "write_filled",
]
