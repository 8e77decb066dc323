"""Query2Box (Ren, Hu and Leskovec, 2020): a query is a box, and its answers lie in or near it."""

from semdb.graph.boxes.predictor import QUERY2BOX, BoxModel, BoxPredictor
from semdb.graph.boxes.training import learn_boxes

__all__ = ["QUERY2BOX", "BoxModel", "BoxPredictor", "learn_boxes"]
