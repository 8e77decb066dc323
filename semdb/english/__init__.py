"""Questions in English, turned into semdb SQL or declined.

linking/ ──▶ parsing/ ──▶ composing/ ──▶ deciding ──▶ writing/
mentions     clauses      readings       the best     SQL, and a paraphrase
"""

from __future__ import annotations

from contextlib import suppress

from semdb import sql
from semdb.english import graphs, memory
from semdb.english.answering import answer
from semdb.english.deciding import decide
from semdb.english.guarding import check_only_reads
from semdb.english.joints import joint_of
from semdb.english.linking.linker import Linker
from semdb.english.linking.mentions import Mentions
from semdb.english.reading import caveats, readings
from semdb.english.tokens import Question
from semdb.errors import Error, QuestionError
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables.triples import is_edge_table, is_label_table


def ask(library: Library, text: str, predict: bool) -> Result:
    question = Question(text)
    if corrected := memory.correction(library.connection, question):
        check_only_reads(library, corrected)
        result = sql.run(library, corrected)
        result.reading = "the SQL that this question was corrected with"
        return result
    question = memory.reworded(library.connection, question)
    return _from_graph(library, question, predict) or _from_tables(library, question, predict)


def _from_graph(library: Library, question: Question, predict: bool) -> Result | None:
    try:
        return graphs.answer(library, question, predict)
    except QuestionError:
        # A relation's name may also be a word for something in the other tables.
        with suppress(QuestionError):
            if not all(is_edge_table(t) or is_label_table(t) for t in library.schema.tables):
                return _from_tables(library, question, predict)
        raise


def _from_tables(library: Library, question: Question, predict: bool) -> Result:
    linker = Linker.of(library)
    mentions = Mentions(linker, question, hops=predict)
    reading = decide(mentions, readings(mentions))
    return answer(linker, reading.query, predict, list(caveats(mentions, reading)))


def add_synonym(library: Library, word: str, meaning: str | None) -> None:
    if all(joint_of(token.key) for token in Question(word).tokens):
        raise Error(f"A synonym must be a word with a meaning of its own, not {word!r}.")
    if meaning is not None:
        table, _, column = Question(meaning).typed.rpartition(".")
        meaning = f"{table} {column}" if library.schema.find(table) else meaning
        mentions = Mentions(Linker.of(library), Question(meaning), hops=True)
        if unknown := [at for at in mentions.strange() if at not in mentions.named]:
            strange = mentions.question.tokens[unknown[0]].text
            raise Error(f"{strange!r} is no table, column or value, so it cannot explain {word!r}.")
    memory.keep(library.connection, memory.SYNONYMS, word, meaning)


def correct(library: Library, question: str, query: str | None) -> None:
    Question(question)
    if query is not None:
        check_only_reads(library, query)
        sql.run(library, query)
    memory.keep(library.connection, memory.CORRECTIONS, question, query)
