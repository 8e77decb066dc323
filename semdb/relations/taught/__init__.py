"""Relations taught from example pairs, from the allowed answers, or from both."""

from semdb.relations.taught.kept import define, drop, names
from semdb.relations.taught.relation import TaughtRelation, relation

__all__ = ["TaughtRelation", "define", "drop", "names", "relation"]
