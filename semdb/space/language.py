"""A small language model, found and loaded only when it is needed."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from semdb.errors import Error
from semdb.space import hub
from semdb.space.model import briefly

if TYPE_CHECKING:
    from semdb.space.decoder import Decoder

T = TypeVar("T")

DEFAULT_LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

log = logging.getLogger("semdb")


class LanguageModel:
    """Only the default may be missing: one that the user named raises."""

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def identity(self) -> str:
        """Changes when the model does. A model that is not yet here is fetched, not loaded."""
        return hub.fingerprint(self.name, self._folder) if self._folder else "unavailable"

    @cached_property
    def decoder(self) -> Decoder | None:
        if (folder := self._folder) is None:
            return None
        from semdb.space.decoder import Decoder

        return self._attempt(lambda: Decoder(folder))

    @cached_property
    def _folder(self) -> Path | None:
        return self._attempt(lambda: hub.folder_of(self.name))

    def _attempt(self, step: Callable[[], T]) -> T | None:
        try:
            return step()
        except Exception as cause:  # the hub, torch and transformers each fail in many ways
            problem = f"Cannot load the language model {self.name!r}: {briefly(cause)}."
            if self.name != DEFAULT_LANGUAGE_MODEL:
                raise Error(
                    f"{problem} Pass language_model= the name or folder of a causal language "
                    "model, or None to work without one."
                ) from cause
            log.warning("%s Taught relations go on without it.", problem)
            return None


@lru_cache(maxsize=1)
def language_model(name: str) -> LanguageModel:
    """One for all the databases of a process, as it is large and holds none of their data."""
    return LanguageModel(str(Path(name).expanduser()) if name.startswith("~") else name)
