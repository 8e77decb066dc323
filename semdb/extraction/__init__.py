"""Facts from free text, with their sign and their context."""

from semdb.extraction.facts import extract
from semdb.extraction.grouping import wordings
from semdb.extraction.opposites import contradictions

__all__ = ["contradictions", "extract", "wordings"]
