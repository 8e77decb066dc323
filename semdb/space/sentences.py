"""A sentence-transformers model, found without importing torch."""

from functools import cached_property
from pathlib import Path

from semdb.space import hub
from semdb.space.model import Encoder
from semdb.space.tuning import Tuning


class SentenceModel:
    def __init__(self, name: str) -> None:
        self.name = name

    def fingerprint(self) -> str:
        return hub.fingerprint(self.name, self.folder)

    def load(self, tuning: Tuning | None = None) -> Encoder:
        from semdb.space.bert import Bert, is_plain_bert

        if is_plain_bert(self.folder):
            return Bert(self.folder, tuning)
        from semdb.space.transformer import AnyModel

        return AnyModel(self.folder, tuning)

    @cached_property
    def folder(self) -> Path:
        return hub.folder_of(self.name, owner="sentence-transformers/")
