"""The user's tables: where they come from, and their keys, links and roles."""
