"""Clues as numbers: hashes to count, vectors to compare, and measures to split on."""
