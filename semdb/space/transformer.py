"""Running any sentence-transformers model. Importing this module takes seconds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer

from semdb.space.device import best_device
from semdb.space.model import MOST_TOKENS, whole_words
from semdb.space.quiet import SAFELY, quietly
from semdb.space.tuning import Tuning

TEXTS_SORTED_AT_ONCE = 4_096


def load(folder: Path, most_tokens: int) -> SentenceTransformer:
    with quietly():
        model = SentenceTransformer(str(folder), device=str(best_device()[0]), **SAFELY)
    if hasattr(model[0], "auto_model"):
        model.max_seq_length = min(most_tokens, model.max_seq_length or most_tokens)
    return model


class AnyModel:
    """Batches hold texts of one length in tokens: no padding to compute, or to sway a vector."""

    def __init__(self, folder: Path, tuning: Tuning | None) -> None:
        model = load(folder, MOST_TOKENS)
        if tuning:
            model[0].get_submodule("auto_model").load_state_dict(tuning.tensors(), strict=False)
        self._model = model.to(best_device()[1])
        self.width: int = model.get_embedding_dimension() or len(model.encode("width"))

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), TEXTS_SORTED_AT_ONCE):
            chunk = texts[first : first + TEXTS_SORTED_AT_ONCE]
            mask = self._model.preprocess(chunk).get("attention_mask")
            lengths = np.zeros(len(chunk)) if mask is None else mask.sum(dim=1).numpy()
            for length in np.unique(lengths):
                rows = np.flatnonzero(lengths == length)
                alike = [chunk[row] for row in rows]
                yield (
                    first + rows,
                    self._model.encode(alike, batch_size=64, show_progress_bar=False),
                )

    def vocabulary(self) -> list[str]:
        tokenizer = getattr(self._model.tokenizer, "backend_tokenizer", self._model.tokenizer)
        if not isinstance(tokenizer, Tokenizer):
            return []
        unpadded = Tokenizer.from_str(tokenizer.to_str())
        unpadded.no_padding()
        return whole_words(unpadded)
