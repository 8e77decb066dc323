"""Groups a question's mentions into clauses, and finds the likeliest sequences of those."""
