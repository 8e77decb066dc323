"""Texts as vectors in a pretrained space."""

from semdb.space.language import DEFAULT_LANGUAGE_MODEL
from semdb.space.model import SpaceUnavailable
from semdb.space.space import Space

__all__ = ["DEFAULT_LANGUAGE_MODEL", "Space", "SpaceUnavailable"]
