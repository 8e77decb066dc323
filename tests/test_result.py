"""Results: plain SQL gives what DuckDB gives, and predictions show as such."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

TABLE = """CREATE TABLE t AS SELECT i AS id, 'k' || i % 2 AS predict, i / 7 AS confidence,
    if(i % 5 = 0, NULL, ['<b>', 'good'][i % 2 + 1]) AS match FROM range(100) r(i)"""
CELLS = """
id; predict; confidence; match; id predict; 'PREDICT(match)' /* CONFIDENCE(id) */; NULL; id > 3
id::HUGEINT << 100; id::UHUGEINT; id::UTINYINT; confidence::FLOAT; confidence::DECIMAL(30, 4)
'nan'::DOUBLE; match::BLOB; md5(match)::UUID; predict::ENUM('k0', 'k1'); to_json([id]); id::BIGNUM
DATE '2020-01-01' + id::INT; 'infinity'::DATE; TIMESTAMP '2020-01-01 01:02:03.456'; to_months(id)
TIME '01:02'; '01:02:03+03'::TIMETZ; '2020-01-01'::TIMESTAMP_NS; '101'::BIT; [id, NULL]
[id]::INT[1]; {'a b': id, 'c': [match]}; MAP {predict: id}; (id, match); union_value(n := id); []
[NULL]; 170141183460469231731687303715884105727; ['101'::BIT]; {'u': id::UHUGEINT}; id::VARIANT
"""
EVERY_CELL = CELLS.strip().replace("\n", "; ").split("; ")


@pytest.fixture(scope="module")
def duck():
    return duckdb.connect().execute(TABLE)


@pytest.fixture(scope="module")
def db(duck):
    return semdb.connect(duck)


@pytest.fixture(scope="module")
def result():
    """Of a database that is closed."""
    with semdb.connect() as db:
        db.sql(TABLE)
        return db.sql("SELECT id, PREDICT(match), id FROM t LIMIT 2")


def assert_duckdbs_own(db, duck, query):
    result, expected = db.sql(query), duck.sql(query)
    assert result.columns == expected.columns and result.sql == query
    assert repr(result.fetchall()) == repr(expected.fetchall())
    assert not result.predicted.any(axis=None) and repr(result)


@pytest.mark.parametrize("cell", EVERY_CELL)
def test_plain_sql_gives_duckdbs_values_of_every_type(db, duck, cell):
    assert_duckdbs_own(db, duck, f"SELECT {cell} FROM t LIMIT 3")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    cells=st.lists(st.sampled_from(EVERY_CELL), min_size=1, max_size=4),
    source=st.sampled_from(["t", "t predict", "t evidence(id)", "(FROM t) AS similarity(id)"]),
    rest=st.sampled_from(["", "WHERE false", "WHERE confidence > 9", "ORDER BY match, #1 LIMIT 0"]),
)
def test_plain_sql_is_duckdbs_own(db, duck, cells, source, rest):
    assert_duckdbs_own(db, duck, f"SELECT {', '.join(cells)} FROM {source} {rest}")


def test_frames_have_duckdbs_types(db, duck):
    query = "SELECT *, id::HUGEINT, predict::ENUM('k0', 'k1'), nullif(id, 1), id FROM t"
    assert db.sql(query).df().equals(duck.sql(query).df())


def test_a_statement_without_rows(db):
    result = db.sql("-- only a comment")
    assert (result.columns, result.fetchall(), len(result)) == ([], [], 0)
    assert result.df().empty and result.pl().is_empty() and result.predicted.empty
    assert "0 rows" in repr(result)


def test_a_result_outlives_its_database(result):
    rows = [(0, "<b>", 0), (1, "good", 1)]
    assert result.fetchall() == list(result) == result.pl().rows() == rows
    assert list(result.df().itertuples(index=False, name=None)) == rows
    assert result.arrow().column_names == result.columns == ["id", "match", "id"]
    assert result.predicted.to_numpy().tolist() == [[False, True, False], [False] * 3]
    assert list(result.predicted) == list(result.df())


def test_predictions_show_as_such(result):
    assert "~<b> (0." in repr(result) and "~good" not in repr(result)
    assert "~&lt;b&gt; (0." in result._repr_html_()
    assert "match: 1 of 2 cells" in result.explain()
    confidences = [row[-1] for row in result.with_confidence()]
    assert confidences[0] < confidences[1] == 1


@pytest.mark.parametrize(
    ("others", "carrier"),
    [
        ("NULL::DOUBLE AS match_confidence", "match_confidence"),
        ("round(CONFIDENCE(match), 3) AS match_confidence", "match_confidence"),
        ("1 AS match_confidence", "match_confidence_1"),
        ("match", "match_1_confidence"),
    ],
)
def test_no_other_column_keeps_a_prediction_from_its_confidence(db, others, carrier):
    frame = db.sql(f"SELECT {others}, PREDICT(match) FROM t LIMIT 1").with_confidence().df()
    assert 0.5 < frame[carrier][0] < 1
    assert list(frame).index(carrier) in (0, frame.shape[1] - 1)


def test_polars_takes_intervals(db):
    assert db.sql("SELECT INTERVAL 36 HOUR AS took").pl()["took"][0].total_seconds() == 36 * 3600
