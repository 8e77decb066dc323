"""The public face of a taught relation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Number
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from semdb.errors import Error
from semdb.relations import taught
from semdb.relations.inputs import check_count, text_of, values_of
from semdb.result import Result
from semdb.result.text import cut

if TYPE_CHECKING:
    import numpy as np

    from semdb.relations.library import Library

SHOWN = ["head", "value", "confidence", "evidence"]
MOST_ARROWS = 24


def teach(library: Library, name: str, pairs: Any, labels: Any) -> Relation:
    with library.connection.writing():
        taught.define(library.connection, library.schema, name, pairs, labels)
    return Relation(library, name)


class Relation:
    """Made by `Database.teach`. It follows the name, should that be taught again."""

    def __init__(self, library: Library, name: str) -> None:
        self._library, self.name = library, name

    def predict(self, heads: Any) -> Result:
        """Head, value, confidence and evidence for one head, or a list or column of them."""
        with self._taught() as relation:
            asked = _column(heads)
            return self._result(relation.predict(asked).add_column(0, "head", asked))

    def suggest(self, heads: Any, k: int = 10) -> Result:
        """The `k` of these heads whose answers would teach it most, with its present guesses."""
        check_count(k, "k")
        with self._taught() as relation:
            return self._result(relation.suggest(_column(heads), k))

    @property
    def vector(self) -> np.ndarray:
        """The mean of tail minus head in the space."""
        with self._taught() as relation:
            return relation.vector.copy()

    def __repr__(self) -> str:
        return f"<semdb.Relation {self.name!r}>"

    def _repr_html_(self) -> str:
        from semdb.result.markup import heading, note, page

        try:
            with self._taught() as relation:
                given = relation.given
                count = f"{len(given.heads):,} example{'s' * (len(given.heads) != 1)}"
                labels = f"; its answers are {', '.join(given.labels)}" if given.labels else ""
                title = heading(self.name, cut(f"a relation taught by {count}{labels}", 200))
                return page(title, self._picture(relation))
        except Error as problem:  # it was dropped, its database is closed, or there is no space
            return page(heading(self.name), note(str(problem)))

    def _picture(self, relation: taught.TaughtRelation) -> str:
        from semdb.result.arrows import arrows
        from semdb.result.html import as_html

        given = relation.given
        examples = pa.table({"head": given.heads, "tail": given.tails})
        if not given.heads or relation.is_numeric:
            return as_html(Result(examples)) if given.heads else ""
        examples = examples.take(pa.arange(0, len(examples), -(-len(examples) // MOST_ARROWS)))
        heads, tails = (self._library.space.encode(c.combine_chunks()) for c in examples.columns)
        if not (known := heads.any(axis=1) & tails.any(axis=1)).any():
            return as_html(Result(examples))
        return arrows(Result(examples.filter(known)).fetchall(), heads[known], tails[known])

    @contextmanager
    def _taught(self) -> Iterator[taught.TaughtRelation]:
        with self._library.connection.reading():
            yield taught.relation(self._library, self.name)
        self._library.store.flush()

    def _result(self, found: pa.Table) -> Result:
        is_guess = pc.and_(found["predicted"], found["value"].is_valid())
        marks = pc.if_else(is_guess, found["confidence"].fill_null(float("nan")), None)
        reading = f"value: the taught relation {self.name}"
        return Result(found.select(SHOWN), _marks={1: marks}, _readings=[reading])


def _column(heads: Any) -> pa.Array:
    values = [heads] if isinstance(heads, str | Number) else values_of(heads, "heads")
    return pa.array([v if isinstance(v, str) else text_of(v) or None for v in values], pa.string())
