"""Predictions stay predictions through copies, renames and loads of results."""

import shutil

import duckdb
import pytest

import semdb

TOWERS = """CREATE TABLE t AS SELECT 'T-' || 1000 + i AS id, 'z' || i % 3 AS zone, i AS n,
    if(i % 10 = 0, NULL, 'g' || i % 3) AS grade FROM range(120) r(i);
    CREATE TABLE zones AS SELECT 'z' || i AS id, 'g' || i AS grade FROM range(3) r(i)"""
TENTHS = list(range(0, 120, 10))


@pytest.fixture(scope="module")
def backfilled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("backfilled")
    with semdb.connect(folder / "grid.duckdb") as db:
        db.sql(TOWERS)
        db.role("t.n", "ignore")
        db.link("t.zone", "zones.id")
        db.backfill("t", "grade")
    return folder


@pytest.fixture
def db(backfilled, tmp_path):
    shutil.copytree(backfilled, tmp_path, dirs_exist_ok=True)
    with semdb.connect(tmp_path / "grid.duckdb") as db:
        yield db


def predicted(db, table="u", column="grade"):
    """The numbers of the rows whose cell is a prediction."""
    query = f"SELECT n FROM {table} WHERE CONFIDENCE({column}) < 1 ORDER BY n"
    return [n for (n,) in db.sql(query)]


@pytest.mark.parametrize(
    ("script", "rows"),
    [
        ("CREATE TABLE u AS FROM t", TENTHS),
        ("CREATE TABLE u AS SELECT DISTINCT * FROM t WHERE n < 25 ORDER BY zone", [0, 10, 20]),
        ("CREATE VIEW v AS SELECT n m, grade g FROM t; CREATE TABLE u(n, grade) AS FROM v", TENTHS),
        ("CREATE TABLE u AS SELECT z.id, n, t.grade FROM zones z JOIN t ON zone = z.id", TENTHS),
        ("CREATE TABLE u AS SELECT n, z.grade FROM zones z JOIN t ON zone = z.id", []),
        ("CREATE TABLE u AS SELECT n + 0 AS n, zone, grade FROM t", TENTHS),
        ("CREATE TABLE u AS SELECT n, grade FROM t WHERE n < 9 UNION SELECT 200, 'g0'", [0]),
        ("CREATE TABLE u AS SELECT *, PREDICT(zone) AS z FROM t", TENTHS),
        (
            "CREATE TABLE u (grade TEXT, n DOUBLE); INSERT INTO u VALUES ('g1', 10);"
            " INSERT INTO u (n, grade) SELECT n, grade FROM t WHERE n < 15",
            [0, 10],
        ),
        ("CREATE TABLE w AS FROM t; CREATE TABLE u AS FROM w; DROP TABLE w", TENTHS),
    ],
)
def test_plain_sql_copies_predictions_as_such(db, script, rows, caplog):
    assert db.sql(script).sql == script
    assert predicted(db) == rows
    assert not caplog.records
    assert db.undo().restored == 12
    assert predicted(db) == rows


@pytest.mark.parametrize(
    "query", ["SELECT n, upper(grade) AS grade FROM t", "SELECT zone, grade FROM t WHERE n < 50"]
)
def test_a_copy_that_cannot_be_traced_says_so(db, query, caplog):
    db.sql(f"CREATE TABLE u AS {query}")
    assert "'u.grade' that rest on predictions in 't.grade'" in caplog.text


def test_a_copy_without_its_marks_keeps_its_predictions():
    db = semdb.connect()
    db.sql(f"{TOWERS}; ALTER TABLE t ADD grade_confidence DOUBLE")
    db.sql("UPDATE t SET grade = 'g0', grade_confidence = 0.9 WHERE grade IS NULL")
    db.sql("CREATE TABLE u AS SELECT n, grade FROM t")
    assert predicted(db) == TENTHS


@pytest.mark.parametrize("close", ["undo", "confirm"])
def test_a_table_that_is_rebuilt_and_put_back_is_still_its_runs(db, close):
    db.sql("CREATE TABLE u AS FROM t ORDER BY zone; DROP TABLE t; ALTER TABLE u RENAME TO t")
    assert len(db.sql("FROM semdb.predictions")) == 12
    getattr(db, close)()
    assert len(db.sql("FROM semdb.predictions")) == 0


def test_the_log_and_what_was_stated_follow_renames(db):
    db.sql("""ALTER TABLE t RENAME TO "u's"; ALTER TABLE "u's" RENAME TO u;
        ALTER TABLE u RENAME grade TO x; ALTER TABLE u RENAME zone TO grade;
        ALTER TABLE u RENAME n TO m; ALTER TABLE u RENAME id TO code;
        ALTER TABLE zones RENAME TO areas; ALTER TABLE areas RENAME id TO area""")
    assert db.sql("FROM semdb.stated_links").fetchall() == [("u", ["grade"], "areas", ["area"])]
    assert db.describe().df().set_index("column")["role"]["m"] == "ignore"
    assert db.history().fetchall()[0][:5] == (1, "u", ["x"], 12, 12)
    assert db.undo().restored == 12
    assert [m for (m,) in db.sql("SELECT m FROM u WHERE x IS NULL")] == TENTHS


def test_a_rename_that_is_rolled_back_takes_the_log_with_it(db):
    db.sql("BEGIN; ALTER TABLE t RENAME TO u; ROLLBACK")
    assert db.undo().restored == 12


def test_a_rename_by_another_program_is_pointed_out(db, tmp_path, caplog):
    with duckdb.connect(tmp_path / "grid.duckdb") as other:
        other.execute("ALTER TABLE t RENAME TO u")
    db.triples()
    assert "Run 1 wrote to 't', which is gone. If 'u' is that table" in caplog.text
    with pytest.raises(semdb.Error, match="that name again"):
        db.undo()
    db.sql("ALTER TABLE u RENAME TO t; ALTER TABLE t RENAME TO u")
    assert db.undo().restored == 12


def test_a_result_of_plain_sql_loads_with_the_predictions_that_it_read(db):
    db.load(db.sql("SELECT grade, n FROM t WHERE n < 25"), "u")
    db.load(db.sql("SELECT n, grade FROM t WHERE n > 105"), "u", if_exists="append")
    assert predicted(db) == [0, 10, 20, 110]


def test_a_result_loads_with_its_types_and_its_predictions(db):
    db.undo()
    query = "SELECT n, PREDICT(grade), zone::ENUM('z0', 'z1', 'z2') AS zone, n FROM t ORDER BY zone"
    result = db.sql(query)
    assert [db.load(result, "u").fetchall()[0][2] for _ in range(2)] == ["created", "unchanged"]
    assert db.sql("FROM u").df().equals(result.df())
    assert predicted(db) == predicted(semdb.connect({"u": result})) == TENTHS
    assert db.evaluate("u", "grade").examples == 108


CHANGES = [
    "DELETE FROM t",
    "WITH gone AS (DELETE FROM t RETURNING *) FROM gone",
    "EXPLAIN ANALYZE UPDATE t SET grade = NULL",
    "COMMIT; DROP TABLE t",
    "CREATE TABLE u AS FROM t PREDICT grade",
    "CREATE RELATION trade LABELS ('one', 'other')",
    "ALTER TABLE t RENAME TO u",
]


@pytest.mark.parametrize("source", ["connection", "transaction", "copy"])
def test_read_only_holds_for_sql_too(source):
    duck = duckdb.connect().execute(TOWERS)
    rows = duck.sql("FROM t").to_arrow_table()
    if source == "transaction":
        duck.begin()
    db = semdb.connect({"t": rows} if source == "copy" else duck, read_only=True)
    for change in CHANGES:
        with pytest.raises(semdb.Error, match=r"read.only"):
            db.sql(change)
    assert db.sql("FROM t").arrow() == rows
    assert db.sql("SELECT count(PREDICT(grade)), 'delete' FROM t").fetchall() == [(120, "delete")]
    duck.execute("DELETE FROM t")


def test_results_in_a_dict_keep_their_predictions(db):
    db.load({"u": db.sql("FROM t")})
    assert predicted(db) == TENTHS
