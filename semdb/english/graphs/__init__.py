"""Questions about edge tables, as MATCH: "Which drugs treat a disease associated with ESR2?"."""

from __future__ import annotations

from semdb import sql
from semdb.english.graphs.pattern import Pattern
from semdb.english.graphs.phrases import Vocabulary
from semdb.english.graphs.writing import paraphrase, statement
from semdb.english.tokens import Question
from semdb.graph.outline import outline
from semdb.relations.library import Library
from semdb.result import Result


def answer(library: Library, question: Question, predict: bool) -> Result | None:
    """None unless the question names an entity of the graph, and a relation or a kind."""
    if (graph := outline(library)) is None:
        return None
    vocabulary = library.connection.remember("graph words", lambda: Vocabulary(graph, library))
    if (phrases := vocabulary.phrases(question)) is None:
        return None
    pattern = Pattern(vocabulary.edges, phrases)
    result = sql.run(library, statement(pattern, predict))
    notes = [f"{p.text!r} taken as {p.names[0]!r}" for p in phrases if p.is_guess]
    result.reading = "; ".join([paraphrase(pattern), *notes])
    return result
