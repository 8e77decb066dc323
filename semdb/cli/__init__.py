"""The command line. Each command opens the database and calls the method of its name."""

from semdb.cli.commands import main

__all__ = ["main"]
