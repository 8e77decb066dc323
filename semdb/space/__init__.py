"""Texts as vectors in a pretrained space."""

from semdb.space.model import SpaceUnavailable
from semdb.space.space import Space

__all__ = ["Space", "SpaceUnavailable"]
