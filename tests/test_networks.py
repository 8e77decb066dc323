"""Messages passed along networks: a row's answer from its surroundings, a parent's from the
structure among its children."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import semdb

TOPICS = np.array(["art", "law", "sea"])
PAPERS = "SELECT id, PREDICT(topic), CONFIDENCE(topic), EVIDENCE(topic) FROM papers ORDER BY id"


def library(seed, count=600, labelled=45, alike=0.95):
    """Papers that mostly cite their own topic, and whose words hint at it only faintly."""
    rng = np.random.default_rng(seed)
    topic = rng.integers(0, 3, count)
    hinted = np.where(
        rng.uniform(size=(count, 6)) < 0.25, topic[:, None], rng.integers(0, 3, (count, 6))
    )
    words = [
        " ".join(f"w{w}" for w in row) for row in hinted * 20 + rng.integers(0, 20, (count, 6))
    ]
    citing = np.repeat(np.arange(count), 2)
    cited = [
        rng.choice(np.flatnonzero((topic == topic[i]) | (rng.uniform() > alike))) for i in citing
    ]
    known = rng.permutation(count) < labelled
    papers = pd.DataFrame({"id": range(count), "words": words, "topic": TOPICS[topic]})
    papers["topic"] = papers["topic"].where(known)
    citations = pd.DataFrame({"citing_paper_id": citing, "cited_paper_id": cited})
    return {"papers": papers, "citations": citations}, TOPICS[topic], ~known


def answers(tables, query=PAPERS):
    with semdb.connect(tables) as db:
        return db.sql(query).df()


def test_a_few_labels_reach_far_through_a_junction_table():
    tables, truth, gaps = library(0)
    got = answers(tables)[gaps]
    right = np.mean(got["topic"] == truth[gaps])
    assert right > 0.85
    assert got["topic_confidence"].mean() == pytest.approx(right, abs=0.12)
    assert got["topic_evidence"].str.contains("along citations").mean() > 0.9
    assert np.mean(answers({"papers": tables["papers"]})["topic"][gaps] == truth[gaps]) < 0.6


@pytest.mark.parametrize("seed", range(2))
def test_an_answer_does_not_come_back_to_its_own_row(seed):
    tables, _, gaps = library(seed, labelled=450)
    noise = np.random.default_rng(seed + 9).choice(TOPICS, len(gaps))
    tables["papers"]["topic"] = pd.Series(noise).mask(gaps)
    with semdb.connect(tables) as db:
        assert not db.evaluate("papers", "topic").beats_constant
        assert db.sql(PAPERS).df()["topic_confidence"][gaps].mean() < 0.43


def test_a_twin_that_the_gaps_lack_does_not_come_back_either():
    tables, truth, gaps = library(0, labelled=450, alike=0)
    tables["papers"]["shelf"] = tables["papers"]["topic"].str.upper()
    got = answers(tables)[gaps]
    assert got["topic_confidence"].mean() < np.mean(got["topic"] == truth[gaps]) + 0.1


def test_neither_the_order_of_rows_nor_their_selection_changes_an_answer():
    tables, _, gaps = library(1, count=200)
    whole = answers(tables)
    shuffled = {name: table.sample(frac=1, random_state=0) for name, table in tables.items()}
    pd.testing.assert_frame_equal(answers(shuffled), whole)
    one = np.flatnonzero(gaps)[3]
    alone = answers(tables, PAPERS.replace("ORDER BY id", f"WHERE id = {one}"))
    assert alone.iloc[0].tolist() == whole.iloc[one].tolist()


def test_a_new_row_is_known_by_its_new_links():
    tables, truth, _ = library(2, count=300, labelled=150)
    with semdb.connect(tables) as db:
        db.sql("INSERT INTO papers VALUES (900, NULL, NULL), (901, NULL, NULL)")
        for cited in np.flatnonzero(truth == "law")[:4]:
            db.sql("INSERT INTO citations VALUES (900, ?)", [int(cited)])
        linked, lone = db.sql(PAPERS).fetchall()[-2:]
    assert linked[1] == "law"
    assert linked[2] > lone[2]


def test_a_number_is_drawn_from_far_along_a_self_link():
    rng = np.random.default_rng(0)
    ids, level = rng.permutation(1200).reshape(100, 12), rng.normal(size=100) * 10
    upstream = np.where(np.arange(12) > 0, np.roll(ids, 1, axis=1), np.nan)
    truth = np.repeat(level, 12)
    pipes = pd.DataFrame({"id": ids.ravel(), "upstream_id": pd.array(upstream.ravel(), "Int64")})
    pipes["pressure"] = np.where(rng.uniform(size=1200) < 0.25, truth, np.nan)
    with semdb.connect({"pipes": pipes}) as db:
        db.link("pipes.upstream_id", "pipes.id")
        got = db.sql("SELECT PREDICT(pressure), EVIDENCE(pressure) FROM pipes").df()
    gaps = pipes["pressure"].isna()
    assert np.mean(np.abs(got["pressure"] - truth)[gaps] < 1.5) > 0.8
    assert got["pressure_evidence"][gaps].str.contains("along upstream_id").mean() > 0.8


@pytest.mark.parametrize("joined_by", ["junction", "self-link"])
def test_a_parent_is_known_by_how_its_children_are_joined(joined_by):
    """Every circuit has the same parts. It fails where a pump stands next to the heater."""
    rng = np.random.default_rng(0)
    kinds = np.array(
        [rng.permutation(["pump", "heater", "pipe", "pipe", "valve"]) for _ in range(300)]
    )
    fails = np.abs((kinds == "pump").argmax(axis=1) - (kinds == "heater").argmax(axis=1)) == 1
    ids, gaps = 5000 + rng.permutation(1500).reshape(300, 5), np.arange(300) % 5 == 0
    state = pd.Series(np.where(fails, "fails", "works"))
    parts = pd.DataFrame(
        {"part_id": ids.ravel(), "circuit_id": np.repeat(range(300), 5), "kind": kinds.ravel()}
    )
    parts["colour"] = rng.choice(["red", "green", "blue", "grey"], 1500)
    tables = {"circuits": pd.DataFrame({"circuit_id": range(300), "state": state.mask(gaps)})}
    if joined_by == "junction":
        ends = {"from_part_id": ids[:, :-1].ravel(), "to_part_id": ids[:, 1:].ravel()}
        tables["joints"] = pd.DataFrame(ends)
    else:
        before = np.where(np.arange(5) > 0, np.roll(ids, 1, axis=1), np.nan)
        parts["previous_part_id"] = pd.array(before.ravel(), "Int64")
    query = "SELECT PREDICT(state), EVIDENCE(state) FROM circuits"
    got = answers(tables | {"parts": parts}, query)[gaps]
    assert np.mean(got["state"] == state[gaps]) > 0.95
    assert got["state_evidence"].str.contains("patterns of parts.kind").all()


def test_a_network_with_no_edges_does_no_harm():
    duck = duckdb.connect()
    duck.execute("""
        CREATE TABLE teams (id INT PRIMARY KEY, size INT, tier VARCHAR);
        CREATE TABLE staff (id INT PRIMARY KEY, team INT REFERENCES teams, pay INT, grade VARCHAR,
            boss INT REFERENCES staff);
        INSERT INTO teams SELECT i, i % 2, if(i < 4, NULL, 't' || i % 2) FROM range(40) r(i);
        INSERT INTO staff SELECT i, i % 30, i % 2, if(i < 4, NULL, 'g' || i % 2), NULL
        FROM range(60) r(i)""")
    db = semdb.connect(duck)
    assert db.sql("SELECT PREDICT(tier) FROM teams LIMIT 2").fetchall() == [("t0",), ("t1",)]
    assert db.sql("SELECT PREDICT(grade) FROM staff LIMIT 2").fetchall() == [("g0",), ("g1",)]
