"""One interface over sentence encoders and word vectors, which encodes each text once."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from semdb import progress
from semdb.errors import Error
from semdb.space import words
from semdb.space.cache import VectorCache, keys_of
from semdb.space.model import Encoder, Model, SpaceUnavailable, unavailable, unit
from semdb.space.sentences import SentenceModel
from semdb.space.tuning import Tuning
from semdb.store import Store

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

Source: TypeAlias = "str | os.PathLike[str] | KeyedVectors | None"
T = TypeVar("T")

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# Part of the identity: raise it when a change here gives a text another vector.
RECIPE = 1
# Well beyond what an encoder reads, so that a huge cell is not tokenized in vain.
MOST_CHARACTERS = 2_000
FEWEST_TEXTS_WORTH_PROGRESS = 200

log = logging.getLogger("semdb")


class Space:
    """Nothing is read, fetched or imported until it is needed."""

    def __init__(self, source: Source, store: Store) -> None:
        self._source = source
        self._store = store
        self._warned = False
        self._lock = RLock()

    @cached_property
    def identity(self) -> str:
        """Changes when the model does. A named model that is not yet here is fetched, not loaded.

        While the default model cannot be had, the space has an identity of its own, so that what
        was learned without the model is learned again once it is there.
        """
        if isinstance(self._fingerprint, str):
            return f"{RECIPE}:{self._fingerprint}{self._tuning.digest if self._tuning else ''}"
        if self._source is None:
            return "unavailable"
        raise self._fingerprint

    def available(self) -> bool:
        """Loads the model. Only the default may be missing: one that the user named raises."""
        with self._lock:
            if not isinstance(self._encoder, SpaceUnavailable):
                return True
            if self._source is not None:
                raise self._encoder
            if not self._warned:
                log.warning("%s Working on without the meaning of text.", self._encoder)
            self._warned = True
            return False

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """A float32 row of length 1 for each text; zeros for null, blank or unknown text."""
        if isinstance(texts, pa.ChunkedArray):
            texts = texts.combine_chunks()
        coded = texts.cast(pa.large_string()).dictionary_encode(null_encoding="encode")
        distinct = [(text or "").strip()[:MOST_CHARACTERS] for text in coded.dictionary.to_pylist()]
        with self._lock:
            vectors = self._vectors(distinct)
        rows = unit(vectors)
        # from_dlpack rather than to_numpy, which imports pandas.
        return rows if len(rows) == len(coded) else rows[np.from_dlpack(coded.indices).astype(int)]

    def vocabulary(self) -> pa.Array:
        """The space's own words, most frequent first. Phrases have spaces, not underscores."""
        entry = f"words of {self._model.name}"
        with self._lock:
            known = self._store.get(entry, self.identity, pa.Array)
            if known is None:
                known = pa.array(dict.fromkeys(self._loaded().vocabulary()), pa.string())
                self._store.put(entry, self.identity, known)
            return known

    def folder_to_tune(self) -> Path:
        if not isinstance(self._model, SentenceModel):
            raise Error(
                "Word vectors have no encoder to tune. Connect without space=, or with a "
                "sentence-transformers model."
            )
        self._loaded()
        return self._model.folder

    def bert_folder(self) -> Path | None:
        """Where the model is, if it is a plain BERT and can be had."""
        if not (isinstance(self._model, SentenceModel) and self.available()):
            return None
        from semdb.space.bert import is_plain_bert

        return self._model.folder if is_plain_bert(self._model.folder) else None

    def with_tuning(self, tuning: Tuning) -> Space:
        """The same model with other weights, to try out. It leaves nothing in the store."""
        trial = Space(self._source, Store(None))
        trial.adopt(tuning)
        return trial

    def adopt(self, tuning: Tuning) -> None:
        self._store.put(f"tuning of {self._fingerprint}", str(RECIPE), tuning)
        self.refresh()

    def refresh(self) -> None:
        """Takes up the weights that the store holds now: the pretrained ones, if it has none."""
        with self._lock:
            for name in ("identity", "_tuning", "_encoder"):
                vars(self).pop(name, None)

    def _vectors(self, texts: list[str]) -> np.ndarray:
        entry = f"vectors of {self._model.name}"
        cache = self._store.get(entry, self.identity, VectorCache)
        if cache is None:
            cache = VectorCache(self._loaded().width)
            self._store.put(entry, self.identity, cache)
        keys = keys_of(texts)
        vectors, found = cache.find(keys)
        if new := list(dict.fromkeys(texts[i] for i in np.flatnonzero(~found) if texts[i])):
            cache = cache.plus(keys_of(new), self._encode_new(new))
            self._store.put(entry, self.identity, cache)
            vectors, _ = cache.find(keys)
        return vectors

    def _encode_new(self, texts: list[str]) -> np.ndarray:
        encoder = self._loaded()
        vectors = np.zeros((len(texts), encoder.width), np.float16)
        quick = len(texts) < FEWEST_TEXTS_WORTH_PROGRESS
        with nullcontext() if quick else progress.task("Encoding text", len(texts)) as advance:
            for positions, batch in encoder.batches(texts):
                vectors[positions] = unit(batch)
                if advance:
                    advance(len(positions))
        return vectors

    def _loaded(self) -> Encoder:
        if isinstance(self._encoder, SpaceUnavailable):
            raise self._encoder
        return self._encoder

    @cached_property
    def _model(self) -> Model:
        source = DEFAULT_MODEL if self._source is None else self._source
        if hasattr(source, "key_to_index"):
            return words.LoadedVectors(source)
        if not isinstance(source, str | os.PathLike):
            raise Error(
                "space= takes a model's name, a folder, a file of word vectors or gensim "
                f"KeyedVectors, not {type(source).__name__}."
            )
        name = os.path.expanduser(source)  # noqa: PTH111 (Path would drop a leading "./")
        return words.VectorFile(name) if words.names_vectors(name) else SentenceModel(name)

    @cached_property
    def _fingerprint(self) -> str | SpaceUnavailable:
        return self._attempt(self._model.fingerprint)

    @cached_property
    def _tuning(self) -> Tuning | None:
        return self._store.get(f"tuning of {self._fingerprint}", str(RECIPE), Tuning)

    @cached_property
    def _encoder(self) -> Encoder | SpaceUnavailable:
        if isinstance(self._fingerprint, SpaceUnavailable):
            return self._fingerprint
        if self._tuning and isinstance(self._model, SentenceModel):
            return self._attempt(partial(self._model.load, self._tuning))
        return self._attempt(self._model.load)

    def _attempt(self, step: Callable[[], T]) -> T | SpaceUnavailable:
        """A failure is returned, to be remembered: a dead network is waited for only once."""
        try:
            return step()
        except SpaceUnavailable as failure:
            return failure
        except Exception as cause:  # the hub, torch and gensim each fail in many ways
            problem = unavailable(self._model.name, cause)
            problem.__cause__ = cause
            return problem
