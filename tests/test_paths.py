"""Paths that go on from a column to taught relations and world facts."""

import pandas as pd
import pytest

import semdb

CITIES = ["London", "Cairo", "Singapore", "Paris", "Oslo", "Madrid"]


@pytest.fixture
def db():
    sites = pd.DataFrame({"code": [f"S{i}" for i in range(6)], "city": CITIES})
    towers = pd.DataFrame({"id": [f"T-{i}" for i in range(60)], "site": [*sites["code"]] * 10})
    towers["location"] = [None, *CITIES[1:], *CITIES * 9]
    towers["owner"] = ["Smith", "Jones", "Patel", "Garcia", "Taylor"] * 12
    with semdb.connect({"towers": towers, "sites": sites}, language_model=None) as db:
        yield db


def values(db, path, where="id IN ('T-6', 'T-7')"):
    return [row[0] for row in db.sql(f"SELECT PREDICT({path}) FROM towers WHERE {where}")]


def test_world_facts_need_no_teaching(db):
    assert values(db, "location.country") == ["United Kingdom", "Egypt"]
    assert values(db, "location.weather") == ["rainy", "dry"]
    assert all(size > 5_000_000 for size in values(db, "location.population"))


def test_links_and_facts_compose(db):
    assert values(db, "site.city.country.capital") == ["London", "Cairo"]


def test_a_fact_is_marked_and_names_its_source(db):
    result = db.sql("SELECT PREDICT(location.country), EVIDENCE(location.country) FROM towers")
    assert result.predicted["country"].all()
    assert "GeoNames" in result.fetchall()[1][1]
    assert "the world fact country" in result.explain()


def test_a_missing_step_is_predicted_and_confidence_compounds(db):
    [(country, both, first)] = db.sql("""
        SELECT PREDICT(location.country), CONFIDENCE(location.country), CONFIDENCE(location)
        FROM towers WHERE id = 'T-0'""")
    [(known,)] = db.sql("SELECT CONFIDENCE(location.country) FROM towers WHERE id = 'T-6'")
    assert country == "United Kingdom"
    assert both == pytest.approx(first * known, abs=0.02)


def test_the_rest_of_the_row_settles_which_place_is_meant():
    rows = [
        ("London", "Canada"),
        ("London", "United Kingdom"),
        ("Lyon", "France"),
        ("Osaka", "Japan"),
    ]
    db = semdb.connect({"t": pd.DataFrame(rows, columns=["city", "land"])})
    assert db.sql("SELECT PREDICT(city.region) FROM t LIMIT 2").fetchall() == [
        ("Ontario",),
        ("England",),
    ]


def test_a_fact_does_not_depend_on_the_rows_selected(db):
    path = "location.country.currency"
    query = f"SELECT id, PREDICT({path}), CONFIDENCE({path}) FROM towers"
    everything = db.sql(query).fetchall()
    assert [db.sql(f"{query} WHERE id = 'T-{i}'").fetchall()[0] for i in (0, 3)] == everything[:4:3]


def test_a_dead_end_says_why(db):
    [(capital, why)] = db.sql("""
        SELECT PREDICT(location.capital), EVIDENCE(location.capital) FROM towers LIMIT 1""")
    assert capital is None
    assert "no place of a kind that has a capital" in why


def test_surnames_are_not_taken_for_towns(db):
    with pytest.raises(semdb.Error, match="owner does not hold cities"):
        values(db, "owner.country")


def test_the_world_can_be_turned_off():
    db = semdb.connect({"towers": pd.DataFrame({"location": CITIES})}, world=False)
    with pytest.raises(semdb.Error, match="world=False"):
        values(db, "location.country", "true")


def test_an_unknown_step_gets_the_nearest_names(db):
    with pytest.raises(semdb.Error, match="Did you mean 'climate'"):
        values(db, "location.climat")


def test_a_relation_is_created_used_and_dropped(db):
    db.sql("CREATE RELATION zone AS VALUES ('London', ?), ('Cairo', 'it''s dry')", ["wet"])
    rows = db.sql("""
        SELECT PREDICT(location.zone), CONFIDENCE(location.zone) FROM towers
        WHERE id IN ('T-6', 'T-7')""")
    assert rows.fetchall() == [("wet", 1), ("it's dry", 1)]
    assert not rows.predicted.any(axis=None)
    assert set(values(db, "site.city.zone", "true")) - {None}
    db.sql("DROP RELATION zone; DROP RELATION IF EXISTS zone")
    with pytest.raises(semdb.Error, match="no taught relation or world fact 'zone'"):
        values(db, "location.zone")


def test_what_is_taught_comes_before_the_world(db):
    db.sql("CREATE RELATION climate AS SELECT city, 'ours: ' || code FROM sites")
    assert values(db, "location.climate") == ["ours: S0", "ours: S1"]


def test_labels_alone_give_answers_without_confidence(db):
    notes = ["the fuse and wiring burnt out", "oil leaks from the pump's hose", None]
    db.load({"orders": pd.DataFrame({"note": notes})})
    db.sql("CREATE RELATION trade LABELS ('electrical', 'hydraulic')")
    result = db.sql("SELECT PREDICT(note.trade), CONFIDENCE(note.trade) FROM orders")
    assert result.fetchall() == [("electrical", None), ("hydraulic", None), (None, None)]
    assert result.predicted["trade"].tolist() == [True, True, False]


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE RELATION x",
        "CREATE RELATION x LABELS ('a', 'b'",
        "CREATE RELATION x AS",
        "CREATE RELATION x AS VALUES ('a' 'b",
        "CREATE RELATION x AS VALUES ('a', 'b', 'c')",
        "CREATE RELATION",
        "DROP RELATION nothing",
    ],
)
def test_a_faulty_definition_is_refused(db, statement):
    with pytest.raises(semdb.Error):
        db.sql(statement)


class TestBackfill:
    def test_a_path_adds_a_column_and_undo_removes_it(self, db):
        before = db.sql("FROM towers").fetchall()
        assert db.backfill("towers", "location.weather").filled == 60
        assert db.sql("SELECT weather FROM towers LIMIT 2").fetchall() == [("rainy",), ("dry",)]
        [(count, sourced)] = db.sql(
            "SELECT count(*), count(*) FILTER (evidence LIKE '%GeoNames%') FROM semdb.predictions"
        )
        assert count == sourced == 60
        db.undo()
        assert db.sql("FROM towers").fetchall() == before

    def test_a_relation_finds_its_heads(self, db):
        db.teach("zone", {city: city[0] for city in CITIES})
        assert db.backfill("towers", "zone").filled == 60
        assert db.sql("SELECT zone FROM towers LIMIT 2").fetchall() == [("L",), ("C",)]

    def test_a_dry_run_adds_nothing(self, db):
        assert db.backfill("towers", "location.country", dry_run=True).filled == 60
        assert "country" not in db.sql("FROM towers").columns

    def test_an_edited_column_stays(self, db):
        db.backfill("towers", "location.country")
        db.sql("UPDATE towers SET country = 'Wales' WHERE id = 'T-6'")
        assert "stays" in str(db.undo())
        assert db.sql("SELECT id FROM towers WHERE country IS NOT NULL").fetchall() == [("T-6",)]

    def test_a_column_that_an_index_pins_is_emptied(self, db):
        db.sql("CREATE INDEX by_id ON towers (id)")
        db.backfill("towers", "location.country")
        assert db.undo().kept_columns == ["country"]
        assert db.sql("SELECT count(country) FROM towers").fetchall() == [(0,)]

    def test_runs_undone_oldest_first_drop_it_too(self, db):
        db.backfill("towers", "location.weather")
        db.sql("INSERT INTO towers (id, location) VALUES ('T-99', 'Cairo')")
        [(known, gap)] = db.sql("""
            SELECT count(CONFIDENCE(weather)), count(*) - count(PREDICT(weather)) FROM towers""")
        assert (known, gap) == (60, 1)
        db.backfill("towers", "location.weather")
        assert db.undo(1).kept_columns == ["weather"]
        assert db.undo(2).dropped_columns == ["weather"]

    def test_predictions_stay_predictions_when_their_database_is_loaded(self, db, tmp_path):
        db.backfill("towers", "location.weather")
        db.sql("DELETE FROM towers WHERE id = 'T-1'")
        query = "SELECT row_name, value, confidence FROM semdb.predictions ORDER BY 1"
        before = db.sql(query).fetchall()
        db.save(tmp_path / "grid.duckdb")
        db.close()
        with semdb.connect() as other:
            other.load(tmp_path / "grid.duckdb")
            assert len(before) == 59
            assert other.sql(query).fetchall() == before

    def test_a_primary_key_does_not_pin_it(self, db):
        db.sql("CREATE TABLE keyed (id INT PRIMARY KEY, city TEXT)")
        db.sql("INSERT INTO keyed SELECT rowid, city FROM sites")
        assert db.backfill("keyed", "city.continent").filled == 6
        db.undo()
        assert db.sql("FROM keyed").columns == ["id", "city"]

    def test_fill_adds_it_to_a_frame(self):
        filled = semdb.fill(pd.DataFrame({"city": CITIES}), ["city.country", "city.population"])
        assert filled["country"].tolist()[:2] == ["United Kingdom", "Egypt"]
        assert filled["population"][0] > 5_000_000
        assert filled["country_confidence"].between(0.8, 0.999).all()

    @pytest.mark.parametrize(("spelling", "filled"), [("Egypt", 50), ("EG", 0)])
    def test_an_existing_column_is_filled_only_in_its_own_terms(self, db, spelling, filled):
        db.sql("ALTER TABLE towers ADD COLUMN country VARCHAR")
        db.sql("UPDATE towers SET country = ? WHERE location = 'Cairo'", [spelling])
        assert db.backfill("towers", "location.country").filled == filled
