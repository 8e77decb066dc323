"""Connections, transactions, and what is kept on disk."""

import duckdb
import pytest

import semdb

TOWERS = """CREATE TABLE t AS SELECT 'T-' || 1000 + i AS id, 'z' || i % 3 AS zone,
    if(i % 10 = 0, NULL, 'g' || i % 3) AS grade FROM range(120) r(i)"""


def gaps(db):
    return db.sql("SELECT count(*) - count(grade) FROM t").fetchall()[0][0]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def csv(tmp_path):
    duckdb.connect().execute(f"{TOWERS}; COPY t TO '{tmp_path / 't.csv'}'")
    return tmp_path / "t.csv"


def test_a_copy_of_a_file_leaves_nothing_on_disk_until_it_is_saved(csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = csv.read_bytes()
    with semdb.connect(csv) as db:
        assert db.backfill("t", "grade", dry_run=True).filled == 12
        with pytest.raises(semdb.Error, match=r"semdb fill.*db\.save"):
            db.backfill("t", "grade")
        assert names(tmp_path) == ["t.csv"]
        with pytest.raises(semdb.Error, match="must end in"):
            db.save(csv)
        db.save("semdb.duckdb")
        assert db.backfill("t", "grade").filled == 12
    assert names(tmp_path) == ["semdb.duckdb", "semdb.semdb.h5", "t.csv"]
    assert csv.read_bytes() == written
    with semdb.connect("semdb.duckdb") as db:
        assert len(db.sql("FROM semdb.predictions")) == 12
        assert db.undo().restored == gaps(db) == 12


def test_the_store_is_reused_and_can_be_deleted(csv, tmp_path):
    path, store = tmp_path / "grid.duckdb", tmp_path / "grid.semdb.h5"

    def proposed():
        with semdb.connect(path, read_only=True) as db:
            return db.backfill("t", "grade", dry_run=True).cells.fetchall()

    with semdb.connect(csv) as db:
        db.save(path)
    first, written = proposed(), store.stat()
    assert proposed() == first
    assert store.stat().st_mtime_ns == written.st_mtime_ns
    store.unlink()
    assert proposed() == first


def test_read_only_refuses_every_change(csv, tmp_path):
    with semdb.connect(csv) as db:
        db.save(tmp_path / "grid.duckdb")
    with semdb.connect(tmp_path / "grid.duckdb", read_only=True) as db:
        for change in (
            lambda: db.backfill("t", "grade"),
            lambda: db.load(csv, "u"),
            lambda: db.role("t.zone", "ignore"),
            db.undo,
            db.confirm,
            db.forget,
        ):
            with pytest.raises(semdb.Error, match="read_only"):
                change()
        assert len(db.history()) == 0


def test_a_users_transaction_is_theirs_to_end():
    duck = duckdb.connect()
    duck.execute(TOWERS)
    with semdb.connect(duck) as db:
        duck.begin()
        duck.execute("INSERT INTO t VALUES ('T-9999', 'z0', NULL)")
        with pytest.raises(semdb.Error):
            db.backfill("t", "nothing")
        assert db.backfill("t", "grade").filled == 13
        duck.rollback()
        assert (gaps(db), len(db.history())) == (12, 0)

        duck.begin()
        duck.execute("INSERT INTO t VALUES ('T-9999', 'z0', NULL)")
        db.backfill("t", "grade")
        duck.commit()
        assert db.undo().restored == 13
        duck.begin()
        db.forget()
        duck.commit()
    assert duck.sql("SHOW TABLES").fetchall() == [("t",)]


def test_an_undo_that_duckdb_refuses_changes_nothing():
    db = semdb.connect()
    db.sql(TOWERS)
    db.backfill("t", "grade")
    db.sql("ALTER TABLE t ALTER grade SET NOT NULL")
    with pytest.raises(semdb.Error, match="NOT NULL"):
        db.undo()
    db.sql("ALTER TABLE t ALTER grade DROP NOT NULL")
    assert db.undo().restored == 12


def test_forget_and_save_leave_no_trace_of_a_deleted_row(tmp_path, caplog):
    secret = "Zebedee"
    with semdb.connect(tmp_path / "grid.duckdb") as db:
        db.sql(TOWERS)
        db.sql(f"INSERT INTO t VALUES ('{secret}', 'z0', NULL), ('T-1', 'z0', '{secret}')")
        db.backfill("t", "grade", min_confidence=None)
        db.sql(f"DELETE FROM t WHERE '{secret}' IN (id, grade)")
        db.forget()
        assert "12 predicted cells count as recorded" in caplog.text
        assert names(tmp_path) == ["grid.duckdb"]
        assert len(db.history()) == len(db.sql("FROM semdb.predictions")) == 0
        db.evaluate("t", "grade")
        db.save(tmp_path / "clean.duckdb")
    for name in ("grid.semdb.h5", "clean.semdb.h5", "clean.duckdb"):
        assert secret.encode() not in (tmp_path / name).read_bytes()


def test_save_keeps_constraints_and_the_log(tmp_path):
    db = semdb.connect()
    db.sql(f"{TOWERS}; CREATE TABLE z (id INTEGER PRIMARY KEY); INSERT INTO z VALUES (1)")
    db.sql("CREATE TABLE a (z INTEGER REFERENCES z (id)); INSERT INTO a VALUES (1)")
    db.backfill("t", "grade")
    db.save(tmp_path / "grid.duckdb")
    assert db.undo().restored == 12
    with pytest.raises(semdb.Error, match="foreign key"):
        db.sql("INSERT INTO a VALUES (2)")


def test_mistakes_are_named(tmp_path):
    with pytest.raises(semdb.Error, match="readonly"):
        semdb.connect(tmp_path / "grid.duckdb", readonly=True)
    assert names(tmp_path) == []
    db = semdb.connect()
    with pytest.raises(semdb.Error, match="no backfill to undo"):
        db.undo()
    db.close()
    with pytest.raises(semdb.Error, match="closed"):
        db.describe()
