"""Kills, full disks, spoilt stores and other people at work: nothing is lost, nothing is stale."""

import itertools
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import duckdb
import pytest

import semdb
from semdb.tables.connection import Connection

TOWERS = """CREATE TABLE t AS SELECT 'T-' || 1000 + i AS id, 'z' || i % 3 AS zone,
    (i * 37 % 100) / 4 AS mass, if(i % 10 = 0, NULL, 'g' || i % 3) AS grade FROM range(120) r(i)"""
ANSWERS = "SELECT id, PREDICT(grade), CONFIDENCE(grade) FROM t WHERE grade IS NULL ORDER BY id ASC"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    with semdb.connect(folder / "grid.duckdb") as db:
        db.sql(TOWERS)
        return folder, db.sql(ANSWERS).fetchall()


@pytest.fixture
def path(learned, tmp_path):
    shutil.copytree(learned[0], tmp_path, dirs_exist_ok=True)
    return tmp_path / "grid.duckdb"


@pytest.fixture
def answers(learned):
    return learned[1]


def gaps(db):
    return db.sql("SELECT count(*) - count(grade) FROM t").fetchall()[0][0]


def printed(code, folder):
    """The lines that a new process prints. `attempt` prints a call's result or semdb's error."""
    start = """import semdb
def attempt(call):
    try: print(repr(call()).replace("\\n", " "))
    except semdb.Error as error: print("Error:", str(error).replace("\\n", " "))
"""
    path = f"import sys; sys.path.insert(0, {str(Path(semdb.__file__).parents[1])!r})\n"
    command = [sys.executable, "-B", "-c", path + start + code]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines(), done.stderr


@on_linux
def test_kills_at_random_points():
    script = Path(__file__).parents[1] / "benchmarks" / "kills.py"
    command = [sys.executable, script, "--rounds", "4", "--rows", "150"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(done.stdout.splitlines()) == 4


@pytest.mark.parametrize("step", ["backfill", "undo"])
def test_ctrl_c_after_any_change_leaves_no_half_and_no_open_transaction(path, step, monkeypatch):
    execute, countdown = Connection.execute, [0]

    def interrupted(*arguments):
        execute(*arguments)
        countdown[0] -= 1
        if countdown[0] == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Connection, "execute", interrupted)
    with semdb.connect(path) as db:
        if step == "undo":
            db.backfill("t", "grade")
        before = gaps(db), db.history().fetchall()
        for statements in itertools.count(1):
            countdown[0] = statements
            try:
                db.undo() if step == "undo" else db.backfill("t", "grade")
                break
            except KeyboardInterrupt:
                assert (gaps(db), db.history().fetchall()) == before
        countdown[0] = 0
    with semdb.connect(path) as db:
        assert statements > 3 and gaps(db) == 12 - before[0]


def test_ctrl_c_before_a_result_is_fetched_does_not_block_the_connection():
    duck = duckdb.connect().execute(TOWERS)

    def execute(sql, params=None):
        duck.execute(sql, params)
        if sql == "FROM t":
            raise KeyboardInterrupt
        return duck

    connection = Connection(Mock(wraps=duck, execute=execute))
    with pytest.raises(KeyboardInterrupt), connection.writing():
        connection.execute("DELETE FROM t WHERE grade IS NULL")
        connection.rows("FROM t")
    assert gaps(duck) == 12


@on_linux
def test_ctrl_c_within_a_query_is_a_keyboard_interrupt(tmp_path):
    code = """import signal
db = semdb.connect()
db.sql("SET threads = 1")  # DuckDB would wait for another thread to end its task
signal.signal(signal.SIGALRM, signal.default_int_handler); signal.setitimer(signal.ITIMER_REAL, 0.3)
try: db.sql("SELECT sum(hash(i)) FROM range(2000000000) r(i)")
except KeyboardInterrupt: print(db.sql("SELECT 1").fetchall())"""
    assert printed(code, tmp_path)[0] == ["[(1,)]"]


@on_linux
def test_a_full_disk_loses_nothing(path, answers):
    (path.parent / "t.csv").write_text("zone,grade\n" + "z0,g0\nz1,g1\n" * 100 + "z1,\n")
    before = sorted(path.parent.iterdir())
    code = """import resource
from semdb.result.export import as_csv
from semdb.tables.sources import write_filled
db = semdb.connect("grid.duckdb")
resource.setrlimit(resource.RLIMIT_FSIZE, (200, -1))
attempt(lambda: db.backfill("t", "grade"))
attempt(lambda: db.load("t.csv", "more"))
attempt(lambda: semdb.connect("new.duckdb"))
attempt(lambda: semdb.connect("t.csv").save("saved.duckdb"))
attempt(lambda: as_csv(db.sql("FROM t")))
attempt(lambda: write_filled("t.csv", "filled.csv", {}))
attempt(lambda: len(semdb.connect("t.csv", store="new.h5").describe()))
resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
attempt(lambda: db.role("t.zone", "category"))"""
    lines, notes = printed(code, path.parent)
    assert all(line.startswith("Error:") and "too large" in line for line in lines[:6]), lines
    assert lines[6:] == ["2", "None"]
    assert "stays in memory" in notes
    with semdb.connect(path) as db:
        assert db.sql("SHOW TABLES").fetchall() == [("t",)]
        assert (db.sql(ANSWERS).fetchall(), len(db.history())) == (answers, 0)
        assert db.backfill("t", "grade").filled == 12
    assert sorted(path.parent.iterdir()) == before


@on_linux
def test_a_read_only_folder_can_be_asked_but_not_changed(path, answers):
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    code = f"""import ctypes
# Without its capabilities, root is bound by file modes like anyone else.
ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())
db = semdb.connect("grid.duckdb")
attempt(lambda: db.sql({ANSWERS!r}).fetchall())
attempt(lambda: db.backfill("t", "grade"))
attempt(lambda: db.sql("DELETE FROM t"))
attempt(lambda: semdb.connect("new.duckdb"))
semdb.connect("grid.duckdb", store="new.h5").describe()"""
    path.parent.chmod(0o555)
    try:
        lines, notes = printed(code, path.parent)
    finally:
        path.parent.chmod(0o755)
    assert lines[0] == repr(answers)
    assert all("folder is read-only" in line for line in lines[1:3])
    assert "Permission denied" in lines[3]
    assert "stays in memory" in notes
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize("harm", ["truncated", "zeroed", "one byte"])
def test_a_spoilt_store_is_learned_again(path, answers, harm):
    store = path.with_suffix(".semdb.h5")
    content = store.read_bytes()
    middle = len(content) // 2
    spoilt = {
        "truncated": content[:middle],
        "zeroed": content[:600] + bytes(len(content) - 600),
        "one byte": content.replace(b'"filled":108', b'"filled":109'),
    }[harm]
    assert spoilt != content
    store.write_bytes(spoilt)
    with semdb.connect(path) as db:
        assert db.sql(ANSWERS).fetchall() == answers
        assert db.describe().df()["gaps"].sum() == 12


def test_the_store_of_another_database_serves_nothing_stale(path):
    with semdb.connect(store=path.with_suffix(".semdb.h5")) as other:
        other.sql(TOWERS.replace("'g' || i % 3", "'g' || (i + 1) % 3"))
        assert other.sql(ANSWERS).fetchall()[0][:2] == ("T-1000", "g1")


def test_another_encoder_is_not_served_the_answers_of_the_first(tmp_path):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=8)) for _ in range(101)]
    rows = [(f"{word} seen", ["poor", "good"][at % 2]) for at, word in enumerate(words)]
    rows[100] = rows[100][0], None

    def predicted(side):
        sides = [at % 2 for at in range(100)] + [side]
        vectors = KeyedVectors(3)
        vectors.add_vectors(words, [[each, 1 - each, rng.random() / 9] for each in sides])
        with semdb.connect(space=vectors, store=tmp_path / "store.h5") as db:
            db.sql(
                "CREATE TABLE t AS SELECT unnest($1) note, unnest($2) state",
                [*zip(*rows, strict=True)],
            )
            return db.sql("SELECT PREDICT(state) FROM t WHERE state IS NULL").fetchall()[0][0]

    assert [predicted(0), predicted(1)] == ["poor", "good"]


def test_a_dropped_or_renamed_clue_is_not_answered_from(path):
    evidence = "SELECT EVIDENCE(grade), CONFIDENCE(grade) FROM t WHERE id = 'T-1000'"
    with semdb.connect(path) as db, duckdb.connect(path) as other:
        assert "zone" in db.sql(evidence).fetchall()[0][0]
        other.execute("ALTER TABLE t RENAME zone TO area")
        assert "area" in db.sql(evidence).fetchall()[0][0]
        other.execute("ALTER TABLE t DROP area")
        said, confidence = db.sql(evidence).fetchall()[0]
        assert "area" not in said and confidence < 0.8


def test_undo_of_a_dropped_column_touches_no_other(path):
    with semdb.connect(path) as db:
        db.backfill("t", "grade")
        db.sql("ALTER TABLE t DROP grade")
        before, undone = db.sql("FROM t").arrow(), db.undo()
        assert (undone.restored, undone.kept, db.sql("FROM t").arrow()) == (0, 12, before)


def test_threads_on_one_database_get_right_answers(path, answers):
    query = "SELECT id, PREDICT(grade), CONFIDENCE(grade) FROM t WHERE id = ?"
    with semdb.connect(path) as db, ThreadPoolExecutor(6) as pool:
        writer = pool.submit(lambda: [db.undo(db.backfill("t", "grade")) for _ in range(2)])
        counts = pool.map(lambda _: gaps(db), range(20))
        found = pool.map(lambda row: db.sql(query, [row[0]]).fetchall()[0], answers * 2)
        assert list(found) == answers * 2
        assert set(counts) <= {0, 12}
        assert [undone.restored for undone in writer.result()] == [12, 12]


def test_a_row_that_another_connection_is_changing_is_not_overwritten(path):
    with semdb.connect(path) as db, duckdb.connect(path) as other:
        other.execute("BEGIN; UPDATE t SET grade = 'mine' WHERE id = 'T-1000'")
        with pytest.raises(semdb.Error, match="Conflict"):
            db.backfill("t", "grade")
        other.commit()
        assert db.backfill("t", "grade").filled == 11


SETTINGS = """
    SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'; SET integer_division = true;
    SET preserve_insertion_order = false; SET default_collation = 'nocase';
    SET arrow_large_buffer_size = true; SET arrow_lossless_conversion = true;
    SET TimeZone = 'Asia/Tokyo'; SET enable_external_access = false;
    SET arrow_output_version = '1.4'; SET produce_arrow_string_view = true"""


def test_a_users_settings_stay_and_change_no_answer(answers):
    duck = duckdb.connect().execute(TOWERS).execute(SETTINGS)
    settings = duck.sql("SELECT name, value FROM duckdb_settings()").fetchall()
    db = semdb.connect(duck)
    assert db.sql(ANSWERS).fetchall() == answers
    assert db.sql("SELECT id, 7 / 2, PREDICT(zone) FROM t ORDER BY id").fetchall()[0][:2] == (
        "T-1119",
        3,
    )
    db.backfill("t", "grade")
    db.sql("UPDATE t SET grade = NULL WHERE id = 'T-1000'")
    assert [db.backfill("t", "grade").run, db.undo().run] == [2, 2]
    db.sql("UPDATE t SET grade = 'g1' WHERE id = 'T-1000'")
    db.sql("ALTER TABLE t ALTER grade SET NOT NULL")
    with pytest.raises(semdb.Error, match="NOT NULL"):
        db.undo()
    assert duck.sql("SELECT name, value FROM duckdb_settings()").fetchall() == settings


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("CREATE INDEX by_zone ON t (zone)", []),
        ("UPDATE t SET region = 'mine' WHERE id = 'T-1005'", [("mine",)]),
    ],
)
def test_an_added_column_that_must_stay_loses_only_its_predictions(path, change, left):
    with semdb.connect(path) as db:
        db.sql("CREATE TABLE zones AS SELECT DISTINCT zone, upper(zone) AS region FROM t")
        db.backfill("t", "zone.region")
        db.sql(change)
        assert "The column region stays" in str(db.undo())
        assert db.sql("SELECT region FROM t WHERE region NOTNULL").fetchall() == left
