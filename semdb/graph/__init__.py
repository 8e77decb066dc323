"""The tables as nodes and edges, and the prediction of edges that are missing."""
