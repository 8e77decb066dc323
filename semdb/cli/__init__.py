"""The command line. Each command opens the database and calls the method of its name."""

from semdb.cli import asking, filling, tables, teaching
from semdb.cli.program import main

__all__ = ["asking", "filling", "main", "tables", "teaching"]
