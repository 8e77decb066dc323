"""Stops load, learn, backfill and undo at random points, with kill -9 or Ctrl-C.

After each, the database must be wholly as it was or wholly as it would have become, the next run
must work, and its answers must be those of a run that was never stopped. After Ctrl-C the same
holds for the process that goes on, as a notebook's does. Needs `fork`.
"""

import logging
import os
import pkgutil
import random
import shutil
import signal
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import semdb

NAME = "grid.duckdb"
ANSWERS = "SELECT id, PREDICT(grade), round(CONFIDENCE(grade), 3) FROM towers ORDER BY id"
STEPS = {
    "load": lambda db, folder: db.load(folder.parent / "source"),
    "learn": lambda db, folder: db.evaluate("towers", "grade"),
    "backfill": lambda db, folder: db.backfill("towers", ["grade", "site.region"]),
    "undo": lambda db, folder: db.undo(),
}


def write_source(folder, rows):
    rng, lines = random.Random(0), ["id,site,height,grade"]
    for row in range(rows):
        site = rng.randrange(12)
        grade = "" if rng.random() < 0.3 else f"g{site % 3}"
        height = "N/A" if row % 50 == 0 else round(rng.uniform(10, 60), 1)
        lines.append(f"T-{row:06},S-{site},{height},{grade}")
    folder.mkdir()
    (folder / "towers.csv").write_text("\n".join(lines))
    sites = (f"S-{site},r{site % 4}" for site in range(12))
    (folder / "sites.csv").write_text("\n".join(["site,region", *sites]))


def state(db):
    """Every table's columns and rows, the log's among them."""
    tables = db.sql("SELECT schema_name, table_name FROM duckdb_tables() ORDER BY ALL")
    found = []
    for schema, name in tables:
        cells = "COLUMNS(lambda c: c <> 'written_at')"
        rows = db.sql(f"SELECT {cells} FROM {schema}.{name} ORDER BY ALL")
        found.append((name, rows.columns, rows.arrow().to_pydict()))
    return found


def undisturbed(tell, folder, step):
    with semdb.connect(folder.parent / "idle.duckdb") as db:
        db.sql("SELECT 1")  # what a process does only once is no part of the step
    started = time.perf_counter()
    with semdb.connect(folder / NAME) as db:
        STEPS[step](db, folder)
    seconds = time.perf_counter() - started
    shutil.copytree(folder, folder.with_name(f"after {step}"))
    with semdb.connect(folder / NAME) as db:
        tell((seconds, state(db), db.sql(ANSWERS).fetchall()))


def victim(tell, folder, step, seconds, before, after):
    db = None
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        tell("started")
        db = semdb.connect(folder / NAME)
        STEPS[step](db, folder)
        time.sleep(seconds / 4)  # the change is now only in the write-ahead log
        db.close()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        tell("finished")
    except KeyboardInterrupt:
        try:
            db.sql("SELECT 1")
        except (AttributeError, semdb.Error):  # it was being opened or closed
            db = semdb.connect(folder / NAME)
        with db:
            tell(carry_on(db, folder, step, before, after))


def carry_on(db, folder, step, before, after):
    found = state(db)
    assert found in (before, after), "the database is neither before nor after"
    if found != after or step == "learn":
        STEPS[step](db, folder)
    assert state(db) == after, "the next run gave another database"
    return "same" if step == "learn" else "after" if found == after else "before"


def next_run(tell, folder, step, before, after, answers):
    with semdb.connect(folder / NAME) as db:
        side = carry_on(db, folder, step, before, after)
        assert step == "load" or db.sql(ANSWERS).fetchall() == answers, "the answers differ"
    tell(side)


def forked(work, *arguments):
    context = get_context("fork")
    ours, theirs = context.Pipe()
    process = context.Process(target=work, args=(theirs.send, *arguments))
    process.start()
    theirs.close()
    return process, ours


def last_word(process, pipe):
    try:
        return pipe.recv()
    except EOFError:
        return None
    finally:
        process.join()


def stop_once(rng, folder, step, kill, seconds, before, after, answers):
    """Which side of the step the database was on, "failed", or None if the signal came too late."""
    process, pipe = forked(victim, folder, step, seconds, before, after)
    pipe.recv()
    time.sleep(rng.uniform(0, 1.25 * seconds))
    os.kill(process.pid, signal.SIGKILL if kill else signal.SIGINT)
    side = last_word(process, pipe)
    if side == "finished":
        return None
    if not kill and side is None:
        return "failed"
    # What the process did after Ctrl-C must have been committed.
    found = last_word(*forked(next_run, folder, step, before if kill else after, after, answers))
    return (side or found) if found else "failed"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.disable()
    # Imported once for all rounds. This process never uses DuckDB, whose threads no fork keeps.
    for part in ("tables", "backfill", "sql", "plan"):
        for module in pkgutil.walk_packages([f"{semdb.__path__[0]}/{part}"], f"semdb.{part}."):
            import_module(module.name)
    for name in ("semdb.database", "semdb.relations.model", "lightgbm", "sklearn.ensemble", "h5py"):
        import_module(name)

    rng, counts = random.Random(arguments.seed), Counter()
    with tempfile.TemporaryDirectory() as temporary:
        root, work = Path(temporary), Path(temporary, "work")
        write_source(root / "source", arguments.rows)
        (start := root / "nothing").mkdir()
        plans, before = [], []

        def reset(start):
            shutil.rmtree(work, ignore_errors=True)
            shutil.copytree(start, work)

        for step in STEPS:
            reset(start)
            seconds, after, answers = last_word(*forked(undisturbed, work, step))
            plans.append((step, start, (seconds, before, after, answers)))
            start, before = root / f"after {step}", after
        for number in range(arguments.rounds):
            (step, start, expected), kill, side = (
                plans[number % 4],
                (number + number // 4) % 2 == 0,
                None,
            )
            while side is None:
                reset(start)
                side = stop_once(rng, work, step, kill, *expected)
            counts[step, "kill -9" if kill else "Ctrl-C", side] += 1
    for (step, how, side), count in sorted(counts.items()):
        print(f"{step:9} {how:8} {side:7} {count:3}")
    sys.exit(any(side == "failed" for *_, side in counts))


if __name__ == "__main__":
    main()
