"""The time of each feature, through Python, SQL and the command line, on the demo's tables.

    speed.py [--towers N ...] [--questions]

"First" is a feature's first use in one process that runs them all in order, with whatever it must
import and learn. "Again" is its next use. A command has a process of its own, and finds in the
store what was learned. --questions times `ask` on a million rows and on fifty tables instead.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

import duckdb
import pyarrow.csv
import scale

import semdb
from semdb.demo.utility import lesson, make

PREDICT = "SELECT id, PREDICT(condition), CONFIDENCE(condition) FROM towers"
WORLD = "SELECT id, PREDICT(location.weather) FROM towers"
TAUGHT = "SELECT id, PREDICT(location.exposure) FROM towers"
SIMILAR = "SELECT id FROM work_orders ORDER BY SIMILARITY(note, 'rust') DESC LIMIT 5"
MATCH = "MATCH (t:towers)-[:condition]->({name: 'poor'}) RETURN t, CONFIDENCE(t)"
QUESTION = "How many towers in France are in poor condition?"
PAIRS = {"Aberdeen": "coastal", "Bergen": "coastal", "Leeds": "inland", "Madrid": "inland"}
FEATURES = {
    "load": (lambda db: db.load("towers.csv", "copy"), "load grid.duckdb towers.csv --name copy"),
    "describe": (lambda db: db.describe(), "describe grid.duckdb"),
    "plain SQL": (lambda db: db.sql("FROM regions"), "sql grid.duckdb 'FROM regions'"),
    "`PREDICT`": (lambda db: db.sql(PREDICT), f'sql grid.duckdb "{PREDICT}" --format csv'),
    "evaluate": (
        lambda db: db.evaluate("towers", "condition"),
        "evaluate grid.duckdb towers condition",
    ),
    "a world fact": (lambda db: db.sql(WORLD), f'sql grid.duckdb "{WORLD}" --format csv'),
    "`SIMILARITY`": (lambda db: db.sql(SIMILAR), f'sql grid.duckdb "{SIMILAR}"'),
    "`MATCH`": (lambda db: db.sql(MATCH), f'sql grid.duckdb "{MATCH}" --format csv'),
    "ask": (lambda db: db.ask(QUESTION), f'ask grid.duckdb "{QUESTION}"'),
    "nearest": (lambda db: db.nearest("TWR-89047882"), None),
    "teach": (lambda db: db.teach("exposure", PAIRS, labels=["coastal", "inland"]), None),
    "a taught relation": (lambda db: db.sql(TAUGHT), f'sql grid.duckdb "{TAUGHT}" --format csv'),
    "backfill and undo": (lambda db: (db.backfill("towers", "condition"), db.undo()), None),
    "backfill, dry run": (
        lambda db: db.backfill("towers", "condition", dry_run=True),
        "backfill grid.duckdb towers condition --dry-run --format csv",
    ),
    "fill": (
        lambda db: semdb.fill(db.sql("FROM towers").arrow(), "condition"),
        "fill towers.csv -o filled.csv --column condition --overwrite",
    ),
    "extract": (lambda db: db.extract("work_orders", "note", **lesson()), None),
}
ASKED = [
    "How many assets are in region R7?",
    "average cost by side",
    "the 5 assets with the highest load",
    "How many active assets were built before 1990?",
    "What is the size of {key}?",
    "Which crew has the most assets?",
]


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def median_ms(work, times):
    return round(1000 * statistics.median(seconds(work) for _ in range(times)), 2)


def command(arguments):
    line = [sys.executable, "-m", "semdb", *shlex.split(arguments)]
    return seconds(subprocess.run, line, check=True, capture_output=True)


def features(towers):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        tables = make(towers=towers)
        pyarrow.csv.write_csv(tables["towers"], "towers.csv")
        times = {}
        with semdb.connect("grid.duckdb") as db:
            db.load(tables)
            for name, (call, _) in FEATURES.items():
                times[name] = [seconds(call, db), seconds(call, db)]
                if name == "load":
                    db.sql("DROP TABLE copy")
            db.sql("DROP TABLE work_orders_note_facts")
        # Loading goes last, since a new table is a change to what was learned from.
        for name, (_, arguments) in reversed(FEATURES.items()):
            times[name].append(arguments and command(arguments))
        return times


def overheads():
    duck = duckdb.connect()
    with semdb.connect() as db:
        own = median_ms(lambda: duck.sql("SELECT 42").fetchall(), 500)
        through = median_ms(lambda: db.sql("SELECT 42").fetchall(), 500)
    helping = min(command("--help") for _ in range(3))
    print(f"Plain SQL: {through} ms, against DuckDB's {own}. --help: {helping:.2f} s.")


def questions():
    with tempfile.TemporaryDirectory() as folder:
        scale.make(Path(folder) / "assets.duckdb", 1_000_000, scale.GAPPY[:1])
        with semdb.connect(Path(folder) / "assets.duckdb") as db:
            [(key,)] = db.sql("SELECT max(id) FROM assets").fetchall()
            time_questions(db, "A million rows", [asked.format(key=key) for asked in ASKED])
    # Ten copies of the demo's five tables, all tied to the first copy's regions.
    tables = make(towers=300)
    names = ["", *["north", "south", "east", "west", "old", "new", "spare", "leased", "planned"]]
    with semdb.connect({f"{p}_{n}".lstrip("_"): t for p in names for n, t in tables.items()}) as db:
        asked = [
            "How many spare towers are in London?",
            "average cost of leased work orders by crew",
        ]
        time_questions(db, "Fifty tables", [*asked, "Which north site has the most north towers?"])


def time_questions(db, title, asked):
    def ask(question):
        with suppress(semdb.QuestionError):
            return db.ask(question, predict=False)

    first = seconds(ask, asked[0])
    times = [median_ms(partial(ask, question), 5) for question in asked]
    answered = sum(ask(question) is not None for question in asked)
    print(f"{title}: first {first:.1f} s, then {times} ms; {answered} of {len(asked)} answered")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--towers", type=int, nargs="+", default=[3_000, 30_000])
    parser.add_argument("--questions", action="store_true")
    args = parser.parse_args()
    if args.questions:
        return questions()
    overheads()
    runs = [scale.apart(features, towers) for towers in args.towers]
    for name in FEATURES:
        figures = (f"{time:.2g}" if time else "" for run in runs for time in run[name])
        print(f"| {name} | {' | '.join(figures)} |")
    return None


if __name__ == "__main__":
    main()
