"""The public face of a database. Each method hands its work to the part that does it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from semdb.backfill import history
from semdb.errors import Error, QuestionError
from semdb.result import Result
from semdb.space import DEFAULT_LANGUAGE_MODEL
from semdb.tables import stated
from semdb.tables.connection import Params
from semdb.tables.recorded import recorded
from semdb.tables.saving import PathLike
from semdb.tables.sources import ReadOptions
from semdb.tables.triples import triples_sql
from semdb.workspace import Workspace

if TYPE_CHECKING:
    import numpy as np

    from semdb.backfill.evaluation import Evaluation
    from semdb.backfill.report import Applied, Report, Undone
    from semdb.graph.learning import Learned
    from semdb.joint.lookup import Kind
    from semdb.joint.tuning import Tuned
    from semdb.joint.words import Among
    from semdb.tables.schema import Role
    from semdb.teaching import Relation


def connect(
    source: Any = None,
    *,
    space: Any = None,
    store: PathLike | None = None,
    world: bool = True,
    read_only: bool = False,
    language_model: str | None = DEFAULT_LANGUAGE_MODEL,
    **reading: Any,
) -> Database:
    """Opens a DuckDB file or connection, or copies any other source into memory.

    `space` is a sentence-transformers name or folder, or word vectors. `store` is where to keep
    what is learned. `world` allows facts about places. `language_model` helps taught relations,
    unless it is None. `reading` settles how a file is read: encoding, delimiter, decimal,
    day_first, header_row, missing, text.
    """
    options = ReadOptions.of(reading)
    return Database(
        Workspace(
            source,
            space=space,
            store=store,
            world=world,
            language_model=language_model,
            read_only=read_only,
            options=options,
        )
    )


def ask(question: str, source: Any, *, predict: bool = True, **options: Any) -> Result:
    """Answers one question about a source. The options are those of `connect`."""
    if isinstance(source, str | os.PathLike) and not Path(source).expanduser().exists():
        raise Error(f"There is no file or folder {source}.")
    with connect(source, **options) as db:
        return db.ask(question, predict=predict)


class Database:
    """Made by `semdb.connect`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def load(
        self,
        source: Any,
        name: str | None = None,
        *,
        if_exists: Literal["error", "replace", "append"] = "error",
        triples: bool = False,
        labels: Any = None,
        **reading: Any,
    ) -> Result:
        """Adds a source's tables, and lists them. Loading the same content again does nothing.

        `triples` reads the source as head, relation, tail, and `labels` names its entities.
        """
        from semdb.tables.sources.loading import listing

        options = ReadOptions.of(reading)
        if triples or labels is not None:
            from semdb.graph.loading import load_triples

            if not triples:
                raise Error("`labels` names the entities of triples, so it needs triples=True.")
            with self._workspace.writing() as library:
                loaded = load_triples(library, source, name, labels, if_exists, options)
        else:
            loaded = self._workspace.load(source, name, if_exists, options)
        return Result(listing(loaded))

    def describe(self, table: str | None = None) -> Result:
        """A row for each column, or for each of one table: its type, role, key, link and gaps."""
        from semdb.result.description import Description

        with self._workspace.reading() as library:
            return Description.of_schema(library.connection, library.schema, table)

    def link(self, column: str | Sequence[str], parent: str | Sequence[str] | None) -> None:
        """States that `table.column` names rows of `parent.column` or, with None, names none."""
        with self._workspace.writing() as library:
            stated.state_link(library.connection, library.schema, column, parent)

    def role(self, column: str, role: Role) -> None:
        """States the role of `table.column`. "ignore" keeps it out of every prediction."""
        with self._workspace.writing() as library:
            stated.state_role(library.connection, library.schema, column, role)

    def triples(self) -> Result:
        """The recorded cells as head, relation, tail."""
        with self._workspace.reading() as library:
            query = triples_sql(library.schema, partial(recorded, library.connection))
            return Result(library.connection.arrow(query))

    def sql(self, query: str, params: Params = None) -> Result:
        """Runs DuckDB's SQL, with PREDICT and semdb's other forms."""
        return self._workspace.sql(query, params)

    def ask(self, question: str, *, predict: bool = True) -> Result:
        """Answers a question in English, or raises `QuestionError` rather than guess.

        With `predict=False`, only recorded values are used.
        """
        from semdb import english

        with self._workspace.reading() as library:
            try:
                return english.ask(library, question, predict)
            except QuestionError as error:
                declined = error  # raised later, as a rollback would forget the indexes
        raise declined

    def synonym(self, word: str, meaning: str | None) -> None:
        """Makes `word` stand for a table, "table.column", value or phrase. None takes it back."""
        from semdb import english

        with self._workspace.writing() as library:
            english.add_synonym(library, word, meaning)

    def correct(self, question: str, sql: str | None) -> None:
        """Makes `ask` answer this question with this SELECT. None takes it back."""
        from semdb import english

        with self._workspace.writing() as library:
            english.correct(library, question, sql)

    def evaluate(self, table: str, column: str, *, tolerance: float | None = None) -> Evaluation:
        """How well the column can be filled, measured on rows held out from learning."""
        from semdb.backfill.evaluation import Evaluation
        from semdb.backfill.proposals import Terms

        with self._workspace.reading() as library:
            found = library.schema.table(table)
            relation = library.relation(found, found.column(column))
            return Evaluation.of(relation, Terms(tolerance=tolerance).tolerance)

    def backfill(
        self,
        table: str,
        columns: str | Iterable[str],
        *,
        min_confidence: float | None = 0.8,
        dry_run: bool = False,
        tolerance: float | None = None,
        all_gaps: bool = False,
    ) -> Report:
        """Writes predictions into the gaps of one column, several, or "*", and logs each.

        A path, taught relation or world fact adds its column if the table lacks it.
        `all_gaps` also fills those that may be empty because they do not apply.
        """
        from semdb.backfill import writing
        from semdb.backfill.proposals import Terms

        terms = Terms(min_confidence, tolerance, all_gaps)
        workspace = self._workspace
        if not dry_run:
            self._refuse_on_a_copy()
        with workspace.reading() if dry_run else workspace.writing() as library:
            return writing.backfill(library, table, columns, terms, dry_run)

    def apply(self, proposals: Any, **reading: Any) -> Applied:
        """Writes a dry run's proposals, from a frame or a file, as one run that `undo` takes back.

        A corrected value counts as recorded. A cell or row that has changed since is left.
        """
        from semdb.backfill.applying import apply

        self._refuse_on_a_copy()
        with self._workspace.writing() as library:
            return apply(library, proposals, ReadOptions.of(reading))

    def similar_pairs(self, head: str, tail: str, k: int = 20, *, among: Among = None) -> Result:
        """Other pairs related as `head` is to `tail`, among given words or "table.column"s."""
        from semdb.joint.pairs import similar_pairs

        with self._workspace.reading() as library:
            return similar_pairs(library, head, tail, k, among)

    def vector(self, entity: str | int, *, kind: Kind | None = None) -> np.ndarray:
        """The vector of a row, of a `table.column` relation, or of any text."""
        from semdb.joint.lookup import vector

        with self._workspace.reading() as library:
            return vector(library, entity, kind)

    def nearest(self, entity_or_vector: Any, k: int = 10, *, among: Among = None) -> Result:
        """The closest rows, values and relations, or those of one table or "table.column"."""
        from semdb.joint.lookup import nearest

        with self._workspace.reading() as library:
            return nearest(library, entity_or_vector, k, among)

    def export_space(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Writes the joint space in word2vec format, binary if the name ends in .bin."""
        from semdb.joint.export import export

        with self._workspace.reading() as library:
            export(library, path, overwrite)

    def tune(self, *, steps: int = 150) -> Tuned:
        """Fine-tunes the encoder on the rows, and keeps the result if held-out facts improve."""
        from semdb.joint.tuning import tune

        with self._workspace.reading() as library:
            return tune(library, steps)

    def teach(self, name: str, pairs: Any = None, *, labels: Any = None) -> Relation:
        """A relation from example pairs of head and tail, from the allowed answers, or both."""
        from semdb.teaching import teach

        with self._workspace.writing() as library:
            return teach(library, name, pairs, labels)

    def learn_graph(self, model: str | None = None, *, seconds: float | None = None) -> Learned:
        """Trains link prediction now rather than on first use, with the scorer `model`."""
        from semdb.graph.learning import learn_graph

        with self._workspace.reading() as library:
            return learn_graph(library, model, seconds)

    def extract(
        self,
        table: str,
        column: str,
        examples: Any,
        *,
        entities: Any = None,
        context: Any = None,
        name: str | None = None,
        document: str | None = None,
        min_confidence: float = 0.3,
    ) -> Result:
        """Facts from free text: head, relation, tail, context, confidence and sentence.

        They are kept in the table `name`. `document` is a column that joins rows into one text.
        """
        from semdb.extraction import extract

        with self._workspace.writing() as library:
            return extract(
                library,
                table,
                column,
                examples,
                entities,
                context,
                name=name,
                document=document,
                min_confidence=min_confidence,
            )

    def wordings(self, table: str, column: str, *, entities: Any = None) -> Result:
        """The ways in which a column's text words its pairs of entities, most frequent first."""
        from semdb.extraction import wordings

        with self._workspace.reading() as library:
            return wordings(library, table, column, entities)

    def contradictions(self) -> Result:
        """Pairs of extracted facts with opposite signs, and whether context explains them."""
        from semdb.extraction import contradictions

        with self._workspace.reading() as library:
            return contradictions(library)

    def history(self) -> Result:
        """The backfill runs, oldest first."""
        with self._workspace.reading() as library:
            return history.history(library.connection)

    def confirm(self, run: int | Report | None = None) -> None:
        """Accepts a run's cells, by default the latest's, as recorded values."""
        with self._workspace.writing() as library:
            history.confirm(library.connection, run)

    def undo(self, run: int | Report | None = None) -> Undone:
        """Empties a run's cells again, by default the latest's. Cells edited since are kept."""
        from semdb.backfill.undoing import undo

        with self._workspace.writing() as library:
            return undo(library.connection, run)

    def forget(self) -> None:
        """Erases the log and all that was learned. Backfilled cells then count as recorded."""
        with self._workspace.writing() as library:
            history.erase(library.connection)
        library.store.clear()
        library.space.refresh()
        library.connection.checkpoint()

    def save(self, path: PathLike) -> None:
        """Keeps the database as a new DuckDB file with its store, and works on that from now on."""
        self._workspace.save(path)

    def close(self) -> None:
        """Closes the database, unless it is the user's own connection."""
        self._workspace.close()

    def _refuse_on_a_copy(self) -> None:
        if original := self._workspace.opened.copy_of:
            raise Error(
                f"This is a copy of {original} in memory, so a backfill would be lost. "
                "For a filled file, run `semdb fill FILE -o OUT`, or use semdb.fill(frame). To "
                "work on a database, call db.save('NAME.duckdb') first."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<semdb.Database {self._workspace.opened.path or 'in memory'}>"
