"""What was learned, kept in one HDF5 file. Only a cache: it can be deleted and rebuilt."""

from semdb.store.store import Store

__all__ = ["Store"]
