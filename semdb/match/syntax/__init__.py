"""The text of a MATCH, read into a tree. Nothing here looks at the database."""
