"""The demo: a register of towers with gaps, filled and then put back."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import dedent

import semdb
from semdb.demo.utility import lesson, make
from semdb.space import SpaceUnavailable

TOWER = "TWR-89047882"
QUERIES = {
    "PREDICT gives the recorded value where there is one, and else a prediction:": f"""
        SELECT id, location, PREDICT(condition), EVIDENCE(condition)
        FROM towers WHERE id = '{TOWER}'""",
    "Which of the unrated towers should a crew see first?": """
        SELECT id, location, PROBABILITY(condition, 'poor') AS chance_poor
        FROM towers WHERE condition IS NULL ORDER BY chance_poor DESC, id LIMIT 3""",
    "Numbers come with a range, and paths follow links, guessing any that are missing:": """
        SELECT id, PREDICT(height), PREDICT_RANGE(height, 0.9), PREDICT(site.region.manager)
        FROM towers WHERE height IS NULL LIMIT 3""",
    "Nobody collected the weather. But the register knows the city, and the world the rest:": f"""
        SELECT id, PREDICT(location.weather), EVIDENCE(location.weather)
        FROM towers WHERE id = '{TOWER}'""",
    "How many towers should the rust programme expect to be in poor condition?": """
        SELECT PREDICT(location.weather), count(*) AS towers,
            round(sum(PROBABILITY(condition, 'poor'))) AS poor
        FROM towers GROUP BY ALL ORDER BY poor DESC""",
    "SIMILARITY searches free text by meaning:": """
        SELECT DISTINCT note, SIMILARITY(note, 'rust') FROM work_orders
        ORDER BY similarity DESC LIMIT 3""",
}
QUESTIONS = {
    "Or ask in English. Each answer says how the question was read:": (
        f"What is the weather at {TOWER}?"
    ),
    "A count gives the recorded figure, and the estimate beside it:": (
        "How many towers in France are in poor condition?"
    ),
    "Rows that match through a prediction come after the recorded ones:": (
        "Which wooden towers in a rainy location are in poor condition?"
    ),
    "A vague word gets a bar, and the answer states it:": (
        "Give me every asset installed in a location with a high population"
    ),
    "A word that cannot be placed is never dropped:": "Which towers in Leeds are insured?",
}


def tell(say: Callable[[str], None]) -> None:
    def step(words: str, code: str, outcome: Callable[[], object]) -> None:
        say(f"\n{words}\n\n>>> {code}")
        try:
            say(str(outcome()))
        except SpaceUnavailable as error:  # with no model, SIMILARITY cannot work and the rest can
            say(f"({error})")
        except semdb.QuestionError as error:
            say(f"QuestionError: {error}")

    with tempfile.TemporaryDirectory() as folder, semdb.connect(Path(folder) / "grid.duckdb") as db:
        step(
            "A fictional utility keeps a register of towers.",
            "db.load(tables)",
            lambda: db.load(make()),
        )
        step(
            "A fifth of the towers have no condition. How well can it be told from the rest?",
            'db.evaluate("towers", "condition")',
            lambda: db.evaluate("towers", "condition"),
        )
        for words, query in QUERIES.items():
            step(words, f'db.sql("""{dedent(query)}""")', partial(db.sql, query))
        for words, question in QUESTIONS.items():
            step(words, f'db.ask("{question}")', partial(db.ask, question))
        step(
            "Backfill writes the predictions that are sure enough, and logs each one.",
            'db.backfill("towers", "condition")',
            lambda: db.backfill("towers", "condition"),
        )
        step(
            "It leaves cells that are empty for a reason.",
            'db.backfill("work_orders", "closed_on", dry_run=True)',
            lambda: db.backfill("work_orders", "closed_on", dry_run=True),
        )
        step(
            "A path becomes a new column, with the source of each cell in the log.",
            'db.backfill("towers", "location.weather")',
            lambda: db.backfill("towers", "location.weather"),
        )
        step("And each run can be taken back.", "db.undo()", db.undo)
        step(
            "A dozen example sentences turn the crews' notes into facts.",
            'db.extract("work_orders", "note", examples, entities=..., context="sites.terrain")',
            lambda: db.extract("work_orders", "note", **lesson(), context="sites.terrain"),
        )
        step(
            "The zinc primer both cuts and raises rust. The terrain explains it.",
            "db.contradictions()",
            db.contradictions,
        )
