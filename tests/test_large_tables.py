"""What only large tables meet, shown on small ones by lowering the sizes that count as large."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import semdb
from semdb.relations import column, lesson
from semdb.relations.model import Model
from semdb.sql import lookups


@pytest.fixture
def small_limits(monkeypatch):
    for name, limit in {"MOST_EXAMPLES": 600, "MOST_IN_CROWD": 900, "MANY_VALUES": 100}.items():
        monkeypatch.setattr(lesson, name, limit)


def sites(rng, rows=12_000):
    """1,000 sites, too many for the sample or the crowd to know, and a value for each."""
    site = rng.integers(0, 1000, rows)
    frame = pd.DataFrame({"site": [f"S{s}" for s in site], "x": rng.uniform(size=rows)})
    return frame, rng.uniform(size=1000)[site]


@pytest.mark.parametrize("kind", ["category", "number"])
def test_every_filled_row_has_a_vote(small_limits, kind):
    frame, level = sites(np.random.default_rng(0))
    truth = pd.Series(np.where(level > 0.5, "high", "low") if kind == "category" else level * 100)
    frame["y"] = truth.mask(gaps := frame.index % 20 == 0)
    with semdb.connect({"t": frame}) as db:
        got = db.sql("SELECT PREDICT(y), CONFIDENCE(y), EVIDENCE(y) FROM t").df()[gaps]
    right = got["y"] == truth[gaps] if kind == "category" else (got["y"] - truth[gaps]).abs() < 5
    assert right.mean() > 0.97
    assert got["y_confidence"].mean() > 0.9
    site = frame["site"][0]
    assert f"{frame['y'][frame['site'] == site].count()} rows with site" in got["y_evidence"][0]


def test_those_votes_do_not_give_an_answer_away(small_limits):
    rng = np.random.default_rng(0)
    frame, _ = sites(rng, 3000)
    frame["y"] = pd.Series(rng.choice(["high", "low"], 3000)).mask(frame.index % 20 == 0)
    assert semdb.connect({"t": frame}).evaluate("t", "y").accuracy < 0.57


def test_the_crowd_votes_on_the_newest_rows_too(small_limits, monkeypatch):
    monkeypatch.setattr(lesson, "MOST_IN_CROWD", 100_000)
    frame, level = sites(np.random.default_rng(0))
    truth = pd.Series(np.where(level > 0.5, "high", "low"))
    frame["y"] = truth.mask(gaps := frame["x"] > 0.95)
    with semdb.connect({"t": frame}) as db:
        assert "stretches of x" in db.evaluate("t", "y").held_out
        assert np.mean(db.sql("SELECT PREDICT(y) FROM t").df()["y"][gaps] == truth[gaps]) > 0.97


@pytest.mark.parametrize("collation", ["", "COLLATE NOCASE"])
def test_a_lookup_by_key_finds_what_duckdb_finds(monkeypatch, collation):
    monkeypatch.setattr(lookups, "LARGE_TABLE", 0)
    duck = duckdb.connect().execute(f"""
        CREATE TABLE t (id VARCHAR {collation}, kind VARCHAR, state VARCHAR);
        INSERT INTO t SELECT if(i = 7, NULL, 'A' || i % 95), 'k' || i % 2,
            if(i % 5 = 0, NULL, 's' || i % 2) FROM range(100) r(i)""")
    db = semdb.connect(duck)
    queries = [
        ("t WHERE id = ?", ["A10"]),
        ("t WHERE ? = t.id", ["A0"]),
        ("t WHERE id = 'a10'", None),
        ("t WHERE id = 'none'", None),
        ("t WHERE id = ?", [None]),
        ("t WHERE id IN ('A5', ?, 'A6') AND kind = 'k1'", ["A15"]),
        ("t WHERE id IN ('A5', kind)", None),
        ("t WHERE id NOT IN ('A5')", None),
        ("t WHERE id = 'A5' OR id IS NULL", None),
        ("t WHERE id COLLATE NOCASE = 'a5'", None),
        ("t u(kind, id) WHERE id = 'k1'", None),
        ("(VALUES ('A5'), ('B')) v(name) LEFT JOIN t ON name = id WHERE id IS NULL", None),
    ]
    for change in [
        "SELECT 1",
        "DELETE FROM t WHERE id = 'A1'; UPDATE t SET id = 'none' WHERE id = 'A10'",
    ]:
        duck.execute(change)
        for rest, params in queries:
            plain = duck.execute(f"SELECT id, kind FROM {rest}", params).fetchall()
            got = db.sql(f"SELECT id, kind, PREDICT(state) FROM {rest}", params).fetchall()
            assert [row[:2] for row in got] == plain
            assert all(state for _, kind, state in got if kind)


def test_answers_once_predicted_serve_later_queries(monkeypatch):
    monkeypatch.setattr(column, "MOST_GAPS", 50)
    monkeypatch.setattr(column, "FEWEST_KEPT", 10)
    x = np.random.default_rng(0).uniform(size=600).round(2)
    frame = pd.DataFrame(
        {"x": x, "y": pd.Series(np.where(x > 0.5, "high", "low"))[:300]}, range(600)
    )
    query = "SELECT x, PREDICT(y), CONFIDENCE(y) FROM t WHERE y IS NULL"
    with semdb.connect({"t": frame}) as db:
        half = db.sql(f"{query} AND x < 0.5").fetchall()
        whole = db.sql(query).fetchall()
        monkeypatch.delattr(Model, "predict")
        assert db.sql(query).fetchall() == whole
    assert half == [row for row in whole if row[0] < 0.5]
    assert all((y == "high") == (x > 0.5) for x, y, _ in whole if abs(x - 0.5) > 0.02)
