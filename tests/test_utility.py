import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from semdb.demo.utility import make


def opened(tables):
    connection = duckdb.connect()
    for name, table in tables.items():
        connection.register(name, table)
    return connection


@pytest.fixture(scope="module")
def db():
    return opened(make())


def test_the_seed_decides_the_data():
    assert make(1, 100) == make(1, 100)
    assert make(1, 100)["towers"] != make(2, 100)["towers"]


@pytest.mark.parametrize(("seed", "towers"), [(0, 3000), (1, 200), (2, 1)])
def test_the_tower_of_the_story_stands_in_london_with_no_condition(seed, towers):
    register = make(seed, towers)["towers"].to_pylist()
    (tower,) = (row for row in register if row["id"] == "TWR-89047882")
    assert (tower["location"], tower["condition"]) == ("London", None)
    assert len(register) == towers


def test_a_fifth_of_the_conditions_are_empty(db):
    assert db.sql("SELECT count(DISTINCT id), count(condition) FROM towers").fetchall()[0] == (
        3000,
        2400,
    )


def test_hiding_only_empties_cells():
    whole = make(towers=300, hide=False)
    for name, table in make(towers=300).items():
        for row, truth in zip(table.to_pylist(), whole[name].to_pylist(), strict=True):
            assert all(value in (None, truth[column]) for column, value in row.items())
    assert all(column.null_count == 0 for column in whole["towers"].drop(["note"]).columns)


@pytest.mark.parametrize(
    ("table", "column", "parent", "key"),
    [
        ("sites", "region", "regions", "code"),
        ("towers", "site", "sites", "code"),
        ("inspections", "tower", "towers", "id"),
        ("work_orders", "tower", "towers", "id"),
    ],
)
def test_links_hold(db, table, column, parent, key):
    assert not db.sql(f"FROM {table} WHERE {column} NOT IN (SELECT {key} FROM {parent})").fetchall()


def test_open_orders_and_a_few_closed_ones_have_no_closing_date(db):
    query = "SELECT status, avg((closed_on IS NULL)::INT) FROM work_orders GROUP BY status"
    empty = dict(db.sql(query).fetchall())
    assert empty["open"] == 1
    assert 0 < empty["closed"] < 0.05


def test_nothing_happens_to_a_tower_before_it_is_built(db):
    assert not db.sql(
        """FROM towers t JOIN inspections i ON i.tower = t.id JOIN work_orders w ON w.tower = t.id
        WHERE least(inspected_on, opened_on) < installed_on OR closed_on < opened_on"""
    ).fetchall()


def test_the_weather_is_never_named():
    text = str([table.to_pydict() for table in make().values()]).lower()
    for word in ("weather", "climate", " rain", "storm", " wet", " dry", "humid", "snow", "frost"):
        assert word not in text


def test_condition_is_predictable_but_not_certain():
    rows = opened(make(hide=False)).sql(
        """SELECT condition, material, (2025 - year(installed_on)) / 10 AS decades,
            coalesce((SELECT arg_max(score, inspected_on) - 65 FROM inspections
                      WHERE tower = t.id), 0) / 10 AS score,
            concat_ws(' ', replace(site, '-', ''),
                      (SELECT string_agg(note, ' ') FROM work_orders WHERE tower = t.id)) AS words
        FROM towers t ORDER BY id"""
    )
    data = rows.fetchnumpy()
    ages = [data["decades"] * (data["material"] == name) for name in np.unique(data["material"])]
    words = TfidfVectorizer().fit_transform(data["words"]).toarray()
    features = np.column_stack([*ages, data["score"], words])
    scores = cross_val_score(LogisticRegression(max_iter=500), features, data["condition"], cv=3)
    assert 0.8 < scores.mean() < 0.88


def test_the_script_writes_csv_files(tmp_path):
    script = Path(__file__).parent.parent / "fixtures" / "make_utility.py"
    subprocess.run([sys.executable, script, tmp_path / "grid", "--seed", "3"], check=True)
    for name, table in make(3).items():
        written = duckdb.connect().read_csv(tmp_path / "grid" / f"{name}.csv").fetchall()
        assert written == [tuple(row.values()) for row in table.to_pylist()]
