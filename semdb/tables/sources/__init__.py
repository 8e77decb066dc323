"""Getting users' data in, and giving their files back."""

from semdb.tables.sources.loading import Loaded, load
from semdb.tables.sources.opening import Opened, is_database, open_source
from semdb.tables.sources.options import ReadOptions

__all__ = ["Loaded", "Opened", "ReadOptions", "is_database", "load", "open_source"]
