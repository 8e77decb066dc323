"""A category that is spelt in several ways is one category to the forms, and not to plain SQL."""

import duckdb
import pytest

import semdb


@pytest.fixture(scope="module")
def db():
    duck = duckdb.connect().execute("""
        CREATE TABLE t AS SELECT i AS id, 'k' || i % 2 AS kind,
            CASE WHEN i % 5 = 0 THEN NULL WHEN i % 2 = 1 THEN 'good'
                ELSE ['Poor', 'Poor', 'poor ', 'POOR'][i // 2 % 4 + 1] END AS state,
            if(i % 5 = 0, NULL, ['Aa', 'aa'][i % 2 + 1]) AS gene,
            if(i % 5 = 0, NULL, ['No', 'yes', 'no', 'Yes'][i % 4 + 1]) AS is_odd,
            if(i % 5 = 0, NULL, ['NY', 'TX'][i % 2 + 1]) AS home,
            if(i % 5 = 0, NULL, ['low', 'high'][i % 2 + 1])::ENUM('low', 'high') AS level,
            if(i % 5 = 0, NULL, i % 2 = 1) AS flag
        FROM range(100) r(i)""")
    return semdb.connect(duck)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id FROM t WHERE PREDICT(state) = 'poor'",
        "SELECT id FROM t WHERE ' POOR' = (PREDICT(t.state))",
        "SELECT id FROM t WHERE PREDICT(state) <> 'Good'",
        "SELECT id FROM t WHERE PREDICT(state) IN ('poor', NULL)",
        "SELECT id FROM t WHERE PREDICT(state) NOT IN ('GOOD')",
        "SELECT id FROM t WHERE PREDICT(state) IS NOT DISTINCT FROM 'poor'",
        "SELECT id FROM t WHERE CASE PREDICT(state) WHEN 'poor' THEN true END",
        "SELECT id FROM t PREDICT state WHERE state = 'poor'",
        "SELECT id, PREDICT(state) AS guess FROM t WHERE guess = 'poor'",
        "WITH w(id, s) AS (SELECT id, PREDICT(state) FROM t) FROM (FROM w) WHERE s = 'poor'",
        "FROM (FROM t PREDICT state) u WHERE u.state = 'poor'",
        "SELECT id FROM t WHERE PROBABILITY(state, 'poor') > 0.5",
        "SELECT id FROM t WHERE PREDICT(gene) = 'Aa'",
        "SELECT id FROM t WHERE PROBABILITY(gene, 'Aa') > 0.5",
        "SELECT id FROM t WHERE PREDICT(is_odd) = 'NO' AND PROBABILITY(is_odd, 'no') > 0.8",
        "SELECT id FROM t WHERE PREDICT(home) = 'ny' AND PROBABILITY(home, 'ny') > 0.5",
        "SELECT id FROM t WHERE PROBABILITY(level, 'Low') > 0.5",
    ],
)
def test_every_spelling_is_found(db, query, caplog):
    assert [row[0] for row in db.sql(query)] == list(range(0, 100, 2))
    assert not caplog.text


def test_recorded_spellings_stay_and_plain_sql_tells_them_apart(db):
    result = db.sql("SELECT PREDICT(state), PREDICT(state) = ? FROM t LIMIT 7", ["poor"])
    assert result.fetchall()[::2] == [(s, True) for s in ("Poor", "Poor", "poor ", "POOR")]
    assert result.predicted.iloc[:, 1].tolist() == [i % 5 == 0 for i in range(7)]
    assert len(db.sql("SELECT PREDICT(state) FROM t WHERE state = 'POOR'")) == 10
    assert len(db.sql("FROM t WHERE PREDICT(state)::VARCHAR = 'POOR'")) == 10


@pytest.mark.parametrize(
    ("test", "said"),
    [
        ("PROBABILITY(state, 'por') > 0.1", "t.state recorded as 'por'. Did you mean 'poor'"),
        ("PREDICT(state) = 'por'", "t.state recorded as 'por'. Did you mean 'poor'"),
        ("PROBABILITY(flag, 'maybe') > 0.1", "t.flag recorded as 'maybe'"),
    ],
)
def test_a_value_that_no_row_has_is_pointed_out(db, caplog, test, said):
    assert db.sql(f"FROM t WHERE {test}").fetchall() == []
    assert said in caplog.text
