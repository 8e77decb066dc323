"""Link prediction: a scorer and path rules testify, and a judge gives each link its chance."""

from semdb.graph.links.edges import Edges
from semdb.graph.links.learning import extended, learn
from semdb.graph.links.predictor import LinkModel, Predictor
from semdb.graph.links.scorers import MODELS

__all__ = ["MODELS", "Edges", "LinkModel", "Predictor", "extended", "learn"]
