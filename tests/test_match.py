"""MATCH on recorded edges: its forms, its place in SQL, and its refusals."""

import random
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import duckdb
import pytest

import semdb

TABLES = """
    CREATE TABLE crews (id INT PRIMARY KEY, name VARCHAR, boss_id INT REFERENCES crews,
        status VARCHAR);
    INSERT INTO crews VALUES (1, 'North', NULL, 'good');
    INSERT INTO crews VALUES (2, 'South', 1, 'idle'), (3, 'South', 1, 'idle');
    CREATE TABLE towers (code VARCHAR PRIMARY KEY, status VARCHAR, height INT,
        crew_id INT REFERENCES crews);
    INSERT INTO towers VALUES ('T1', 'poor', 10, 1), ('T2', 'good', 20, 2), ('T3', 'poor', 30, 2),
        ('T4', 'good', 40, 3);
    CREATE TABLE visits (tower VARCHAR REFERENCES towers, crew_id INT REFERENCES crews, hours INT,
        PRIMARY KEY (tower, crew_id));
    INSERT INTO visits VALUES ('T1', 1, 5), ('T1', 2, 1), ('T2', 1, 2), ('T4', 3, 8);
    CREATE TABLE facts AS FROM (VALUES ('ann', 'knows', 'bo'), ('bo', 'knows', 'cy'),
        ('cy', 'knows', 'ann'), ('ann', 'works at', 'O''Neil; -- Co'), ('bo', 'likes', 'bo')
    ) v(head, relation, tail);
"""


@pytest.fixture(scope="module")
def db():
    return semdb.connect(duckdb.connect().execute(TABLES))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("(t:towers)-[:crew]->({name: 'South'}) RETURN t", ["T2", "T3", "T4"]),
        ("({id: 2})<-[:towers.crew_id]-(t) RETURN t.height", [20, 30]),
        ("(t:Tower)-[:status]->({name: 'poor'}) RETURN t", ["T1", "T3"]),
        ("(t {code: 'T1'})-[v:visits]->(c) RETURN c, v.hours", [("North", 5), ("South", 1)]),
        ("(t)-[:visits WHERE true]->(c)<-[:crew]-(t) RETURN t", ["T1", "T4"]),
        ("(t)-[:visits {hours: 8}]->() RETURN t", ["T4"]),
        ("(t)-[:crew]->()-[:boss]->(b) RETURN DISTINCT b", ["North"]),
        ("({name: 'ann'})-[:knows]-(x) RETURN x", ["bo", "cy"]),
        ("({name: 'ann'})-->(x) RETURN x", ["O'Neil; -- Co", "bo"]),
        ("({name: 'ann'})<--(x) -- who knows her\n RETURN x // and no more", ["cy"]),
        ("({name: 'cy'})->(x) RETURN x", ["ann"]),
        ("({id: 'ann'})-[:knows*2..3]->(x) RETURN x", ["ann", "cy"]),
        ("(t:towers)-[:crew|boss*]->({id: 1}) RETURN count(*)", [4]),
        ("(x)-[:knows]->{2}({id: 'ann'}) RETURN EVIDENCE(x)", ["bo -knows-> cy; cy -knows-> ann"]),
        ("(x)-[:knows]->+(x) WHERE NOT (x)-[:likes*..9]-() RETURN x", ["ann", "cy"]),
        ("(:crews {id: 1})-[:status]->()<-[:status]-(t:towers) RETURN t", ["T2", "T4"]),
        ("(x)-[r]->(x) RETURN x, type(r)", [("bo", "likes")]),
        ("(x)-[:likes]-(y) RETURN count(*)", [1]),
        ("(x)-[:likes|`works at`]->() RETURN x", ["ann", "bo"]),
        ("""(x)-[:works_at]->({id: "O'Neil; -- Co"}) RETURN x""", ["ann"]),
        ("(a)-[:knows]->(b) MATCH (b)-[:likes]->() RETURN *", [("ann", "bo")]),
        ("(x)-[:knows]->() WHERE NOT (x)-[:likes]->() RETURN x", ["ann", "cy"]),
        ("(x) WHERE (x)-[:likes]->() OR (x)-[:`works at`]->() RETURN x", ["ann", "bo"]),
        ("(t:towers) WHERE NOT EXISTS { (t)-[v:visits]->() WHERE v.hours > 4 } RETURN t",
         ["T2", "T3"]),
        ("(t:towers) WHERE NOT (t.height > 25 OR (t)-[:visits]->({id: 2})) RETURN t", ["T2"]),
        ("(a:crews), (b:crews) WHERE a <> b AND a.name = b.name RETURN a.id", [2, 3]),
        ("(t:towers WHERE t.height BETWEEN 15 AND 35) RETURN t.height * 2 + 1", [41, 61]),
        ("(t:towers) WHERE t.code IN ['T1', 'T9'] OR t.code ENDS WITH '4' RETURN toLower(t)",
         ["t1", "t4"]),
        ("(t IS towers) RETURN DISTINCT CASE WHEN t.height > 15 THEN 'tall' ELSE 'low' END",
         ["low", "tall"]),
        ("(x:crews|towers) WHERE x:crews AND x.boss_id IS NULL RETURN labels(x)[0]", ["crews"]),
        ("(t)-[:crew]->(c) RETURN c, count(*) AS n ORDER BY n DESC, c",
         [("South", 2), ("North", 1), ("South", 1)]),
        ("(t)-[:crew]->(c) RETURN count(DISTINCT c), collect(t.height)", [(3, [10, 20, 30, 40])]),
        ("(t)-[:crew]->(c) RETURN c, count(*) ORDER BY -c.id LIMIT 1", [("South", 1)]),
        ("(t)-[:crew]->(c) RETURN c.name, count(*) ORDER BY lower(c.name) DESC LIMIT 1",
         [("South", 3)]),
        ("(c:crews {id: 1}) RETURN c.name + ' ' + c.status, 1 + c.id", [("North good", 2)]),
        ("(c:crews {id: 1}) RETURN c.id + 1 + ' of ' + 3", ["2 of 3"]),
        ("(a:crews), (b:crews) WHERE a < b RETURN count(*)", [3]),
        ("(t)-[:crew]->(c) RETURN DISTINCT c ORDER BY CONFIDENCE(c), c.id LIMIT 1", ["North"]),
        ("(t:towers) WHERE 10 < t.height <= 30 RETURN t", ["T2", "T3"]),
        ("(t:towers) RETURN percentileCont(t.height, 0.5), stDevP(t.height) < 12", [(25, True)]),
        ("(c {id: 'ann'}) RETURN head(labels(c)), CAST(1 / 8 AS DECIMAL(3, 1))::TEXT",
         [("entity", "0.1")]),
        ("(c:crews {id: 1}) RETURN day(DATE '2020-01-01' + INTERVAL 7 DAY)", [8]),
        ("(t:towers) RETURN t ORDER BY t.height DESC SKIP 1 LIMIT 2", ["T3", "T2"]),
        ("(x)-[:likes]->() RETURN x UNION MATCH (y)-[:knows]->() RETURN y ORDER BY x DESC",
         ["cy", "bo", "ann"]),
        ("(x)-[:likes]->() RETURN x UNION ALL MATCH (x)-[:likes]->() RETURN x", ["bo", "bo"]),
        ("({id: 'ann'})-[:knows]->()-[:knows]->(x) RETURN CONFIDENCE(x), EVIDENCE(x)",
         [(1, "ann -knows-> bo; bo -knows-> cy")]),
    ],
)  # fmt: skip
def test_forms(db, query, expected):
    result = db.sql(f"MATCH {query}")
    assert [row if row[1:] else row[0] for row in result.fetchall()] == expected
    assert not result.predicted.to_numpy().any()


def test_random_patterns_agree_with_trying_every_binding():
    draw, names = random.Random(0), "abc"
    edges = {(draw.choice("pqrst"), draw.choice("xy"), draw.choice("pqrst")) for _ in range(16)}
    db = semdb.connect()
    db.load(sorted(edges), triples=True)

    def hop():
        a, b, types = draw.choice(names), draw.choice(names), draw.choice(["x", "y", "x|y"])
        left, right = draw.choice([("-", "->"), ("<-", "-"), ("-", "-")])

        def holds(at):
            pairs = [(at[a], at[b])] * (left == "-") + [(at[b], at[a])] * (right == "-")
            return any((h, r, t) in edges for h, t in pairs for r in types.split("|"))

        return f"({a}){left}[:{types}]{right}({b})", holds

    for _ in range(40):
        hops, (absent, is_there), (other, is_other) = [hop() for _ in range(3)], hop(), hop()
        kept = draw.sample(names, draw.randint(1, 3))
        query = f"""MATCH (a), (b), (c), {", ".join(text for text, _ in hops)}
            WHERE NOT {absent} OR ({other} AND a.id < b.id) RETURN {", ".join(kept)}"""
        bindings = (dict(zip(names, ids, strict=True)) for ids in product("pqrst", repeat=3))
        expected = {
            tuple(at[name] for name in kept)
            for at in bindings
            if all(holds(at) for _, holds in hops)
            and (not is_there(at) or (is_other(at) and at["a"] < at["b"]))
        }
        assert sorted(db.sql(f"{query} WITH CONFIDENCE 1")) == sorted(expected), query


def test_it_is_a_query_like_any_other(db):
    joined = """
        WITH poor AS (MATCH (t)-[:status]->({name: ?}) RETURN t.code AS code, t.height)
        SELECT ?, sum("t.height") FROM poor JOIN towers USING (code)
        WHERE crew_id IN (MATCH (c:crews)-->(:crews) WHERE c.id < ? RETURN c.id)"""
    assert db.sql(joined, ["poor", "sum", 3]).fetchall() == [("sum", 30)]
    named = "MATCH (t:towers) WHERE t.code IN $codes RETURN t, CONFIDENCE(t), t.height LIMIT $n"
    result = db.sql(named, {"codes": ["T2", "T4"], "n": 1})
    assert result.columns == ["t", "t_confidence", "t.height"]
    assert (result.fetchall(), result.sql) == ([("T2", 1, 20)], named)
    script = """CREATE TEMP TABLE known AS MATCH (a)-->({id: 'cy'}) RETURN a;
        INSERT INTO known (MATCH (a)-[:likes]->() RETURN a || '?' WITH CONFIDENCE 1); FROM known"""
    assert db.sql(script).fetchall() == [("bo",), ("bo?",)]


def test_sql_keeps_its_own_match():
    db = semdb.connect()
    db.sql("CREATE TABLE match (match INT); INSERT INTO match (match) VALUES (1) -- RETURN x")
    db.sql("CREATE MACRO match(x) AS x + 1")
    query = "SELECT (match(match)) AS return, 'MATCH (a) RETURN a' FROM match AS match(match) --"
    assert db.sql(query).fetchall() == [(2, "MATCH (a) RETURN a")]
    assert db.sql("MATCH (match:match) RETURN match.match").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("OPTIONAL MATCH (a) RETURN a", "not support OPTIONAL MATCH"),
        ("MATCH (a) WITH a RETURN a", "not support WITH"),
        ("MATCH (a) DETACH DELETE a", "only reads"),
        ("MATCH p = (a)-->(b) RETURN p", "named paths"),
        ("MATCH (a)-[r:knows*1..3]->(b) RETURN b", "variable length"),
        ("MATCH (a)-[:knows*0..]->(b) RETURN b", "paths of 0 edges"),
        ("MATCH ANY SHORTEST (a)-->(b) RETURN b", "not support ANY"),
        ("MATCH (t:towers) RETURN PREDICT(t.status)", "PREDICT within it"),
        ("MATCH (a) WHERE count(a) > 1 RETURN a", "an aggregate in WHERE"),
        ("MATCH (a)-[:know_]->(b) RETURN c", "no variable 'c'"),
        ("MATCH (a)-[:nows]->(b) RETURN b", "Did you mean 'knows'"),
        ("MATCH (a:towrs) RETURN a", "Did you mean 'towers'"),
        ("MATCH (a:visits) RETURN a", "edges, not nodes"),
        ("MATCH (a:towers) RETURN a.hight", "Did you mean 'height'"),
        ("MATCH (a:crews) RETURN substring(a.name, 0, 2)", "counts from 1"),
        ("MATCH (t)-[:crew]->(c) RETURN DISTINCT c ORDER BY t.height", "or DISTINCT"),
        ("MATCH (a:towers) RETURN a.*", "each property by name"),
        ("MATCH (a:towers) RETURN properties(a)", "each property by name"),
        ("MATCH (t:towers) RETURN t.status, count(*) ORDER BY t.height", "Beside an aggregate"),
        ("MATCH (a)-->(b)", "needs RETURN"),
        ("MATCH (a {name: 'x}) RETURN a", "never closed"),
        ("MATCH (a) RETURN a, a", "Rename one"),
        ("MATCH (a) RETURN a LIMIT 1.5", "whole number"),
        ("MATCH (a) RETURN a WITH CONFIDENCE 80", "from 0 to 1"),
        ("MATCH (a {name: $who}) RETURN a", r"parameter \$who"),
        ("FROM (MATCH p = (a)-->(b) RETURN p)", "named paths"),
        ("CREATE RELATION r AS MATCH (a)-->(b) RETURN a, b", "cannot hold a MATCH"),
        ("CREATE VIEW v AS MATCH (a) RETURN a", "view cannot hold"),
        ("INSERT INTO facts (MATCH (a)-[r]->(b) RETURN a, r, b)", "WITH CONFIDENCE 1"),
        ("MATCH (a)" + "-->()" * 33 + " RETURN a", "at most 32 hops"),
        ("MATCH (a) RETURN " + "(" * 5000 + "1" + ")" * 5000, "at most 30 deep"),
        ("MATCH (a) RETURN '" + "x" * 100_000 + "'", "at most 100,000 characters"),
        ("MATCH (a), (b), (c), (d), (e), (f), (g), (h) RETURN *", "can hold 20,000,000"),
    ],
    ids=lambda value: value[:40],
)
def test_refusals_name_the_cause(db, query, message):
    with pytest.raises(semdb.Error, match=message):
        db.sql(query)


def test_an_id_that_is_a_number_sorts_as_one():
    db = semdb.connect()
    db.sql("CREATE TABLE poles (number INT PRIMARY KEY); INSERT INTO poles FROM range(12)")
    query = "MATCH (p:poles) WHERE p.id > 8 RETURN p.id ORDER BY p.id"
    assert db.sql(query).fetchall() == [(9,), (10,), (11,)]


def test_a_date_has_parts():
    db = semdb.connect()
    db.sql("CREATE TABLE jobs AS SELECT i id, DATE '2020-12-30' + i::INT due FROM range(5) t(i)")
    query = "MATCH (j:jobs) RETURN j.due.year AS y, count(*) ORDER BY y"
    assert db.sql(query).fetchall() == [(2020, 2), (2021, 3)]


def test_an_empty_result_says_why(db, caplog):
    assert not len(db.sql("MATCH ({name: 'Ann'})-[:knows]->(x) RETURN x"))
    assert "The nearest are 'ann'" in caplog.text
    assert not len(db.sql("MATCH (t:towers) WHERE t.status = ? RETURN t", ["Poor"]))
    assert "status 'Poor'. The nearest are 'poor'" in caplog.text
    assert not len(db.sql("MATCH (c:crews)-[:visits]->(t) RETURN t.height, EVIDENCE(t)"))
    assert "visits leads from towers to crews" in caplog.text


def test_a_mistake_leaves_the_transaction_alive(db):
    db.sql("BEGIN")
    for query in ("RETURN nope(t)", "RETURN t.height + t.code", "RETURN CASE WHEN 1 END"):
        with pytest.raises(semdb.Error):
            db.sql(f"MATCH (t:towers) {query}")
    assert len(db.sql("MATCH (t:towers) RETURN t")) == 4
    db.sql("ROLLBACK")


def test_any_input_gives_a_result_or_an_error(db):
    seeds = [
        "MATCH ( t : towers { code : 'T1' } ) - [ v : visits | crew ] -> ( c ) WHERE v . hours > 1"
        " AND NOT ( c ) <-- ( : crews ) RETURN DISTINCT c , EVIDENCE ( c ) ORDER BY c DESC LIMIT 3",
        "SELECT * FROM ( MATCH ( a ) -- ( b ) WHERE EXISTS { ( b ) - [ : knows * 1 .. 2 ] -> ( a )"
        " } OR a IN [ 'x' ] RETURN a , count ( * ) UNION MATCH ( x ) RETURN x , 1"
        " WITH CONFIDENCE .5 )",
        "MATCH ( t : towers ) RETURN CASE WHEN t . height IS NULL THEN - 1 ELSE 2 END , id ( t )",
    ]
    odd = [
        "'",
        '"',
        "`",
        "``",
        "`a b`",
        "$x",
        "?",
        ";",
        "/*",
        "\0",
        "é",
        "1e999",
        "\\",
        "*",
        "\ud800",
    ]
    words, draw, answered = [*" ".join(seeds).split(), *odd], random.Random(0), 0
    for _ in range(300):
        tokens = draw.choice(seeds).split()
        for _ in range(draw.choice([1, 1, 1, 2, 5])):
            at = draw.randrange(len(tokens))
            tokens[at : at + draw.randrange(3)] = draw.choices(words, k=draw.randrange(2))
        try:
            answered += bool(repr(db.sql(" ".join(tokens))))
        except semdb.Error as error:
            assert "semdb_" not in str(error), " ".join(tokens)
    assert answered > 25


def test_recorded_answers_need_no_learning():
    program = """if True:
        import sys, semdb
        db = semdb.connect()
        db.load([(i, "next", i + 1) for i in range(50)], triples=True)
        assert len(db.sql("MATCH (a)-[:next]->(b) WITH CONFIDENCE 1 RETURN b")) == 50
        assert len(db.sql("MATCH (a)-[:next]->(b) RETURN b LIMIT 5")) == 5
        assert db.sql("MATCH (a)-[:next]->(b) RETURN count(*)").fetchall() == [(50,)]
        assert not {"torch", "semdb.graph.learning"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "graphs.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.S))
    monkeypatch.chdir(tmp_path)
    Path("edges.tsv").write_text("d\tassociates\tg\nc\ttreats\td\nc\tcauses\ts\n")
    Path("names.tsv").write_text("g\tESR2\ns\tDyspnoea\nc\tTamoxifen\n")
    db = semdb.connect(duckdb.connect().execute(TABLES))
    loading, _, asking = blocks["python"].partition("\n")
    exec(loading, {"db": db})
    assert [row[:2] for row in eval(asking, {"db": db})] == [("Tamoxifen", 1)]
    assert db.sql(blocks["sql"], {"crew": "South"}).fetchall() == [("T3", "South", 1)]
