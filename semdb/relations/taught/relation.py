"""A taught relation: learned on first use, then kept in the store with the answers it gave."""

from __future__ import annotations

from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from semdb import progress
from semdb.errors import Error
from semdb.relations.features.hashing import positions
from semdb.relations.inputs import text_of
from semdb.relations.streams import as_stream
from semdb.relations.taught import answers, kept
from semdb.relations.taught.answers import Remembered
from semdb.relations.taught.given import Given, key_of
from semdb.relations.taught.sources import Sources
from semdb.space.cache import keys_of
from semdb.space.language import language_model
from semdb.store import Store

if TYPE_CHECKING:
    from semdb.relations.library import Library
    from semdb.relations.taught.choice import ChoiceModel
    from semdb.relations.taught.number import NumberModel

# Part of every stored relation's version: raise it when a change alters what is learned.
RECIPE = 3
BATCH = 512
BLANKS = ("", "-", "--", "?", "n/a", "#n/a")


def relation(library: Library, name: str) -> TaughtRelation:
    connection = library.connection
    name = kept.existing(connection, name)

    def taught() -> TaughtRelation:
        given = kept.read(connection, name)
        language = None if given.is_numeric else library.language_model
        sources = Sources(
            library.space, language_model(language) if language else None, library.world
        )
        return TaughtRelation(name, given, sources, library.store)

    return connection.remember(("taught relation", name), taught)


class TaughtRelation:
    def __init__(self, name: str, given: Given, sources: Sources, store: Store) -> None:
        self.name, self.given, self._sources, self._store = name, given, sources, store
        self.is_numeric = given.is_numeric
        self._schema = answers.NUMBERS if self.is_numeric else answers.CHOICES
        self._taught = {key_of(head): place for place, head in enumerate(given.heads)}

    @cached_property
    def vector(self) -> np.ndarray:
        """The mean of tail minus head, over the pairs that the space knows."""
        entry, space = f"vector of the relation {self.name}", self._sources.space
        version = self._digest(space.identity)
        vector = self._store.get(entry, version, np.ndarray)
        if vector is None:
            sides = self.given.heads, self.given.tails
            heads, tails = (space.encode(pa.array(side, pa.string())) for side in sides)
            known = heads.any(axis=1) & tails.any(axis=1)
            if not known.any():
                raise Error(
                    f"{self.name} has no vector, as it has no example pair that the space knows."
                )
            vector = (tails - heads)[known].mean(axis=0)
            self._store.put(entry, version, vector)
        return vector

    def predict(
        self,
        heads: pa.Array | pa.ChunkedArray,
        hints: pa.Table | None = None,
        *,
        level: float = 0.9,
        tolerance: float | None = None,
    ) -> pa.Table:
        """A row for each head. `hints` has the rest of its row, to settle which place is meant.

        Numbers come with a range that holds the truth with chance `level`, and their confidence
        is the chance of being within `tolerance`.
        """
        hints = None if hints is None else self._telling(hints)
        firsts, which = _distinct([heads, *(hints.columns if hints is not None else [])])
        texts = [text_of(head) for head in heads.take(firsts).to_pylist()]
        found = self._answers(texts, None if hints is None else hints.take(firsts))
        if not self.is_numeric:
            return answers.as_choices(found, self.given).take(which)
        doubts = self._remembered().doubts if pc.count(found["blend"]).as_py() else []
        return answers.as_numbers(found, self.given, doubts, level, tolerance).take(which)

    def suggest(self, heads: pa.Array | pa.ChunkedArray, k: int = 10) -> pa.Table:
        """The heads whose answers would teach it most, with the answers that it gives them now."""
        from semdb.relations.taught.suggestion import most_instructive

        firsts, which = _distinct([heads])
        heads = heads.take(firsts)
        found = self.predict(heads).add_column(0, "head", heads)
        is_new = pc.and_(found["predicted"], found["value"].is_valid()).to_numpy()
        found, rows = found.filter(is_new), np.bincount(which, minlength=len(firsts))[is_new]
        texts = [text_of(head) for head in found["head"].to_pylist()]
        doubts = 1 - found["confidence"].fill_null(0).to_numpy()
        return found.take(
            most_instructive(texts, doubts, rows, self.given.heads, self._sources.space, k)
        )

    def _telling(self, hints: pa.Table) -> pa.Table | None:
        if not (hints.num_columns and self._remembered().uses_hints):
            return None
        from semdb.world import telling

        return telling(hints)

    def _answers(self, texts: list[str], hints: pa.Table | None) -> pa.Table:
        examples = np.array([self._taught.get(key_of(text), -1) for text in texts], int)
        is_blank = np.array([text.lower() in BLANKS for text in texts], bool) & (examples < 0)
        taught, asked = np.flatnonzero(examples >= 0), np.flatnonzero((examples < 0) & ~is_blank)
        parts = [
            answers.taught([self.given.tails[place] for place in examples[taught]], self._schema),
            answers.unanswered(["the head is empty"] * is_blank.sum(), self._schema),
        ]
        if len(asked):
            their_hints = None if hints is None else hints.take(asked)
            parts.append(self._predictions([texts[row] for row in asked], their_hints))
        order = np.concatenate([taught, np.flatnonzero(is_blank), asked])
        return pa.concat_tables(parts).take(np.argsort(order))

    def _predictions(self, texts: list[str], hints: pa.Table | None) -> pa.Table:
        questions = (
            texts if hints is None else list(map(repr, zip(texts, hints.to_pylist(), strict=True)))
        )
        keys, remembered = keys_of(questions), self._remembered()
        distinct, firsts = np.unique(keys, return_index=True)
        is_new = positions(remembered.keys, distinct) < 0
        if is_new.any():
            # Heads of like length share a batch, which suits the language model.
            new = firsts[is_new]
            new = np.array(sorted(new, key=lambda row: (len(texts[row]), texts[row])))
            parts = []
            with progress.task(f"Predicting {self.name}", len(new)) as advance:
                for rows in np.split(new, range(BATCH, len(new), BATCH)):
                    their_hints = None if hints is None else hints.take(rows)
                    parts.append(self._worked_out([texts[row] for row in rows], their_hints))
                    advance(len(rows))
            remembered = remembered.plus(keys[new], pa.concat_tables(parts))
            self._store.put(f"answers of the relation {self.name}", self._version, remembered)
        return remembered.table.take(positions(remembered.keys, keys))

    def _worked_out(self, texts: list[str], hints: pa.Table | None) -> pa.Table:
        found = self._model.predict(texts, hints, self._sources)
        unknown = ~found["known"].to_numpy() & self._sources.space.available()
        found = found.drop_columns("known").append_column("predicted", pa.repeat(True, len(texts)))
        refusal = answers.unanswered(["the space knows none of its words"], self._schema)
        return pa.concat_tables([found.cast(self._schema), refusal]).take(
            np.where(unknown, len(texts), np.arange(len(texts)))
        )

    def _remembered(self) -> Remembered:
        entry = f"answers of the relation {self.name}"
        remembered = self._store.get(entry, self._version, Remembered)
        if remembered is None:
            nothing = np.zeros(0, np.uint64), as_stream(self._schema.empty_table())
            remembered = Remembered(
                getattr(self._model, "doubts", []), self._model.uses_hints, *nothing
            )
            self._store.put(entry, self._version, remembered)
        return remembered

    @cached_property
    def _model(self) -> ChoiceModel | NumberModel:
        from semdb.relations.taught.choice import ChoiceModel
        from semdb.relations.taught.number import NumberModel

        entry = f"model of the relation {self.name}"
        kind: type[ChoiceModel | NumberModel] = NumberModel if self.is_numeric else ChoiceModel
        model = self._store.get(entry, self._version, kind)
        if model is None:
            with progress.task(f"Learning {self.name}", 1):
                model = kind.learn(self.given, self._sources)
            self._store.put(entry, self._version, model)
        return model

    @cached_property
    def _version(self) -> str:
        sources = self._sources
        language = sources.language and sources.language.identity
        return self._digest(sources.space.identity, language, sources.world)

    def _digest(self, *options: object) -> str:
        return (
            f"{RECIPE}:" + blake2b(repr((self.given, options)).encode(), digest_size=16).hexdigest()
        )


def _distinct(columns: list[pa.Array | pa.ChunkedArray]) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct combination, and which combination each row has."""
    which = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        ranks = (
            pc.rank(column.cast(pa.large_string()), tiebreaker="dense").to_numpy().astype(np.int64)
        )
        _, firsts, which = np.unique(which * (len(ranks) + 1) + ranks, True, True)
    return firsts, which
