"""Each kind of source, and loading one into a database that has tables already."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import semdb


def rows(db, query="FROM towers"):
    return db.sql(query).fetchall()


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def make_sqlite(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"id": [2, 1], "height": [float("nan"), 3.5]}, index=[7, 7]),
        pd.DataFrame({"id": [2, 1], "height": [None, 3.5]}).set_index("id"),
        pl.DataFrame({"id": [2, 1], "height": [float("nan"), 3.5]}),
        pl.LazyFrame({"id": [2, 1], "height": [None, 3.5]}),
        pa.table({"id": [2, 1], "height": [None, 3.5]}),
    ],
)
def test_frames_keep_their_order_and_nan_is_a_gap(frame):
    assert rows(semdb.connect({"towers": frame})) == [(2, None), (1, 3.5)]


def test_odd_pandas_columns():
    frame = pd.DataFrame({0: [1, "a", None], "zone": pd.Categorical(["N", None, "S"]), "x": None})
    db = semdb.connect({"towers": frame})
    assert rows(db, 'SELECT "0", zone, x FROM towers') == [
        ("1", "N", None),
        ("a", None, None),
        (None, "S", None),
    ]


def test_folder_takes_its_own_tables_only(tmp_path):
    write(tmp_path / "towers.csv", "id\n1\n")
    write(tmp_path / "sites.jsonl", '{"code": "A"}\n{"code": "B"}\n')
    pq.write_table(pa.table({"n": [5]}), tmp_path / "counts.parquet")
    for other in ("README.md", "notes.txt", "~$towers.xlsx", "Thumbs.db"):
        write(tmp_path / other, "not a table")
    (tmp_path / "old").mkdir()
    write(tmp_path / "old" / "gone.csv", "id\n2\n")
    db = semdb.connect(tmp_path)
    assert rows(db, "SHOW TABLES") == [("counts",), ("sites",), ("towers",)]
    assert rows(db, "FROM towers, counts, sites ORDER BY code") == [(1, 5, "A"), (1, 5, "B")]


def test_two_files_of_one_name_are_refused(tmp_path):
    write(tmp_path / "towers.csv", "id\n1\n")
    write(tmp_path / "towers.tsv", "id\n2\n")
    with pytest.raises(semdb.Error, match="Two tables"):
        semdb.connect(tmp_path)


def test_csv_does_not_import_pandas(tmp_path):
    write(tmp_path / "towers.csv", "Title\nid,built,cost\n1,25/03/2021,$5\n2,N/A,\n")
    script = "import sys, semdb; semdb.connect(sys.argv[1]); sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 0


def test_sqlite_with_broken_types_and_constraints(tmp_path):
    script = """
        CREATE TABLE Sites (code TEXT PRIMARY KEY);
        CREATE TABLE towers (id INT PRIMARY KEY, site TEXT REFERENCES sites, height REAL,
            built DATE, owner INT REFERENCES nowhere(id), seen DATE);
        INSERT INTO Sites VALUES ('007');
        INSERT INTO towers VALUES (2, '007', '', '2020-01-05', 1, '01/02/2020'),
            (1, '9', 3.5, NULL, 'me', NULL);
    """
    db = semdb.connect(make_sqlite(tmp_path / "grid.db", script))
    assert rows(db, "SELECT id, site, height, year(built), owner, seen FROM towers") == [
        (2, "007", None, 2020, "1", "01/02/2020"),
        (1, "9", 3.5, None, "me", None),
    ]
    assert rows(db, "FROM semdb.declared WHERE table_name = 'towers' ORDER BY columns") == [
        ("towers", ["id"], None, None),
        ("towers", ["site"], "Sites", ["code"]),
    ]


def test_another_duckdb_file_keeps_its_types(tmp_path):
    with duckdb.connect(tmp_path / "old.duckdb") as old:
        old.execute("""
            CREATE TABLE towers (id UUID PRIMARY KEY, zone ENUM('N', 'S'), cost DECIMAL(6, 2));
            INSERT INTO towers VALUES (uuid(), 'S', 1.5)""")
        db = semdb.connect()
        db.load(tmp_path / "old.duckdb")
    query = "SELECT typeof(id), typeof(zone), zone, cost FROM towers"
    assert rows(db, query) == [("UUID", "ENUM('N', 'S')", "S", Decimal("1.50"))]


def test_a_missing_database_is_created_but_no_other_file(tmp_path):
    write(tmp_path / "towers.csv", "id\n1\n")
    with pytest.raises(semdb.Error, match=r"Did you mean 'towers\.csv'"):
        semdb.connect(tmp_path / "tower.csv")
    with pytest.raises(semdb.Error, match="no file"):
        semdb.connect(tmp_path / "new.duckdb", read_only=True)
    with semdb.connect(tmp_path / "new.duckdb") as db:
        assert rows(db, "SELECT current_setting('autoinstall_known_extensions')") == [(False,)]
    assert (tmp_path / "new.duckdb").exists()


def test_the_user_may_have_the_file_open_before_or_after(tmp_path):
    path = tmp_path / "grid.duckdb"
    with duckdb.connect(path) as before, semdb.connect(path) as db, duckdb.connect(path) as after:
        before.execute("CREATE TABLE towers AS SELECT 1")
        assert rows(db) == after.sql("FROM towers").fetchall() == [(1,)]


def test_a_users_connection_keeps_its_settings():
    duck = duckdb.connect()
    settings = duck.sql("FROM duckdb_settings()").fetchall()
    semdb.connect(duck).load(pa.table({"id": [1]}), "towers")
    assert duck.sql("FROM duckdb_settings()").fetchall() == settings
    assert duck.sql("SHOW TABLES").fetchall() == [("towers",)]


def test_a_file_held_by_another_process(tmp_path):
    path = tmp_path / "grid.duckdb"
    script = "import sys, duckdb; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(semdb.Error, match="in use by another process"):
            semdb.connect(path)
        other.communicate(b"\n")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.json", "a.db", "a.duckdb", "a.pdf"])
def test_a_file_that_is_not_what_it_is_called(tmp_path, name):
    with pytest.raises(semdb.Error, match=name):
        semdb.connect(write(tmp_path / name, "something else"))


def test_an_object_that_is_no_table():
    with pytest.raises(semdb.Error, match="cannot be loaded"):
        semdb.connect({"towers": [1, 2]})


@pytest.fixture
def towers(tmp_path):
    return write(tmp_path / "towers.csv", "id,code,height\n1,A7,30\n2,B1,\n")


@pytest.mark.parametrize("if_exists", ["error", "replace", "append"])
def test_loading_again_does_nothing_even_after_gaps_were_filled(towers, if_exists):
    db = semdb.connect()
    db.load(towers)
    db.sql("UPDATE towers SET height = 31 WHERE id = 2")
    db.load(towers, if_exists=if_exists)
    assert rows(db) == [(1, "A7", 30), (2, "B1", 31)]


@pytest.mark.parametrize("edit", ["height = 99", "height = NULL", "code = 'X'"])
def test_replacing_takes_back_an_edit_of_any_recorded_cell(towers, edit):
    db = semdb.connect(towers)
    db.sql(f"UPDATE towers SET {edit} WHERE id = 1")
    assert db.load(towers, if_exists="replace").fetchall() == [("towers", 2, "replaced")]
    assert rows(db) == [(1, "A7", 30), (2, "B1", None)]


@pytest.mark.parametrize("since", ["DROP TABLE towers", "DELETE FROM towers"])
def test_a_dropped_or_emptied_table_is_loaded_again(towers, since):
    db = semdb.connect()
    db.load(towers)
    db.sql(since)
    db.load(towers, if_exists="append")
    assert rows(db) == [(1, "A7", 30), (2, "B1", None)]


def test_other_content_needs_a_decision(towers):
    db = semdb.connect(towers)
    with pytest.raises(semdb.Error, match="if_exists='replace' or 'append'"):
        db.load(pa.table({"id": [9]}), "Towers")
    db.load(pa.table({"id": [9]}), "Towers", if_exists="replace")
    assert rows(db) == [(9,)]


def test_append_goes_by_name_keeps_text_and_happens_once(towers, tmp_path):
    db = semdb.connect(towers)
    more = write(tmp_path / "more.csv", "CODE,id\n1.50,3\n")
    db.load(more, "towers", if_exists="append")
    db.load(more, "towers", if_exists="append")
    assert rows(db) == [(1, "A7", 30), (2, "B1", None), (3, "1.50", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,height\n3,30.5\n", "'30.5' cannot be appended"),
        ("id,height\n003,1\n", "'003' cannot be appended"),
        ("id,hieght\n3,1\n", "Did you mean 'height'"),
    ],
)
def test_append_alters_nothing(towers, tmp_path, text, message):
    db = semdb.connect(towers)
    with pytest.raises(semdb.Error, match=message):
        db.load(write(tmp_path / "more.csv", text), "towers", if_exists="append")
    assert len(rows(db)) == 2


def test_names_stay_names(tmp_path):
    db = semdb.connect(write(tmp_path / "it's [1].csv", 'rowid,"a""; DROP TABLE x"\n5,N/A\n'))
    result = db.sql('FROM "it\'s [1]"')
    assert list(result.columns) == ["rowid", 'a"; DROP TABLE x']
    assert result.fetchall() == [(5, None)]


def test_an_index_of_labels_is_kept_and_periods_stay_legible():
    frame = pd.DataFrame({"month": pd.period_range("2020-01", periods=1, freq="M")}, index=["T1"])
    assert rows(semdb.connect({"towers": frame}), "SELECT index, month FROM towers") == [
        ("T1", "2020-01")
    ]


@pytest.mark.parametrize(
    "call",
    [
        lambda db: db.save(None),
        lambda db: db.evaluate("towers", ["height"]),
        lambda db: db.backfill(pa.table({}), "height"),
        lambda db: db.describe("tower"),
        lambda db: db.load("x.csv", header_row="1"),
        lambda db: db.load(pa.table({"a": [1]}), day_first="no"),
        lambda db: db.load(pl.DataFrame({"a": [1]}, {"a": pl.Int128})),
        lambda db: db.sql("SELECT 'infinity'::DATE").df(),
        lambda db: db.sql("SELECT union_value(a := 1)").pl(),
        lambda db: semdb.connect(store=3),
    ],
)
def test_what_cannot_be_used_is_an_error_of_ours(towers, call):
    with pytest.raises(semdb.Error):
        call(semdb.connect(towers))


def test_one_table_is_described_and_a_cell_of_a_frame_is_a_parameter(towers):
    db = semdb.connect({"towers": towers, "sites": pa.table({"code": ["A7"]})})
    assert db.describe("Sites").df()["table"].tolist() == ["sites"]
    first = db.sql("FROM towers").df()["id"][0]
    assert db.sql("SELECT code FROM towers WHERE id = ?", [first]).fetchall() == [("A7",)]
    for ids in (db.sql("FROM towers").df()["id"][1:], {2}):
        assert db.sql("SELECT code FROM towers WHERE id IN ?", [ids]).fetchall() == [("B1",)]


def test_a_failed_save_leaves_the_database_as_it_was(towers, tmp_path):
    db = semdb.connect(towers)
    write(tmp_path / "grid.semdb.h5", "not a store")
    write(tmp_path / "taken.duckdb", "mine")
    for name in ("out.csv", "grid.duckdb", "taken.duckdb"):
        with pytest.raises(semdb.Error, match=r"\.duckdb|not a semdb store"):
            db.save(tmp_path / name)
    assert len(rows(db)) == 2
    assert len(list(tmp_path.iterdir())) == 3
