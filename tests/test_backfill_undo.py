"""Finding backfilled cells again after the table has changed, and taking them back."""

import random
import shutil

import duckdb
import pytest

import semdb

KEYS = {
    "declared": ("id INTEGER PRIMARY KEY,", "i,"),
    "text": ("id VARCHAR,", "'T-' || 1000 + i,"),
    "integer": ("id INTEGER,", "i,"),
    "none": ("", ""),
    "twins": ("", ""),
}
SORT = "CREATE OR REPLACE TABLE t AS FROM t ORDER BY grade, mass DESC"


def insert(key, start, stop, gaps=True):
    """The zone gives grade and crew away. Where `mass` repeats, so do whole rows."""
    mass = "i % 2" if key == "twins" else "(i * 37 % 1000) + 0.5"
    return f"""INSERT INTO t SELECT {KEYS[key][1]} 'z' || i % 3, {mass},
        if({gaps} AND i % 10 = 0, NULL, 'g' || i % 3), if({gaps} AND i % 15 = 0, NULL, 'c' || i % 3)
        FROM range({start}, {stop}) r(i)"""


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """A database for each kind of key, beside a store that has learned both columns."""
    folder = tmp_path_factory.mktemp("learned")
    for key, (column, _) in KEYS.items():
        with semdb.connect(folder / f"{key}.duckdb") as db:
            db.sql(f"CREATE TABLE t ({column} zone TEXT, mass DOUBLE, grade TEXT, crew TEXT)")
            db.sql(insert(key, 0, 120))
            db.backfill("t", "*", dry_run=True)
    return folder


@pytest.fixture
def db(key, learned, tmp_path):
    for file in learned.glob(f"{key}.*"):
        shutil.copy(file, tmp_path)
    with semdb.connect(tmp_path / f"{key}.duckdb") as db:
        yield db


def rows(db, query="FROM t ORDER BY ALL"):
    return db.sql(query).fetchall()


def predictions(db):
    return len(db.sql("FROM semdb.predictions"))


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    "change",
    [
        SORT,
        "ALTER TABLE t ADD COLUMN extra INTEGER DEFAULT 1",
        "ALTER TABLE t RENAME mass TO weight",
        "ALTER TABLE t ALTER mass TYPE DECIMAL(9, 1)",
    ],
)
def test_undo_after_a_change_that_keeps_the_rows(db, change):
    gaps = rows(db, "SELECT zone, mass::DOUBLE FROM t WHERE grade IS NULL ORDER BY ALL")
    db.backfill("t", "grade")
    db.sql(change)
    assert predictions(db) == 12
    assert db.undo().restored == 12
    query = "SELECT zone, COLUMNS('mass|weight')::DOUBLE FROM t WHERE grade IS NULL ORDER BY ALL"
    assert rows(db, query) == gaps


@pytest.mark.parametrize("key", ["declared", "text", "integer", "none"])
def test_edited_and_deleted_cells_are_kept_and_reported(db, key, tmp_path):
    db.backfill("t", "grade")
    db.sql("UPDATE t SET grade = 'mine' WHERE mass = 370.5")
    db.sql("DELETE FROM t WHERE mass IN (740.5, 37.5)")
    db.sql("ALTER TABLE t DROP COLUMN crew; CHECKPOINT")
    db.sql(f"INSERT INTO t (zone, mass, grade{', id' * (key != 'none')})"
           f" VALUES ('z0', 1, 'g0'{', 999' * (key != 'none')})")  # fmt: skip
    db.close()
    with semdb.connect(tmp_path / f"{key}.duckdb") as db:
        undone = db.undo()
        assert (undone.restored, undone.kept, len(undone.kept_cells)) == (10, 2, 2)
        assert rows(db, "SELECT grade FROM t WHERE mass IN (1, 370.5) ORDER BY 1") == [
            ("g0",),
            ("mine",),
        ]


@pytest.mark.parametrize(
    ("key", "restored"), [("declared", 12), ("text", 12), ("integer", 12), ("none", 11)]
)
def test_editing_another_cell_leaves_the_prediction_one(db, restored):
    db.backfill("t", "grade")
    db.sql("UPDATE t SET crew = 'night' WHERE mass = 370.5")
    assert predictions(db) == 12
    assert db.undo().restored == restored
    assert predictions(db) == 12 - restored


@pytest.mark.parametrize("key", ["integer"])
@pytest.mark.parametrize(
    "renumber",
    [
        "UPDATE t SET id = id + 1000",
        "UPDATE t SET id = (id + 3) % 120",
        "DELETE FROM t WHERE id IN (81, 82, 83); UPDATE t SET id = id - 3 WHERE id > 83",
        "ALTER TABLE t DROP COLUMN id",
        "ALTER TABLE t RENAME id TO number",
    ],
)
def test_renumbered_rows_are_found_by_content(db, renumber):
    gaps = rows(db, "SELECT mass FROM t WHERE grade IS NULL ORDER BY 1")
    db.backfill("t", "grade")
    db.sql(renumber)
    assert db.undo().restored == 12
    assert rows(db, "SELECT mass FROM t WHERE grade IS NULL ORDER BY 1") == gaps


@pytest.mark.parametrize("key", ["twins"])
def test_a_new_twin_puts_its_like_in_doubt(db):
    db.backfill("t", "grade")
    db.sql("INSERT INTO t VALUES ('z1', 0, 'g1', 'c1')")
    undone = db.undo()
    assert (undone.restored, undone.doubtful, predictions(db)) == (8, 4, 4)
    assert db.history().df()["state"].tolist() == ["partly undone"]
    db.confirm(1)
    assert predictions(db) == 0


@pytest.mark.parametrize("key", ["declared", "none"])
def test_a_column_that_another_program_renamed_still_holds_predictions(db, key, tmp_path):
    db.backfill("t", "grade")
    with duckdb.connect(tmp_path / f"{key}.duckdb") as other:
        other.execute("ALTER TABLE t RENAME grade TO state")
    assert predictions(db) == 12
    with pytest.raises(semdb.Error, match="that name again"):
        db.undo()
    db.sql("ALTER TABLE t RENAME state TO grade")
    assert db.undo().restored == 12


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_runs_undone_in_any_order_restore_the_table(db, order):
    before = rows(db, "FROM t")
    assert [db.backfill("t", column).filled for column in ("grade", "crew")] == [12, 8]
    assert predictions(db) == 20
    assert [db.undo(run).kept for run in order] == [0, 0]
    assert rows(db, "FROM t") == before


@pytest.mark.parametrize("key", ["declared", "text", "integer", "none"])
@pytest.mark.parametrize("seed", range(3))
def test_no_recorded_cell_ever_changes(db, key, seed):
    """Whatever is done to the table is done to a twin that is never backfilled."""
    rng, plain = random.Random(f"{key}{seed}"), semdb.connect()
    plain.load(db.sql("FROM t").arrow(), "t")
    db.backfill("t", "grade")
    db.backfill("t", "crew")
    for step in range(5):
        some = f"floor(mass) % 7 = {rng.randrange(7)}"
        changes = [
            SORT,
            f"DELETE FROM t WHERE {some}",
            f"UPDATE t SET grade = 'mine' WHERE {some}",
            f"UPDATE t SET zone = 'moved' WHERE {some}",
            insert(key, 200 + 20 * step, 220 + 20 * step, gaps=False),
        ]
        if key == "integer":
            changes.append(
                "CREATE OR REPLACE TABLE t AS"
                " SELECT * REPLACE (row_number() OVER (ORDER BY mass) AS id) FROM t"
            )
        change = rng.choice(changes)
        db.sql(change)
        plain.sql(change)
    for run in rng.sample([1, 2], 2):
        db.undo(run)
    query = "SELECT mass, grade, crew FROM t ORDER BY mass"
    pairs = zip(rows(db, query), rows(plain, query), strict=True)
    cells = [pair for ours, theirs in pairs for pair in zip(ours, theirs, strict=True)]
    assert all(ours == theirs for ours, theirs in cells if theirs is not None)
    if key in ("declared", "text"):
        assert all(ours == theirs for ours, theirs in cells)
