"""A sentence-transformers model, found without importing torch."""

from functools import cached_property
from pathlib import Path

from semdb.space import hub
from semdb.space.model import Encoder


class SentenceModel:
    def __init__(self, name: str) -> None:
        self.name = name

    def fingerprint(self) -> str:
        return hub.fingerprint(self.name, self._folder)

    def load(self) -> Encoder:
        from semdb.space.bert import Bert, is_plain_bert

        if is_plain_bert(self._folder):
            return Bert(self._folder)
        from semdb.space.transformer import AnyModel

        return AnyModel(self._folder)

    @cached_property
    def _folder(self) -> Path:
        return hub.folder_of(self.name, owner="sentence-transformers/")
