"""What the forms answer: values, confidence, marks, paths, copies and errors."""

import datetime
import decimal

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

TABLES = """
    CREATE TYPE grade AS ENUM ('low', 'high');
    CREATE TABLE regions (name VARCHAR PRIMARY KEY, manager VARCHAR);
    INSERT INTO regions VALUES ('north', 'Ada'), ('south', 'Bo');
    CREATE TABLE sites (id INTEGER PRIMARY KEY, region VARCHAR REFERENCES regions, altitude INT);
    INSERT INTO sites SELECT i, ['north', 'south'][i % 2 + 1], 100 * i FROM range(4) t(i);
    CREATE TABLE towers AS SELECT i AS id, 'k' || i % 4 AS kind,
        if(i % 5 = 0, NULL, ['poor', 'good'][i % 2 + 1]) AS condition,
        if(i % 7 = 0, NULL, 20.0 + 10 * (i % 4) + i % 3)::DOUBLE AS height,
        if(i % 9 = 0, NULL, i % 4)::INTEGER AS site_id
    FROM range(200) t(i);
    CREATE SCHEMA ops;
    CREATE TABLE ops.towers AS SELECT i AS id, 'k' || i % 2 AS kind,
        if(i % 5 = 0, NULL, ['on', 'off'][i % 2 + 1]) AS condition FROM range(100) t(i);
    CREATE VIEW ops.near AS FROM towers;
    CREATE TABLE typed AS SELECT i AS id, 'k' || i % 2 AS kind,
        if(i < 2, NULL, i % 2 = 1) AS flag,
        if(i < 2, NULL, ['low', 'high'][i % 2 + 1])::grade AS level,
        if(i < 2, NULL, 10 + 100 * (i % 2) + i / 100)::DECIMAL(7, 2) AS price,
        if(i < 2, NULL, DATE '2020-01-01' + (1000 * (i % 2) + i % 30)::INT) AS day,
        if(i < 2, NULL, TIMESTAMP '2020-01-01' + to_hours(24000 * (i % 2) + i)) AS moment
    FROM range(100) t(i);
    CREATE TABLE "odd ""one"" out" AS SELECT i AS rowid, 'k' || i % 2 AS predict, i % 3 AS match,
        i % 7 AS confidence, if(i < 2, NULL, 'v' || i % 2) AS "select 'it' ""now"" {}?"
    FROM range(100) t(i);
"""
ODD_TABLE, ODD_COLUMN = '"odd ""one"" out"', '"select \'it\' ""now"" {}?"'
GAPS = [i % 5 == 0 for i in range(200)]


@pytest.fixture(scope="module")
def duck():
    return duckdb.connect().execute(TABLES)


@pytest.fixture(scope="module")
def db(duck):
    db = semdb.connect(duck)
    db.link("towers.site_id", "sites.id")
    return db


def marks(result):
    return {name: cells.tolist() for name, cells in result.predicted.items() if cells.any()}


def test_recorded_cells_are_certain_and_gaps_are_predicted(db):
    result = db.sql(
        "SELECT id, PREDICT(condition), CONFIDENCE(condition), EVIDENCE(condition) FROM towers"
    )
    assert result.columns == ["id", "condition", "condition_confidence", "condition_evidence"]
    for i, value, confidence, evidence in result:
        assert value == ["poor", "good"][i % 2]
        assert 0.8 < confidence < 1 if GAPS[i] else confidence == 1
        assert (evidence == "recorded") != GAPS[i]
    assert "40 of 200" in result.explain()
    assert db.sql(result.sql).fetchall() == result.fetchall()


def test_probability(db):
    rows = db.sql("""
        SELECT id, PROBABILITY(condition, 'poor'), PROBABILITY(condition, 'good'),
            PROBABILITY(condition, 'unheard of'), PROBABILITY(condition, NULL),
            PROBABILITY(condition, PREDICT(condition)), CONFIDENCE(condition) FROM towers""")
    assert [row[0] for row in rows] == list(range(200))
    for i, poor, good, unheard, null, best, confidence in rows:
        assert (round(poor), unheard, null, best) == (i % 2 == 0, 0, None, confidence)
        assert poor + good == pytest.approx(1, abs=0.05)
    grouped = "SELECT round(PROBABILITY(condition, ?)), count(*) FROM towers GROUP BY 1 ORDER BY 1"
    assert db.sql(grouped, ["poor"]).fetchall() == [(0, 100), (1, 100)]
    twice = "round(PROBABILITY(condition, 'poor'))"
    assert len(db.sql(f"SELECT {twice} FROM towers GROUP BY {twice}")) == 2


def test_ranges_and_tolerances(db):
    rows = db.sql("""
        SELECT id, PREDICT(height), PREDICT_RANGE(height, 0.5), PREDICT_RANGE(height),
            CONFIDENCE(height, 0.01), CONFIDENCE(height, 50) FROM towers""")
    for i, value, narrow, wide, strict, lenient in rows:
        assert wide[0] <= narrow[0] <= narrow[1] <= wide[1] and strict <= lenient
        assert value == pytest.approx(21 + 10 * (i % 4), abs=4)
        assert i % 7 == 0 or wide == [value, value]


def test_below_the_bar_a_cell_stays_null(db):
    query = "SELECT count(condition), count(height) FROM towers PREDICT condition, height"
    assert db.sql(query).fetchall() == [(200, 200)]
    assert db.sql(f"{query} WITH CONFIDENCE 1").fetchall() == [(160, 171)]
    assert db.sql(f"{query} WITH CONFIDENCE ? WHERE id < ?", [1, 10]).fetchall() == [(8, 8)]
    assert db.sql(f"{query} WITH CONFIDENCE $bar", {"bar": 0}).fetchall() == [(200, 200)]


@pytest.mark.parametrize(
    ("column", "low", "high"),
    [
        ("flag", True, True),
        ("level", "high", "high"),
        ("price", decimal.Decimal(100), decimal.Decimal(120)),
        ("day", datetime.date(2022, 1, 1), datetime.date(2023, 1, 1)),
        ("moment", datetime.datetime(2022, 1, 1), datetime.datetime(2023, 1, 1)),
    ],
)
def test_predictions_have_their_columns_type(db, column, low, high):
    query = f"SELECT PREDICT({column}), typeof(PREDICT({column})) = typeof({column}) FROM typed"
    value, same_type = db.sql(query).fetchall()[1]
    assert low <= value <= high and type(value) is type(low) and same_type


def test_probability_of_booleans_and_enums(db):
    query = "SELECT PROBABILITY(flag, true), PROBABILITY(level, 'high') FROM typed LIMIT 4"
    assert [(round(a), round(b)) for a, b in db.sql(query)] == [(0, 0), (1, 1)] * 2


def test_a_column_without_gaps(db):
    result = db.sql("""
        SELECT PREDICT(id), CONFIDENCE(kind), PROBABILITY(kind, 'k0'), EVIDENCE(kind)
        FROM towers LIMIT 2""")
    assert result.fetchall() == [(0, 1, 1, "recorded"), (1, 1, 0, "recorded")]
    assert marks(result) == {}


def test_odd_names(db):
    expected = [(0, "k0", 0, 0, "v0"), (1, "k1", 1, 1, "v1")]
    query = f"FROM {ODD_TABLE} PREDICT {ODD_COLUMN} WHERE rowid < 2 AND predict LIKE 'k%'"
    assert db.sql(query).fetchall() == expected
    query = f"SELECT rowid, predict, match, confidence, PREDICT({ODD_COLUMN}) FROM {ODD_TABLE}"
    assert db.sql(f"{query} predict LIMIT 2").fetchall() == expected


@pytest.mark.parametrize("source", ["ops.towers", "ops.near", "memory.ops.towers t"])
def test_other_schemas(db, source):
    assert db.sql(f"SELECT PREDICT(condition) FROM {source} LIMIT 2").fetchall() == [
        ("on",),
        ("off",),
    ]


def test_a_macro_of_the_users_keeps_its_name(db):
    db.sql("CREATE MACRO similarity(a, b) AS a + b")
    result = db.sql("SELECT similarity(1, 2) AS total, PREDICT(condition) FROM towers LIMIT 1")
    db.sql("DROP MACRO similarity")
    assert (result.columns[0], result.fetchall()) == ("total", [(3, "poor")])


def test_paths_follow_links_and_guess_the_missing_ones(db):
    result = db.sql("""
        SELECT id, PREDICT(site.region.manager), CONFIDENCE(t.site_id.region.manager),
            PREDICT(site_id), CONFIDENCE(site_id), PROBABILITY(site.region, 'north')
        FROM towers t""")
    for i, manager, confidence, site, site_confidence, north in result:
        assert (manager, site, round(north)) == (["Ada", "Bo"][i % 2], i % 4, i % 2 == 0)
        assert confidence == 1 if i % 9 else site_confidence <= confidence <= 1
    assert marks(result)["manager"] == [i % 9 == 0 for i in range(200)]
    assert "the link towers.site_id to sites" in result.explain()
    query = """
        SELECT PREDICT(site.altitude), PREDICT_RANGE(site.altitude, 0.5)
        FROM towers WHERE id IN (?, ?)"""
    assert db.sql(query, [9, 10]).fetchall() == [(100, [100, 100]), (200, [200, 200])]
    assert db.sql(query, [-1, -2]).fetchall() == []


def test_the_empty_side_of_an_outer_join_stays_null(db):
    result = db.sql("""
        SELECT PREDICT(condition), CONFIDENCE(condition), PROBABILITY(condition, 'poor'),
            PREDICT(t.site.region) FROM (SELECT 1) LEFT JOIN towers t ON id < 0""")
    assert result.fetchall() == [(None,) * 4] and marks(result) == {}


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, PREDICT(condition) FROM towers",
        "SELECT id, upper(PREDICT(condition)) AS condition FROM towers",
        "FROM towers PREDICT condition",
        "SELECT id, t.condition.upper().lower() AS condition FROM towers t PREDICT condition",
        "SELECT COLUMNS('id|condition') FROM towers PREDICT condition",
        "FROM towers, range(1) PREDICT condition ORDER BY id",
        "SELECT * REPLACE (PREDICT(condition) AS condition) FROM towers",
        "WITH w AS (FROM towers PREDICT condition) FROM (FROM w)",
        "WITH w AS (FROM towers) SELECT id, PREDICT(condition) FROM w",
        """SELECT id, PREDICT(condition) FROM towers WHERE id < 197
        UNION ALL SELECT id, condition FROM towers WHERE id >= 197""",
        """FROM (FROM towers PREDICT condition WHERE id < 90
        UNION ALL FROM towers PREDICT condition WHERE id >= 90)""",
    ],
)
def test_exactly_the_predicted_cells_are_marked_also_in_a_copy(db, query):
    assert marks(db.sql(query)) == {"condition": GAPS}
    db.sql(f"CREATE TABLE copied AS {query}")
    try:
        assert db.sql("FROM copied").columns == db.sql(query).columns
        assert marks(db.sql("SELECT PREDICT(condition) FROM copied")) == {"condition": GAPS}
    finally:
        db.sql("DROP TABLE copied")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT DISTINCT PREDICT(condition) FROM towers",
        "SELECT PREDICT(condition) FROM towers UNION SELECT 'poor'",
        "SELECT count(*) AS condition FROM towers PREDICT condition GROUP BY towers.condition",
        "WITH w AS (FROM towers PREDICT condition) SELECT (SELECT max(condition) FROM w) condition",
    ],
)
def test_what_is_computed_from_predictions_is_marked_also_in_a_copy(db, query):
    result = db.sql(query)
    assert marks(result) == {"condition": [True] * len(result)}
    listed = "FROM semdb.predictions WHERE table_name = 'merged'"
    assert len(db.sql(f"CREATE TABLE merged AS {query}; {listed}")) == len(result)
    again = db.sql("SELECT PREDICT(condition), CONFIDENCE(condition) FROM merged")
    assert marks(again) == marks(result) and {row[1] for row in again} == {None}
    db.sql("DROP TABLE merged")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT (SELECT condition) FROM towers PREDICT condition",
        "SELECT c FROM towers t, LATERAL (SELECT t.condition AS c) PREDICT condition",
        "SELECT t FROM towers t PREDICT condition",
        "SELECT #4 FROM towers PREDICT condition",
        "SELECT count(*) OVER w FROM towers WINDOW w AS (PARTITION BY PREDICT(condition))",
        "SELECT s.c FROM (SELECT {'c': PREDICT(condition)} AS s FROM towers)",
        "SELECT PREDICT(condition) AS c, upper(c) FROM towers",
        "SELECT unnest({'a': id, 'b': kind}), PREDICT(condition) FROM towers",
        "SELECT PREDICT_RANGE(height) FROM towers",
    ],
)
def test_no_prediction_goes_unmarked(db, query):
    predicted = db.sql(query).predicted.iloc[:, -1].sum()
    assert predicted >= 29
    db.sql(f"CREATE TABLE indirect AS {query}")
    assert len(db.sql("FROM semdb.predictions WHERE table_name = 'indirect'")) >= predicted
    db.sql("DROP TABLE indirect")


def test_a_copy_that_is_not_made_or_is_temporary(db):
    query = "SELECT id, PREDICT(condition) FROM towers"
    db.sql(f"CREATE TABLE IF NOT EXISTS regions AS {query}")
    assert db.sql("FROM semdb.predictions WHERE table_name = 'regions'").fetchall() == []
    result = db.sql(f"CREATE TEMP TABLE passing (a, b) AS {query}; FROM passing LIMIT 1")
    assert (result.columns, result.fetchall()) == (["a", "b"], [(0, "poor")])
    result = db.sql("FROM towers JOIN passing ON id = a PREDICT condition ORDER BY id")
    assert marks(result) == {"condition": GAPS}
    db.sql("DROP TABLE passing")


def test_backfilled_cells_keep_their_logged_confidence(db):
    query = "SELECT PREDICT(condition), CONFIDENCE(condition) FROM ops.towers"
    before = db.sql(query).fetchall()
    db.backfill("ops.towers", "condition", min_confidence=None)
    try:
        after = db.sql(query)
        assert after.fetchall() == before and marks(after) == {"condition": GAPS[:100]}
        assert db.sql(f"{query} WHERE id = 5").fetchall() == [before[5]]
        barred = "SELECT count(condition) FROM ops.towers PREDICT condition WITH CONFIDENCE 1"
        assert db.sql(barred).fetchall() == [(80,)]
    finally:
        db.undo()


def test_copy_and_explain(db, tmp_path):
    query = "SELECT id, PREDICT(condition) FROM towers WHERE id < 2"
    db.sql(f"COPY ({query}) TO '{tmp_path / 'out.csv'}' (HEADER, DELIMITER ';')")
    assert (tmp_path / "out.csv").read_text() == "id;condition\n0;poor\n1;good\n"
    for start in ("EXPLAIN", "explain analyze", "SELECT 1; EXPLAIN (FORMAT json)"):
        assert "towers" in db.sql(f"{start} {query}").fetchall()[0][1]


@settings(max_examples=10, derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(0, 199), unique=True))
def test_answers_do_not_depend_on_the_other_rows_selected(db, ids):
    query = """
        SELECT id, PREDICT(condition), CONFIDENCE(condition), EVIDENCE(condition),
            PREDICT_RANGE(height), CONFIDENCE(site.region.manager) FROM towers"""
    every = db.sql(query).fetchall()
    some = db.sql(f"{query} WHERE list_contains(?::INT[], id)", [ids]).fetchall()
    assert some == [every[i] for i in sorted(ids)]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT PREDICT(conditon) FROM towers", "Did you mean 'condition'"),
        ("SELECT PREDICT(conditon) FROM towers, sites", "Did you mean 'condition'"),
        ("FROM towers PREDICT conditon", "Did you mean 'condition'"),
        ("SELECT PREDICT(condition) FROM towrs", "Did you mean 'towers'"),
        ("SELECT PREDICT(site.regio) FROM towers", "Did you mean 'region'"),
        ("SELECT PREDICT(kind.x) FROM towers", "not a link"),
        ("SELECT PREDICT(condition), knd FROM towers", "kind"),
        ("SELECT PREDICT(condition), semdb FROM towers", "semdb"),
        ("SELECT PREDICT(condition)", "condition"),
        ("SELECT PREDICT(condition) FROM towers a, towers b", "a.condition or b.condition"),
        ("SELECT PREDICT(upper(kind)) FROM towers", "computed"),
        ("SELECT PREDICT(c) FROM (SELECT upper(kind) c FROM towers)", "computed"),
        ("SELECT PREDICT('condition') FROM towers", "double quotes"),
        ("SELECT PREDICT(*) FROM towers", "column"),
        ("SELECT PREDICT() FROM towers", "PREDICT(column)"),
        ("SELECT PREDICT(n) FROM range(3) t(n)", "own tables"),
        ("SELECT PROBABILITY(condition) FROM towers", "PROBABILITY(column, value)"),
        ("SELECT PROBABILITY(height, 3) FROM towers", "PREDICT_RANGE"),
        ("SELECT PREDICT_RANGE(condition) FROM towers", "no number or date"),
        ("SELECT PREDICT_RANGE(height, 90) FROM towers", "from 0 to 1"),
        ("SELECT PREDICT_RANGE(height, 'x'::INT) FROM towers", "'x'"),
        ("SELECT PREDICT_RANGE(height, ?) FROM towers", "parameter"),
        ("FROM towers PREDICT condition WITH CONFIDENCE 80", "from 0 to 1"),
        ("FROM towers PREDICT condition WITH CONFIDENCE", "from 0 to 1"),
        ("FROM towers PREDICT site.region", "PREDICT(a.b)"),
        ("SELECT PREDICT(condition) FROM towers GROUP BY condition", "PREDICT(condition)"),
        ("SELECT PREDICT(condition) + 1 FROM towers", "VARCHAR"),
        ("SELECT PREDICT(condition) FROM towers WHERE", "rror"),
        ("SELECT PREDICT(condition) FROM towers ORDER BY 2", "ORDER"),
        ("SELECT SIMILARITY(kind) FROM towers", "SIMILARITY(text, other text)"),
        ("SELECT SIMILARITY(knd, 'x') FROM towers", "kind"),
        ("UPDATE towers SET condition = PREDICT(condition)", "backfill"),
        ("INSERT INTO towers FROM towers PREDICT condition", "backfill"),
        ("EXPLAIN ANALYZE UPDATE towers SET condition = PREDICT(condition)", "backfill"),
        ("CREATE VIEW v AS SELECT PREDICT(condition) FROM towers", "CREATE TABLE AS"),
    ],
)
def test_errors_name_their_cause_and_spare_the_open_transaction(db, duck, query, said):
    duck.execute("BEGIN; CREATE TEMP TABLE pending (n INT)")
    try:
        with pytest.raises(semdb.Error) as caught:
            db.sql(query)
        assert duck.sql("FROM pending").fetchall() == []
    finally:
        duck.rollback()
    message = str(caught.value)
    assert said in message
    assert not any(inner in message for inner in ("semdb #", "semdb_", "semdb row", "a predi"))


def test_every_parameter_must_be_used(db):
    with pytest.raises(semdb.Error, match="parameter"):
        db.sql("SELECT PREDICT(condition) FROM towers WHERE id = ?", [1, 2])


def test_nothing_is_left_on_the_connection(db, duck):
    db.sql("SELECT PREDICT(site.region), PROBABILITY(condition, kind) FROM towers WHERE id < 9")
    with pytest.raises(semdb.Error):
        db.sql("SELECT PREDICT(condition), nothing FROM towers")
    assert duck.sql("FROM duckdb_views() WHERE temporary AND NOT internal").fetchall() == []
    duck.execute("BEGIN; ROLLBACK")
