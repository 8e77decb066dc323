"""MATCH over predicted edges: both engines, columns' gaps, marks, and what is kept."""

import json
import re

import duckdb
import pytest

import semdb
from semdb.graph import learning
from semdb.result.export import as_csv, as_json

# Everyone lives in the town of their club, and plays its sport. Three facts are left out.
MISSING = {("p0", "lives", "town0"), ("p1", "lives", "town1"), ("p6", "plays", "sport0")}
FACTS = [
    (f"p{i}", relation, f"{kind}{i % count}")
    for i in range(120)
    for relation, kind, count in [
        ("member", "club", 6),
        ("lives", "town", 6),
        ("plays", "sport", 3),
    ]
] + [(f"town{i}", "within", f"land{i % 2}") for i in range(6)]
RECORDED = [fact for fact in FACTS if fact not in MISSING]
TOWERS = """
    CREATE TABLE sites (id INT PRIMARY KEY, region VARCHAR);
    INSERT INTO sites SELECT i, ['north', 'south'][i % 2 + 1] FROM range(4) t(i);
    CREATE TABLE towers (id INT PRIMARY KEY, kind VARCHAR, condition VARCHAR,
        site_id INT REFERENCES sites);
    INSERT INTO towers SELECT i, 'k' || i % 4, if(i % 5 = 0, NULL, ['poor', 'good'][i % 2 + 1]),
        if(i % 9 = 0, NULL, (i + 2 * (i % 7 = 0)::INT) % 4) FROM range(200) t(i);
"""
IN_TOWN = "MATCH (p)-[:lives]->({name: 'town0'}) RETURN p"


@pytest.fixture(scope="module")
def db():
    db = semdb.connect()
    db.load(RECORDED, "facts", triples=True)
    return db


@pytest.fixture(scope="module")
def towers():
    return semdb.connect(duckdb.connect().execute(TOWERS))


def predicted(result):
    marks = result.predicted.any(axis=1).tolist()
    assert marks == sorted(marks), "recorded answers come first"
    return [row for row, marked in zip(result, marks, strict=True) if marked]


def test_a_missing_edge_is_the_first_prediction(db):
    result = db.sql(f"{IN_TOWN}, CONFIDENCE(p), EVIDENCE(p) LIMIT 25")
    guesses = predicted(result)
    name, confidence, evidence = guesses[0]
    assert (len(result), len(guesses), name) == (25, 6, "p0")
    assert 1 > confidence > 5 * guesses[1][1]
    assert evidence.startswith("~p0 -lives-> town0 (0.")
    assert "p0 -member-> club0" in evidence
    assert "by link prediction" in result.explain()


@pytest.mark.parametrize(
    ("pattern", "answer"),
    [
        ("({id: 'p1'})-[:lives]->()-[:within]->(x)", "land1"),
        ("({id: 'sport0'})<-[:plays]-(x)-[:member]->({id: 'club0'})", "p6"),
        ("(x) WHERE (x)-[:lives]->({id: 'town1'}) OR (x)-[:lives]->({id: 'town2'})", "p1"),
        ("({id: 'town1'})<-[:lives]-(x) WHERE NOT (x)-[:member]->({id: 'club0'})", "p1"),
    ],
)
def test_shapes(db, pattern, answer):
    assert predicted(db.sql(f"MATCH {pattern} RETURN x LIMIT 50"))[0] == (answer,)


def test_negation_lowers_only_predicted_answers(db):
    query = (
        f"{IN_TOWN.replace('RETURN', 'WHERE NOT (p)-[:plays]->({id: ?}) RETURN')}, CONFIDENCE(p)"
    )
    assert db.sql(f"{query} WITH CONFIDENCE 0.5", ["sport0"]).fetchall() == [("p6", 1)]


def test_how_many_predictions_come_back(db):
    chances = [c for _, c in predicted(db.sql(f"{IN_TOWN}, CONFIDENCE(p) LIMIT 1000"))]
    assert len(chances) > 10
    assert chances == sorted(chances, reverse=True)
    assert len(predicted(db.sql(IN_TOWN))) == sum(c >= 0.01 for c in chances[:10])
    assert predicted(db.sql(f"{IN_TOWN} WITH CONFIDENCE ?", [chances[0]])) == [("p0",)]
    only_new = IN_TOWN.replace("RETURN", "WHERE CONFIDENCE(p) < 1 RETURN")
    assert db.sql(f"{only_new} LIMIT 1").fetchall() == [("p0",)]


def test_counts_are_exact_unless_they_are_marked(db):
    counted = IN_TOWN.replace("RETURN p", "RETURN count(*) AS n")
    for query, count, marked in [
        (counted, 19, False),
        (f"{counted} WITH CONFIDENCE 0.2", 20, True),
        (f"SELECT count(*) AS n FROM ({IN_TOWN} LIMIT 20)", 20, True),
        (
            f"WITH a AS ({IN_TOWN} LIMIT 20), b AS (SELECT 1 FROM a) SELECT count(*) n FROM b",
            20,
            True,
        ),
        (f"SELECT count(*) AS n FROM ({IN_TOWN} LIMIT 19)", 19, False),
    ]:
        result = db.sql(query)
        assert (result.fetchall(), result.predicted["n"].tolist()) == ([(count,)], [marked]), query


def test_predictions_are_marked_in_every_format_and_copy(db):
    result = db.sql(f"SELECT upper(p) AS p FROM ({IN_TOWN} LIMIT 20)")
    assert "~P0 (0." in repr(result)
    assert "~P0" in re.sub("<[^>]*>", "", result._repr_html_())
    assert as_csv(result).splitlines()[-1].startswith("P0,0.")
    assert [row["p_confidence"] < 1 for row in json.loads(as_json(result))] == [0] * 19 + [1]
    outside = db.sql(f"SELECT *, CONFIDENCE(p) FROM ({IN_TOWN} LIMIT 20)")
    assert outside.fetchall() == db.sql(f"{IN_TOWN}, CONFIDENCE(p) LIMIT 20").fetchall()
    db.sql(f"CREATE TABLE kept AS {IN_TOWN} LIMIT 20")
    assert db.sql("SELECT value FROM semdb.predictions").fetchall() == [("p0",)]
    db.sql("DROP TABLE kept")


def test_gaps_agree_with_predict(towers):
    for pattern, path in [("[:condition]", "condition"), ("[:site]->()-[:region]", "site.region")]:
        value = "poor" if path == "condition" else "north"
        matched = (
            f"MATCH (t)-{pattern}->({{name: ?}}) RETURN t.id, CONFIDENCE(t) WITH CONFIDENCE .5"
        )
        asked = f"SELECT id, CONFIDENCE({path}) FROM towers WHERE PREDICT({path}) = ?"
        result, expected = towers.sql(matched, [value]), dict(towers.sql(asked, [value]))
        assert dict(result) == pytest.approx(expected, abs=0.001)
        assert len(predicted(result)) > 10


def test_beside_predict(towers):
    result = towers.sql("""
        SELECT m.t, PREDICT(condition) FROM towers JOIN (
            MATCH (t)-[:site]->({id: 1}) WHERE t.id IN [1, 5, 9] RETURN t.id AS t
        ) m ON m.t = id ORDER BY id""")
    assert result.fetchall() == [(1, "good"), (5, "good"), (9, "good")]
    assert result.predicted.to_numpy().tolist() == [[0, 0], [0, 1], [1, 0]]


def test_backfilled_cells_stay_predictions(towers):
    query = "MATCH (t {id: 10})-[:condition]->(c) RETURN c, CONFIDENCE(c), t.condition LIMIT 1"
    before = towers.sql(query).fetchall()
    assert towers.backfill("towers", "condition").filled
    after = towers.sql(query)
    assert predicted(after) == [("poor", pytest.approx(before[0][1], abs=0.001), None)]
    assert not len(towers.sql(f"{query} WITH CONFIDENCE 1"))
    towers.undo()


def test_edges_with_a_confidence_are_predictions():
    db = semdb.connect()
    db.sql("""CREATE TABLE said AS FROM (VALUES ('a', 'raises', 'b', 0.6, 'mice', 'A ups B.'),
            ('a', 'raises', 'b', 0.8, 'rats', 'A lifts B.'), ('b', 'raises', 'c', 1.0, NULL, NULL),
            ('c', 'raises', 'd', NULL, NULL, NULL)
        ) v(head, relation, tail, confidence, context, sentence)""")
    result = db.sql("MATCH (x)-[:raises]->(y) RETURN y, CONFIDENCE(y), EVIDENCE(y)")
    assert predicted(result) == [
        ("c", 0.999, "~b -raises-> c (0.99, in said)"),
        ("b", 0.8, "~a -raises-> b (0.80, in said: A lifts B.)"),
        ("d", None, "~c -raises-> d (no confidence, in said)"),
    ]
    in_mice = "MATCH ()-[{context: 'mice'}]->()-->(z) RETURN z, CONFIDENCE(z)"
    assert db.sql(in_mice).fetchall() == [("c", pytest.approx(0.6 * 0.999))]
    assert not len(db.sql("MATCH (x)-->(y) WITH CONFIDENCE 1 RETURN y"))
    with pytest.raises(semdb.Error, match="there are 0"):
        db.learn_graph()


def test_query2box_is_kept_for_later(tmp_path, monkeypatch):
    with semdb.connect(tmp_path / "g.duckdb") as db:
        db.load(RECORDED, triples=True)
        assert "363 edges of 4 types among 137 entities" in repr(db.learn_graph("Query2Box"))
    monkeypatch.delattr(learning, "learn_boxes")
    with semdb.connect(tmp_path / "g.duckdb") as db:
        both = (
            "MATCH ({id: 'town1'})<-[:lives]-(x)-[:member]->({id: 'club1'}) RETURN x, EVIDENCE(x)"
        )
        result = db.sql(f"{both} LIMIT 20")
        assert predicted(result)[0][0] == "p1"
        assert predicted(result)[0][1].endswith("; p1 -member-> club1")
        assert "the pattern's boxes" in result.explain()
        pairs = db.sql("MATCH (p {id: 'p0'})-[:lives]->(t) RETURN p, t LIMIT 1")
        assert predicted(pairs) == [("p0", "town0")]
        assert "a box of its own" in pairs.explain()


def test_a_little_growth_is_not_learned_again_but_a_removal_is(db, monkeypatch):
    assert db.learn_graph().held_out_mrr > 0.8
    monkeypatch.delattr(learning.links, "learn")
    db.sql("INSERT INTO facts VALUES ('new', 'member', 'club4'), ('new', 'plays', 'sport1')")
    query = "MATCH ({id: 'new'})-[:lives]->(t) RETURN t LIMIT 1"
    assert predicted(db.sql(query)) == [("town4",)]
    db.sql("DELETE FROM facts WHERE head = 'p9'")
    with pytest.raises(AttributeError, match="learn"):
        db.sql(query)


def test_junctions_are_predicted_and_links_learned(towers):
    assert towers.learn_graph().columns == ("towers.site_id",)
    db = semdb.connect()
    db.sql("""
        CREATE TABLE pupils (id INT PRIMARY KEY); INSERT INTO pupils FROM range(80);
        CREATE TABLE courses (id INT PRIMARY KEY); INSERT INTO courses FROM range(16);
        CREATE TABLE takes (pupil INT REFERENCES pupils, course INT REFERENCES courses);
        INSERT INTO takes SELECT p.id, c.id FROM pupils p, courses c
        WHERE p.id % 4 = c.id % 4 AND (p.id, c.id) <> (5, 9)""")
    assert predicted(db.sql("MATCH (:pupils {id: 5})-[:takes]->(c) RETURN c.id LIMIT 4")) == [(9,)]
    for arguments, message in [({"model": "trans"}, "Did you mean"), ({"seconds": 0}, "above 0")]:
        with pytest.raises(semdb.Error, match=message):
            db.learn_graph(**arguments)
