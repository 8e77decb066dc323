"""semdb's predictions as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from semdb.backfill.frames import filled_copy
from semdb.backfill.proposals import Proposal, Terms, is_all
from semdb.errors import Error
from semdb.relations.context import Context
from semdb.relations.lesson import MOST_GAPS, Lesson, TooLittle
from semdb.relations.library import Library
from semdb.relations.model import Model
from semdb.relations.scale import Scale
from semdb.tables.quoting import quote
from semdb.tables.rows import ROW, numbered
from semdb.tables.schema import Column, Role, Schema, Table
from semdb.tables.sources import ReadOptions
from semdb.tables.sources.frames import read_frame
from semdb.tables.stated import state_roles
from semdb.tables.values import is_measured, typed_sql
from semdb.workspace import Workspace

PREDICTABLE = ("category", "link", "number", "date")


class Imputer(TransformerMixin, BaseEstimator):
    """Learns columns from the training rows, and fills the gaps of any rows with what it learned.

    `columns` are those to learn: by default all that have gaps in the training rows, and a gap in
    any other gets the training rows' median or commonest value. With `min_confidence`, gaps below
    it stay empty. `add_confidence` appends `COLUMN_confidence`, which is 1 for a recorded cell.
    """

    def __init__(
        self,
        columns: Any = None,
        *,
        min_confidence: float | None = None,
        tolerance: float | None = None,
        add_confidence: bool = False,
        roles: Mapping[str, Role] | None = None,
        space: Any = None,
        world: bool = True,
    ) -> None:
        self.columns, self.min_confidence, self.tolerance = columns, min_confidence, tolerance
        self.add_confidence, self.roles = add_confidence, roles
        self.space, self.world = space, world

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` is never looked at, so none of it can leak into the features."""
        Terms(self.min_confidence, self.tolerance)
        frame = _as_frame(X)
        self.n_features_in_, self.dtypes_ = frame.shape[1], frame.dtypes
        self.__dict__.pop("feature_names_in_", None)
        if _has_names(X):
            self.feature_names_in_ = np.asarray(frame.columns, object)
        models: dict[str, tuple[Model, Scale | None]] = {}
        with self._library(frame) as library:
            state_roles(library.connection, library.schema, self.roles)
            (table,) = library.schema.tables
            for column in self._chosen(table):
                context = _context(library, table, column)
                try:
                    lesson = Lesson.of(context, context.batch(context.gaps(MOST_GAPS)), self.world)
                except TooLittle:
                    if is_all(self.columns):
                        continue
                    raise
                model, record = Model.learn(lesson, library.space.encode, library.space.available)
                models[column.name] = model, record.scale
        self.table_, self.models_ = table, models
        self.usual_ = {
            column.name: _usual(frame[column.name].dropna(), column)
            for column in table.columns
            if is_all(self.columns) and column.role in PREDICTABLE and column.filled
        }
        return self

    def transform(self, X: Any) -> Any:
        """A frame for a frame, and an array for an array. No row's answer depends on the others."""
        check_is_fitted(self, "models_")
        Terms(self.min_confidence, self.tolerance)
        given = self._conformed(X)
        with self._library(None) as library:
            table = self._loaded(library, given)
            proposals = [self._proposal(library, table, name, given) for name in self.models_]
        frame = filled_copy(given, table, proposals)
        for name in self.models_ if self.add_confidence else ():
            marks = frame[f"{name}_confidence"]
            frame[marks.name] = marks.mask(marks.isna() & frame[name].notna(), 1.0)
        for name, usual in self.usual_.items() if self.min_confidence is None else ():
            if (cells := frame[name]).hasnans:
                if cells.dtype == "category" and usual not in cells.cat.categories:
                    cells = cells.cat.add_categories([usual])
                frame[name] = cells.fillna(usual)
        frame = frame[self.get_feature_names_out()]
        return frame if hasattr(X, "columns") else frame.to_numpy()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "models_")
        own = list(self.dtypes_.index)
        names = own if input_features is None else list(input_features)
        if len(names) != len(own) or (hasattr(self, "feature_names_in_") and names != own):
            raise Error(f"input_features must be the columns that it was fitted on: {own}.")
        marks = [f"{names[own.index(n)]}_confidence" for n in self.models_ if self.add_confidence]
        return np.asarray(list(dict.fromkeys(names + marks)), object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    @contextmanager
    def _library(self, frame: pd.DataFrame | None) -> Iterator[Library]:
        rows = None if frame is None else frame.reset_index(drop=True)
        workspace = Workspace(rows, space=self.space, world=self.world, options=ReadOptions())
        with closing(workspace), workspace.writing() as library:
            yield library

    def _chosen(self, table: Table) -> list[Column]:
        if is_all(self.columns):
            return [c for c in table.columns if c.filled < table.rows and c.role in PREDICTABLE]
        names = [self.columns] if np.ndim(self.columns) == 0 else self.columns
        places = {place: column.name for place, column in enumerate(table.columns)}
        found = [table.column(str(places.get(name, name))) for name in names]
        for column in found:
            if column.role not in PREDICTABLE:
                raise Error(
                    f"{column.name} has the role {column.role}, so leave it out of columns."
                )
        return list(dict.fromkeys(found))

    def _conformed(self, X: Any) -> pd.DataFrame:
        """With the training rows' columns, and their types where these cells show none."""
        frame, names = _as_frame(X), list(self.dtypes_.index)
        by_name = _has_names(X) and hasattr(self, "feature_names_in_")
        if frame.shape[1] != len(names) or (by_name and set(frame.columns) != set(names)):
            raise Error(f"The Imputer was fitted on {names}, and these are {list(frame.columns)}.")
        frame = frame[names] if by_name else frame.set_axis(names, axis=1)
        for name, dtype in self.dtypes_.items():
            if frame[name].isna().all():
                frame[name] = pd.Series([], dtype=dtype).reindex(range(len(frame))).array
        return frame

    def _loaded(self, library: Library, frame: pd.DataFrame) -> Table:
        """The rows as a table with the training rows' types and roles."""
        connection = library.connection
        columns = [
            replace(c, type="DOUBLE") if c.role == "number" else c for c in self.table_.columns
        ]
        names = [quote(column.name) for column in columns]
        cells = (f"TRY_CAST({n} AS {c.type}) AS {n}" for n, c in zip(names, columns, strict=True))
        rows = connection.lend(read_frame(frame.reset_index(drop=True), "data").rows)
        connection.execute(
            f"CREATE TABLE {self.table_.sql} AS SELECT {', '.join(cells)} FROM {rows}"
        )
        return replace(self.table_, columns=tuple(columns), rows=len(frame))

    def _proposal(self, library: Library, table: Table, name: str, frame: pd.DataFrame) -> Proposal:
        column, rows = table.column(name), np.flatnonzero(frame[name].isna())
        if not len(rows):
            return Proposal(column)
        (model, scale), connection = self.models_[name], library.connection
        numbers = connection.arrow(f"SELECT {ROW} FROM {numbered(table)} ORDER BY 1")[0].to_numpy()
        clues = _context(library, table, column).batch(numbers[rows]).values
        found = model.predict(clues, library.space.encode)
        found = scale.with_doubt(found, self.tolerance, None) if scale else found
        is_sure = "true" if self.min_confidence is None else f"confidence >= {self.min_confidence}"
        cells = connection.arrow(f"""
            SELECT row, {typed_sql(column, "value")} AS value, confidence
            FROM {connection.lend(found.append_column("row", pa.array(rows)))}
            WHERE value IS NOT NULL AND {is_sure}""")
        return Proposal(column, cells)


def _context(library: Library, table: Table, column: Column) -> Context:
    # Without links among the rows, so that a row's clues are its own cells.
    return Context(library.connection, Schema((table,), ()), table, column)


def _has_names(X: Any) -> bool:
    names = X.column_names if isinstance(X, pa.Table) else getattr(X, "columns", [0])
    return all(isinstance(name, str) for name in names)


def _as_frame(X: Any) -> pd.DataFrame:
    if hasattr(X, "to_pandas"):
        frame = X.to_pandas()
    elif np.ndim(X) == 2 and not hasattr(X, "toarray"):
        frame = X.copy() if isinstance(X, pd.DataFrame) else pd.DataFrame(X).infer_objects()
    else:
        raise Error(f"The Imputer takes a frame or a dense 2-D array, not this {type(X).__name__}.")
    if not _has_names(X):
        frame.columns = [f"x{place}" for place in range(frame.shape[1])]
    if len({name.lower() for name in frame.columns if name}) < frame.shape[1]:
        raise Error("Each column needs a name of its own, also when letter case is ignored.")
    return frame


def _usual(cells: pd.Series, column: Column) -> Any:
    in_middle = is_measured(column) and cells.dtype != "category"
    return cells.sort_values().iloc[len(cells) // 2] if in_middle else cells.value_counts().idxmax()
