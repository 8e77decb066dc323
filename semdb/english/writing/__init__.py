"""A query as semdb SQL, and as one line of English."""
