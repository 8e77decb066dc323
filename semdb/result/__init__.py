"""What a query gives back, and how it is shown."""

from semdb.result.result import Result

__all__ = ["Result"]
