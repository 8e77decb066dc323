"""A semantic layer over DuckDB that fills in what tables are missing."""

from semdb.errors import Error

__all__ = ["Error"]
