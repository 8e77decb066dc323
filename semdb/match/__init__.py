"""MATCH: graph patterns, answered by the recorded edges first and then by predicted ones."""
