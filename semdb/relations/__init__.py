"""Relations: given rows, rank the answers with calibrated probabilities."""
