"""Whatever is typed or loaded gives a result or a semdb.Error."""

import os
import random
import re
from contextlib import suppress

import openpyxl
import pytest

import semdb

ROUNDS = int(os.environ.get("SEMDB_FUZZ_ROUNDS", 120))
SEED = os.environ.get("SEMDB_FUZZ_SEED", "0")
QUERIES = """
SELECT id, PREDICT(grade), CONFIDENCE(grade), EVIDENCE(t.grade) FROM t WHERE id < 9 LIMIT 5
SELECT PROBABILITY(grade, 'g1'), PREDICT_RANGE(mass, 0.9), CONFIDENCE(mass, 2) FROM t ORDER BY 1
SELECT zone, count(*) FROM t PREDICT grade, mass WITH CONFIDENCE 0.8 WHERE mass > 1 GROUP BY zone
WITH c AS (SELECT * EXCLUDE (id) FROM t) SELECT PREDICT(zone.region) AS r, * FROM c
SELECT z.*, PREDICT(a.grade) FROM t a LEFT JOIN zones z USING (zone) UNION ALL FROM zones, range(2)
SELECT (SELECT max(PREDICT(mass)) OVER (ORDER BY id) FROM t LIMIT 1), [1][1] FROM semdb.predictions
CREATE OR REPLACE TABLE u AS SELECT DISTINCT ON (id) PREDICT(grade), COLUMNS('z.*') FROM t
PIVOT (FROM t PREDICT grade) ON grade USING sum(mass) ; EXPLAIN SELECT CONFIDENCE(grade) FROM t
CREATE RELATION trade LABELS ('a', 'b') AS VALUES ('x', 'a') ; DROP RELATION IF EXISTS trade
CREATE OR REPLACE TABLE v (a, b) AS SELECT id, grade FROM marked ; INSERT INTO v BY NAME FROM v
""".strip().splitlines()
TOKEN = re.compile(r"'[^']*'|[\w.]+(?<=\d)|\w+|\S")
ODD = """' " ` $$ /* -- ? $1 $a :a @ # #1 \\ \0 é \ud800 { } :: => := -> 1e999 -1 0x 1_ NULL %
    "" '' E' CASE LATERAL RECURSIVE NATURAL QUALIFY SAMPLE DESCRIBE TABLE rowid t.*
    lambda INTERVAL"""
TERMS = """grade t.grade mass id zone.region t * t.* NULL -1 1e999 'nan'::DOUBLE [] {a:1} #1 ? rowid
    PREDICT(grade) CONFIDENCE(mass) count(*) (FROM(t)) (SELECT(1)) COLUMNS(*) unnest([1]) mass[1]
    ALL zones marked grade.* x.y.z.w.v true 'g1' INTERVAL(1)DAY random() sum(mass)OVER()"""
WORDS = [*TOKEN.findall(" ".join(QUERIES)), *ODD.split()]


def mutated(rng, parts, others):
    parts = list(parts)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(parts) + 1)
        piece = rng.choice([[], [rng.choice(others)], parts[rng.randrange(at + 1) :][:5]])
        parts[at : at + rng.choice([0, 1, 1, 3, 999])] = piece
    return parts


def varied(rng, query):
    """Half keep their grammar, so that they get past the parser."""
    tokens = TOKEN.findall(query)
    if rng.random() < 0.5:
        return " ".join(mutated(rng, tokens, WORDS))
    places = [at for at, token in enumerate(tokens) if token.islower() or token[0].isdigit()]
    tokens[rng.choice(places)] = rng.choice(TERMS.split())
    return " ".join(tokens)


def test_any_query_gives_a_result_or_an_error():
    rng, db, answered = random.Random(SEED), semdb.connect(world=False, language_model=None), 0
    db.sql("""CREATE TABLE t AS SELECT i AS id, 'z' || i % 3 AS zone,
            nullif(i % 3 * 9.5, i) AS mass,
            if(i % 10 = 0, NULL, 'g' || i % 3) AS grade FROM range(40) r(i);
        CREATE TABLE zones AS SELECT 'z' || i AS zone, 'r' || i AS region FROM range(3) r(i);
        CREATE TABLE marked AS SELECT id, grade, 0.9 AS grade_confidence FROM t LIMIT 3
    """)
    for _ in range(ROUNDS):
        query = varied(rng, rng.choice(QUERIES))
        try:
            repr(db.sql(query))
            answered += 1
        except semdb.Error:
            pass
        except Exception as problem:
            pytest.fail(f"{query!r} raised {problem!r}")
        if "CREATE" in query:  # a new linked table would have every column learned again
            db.sql("DROP TABLE IF EXISTS u; DROP TABLE IF EXISTS v")
    assert answered > ROUNDS / 20


@pytest.mark.parametrize("suffix", [".csv", ".json", ".xlsx"])
def test_any_file_gives_a_table_or_an_error(suffix, tmp_path):
    rng, path, db = random.Random(SEED), tmp_path / f"t{suffix}", semdb.connect()
    book = openpyxl.Workbook()
    book.active.append(["id", "cost", "day"])
    book.save(path)
    content = {
        ".csv": 'Towers\n\nid;"cost";day\n1;1.200,5 €;25/3/21\n2;"N/A";2020-01-05\n3;;'.encode(),
        ".json": b'[{"id": 1, "at": {"x": [2.5e3]}}, {"id": "\\u00e9\\ud83d\\ude00", "at": null}]',
        ".xlsx": path.read_bytes(),
    }[suffix]
    for _ in range(ROUNDS // 8):
        path.write_bytes(bytes(mutated(rng, content, [*content, 0, 13, 0x81, 0xFF])))
        with suppress(semdb.Error):
            repr(db.load(path, if_exists="replace"))
