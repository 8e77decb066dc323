"""A database and store that an earlier version wrote, by fixtures/make_kept.py, still open.

The store may be passed over as stale. What the user gave may not.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

import semdb

ARCHIVES = sorted(Path(__file__).parents[1].glob("fixtures/kept/*.zip"))
GRADES = ["poor", "fair", "good"]


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def db(request, tmp_path):
    with ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    with semdb.connect(tmp_path / "grid.duckdb", language_model=None) as db:
        yield db


def test_this_version_has_left_its_archive():
    assert semdb.__version__ in [archive.stem for archive in ARCHIVES]


def test_the_users_data_opens_whole(db, tmp_path):
    for query, rows in json.loads((tmp_path / "seen.json").read_text()).items():
        assert [list(row) for row in db.sql(query)] == rows
    assert db.history().df()[["state", "filled", "predicted"]].values.tolist() == [
        ["undone", 6, 0],
        ["confirmed", 6, 0],
        ["written", 132, 132],
        ["written", 15, 15],
    ]
    towers = db.describe().df().query("table == 'towers'").set_index("column")
    assert towers["links_to"]["place"] == "sites.number"
    assert towers["role"][["band", "keeper"]].tolist() == ["category", "ignore"]
    assert "N/A" in str(db.backfill("towers", "height", dry_run=True))


@pytest.mark.parametrize("recipe", [None, "a later one"])
def test_undo_works_and_answers_come(db, recipe, monkeypatch):
    if recipe:
        monkeypatch.setattr("semdb.relations.column.RECIPE", recipe)
    undone = [db.undo(), db.undo()]
    assert [(each.restored, each.kept) for each in undone] == [(15, 0), (132, 0)]
    assert undone[1].dropped_columns == ["region"]
    answers = db.sql("SELECT PREDICT(grade) FROM towers WHERE grade IS NULL ORDER BY id")
    assert answers.fetchall() == [(GRADES[i % 3],) for i in range(0, 120, 10)]
    trades = dict(db.sql("SELECT DISTINCT part, PREDICT(part.trade) FROM towers").fetchall())
    assert (trades["cable"], trades["beam"]) == ("electrical", "structural")
    assert trades["strut"] in ("electrical", "structural")
