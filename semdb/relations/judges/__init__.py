"""Judges: they weigh the witnesses' held-out testimony into one answer and its confidence."""
