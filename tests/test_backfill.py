"""What a backfill writes, what it leaves alone, and why."""

import duckdb
import pytest

import semdb

ZONE = "['north', 'south', 'east'][1 + i % 3]"
GRADE = "['poor', 'fair', 'good'][1 + i % 3]"
GAP = "i % 10 = 0"


def gappy(value):
    return f"CASE WHEN NOT {GAP} THEN {value} END"


def towers(columns="", values="", source=None):
    """120 rows, in which the zone gives the grade away. Every tenth grade is missing."""
    db = semdb.connect(source)
    db.sql(f"CREATE TABLE t (id INTEGER PRIMARY KEY, zone VARCHAR, grade VARCHAR {columns})")
    db.sql(f"INSERT INTO t SELECT i, {ZONE}, {gappy(GRADE)} {values} FROM range(120) r(i)")
    return db


def rows(db, query="FROM t ORDER BY ALL"):
    return db.sql(query).fetchall()


def reasons(report, column):
    return " ".join(report.why[column])


def test_a_cell_is_a_prediction_until_it_is_edited_or_confirmed():
    db = towers()
    report = db.backfill("t", "grade")
    assert (report.run, report.filled, report.left) == (1, 12, 0)
    assert rows(db, "SELECT grade FROM t WHERE id < 21 AND id % 10 = 0 ORDER BY id") == [
        ("poor",),
        ("fair",),
        ("good",),
    ]
    listed = "SELECT row_name::INT, confidence FROM semdb.predictions ORDER BY 1"
    assert [name for name, _ in rows(db, listed)] == list(range(0, 120, 10))
    asked = rows(db, "SELECT id, CONFIDENCE(grade) FROM t WHERE id % 10 = 0 ORDER BY 1")
    assert asked == rows(db, listed)
    assert db.evaluate("t", "grade").examples == 108

    db.sql("UPDATE t SET grade = 'good' WHERE id = 0")
    assert db.history().df()[["filled", "predicted"]].values.tolist() == [[12, 11]]
    db.confirm(report)
    assert rows(db, listed) == []
    assert db.evaluate("t", "grade").examples == 120
    with pytest.raises(semdb.Error, match="confirmed already"):
        db.undo(1)


def test_a_dry_run_lists_the_cells_and_writes_nothing():
    db = towers()
    before, report = rows(db), db.backfill("t", "*", dry_run=True)
    assert (report.run, report.filled, len(db.history())) == (None, 12, 0)
    assert report.cells.fetchall()[1][:4] == ("t", "10", "grade", "fair")
    assert rows(db) == before
    db.backfill("t", "*")
    with pytest.raises(semdb.Error, match="wrote nothing"):
        db.undo(report)


def test_a_stale_log_entry_does_not_claim_a_confirmed_cell():
    db = towers()
    db.backfill("t", "grade")
    db.sql("UPDATE t SET grade = NULL WHERE id = 0")
    db.confirm(db.backfill("t", "grade"))
    assert db.undo(1).kept_cells.fetchall()[0][:3] == ("0", "grade", "poor")
    assert rows(db, "SELECT grade FROM t WHERE id = 0") == [("poor",)]


TYPED = {
    "ENUM('a', 'it''s', 'c')": "['a', 'it''s', 'c'][1 + i % 3]",
    "DECIMAL(6, 2)": "10.25 * (1 + i % 3)",
    "FLOAT": "0.1 * (1 + i % 3)",
    "BOOLEAN": "i % 3 = 0",
    "DATE": "DATE '2020-01-01' + 400 * (i % 3)::INT",
    "TIMESTAMPTZ": "TIMESTAMPTZ '2020-01-01 08:30:00+02' + to_days(400 * (i % 3)::INT)",
}


@pytest.mark.parametrize("kind", TYPED)
def test_types_are_kept_and_undone_in_another_time_zone(kind):
    db = towers(f", x {kind}", f", {gappy(TYPED[kind])}")
    assert db.backfill("t", "x").filled == 12
    wrong = f"FROM (SELECT id AS i, x FROM t) WHERE x IS DISTINCT FROM ({TYPED[kind]})::{kind}"
    assert len(db.sql(wrong)) == 0
    db.sql("SET TimeZone = 'Asia/Tokyo'")
    assert db.undo().restored == 12


@pytest.mark.parametrize(
    ("rule", "reason", "filled"),
    [
        ("CHECK (id % 10 > 0 OR grade <> 'poor')", "CHECK", 8),
        ("UNIQUE (grade, slot)", "UNIQUE", 11),
    ],
)
def test_cells_that_would_break_a_constraint_are_left(rule, reason, filled):
    db = towers(f", slot INTEGER, {rule}", ", if(i = 3, 0, i)")
    report = db.backfill("t", "*")
    assert (report.filled, report.left) == (filled, 12 - filled)
    assert reason in reasons(report, "grade")
    assert db.undo().restored == filled


def test_a_unique_index_over_an_expression_is_respected():
    db = towers(", slot INTEGER", ", if(i = 3, 0, i)")
    db.sql("CREATE UNIQUE INDEX one ON t (upper(grade), slot)")
    before = rows(db)
    assert db.backfill("t", "grade").filled == 11
    db.undo()
    assert rows(db) == before


def test_an_indexed_column_of_a_referenced_row_does_not_block_the_others():
    duck = duckdb.connect()
    duck.execute("CREATE TABLE crews (code VARCHAR PRIMARY KEY)")
    duck.execute("INSERT INTO crews VALUES ('C0'), ('C1'), ('C2')")
    db = towers(", crew VARCHAR REFERENCES crews (code)", ", " + gappy("'C' || i % 3"), duck)
    db.sql("CREATE TABLE visits (tower INTEGER REFERENCES t (id))")
    db.sql("INSERT INTO visits VALUES (0), (10)")
    before, report = rows(db), db.backfill("t", "*")
    assert [(c.column, c.filled) for c in report.columns] == [("grade", 12), ("crew", 10)]
    assert "visits refers to" in reasons(report, "crew")
    assert db.undo().restored == 22
    assert rows(db) == before


def test_generated_columns_and_views_are_declined():
    db = semdb.connect()
    db.sql("CREATE TABLE t (zone VARCHAR, grade VARCHAR, loud VARCHAR AS (upper(grade)))")
    db.sql(f"INSERT INTO t SELECT {ZONE}, {gappy(GRADE)} FROM range(120) r(i)")
    db.role("t.loud", "ignore")
    db.sql("CREATE VIEW v AS FROM t")
    before, report = rows(db), db.backfill("t", "*")
    assert (report.filled, reasons(report, "loud")) == (12, "it is a generated column")
    db.undo()
    assert rows(db) == before
    with pytest.raises(semdb.Error, match="is a view"):
        db.backfill("v", "grade")


def test_what_cannot_be_known_is_left_with_the_reason():
    values = {
        "serial_id VARCHAR": gappy("'SN-' || 1000 + i"),
        "note VARCHAR": gappy("repeat('seen from the road, ', 4) || i"),
        "coin VARCHAR": gappy("if(md5(i::VARCHAR) < '8', 'heads', 'tails')"),
        "blank VARCHAR": "NULL",
    }
    db = towers(f", {', '.join(values)}", f", {', '.join(values.values())}")
    report = db.backfill("t", ["serial_id", "note"])
    assert "identifier" in reasons(report, "serial_id")
    assert "free text" in reasons(report, "note")
    db.role("t.note", "ignore")
    report = db.backfill("t", ["coin", "blank"])
    assert "constant guess" in reasons(report, "coin")
    assert "0 recorded values" in reasons(report, "blank")
    assert (report.run, report.filled) == (None, 0)
    assert db.backfill("t", "coin", min_confidence=None).filled == 12


def test_cells_that_do_not_apply_are_left():
    status, closed = "if(i % 4 = 1, 'open', 'closed')", f"if(i % 4 = 1, NULL, {gappy(GRADE)})"
    db = towers(", status VARCHAR, outcome VARCHAR", f", {status}, {closed}")
    report = db.backfill("t", "outcome", dry_run=True)
    assert (report.filled, report.left) == (12, 30)
    assert "status is 'open'" in reasons(report, "outcome")
    assert db.backfill("t", "outcome", all_gaps=True, min_confidence=None).filled == 42


@pytest.mark.parametrize(("size", "share"), [(120, 0.2), (120, 0.7), (20_000, 0.99)])
def test_random_gaps_are_not_taken_for_cells_that_do_not_apply(size, share):
    db = semdb.connect()
    noise = ", ".join(f"'s' || hash(i, {n}) % {3 + 2 * n} AS c{n}" for n in range(8))
    grade = f"if(hash(i, 'gap') % 1000 < {1000 * share}, NULL, {GRADE})"
    db.sql(
        f"CREATE TABLE t AS SELECT {ZONE} AS zone, {grade} AS grade, {noise}"
        f" FROM range({size}) r(i)"
    )
    assert "apply" not in str(db.backfill("t", "grade", dry_run=True))


def test_placeholders_are_left_after_sorting_and_forgetting(tmp_path):
    lines = [f"T{i:03},z{i % 3},{['N/A', '', *[i % 3 * 50] * 8][i % 10]}" for i in range(120)]
    (tmp_path / "t.csv").write_text("\n".join(["code,zone,height", *lines]))
    db = semdb.connect()
    db.load(tmp_path / "t.csv")
    db.sql("CREATE OR REPLACE TABLE t AS FROM t ORDER BY zone")
    db.forget()
    report = db.backfill("t", "height")
    assert (report.filled, report.left) == (12, 12)
    assert "N/A" in reasons(report, "height")
    assert rows(db, "SELECT DISTINCT right(code, 1) FROM t WHERE height IS NULL") == [("0",)]


def test_marked_cells_are_predictions():
    db = towers(", grade_confidence DOUBLE", ", [NULL, 0.9, 1][1 + i % 10]")
    assert len(db.sql("FROM semdb.predictions")) == 12
    assert db.evaluate("t", "grade").examples == 96
    assert [c.column for c in db.backfill("t", "*").columns] == ["grade"]


@pytest.mark.parametrize(
    "names", [("rowid", "row", "value"), ("name", "rowid", "cell"), ('a"b', "c'; --", "{d}.e")]
)
def test_odd_names(names):
    key, zone, grade = ('"' + name.replace('"', '""') + '"' for name in names)
    db = semdb.connect()
    db.sql(f"""CREATE TABLE "n" AS SELECT 'T-' || 100 + i AS {key}, {ZONE} AS {zone},
        {gappy(GRADE)} AS {grade} FROM range(120) r(i)""")
    before = rows(db, "FROM n")
    assert db.backfill("N", names[2].upper()).filled == 12
    assert len(db.sql("FROM semdb.predictions")) == 12
    db.undo()
    assert rows(db, "FROM n") == before


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("t", "grde"), {}, "grade"),
        (("tt", "grade"), {}, "table"),
        (("t", []), {}, "at least one"),
        (("t", "grade"), {"min_confidence": 80}, "from 0 to 1"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(semdb.Error, match=message):
        towers().backfill(*arguments, **options)
