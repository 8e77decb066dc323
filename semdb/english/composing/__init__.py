"""Turns a sequence of clauses into a query, choosing where the words leave a choice."""
