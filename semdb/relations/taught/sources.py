"""What a taught relation may consult."""

from __future__ import annotations

from dataclasses import dataclass

from semdb.space import Space
from semdb.space.language import LanguageModel


@dataclass
class Sources:
    space: Space
    language: LanguageModel | None
    world: bool
