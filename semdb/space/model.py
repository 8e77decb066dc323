"""What the space needs of a pretrained model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from semdb.errors import Error

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MOST_TOKENS = 128
SAMPLES = 64
SAMPLE_BYTES = 16_384


class Encoder(Protocol):
    width: int

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """In any order: the positions of some of the texts, and their vectors."""

    def vocabulary(self) -> list[str]:
        """The model's own words, most frequent first."""


class Model(Protocol):
    name: str

    def fingerprint(self) -> str:
        """Changes when the model does. Does not load it."""

    def load(self) -> Encoder: ...


class SpaceUnavailable(Error):
    """The model behind the space cannot be had."""


def briefly(cause: object) -> str:
    return str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__


def unavailable(name: str, cause: object) -> SpaceUnavailable:
    return SpaceUnavailable(
        f"Cannot load the model {name!r}: {briefly(cause)}. A named model is downloaded once, "
        "which needs a network. Without one, pass space= a folder that holds a "
        "sentence-transformers model, or a word2vec, GloVe or fastText file."
    )


def fingerprint_files(paths: Iterable[Path]) -> str:
    """A digest of the files' content. Models run to gigabytes, so large files are sampled."""
    digest = blake2b(digest_size=16)
    for path in sorted(paths):
        size = path.stat().st_size
        # An edit could fall between the samples; the time of writing gives it away.
        written = path.stat().st_mtime_ns if size > SAMPLES * SAMPLE_BYTES else None
        digest.update(repr((size, written)).encode())
        with path.open("rb") as stream:
            for start in range(0, size, max(size // SAMPLES, SAMPLE_BYTES)):
                stream.seek(start)
                digest.update(stream.read(SAMPLE_BYTES))
    return digest.hexdigest()


def whole_words(tokenizer: Tokenizer) -> list[str]:
    """The tokens that are words by themselves. Tokenizers number the frequent ones first."""
    count = tokenizer.get_vocab_size()
    pieces = tokenizer.decode_batch([[token] for token in range(count)])
    words = list(dict.fromkeys(w for w in map(str.strip, pieces) if len(w) > 1 and w.isalpha()))
    # The space in front tells a word from an ending that is spelt alike.
    encoded = tokenizer.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
    return [word for word, tokens in zip(words, encoded, strict=True) if len(tokens) == 1]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Of length 1 along the last axis, in at least single precision. Zeros stay zeros."""
    rows = vectors.astype(np.promote_types(vectors.dtype, np.float32))
    rows /= np.sqrt(np.einsum("...j,...j->...", rows, rows)).clip(min=1e-9)[..., None]
    return rows
