"""Facts that say the opposite of each other."""

from __future__ import annotations

import pyarrow.compute as pc

from semdb.errors import Error
from semdb.extraction.fact_table import FACTS, fact_tables
from semdb.extraction.given import SIGNS
from semdb.relations.library import Library
from semdb.result import Result
from semdb.tables.quoting import quote_all


def contradictions(library: Library) -> Result:
    """A row for each head, tail and two sets of contexts, with the surest sentence of each side."""
    tables = [table for table in fact_tables(library) if all(map(table.find, FACTS.names))]
    if not tables:
        raise Error("There are no facts to compare yet. db.extract(...) finds them in text.")
    facts = " UNION ALL ".join(f"SELECT {quote_all(FACTS.names)} FROM {t.sql}" for t in tables)
    labels = set(library.connection.value(f"SELECT list(DISTINCT relation) FROM ({facts})") or ())
    if labels and labels.isdisjoint(SIGNS):
        raise Error(
            "Only facts labelled 'increase' and 'decrease' can contradict each other, and these "
            f"are labelled {sorted(map(str, labels))!s:.200}. Use those two labels in the examples."
        )
    found = library.connection.arrow(f"""
        WITH facts AS (
            SELECT head, relation, tail, sentence, max(confidence) AS confidence,
                list_sort(list_distinct(list(context))) AS contexts
            FROM ({facts}) GROUP BY head, relation, tail, sentence, source, head_start, tail_start),
        sides AS (
            SELECT head, relation, tail, contexts, count(*) AS facts, max(confidence) AS confidence,
                first(sentence ORDER BY confidence DESC, sentence) AS sentence
            FROM facts GROUP BY ALL)
        SELECT up.head, up.tail,
            CASE WHEN len(up.contexts) > 0 AND len(down.contexts) > 0 THEN NOT (
                list_has_all(up.contexts, down.contexts) OR list_has_all(down.contexts, up.contexts)
            ) END AS explained,
            nullif(array_to_string(up.contexts, ', '), '') AS increase_context,
            nullif(array_to_string(down.contexts, ', '), '') AS decrease_context,
            up.facts AS increases, down.facts AS decreases,
            up.confidence AS increase_confidence, down.confidence AS decrease_confidence,
            up.sentence AS increase_sentence, down.sentence AS decrease_sentence
        FROM sides up JOIN sides down
            ON lower(up.head) = lower(down.head) AND lower(up.tail) = lower(down.tail)
        WHERE up.relation = 'increase' AND down.relation = 'decrease'
        ORDER BY explained IS TRUE, explained, least(up.confidence, down.confidence) DESC,
            up.head, up.tail, increase_context, decrease_context""")
    # Each rests on two predictions, so no one confidence applies.
    mixed = pc.if_else(found["head"].is_valid(), float("nan"), None)
    reading = f"From the facts of {', '.join(table.name for table in tables)}."
    return Result(found, _marks={0: mixed, 1: mixed, 2: mixed}, _readings=[reading])
