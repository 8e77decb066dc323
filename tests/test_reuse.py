"""What is learned is kept, and is learned again only when it must be."""

import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import semdb
from semdb import progress

QUERY = "SELECT id, PREDICT(state), CONFIDENCE(state), EVIDENCE(state) FROM towers ORDER BY id"
NOTES = {
    "poor": "rust corrosion decay oxidation cracking flaking rot erosion damage wear",
    "good": "pristine flawless spotless perfect excellent sound immaculate intact superb fine",
}


@pytest.fixture
def tasks():
    """The descriptions and sizes of the long work that is begun."""
    begun = []

    @contextmanager
    def display(description, total):
        begun.append((description.split()[0], total))
        yield lambda steps: None

    token = progress.display.set(display)
    yield begun
    progress.display.reset(token)


@pytest.fixture
def path(tmp_path):
    rows = [(f"{word} seen", state) for state, words in NOTES.items() for word in words.split()] * 2
    towers = pd.DataFrame(rows, columns=["note", "state"])
    towers.insert(0, "id", [f"T-{i:03}" for i in np.random.default_rng(0).permutation(40)])
    towers["site"] = [f"S{i % 5}" for i in range(40)]
    towers.loc[towers["note"].isin(["rot seen", "sound seen", "decay seen"]), "state"] = None
    sites = pd.DataFrame({"site": [f"S{i}" for i in range(6)], "salt": np.arange(6) / 10})
    with semdb.connect(tmp_path / "grid.duckdb") as db:
        db.load({"towers": towers, "sites": sites, "other": pd.DataFrame({"x": [1.5]})})
    return tmp_path / "grid.duckdb"


def run(code, **environment):
    command = [sys.executable, "-c", f"import semdb, sys\n{code}"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done


def test_a_new_process_answers_alike_without_the_heavy_libraries(path):
    with semdb.connect(path) as db:
        answers = db.sql(QUERY).fetchall()
    printed = run(f"""
print(semdb.connect({str(path)!r}).sql({QUERY!r}).fetchall())
print([name for name in ("torch", "lightgbm", "sklearn") if name in sys.modules])""").stdout
    assert printed.splitlines() == [str(answers), "[]"]


def test_importing_semdb_loads_no_library():
    heavy = ("duckdb", "numpy", "pyarrow", "sqlglot")
    assert run(f"print([name for name in {heavy} if name in sys.modules])").stdout == "[]\n"


@pytest.mark.parametrize(
    ("change", "learns"),
    [
        ("INSERT INTO towers VALUES ('T-900', 'mould seen', NULL, 'S1')", False),
        ("UPDATE other SET x = 2", False),
        ("UPDATE sites SET salt = 9 WHERE site = 'S5'", False),
        ("CREATE OR REPLACE TABLE towers AS FROM towers ORDER BY note DESC", False),
        ("UPDATE towers SET state = 'good' WHERE note = 'rust seen'", True),
        ("UPDATE sites SET salt = 9 WHERE site = 'S1'", True),
    ],
)
def test_it_learns_again_only_when_its_examples_change(path, tasks, change, learns):
    with semdb.connect(path) as db:
        db.sql(QUERY)
    with semdb.connect(path) as db:
        db.sql(change)
        tasks.clear()
        answers = db.sql(QUERY).fetchall()
    assert any(word == "Learning" for word, _ in tasks) == learns
    path.with_suffix(".semdb.h5").unlink()
    with semdb.connect(path) as db:
        afresh = db.sql(QUERY).fetchall()
    assert [row[:2] for row in answers] == [row[:2] for row in afresh]
    assert [row[2] for row in answers] == pytest.approx([row[2] for row in afresh], abs=1e-3)


def test_backfilled_cells_are_not_learned_from(path, tasks):
    with semdb.connect(path) as db:
        before = db.evaluate("towers", "state")
        assert db.backfill("towers", "state", min_confidence=None, all_gaps=True).filled == 6
        tasks.clear()
        assert db.evaluate("towers", "state") == before
        assert not tasks
        db.confirm()
        assert db.evaluate("towers", "state").examples == before.examples + 6


def test_a_selective_filter_predicts_only_its_rows(path, tasks):
    with semdb.connect(path) as db:
        db.sql("SELECT PREDICT(state) FROM towers WHERE note = 'rot seen'")
    assert [total for word, total in tasks if word == "Predicting"] == [2]


def test_without_a_model_it_says_so_and_works_on(path, tmp_path):
    code = f"print(len(semdb.connect({str(path)!r}).sql({QUERY!r}).df().dropna()))"
    done = run(
        code,
        HF_HUB_OFFLINE="1",
        HF_HOME=str(tmp_path / "empty"),
        HF_HUB_CACHE=str(tmp_path / "empty"),
    )
    assert done.stdout == "40\n"
    assert "space=" in done.stderr
    assert "Working on without" in done.stderr
