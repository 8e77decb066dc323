"""Finding the matches of a pattern: by fuzzy sets carried over each hop, or by boxes."""
