"""Plans of hops: recorded facts are followed exactly, and only what is missing is predicted."""

from semdb.plan.answers import Answers, Wanted
from semdb.plan.paths import Path, resolve
from semdb.plan.routes import complete

__all__ = ["Answers", "Path", "Wanted", "complete", "resolve"]
