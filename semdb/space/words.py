"""Word vectors (word2vec, GloVe, fastText) as a space for whole texts."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from semdb.space.model import Encoder, SpaceUnavailable, fingerprint_files, unavailable, unit

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

GENSIM_NAME = re.compile(r"(glove|word2vec|fasttext|conceptnet)(-\w+)+")
FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".bz2", ".kv")
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
PICKLE_MAGIC = b"\x80"
WORD = re.compile(r"[^\W_]+(?:['.][^\W_]+)*")
LONGEST_PHRASE = 4
TEXTS_PER_BATCH = 2_000


def names_vectors(name: str) -> bool:
    path = Path(name)
    if path.exists():
        return path.is_file()
    return name.endswith(FILE_SUFFIXES) or bool(GENSIM_NAME.fullmatch(name))


class LoadedVectors:
    name = "KeyedVectors"

    def __init__(self, vectors: KeyedVectors) -> None:
        self._vectors = vectors

    def fingerprint(self) -> str:
        words, vectors = self._vectors.index_to_key, self._vectors.vectors
        step = max(len(words) // 10_000, 1)
        sample = repr((vectors.shape, words[::step])).encode() + vectors[::step].tobytes()
        return blake2b(sample, digest_size=16).hexdigest()

    def load(self) -> Encoder:
        return WordEncoder(self._vectors)


class VectorFile:
    """A file of word vectors, given by its path or by its name in gensim's downloader."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._path = Path(name)

    def fingerprint(self) -> str:
        if self._path.exists():
            return fingerprint_files([self._path])
        if GENSIM_NAME.fullmatch(self.name):
            return self.name  # gensim never changes a released model
        raise unavailable(self.name, "there is no such file")

    def load(self) -> Encoder:
        if not find_spec("gensim"):
            raise SpaceUnavailable(
                f"Reading the word vectors {self.name!r} needs gensim. "
                "Install it with: pip install 'semdb[word2vec]'"
            )
        return WordEncoder(_read(self._path if self._path.exists() else _download(self.name)))


class WordEncoder:
    """A text is the mean of its known phrases and words, the longest match first."""

    def __init__(self, vectors: KeyedVectors) -> None:
        self._vectors = vectors
        self.width: int = vectors.vector_size

    def batches(self, texts: list[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for first in range(0, len(texts), TEXTS_PER_BATCH):
            batch = [self._vector(text) for text in texts[first : first + TEXTS_PER_BATCH]]
            yield first + np.arange(len(batch)), np.array(batch)

    def vocabulary(self) -> list[str]:
        return [str(key).replace("_", " ") for key in self._vectors.index_to_key]

    def _vector(self, text: str) -> np.ndarray:
        whole = self._spelling(text) or self._spelling("_".join(text.split()))
        terms = [whole] if whole else list(self._terms(WORD.findall(text)))
        return unit(self._vectors[terms]).sum(axis=0) if terms else np.zeros(self.width)

    def _terms(self, words: list[str]) -> Iterator[str]:
        start = 0
        while start < len(words):
            for end in range(min(start + LONGEST_PHRASE, len(words)), start, -1):
                if term := self._spelling("_".join(words[start:end])):
                    yield term
                    break
            else:
                if words[start] in self._vectors:  # fastText builds it from its letters
                    yield words[start]
            start = end

    def _spelling(self, term: str) -> str | None:
        """The vocabulary's form of a term: as typed if it has that, else in another case."""
        forms = (term, term.lower(), term.title(), term.upper())
        return next((form for form in forms if form in self._vectors.key_to_index), None)


def _read(path: Path) -> KeyedVectors:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import open as open_unpacked

    name = str(path.absolute())
    with open_unpacked(name, "rb") as stream:
        first, second = stream.readline(100_000), stream.readline(100_000)
    if first.startswith(FASTTEXT_MAGIC):
        return load_facebook_vectors(name)
    if first.startswith(PICKLE_MAGIC):
        raise SpaceUnavailable(
            f"{path} is a pickle, which could run code, so semdb does not open it. "
            "If you trust it, load it with gensim and pass the KeyedVectors as space=."
        )
    has_header = re.fullmatch(rb"\d+ \d+\s*", first)
    is_text = re.search(rb"( [-+.\deE]+){2}\s*$", second if has_header else first)
    if not (has_header or is_text):
        raise unavailable(str(path), "it is not in word2vec, GloVe or fastText format")
    return KeyedVectors.load_word2vec_format(
        name,
        binary=bool(has_header and not is_text),
        no_header=not has_header,
        unicode_errors="replace",
    )


def _download(name: str) -> Path:
    from gensim import downloader

    path = Path(downloader.BASE_DIR, name, f"{name}.gz")
    if path.exists():
        return path
    # Only the path: gensim's own loading would run a script that it downloads with the vectors.
    with redirect_stdout(sys.stderr):
        return Path(downloader.load(name, return_path=True))
