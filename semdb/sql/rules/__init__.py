"""The rules that turn a tree with semdb's forms into plain SQL. `script.py` applies them."""
