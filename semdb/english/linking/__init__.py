"""Finds all that the words of a question may stand for, in the database and in the language."""
