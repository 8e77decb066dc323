"""Rows, relations and words in one space: its vectors, its pairs, and the tuning of its encoder."""
