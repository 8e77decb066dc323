"""Reviewing a dry run's proposals, and applying them."""

import base64
import json

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import main

GRADE = "['007', '=fair', 'très bon'][1 + i % 3]"
ROWS = f"""SELECT i AS id, ['north', 'south', 'east'][1 + i % 3] AS zone, i % 7 AS bay,
    if(i % 10 = 0, NULL, {GRADE}) AS grade, if(i % 20 = 0, NULL, 10 * (i % 3)) AS height,
    if(i % 30 = 0, NULL, DATE '2020-01-01' + (400 * (i % 3))::INT) AS built FROM range(120) r(i)"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Shared, so that each column is learned once."""
    return tmp_path_factory.mktemp("store")


@pytest.fixture
def db(store):
    with semdb.connect(store=store) as db:
        db.sql("""CREATE TABLE t (id INT PRIMARY KEY, zone TEXT, bay INT,
            grade TEXT CHECK (grade <> 'bad'), height INT, built DATE)""")
        db.sql(f"INSERT INTO t {ROWS}")
        yield db


def rows(db, query="FROM t ORDER BY ALL"):
    return db.sql(query).fetchall()


def proposed(db, columns="grade"):
    return db.backfill("t", columns, dry_run=True, min_confidence=None)


def log(db):
    return rows(db, "SELECT * EXCLUDE (run) FROM semdb.predictions ORDER BY ALL")


def test_corrections_are_recorded_and_the_rest_are_predictions_until_undone(db):
    before, proposals = rows(db), proposed(db).proposals
    proposals = proposals[proposals.zone != "east"].set_index("id")
    proposals.loc[0, "value"], proposals.loc[10, "value"] = "ruined", None
    applied = db.apply(proposals)
    assert (applied.filled, applied.corrected, applied.left) == (7, 1, 1)
    assert rows(db, "SELECT PREDICT(grade), CONFIDENCE(grade) FROM t WHERE id = 0") == [
        ("ruined", 1)
    ]
    kept = proposals.drop([0, 10])
    assert {row[2:] for row in log(db)} == set(
        zip(kept.row_name, kept.value, kept.confidence, kept.evidence, strict=True)
    )
    assert db.evaluate("t", "grade").examples == 109
    assert db.history().df()[["filled", "predicted"]].values.tolist() == [[7, 6]]
    assert db.undo(applied).restored == 7 and rows(db) == before


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("way", ["report", "csv", "xlsx", "pandas csv", "pandas xlsx", "polars"])
def test_untouched_proposals_give_what_backfill_gives(db, tmp_path, way):
    run = db.backfill("t", "*", min_confidence=None)
    expected = rows(db), log(db)
    db.undo(run)
    source = report = proposed(db, "*")
    if way == "polars":
        source = pytest.importorskip("polars").from_pandas(report.proposals)
    elif way != "report":
        report.save(source := tmp_path / f"review.{way.split()[-1]}")
    if way.startswith("pandas"):
        source = pd.read_csv(source) if "csv" in way else pd.read_excel(source, engine="calamine")
    assert db.apply(source).corrected == 0 and (rows(db), log(db)) == expected


def test_a_workbook_is_edited_and_a_lost_zero_is_no_correction(db, tmp_path):
    proposed(db).save(path := tmp_path / "review.xlsx")
    book = openpyxl.load_workbook(path)
    assert book.active["C3"].data_type == "s" and book.active["C3"].value == "=fair"
    book.active["C2"], book.active["C3"] = 7, "worn"
    book.save(path)
    assert db.apply(path).corrected == 1
    assert rows(db, "SELECT grade FROM t WHERE id IN (0, 10) ORDER BY id") == [("007",), ("worn",)]
    with pytest.raises(semdb.Error, match="exists"):
        proposed(db, "height").save(path)


def test_what_changed_since_is_left_and_listed(db):
    proposals = proposed(db).proposals
    proposals.loc[proposals.id == 40, "value"] = "bad"
    db.sql("""UPDATE t SET grade = 'seen' WHERE id = 0; UPDATE t SET bay = 9 WHERE id = 10;
        DELETE FROM t WHERE id IN (20, 30); INSERT INTO t (id, zone) VALUES (30, 'east')""")
    applied = db.apply(proposals)
    reasons = {int(name): reason for name, _, _, reason in applied.left_cells}
    assert (applied.filled, applied.left, list(reasons)) == (7, 5, [0, 10, 20, 30, 40])
    assert "filled since" in reasons[0] and "changed" in reasons[30] and "CHECK" in repr(applied)
    assert rows(db, "SELECT grade FROM t WHERE id IN (0, 10, 30, 40) ORDER BY id") == [
        ("seen",),
        *[(None,)] * 3,
    ]
    again = db.apply(proposals)
    assert (again.run, again.filled, again.left) == (None, 0, 12)


def test_a_review_may_be_applied_in_parts(db):
    proposals = proposed(db, "*").proposals
    parts = [db.apply(part) for _, part in proposals.groupby("column_name")]
    assert [part.filled for part in parts] == [4, 12, 6]


def test_rows_without_a_key_are_found_by_content(db):
    db.sql("CREATE OR REPLACE TABLE t AS SELECT zone, id % 4 AS bay, grade FROM t")
    proposals = proposed(db).proposals
    proposals["value"] = proposals.zone + proposals.bay.astype(str)
    db.sql("""CREATE OR REPLACE TABLE t AS FROM t ORDER BY bay DESC, zone;
        INSERT INTO t VALUES ('north', 0, NULL)""")
    applied = db.apply(proposals)
    assert (applied.filled, applied.left) == (10, 2) and "identical rows" in repr(applied)
    assert rows(db, "SELECT count(*) FROM t WHERE grade = zone || bay") == [(10,)]


def test_a_path_adds_its_column(db):
    db.sql("CREATE TABLE zones (zone TEXT PRIMARY KEY, crew INT)")
    db.sql("INSERT INTO zones VALUES ('north', 1), ('south', 2), ('east', 3)")
    before, proposals = rows(db), proposed(db, "zone.crew").proposals
    proposals.loc[0, "value"] = 9
    assert db.apply(proposals[:2]).corrected == 1
    assert rows(db, "SELECT crew FROM t ORDER BY id LIMIT 3") == [(9,), (2,), (None,)]
    assert db.undo().dropped_columns == ["crew"] and rows(db) == before

    fields = json.loads(base64.b64decode(proposals.ticket[0]))
    fields[2] = "INT; DROP TABLE zones"
    with pytest.raises(semdb.Error, match="damaged"):
        db.apply(
            proposals[:1].assign(ticket=base64.b64encode(json.dumps(fields).encode()).decode())
        )


@pytest.mark.parametrize(
    ("column", "spoil", "words"),
    [
        ("height", lambda p: p.assign(value=2.5), "'2.5', which height"),
        ("built", lambda p: p.assign(value="01/02/24"), "Write a date as"),
        ("grade", lambda p: p.assign(ticket=p.ticket.str[3:]), "damaged"),
        ("grade", lambda p: p.assign(ticket=p.ticket.array[::-1]), "sorted whole"),
        ("grade", lambda p: pd.concat([p, p[:1]]), "proposal 13 is for the same cell"),
        ("grade", lambda p: p.drop(columns="ticket"), "value and ticket"),
        ("grade", lambda p: p[:0], "no proposals"),
        ("grade", lambda p: "nowhere.csv", "no file"),
    ],
)
def test_a_faulty_review_writes_nothing(db, column, spoil, words):
    before = rows(db)
    with pytest.raises(semdb.Error, match=words):
        db.apply(spoil(proposed(db, column).proposals))
    assert rows(db) == before


def test_on_the_command_line(db, tmp_path):
    db.sql("CREATE OR REPLACE TABLE t AS SELECT id, zone, grade FROM t")
    with semdb.connect(path := str(tmp_path / "grid.duckdb")) as kept:
        kept.load(db.sql("FROM t").arrow(), "t")
    review, run = tmp_path / "review.csv", CliRunner().invoke
    assert "--dry-run" in run(main, ["backfill", path, "t", "grade", "-o", str(review)]).stderr
    assert not run(main, ["backfill", path, "t", "grade", "--dry-run", "-o", str(review)]).exit_code
    review.write_text(review.read_text("utf-8").replace(",007,", ",worn,", 1), "utf-8")
    said = run(main, ["apply", path, str(review)]).stdout
    assert "filled 12" in said and "1 corrected" in said
    assert "filled since" in run(main, ["apply", path, str(review), "--format", "csv"]).stdout


def test_digits_that_a_spreadsheet_adds_or_drops_are_no_correction(db, tmp_path):
    db.sql("ALTER TABLE t ALTER height TYPE FLOAT USING height + 0.1")
    report = proposed(db, "height")
    report.save(tmp_path / "review.xlsx")
    assert db.apply(tmp_path / "review.xlsx").corrected == 0
    db.undo()
    lines = report.proposals
    assert db.apply(lines.assign(value=lines["value"] * (1 + 1e-9))).corrected == 0


def test_letters_that_a_code_page_garbles_are_no_correction(db, tmp_path):
    lines, path = proposed(db).proposals, tmp_path / "review.csv"
    lines.to_csv(path, encoding="cp850")
    with pytest.raises(semdb.Error, match="--encoding"):
        db.apply(path)
    lines.to_csv(path, encoding="ascii", errors="replace")
    applied = db.apply(path)
    assert (applied.filled, applied.corrected) == (12, 0)
