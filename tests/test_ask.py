"""Questions in English over tables: answered right, or declined."""

import random
import sys
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
import pytest

import semdb

sys.path.insert(0, str(Path(__file__).parent.parent / "benchmarks"))
import question_cases

TOWER = "TWR-89047882"


@pytest.fixture(scope="module")
def databases():
    return {name: question_cases.database(name) for name in question_cases.DATABASES}


@pytest.fixture(scope="module")
def grid(databases):
    return databases["utility"]


@pytest.fixture
def club():
    with semdb.connect() as db:
        db.sql("""
            CREATE TABLE teams AS
            FROM (VALUES (1, 'Otters', 100), (2, 'Herons', 300), (3, 'Voles', 50))
                AS _(team_id, name, budget);
            CREATE TABLE players AS FROM (VALUES
                (1, 'Ada', 1, 'A+', 30, 'Keeper', DATE '2020-02-01'),
                (2, 'Bo', 1, 'A-', 30, 'keeper ', DATE '2020-01-02'),
                (3, 'Cy', 2, 'A', 20, 'Striker', current_date - 3),
                (4, 'O''Neil', NULL, 'A+', 10, 'KEEPER', DATE '2019-05-05'))
                AS _(player_id, name, team_id, blood_group, goals, position, joined_on)""")
        yield db


def column(result, name):
    return sorted(result.df()[name])


@pytest.mark.parametrize("kind", ["recorded", "training"])
@pytest.mark.parametrize("name", question_cases.DATABASES)
def test_the_cases_are_answered_or_declined_as_written(databases, name, kind):
    misses = {}
    for case in question_cases.cases(name, kind):
        verdict, detail = question_cases.outcome(databases[name], case)
        if verdict != "right":
            misses[case["question"]] = detail
    assert misses == {}


def test_recorded_rows_come_first_and_predicted_ones_have_their_confidence(grid):
    result = grid.ask("Which towers in London are in poor condition?")
    rows, predicted = result.df(), result.predicted["condition"]
    recorded = grid.sql("SELECT id FROM towers WHERE location = 'London' AND condition = 'poor'")
    assert sorted(rows["id"][: len(recorded)]) == column(recorded, "id")
    assert list(predicted) == [False] * len(recorded) + [True] * (len(rows) - len(recorded))
    assert predicted.any()
    assert list(rows["confidence"] < 1) == list(predicted)
    assert rows["confidence"].is_monotonic_decreasing
    assert grid.sql(result.sql).fetchall() == result.fetchall()
    only = grid.ask("Which towers in London are in poor condition?", predict=False)
    assert column(only, "id") == column(recorded, "id")


def test_an_aggregate_gives_the_recorded_figure_beside_the_estimate(grid):
    expected = grid.sql("""
        SELECT count(*) FILTER (condition = 'poor'), round(sum(PROBABILITY(condition, 'poor')))
        FROM towers WHERE PREDICT(location.country) = 'France'""")
    result = grid.ask("How many towers in France are in poor condition?")
    assert result.columns == ["count", "estimated_count"]
    assert result.fetchall() == expected.fetchall()


def test_the_estimates_of_a_grouping_with_gaps_add_up_to_all_rows(grid):
    rows = grid.ask("How many towers are there for each condition?").df()
    assert list(rows["condition"]) == ["fair", "good", "poor"]
    assert rows["count"].sum() == 2400
    assert rows["estimated_count"].sum() == pytest.approx(3000, abs=2)


def test_a_predicted_child_makes_its_parent_a_predicted_match(grid):
    question = "Which sites have a tower in poor condition?"
    rows, sure = grid.ask(question).df(), grid.ask(question, predict=False)
    assert sorted(rows["code"][rows["confidence"] == 1]) == column(sure, "code")
    assert (rows["confidence"] < 1).any()


def test_one_missing_cell_is_predicted_and_marked(grid):
    result = grid.ask(f"What condition is {TOWER} likely to be in?")
    query = "SELECT PREDICT(condition), CONFIDENCE(condition) FROM towers WHERE id = ?"
    assert result.fetchall() == grid.sql(query, [TOWER]).fetchall()
    assert result.predicted["condition"].all()


def test_a_vague_word_states_its_bar(grid):
    [(bar,)] = grid.sql("SELECT quantile_disc(cost, 0.75) FROM work_orders").fetchall()
    result = grid.ask("Which work orders are expensive?")
    assert f"cost is at least {bar}" in result.reading
    assert "upper quartile" in repr(result)


def test_gaps_that_do_not_apply_are_not_predicted(grid):
    result = grid.ask("How many work orders were closed after 2024?")
    assert "PREDICT" not in result.sql


def test_world_facts_are_predictions_too(grid):
    with pytest.raises(semdb.QuestionError, match="rainy"):
        grid.ask("Which towers are in a rainy location?", predict=False)


def test_a_backfilled_cell_is_not_counted_as_recorded():
    grades = [f"g{i % 3}" if i % 10 else None for i in range(120)]
    with semdb.connect() as db:
        db.load(pd.DataFrame({"zone": [f"z{i % 3}" for i in range(120)], "grade": grades}), "plots")
        assert db.backfill("plots", "grade").filled == 12
        assert db.ask("How many plots have grade g0?").fetchall() == [(36, 40)]
        assert db.ask("How many plots have grade g0?", predict=False).fetchall() == [(36,)]


@pytest.mark.parametrize(
    ("question", "names"),
    [
        ("Which players have the most goals?", ["Ada", "Bo"]),
        ("players with blood group A+", ["Ada", "O'Neil"]),
        ("players with blood group A-", ["Bo"]),
        ("Which players are keepers?", ["Ada", "Bo", "O'Neil"]),
        ("players who joined in the last 2 weeks", ["Cy"]),
        ("players who joined on 1 Feb 2020", ["Ada"]),
        ("Which team has the fewest players?", ["Voles"]),
        ("teams with fewer than two players", ["Herons", "Voles"]),
        ("Which teams have a keeper?", ["Otters"]),
        ("Which teams have no keeper?", ["Herons", "Voles"]),
        ("players with more goals than the average", ["Ada", "Bo"]),
        ("players with fewer goals than Cy", ["O'Neil"]),
    ],
)
def test_ties_spellings_and_empty_groups(club, question, names):
    assert column(club.ask(question, predict=False), "name") == names


def test_a_join_neither_repeats_nor_loses_rows(club):
    total = club.ask("total budget of teams for each position", predict=False).fetchall()
    assert sorted((position.strip().lower(), sum) for position, sum in total) == [
        ("keeper", 100),
        ("striker", 300),
    ]
    assert len(club.ask("Show the goals of each player and the budget of their team")) == 4


def test_two_equal_readings_are_offered(club):
    with pytest.raises(semdb.QuestionError, match="several ways") as caught:
        club.ask("players who joined on 01/02/2020")
    offered = " ".join(caught.value.suggestions)
    assert "2020-02-01" in offered
    assert "2020-01-02" in offered


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("Which injured players are keepers?", "injured"),
        ("How many players are left-handed?", "handed"),
        ("players in Atlantis", "Atlantis"),
        ("How many used teams are there?", "used"),
        ("What is the average salary of the players?", "salary"),
    ],
)
def test_a_word_that_cannot_be_placed_is_named(club, question, word):
    with pytest.raises(semdb.QuestionError) as caught:
        club.ask(question)
    assert word in caught.value.word


def test_synonyms_and_corrections_are_kept_in_the_database(club, tmp_path):
    club.save(tmp_path / "club.duckdb")
    club.synonym("gloveman", "keeper")
    club.synonym("purse", "teams.budget")
    club.correct("Who is in form?", "SELECT name FROM players WHERE goals > 25")
    club.close()
    with semdb.connect(tmp_path / "club.duckdb") as db:
        assert db.ask("How many players are glovemans?", predict=False).fetchall() == [(3,)]
        assert db.ask("What is the total purse?").fetchall() == [(450,)]
        assert column(db.ask("who is in form"), "name") == ["Ada", "Bo"]
        db.correct("Who is in form?", None)
        with pytest.raises(semdb.QuestionError):
            db.ask("Who is in form?")
        with pytest.raises(semdb.Error, match="'wizard' is no table"):
            db.synonym("mage", "wizard")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM players",
        "SELECT 1; DROP TABLE players",
        "FROM read_csv('secrets.csv')",
        "FROM 'secrets.csv'",
        "SELECT (FROM query('FROM read_text(''x'')'))",
        "COPY players TO 'out.csv'",
    ],
)
def test_a_correction_can_only_read_tables(club, query):
    with pytest.raises(semdb.Error, match=r"one SELECT|only"):
        club.correct("Who is there?", query)
    club.correct("Who is there?", "FROM players")
    club.sql("UPDATE semdb.corrections SET meaning = ?", [query])
    with pytest.raises(semdb.Error, match=r"one SELECT|only"):
        club.ask("Who is there?")
    assert len(club.sql("FROM players")) == 4


def test_text_stays_a_value():
    nasty = "x'); DROP TABLE notes; -- 100%_"
    frame = pd.DataFrame({'the "label"': [nasty, "plain"], "select": [1, 2]})
    with semdb.connect({"notes": frame}) as db:
        assert db.ask(f'How many notes have the label "{nasty}"?').fetchall() == [(1,)]
        assert db.ask('How many notes have a label containing "%"?').fetchall() == [(1,)]


def test_a_unit_is_converted_to_the_one_in_the_columns_name():
    frame = pd.DataFrame({"title": ["Short", "Long"], "milliseconds": [200_000, 700_000]})
    with semdb.connect({"tracks": frame}) as db:
        assert column(db.ask("Which tracks are longer than 10 minutes?"), "title") == ["Long"]


def test_a_row_that_rests_on_a_world_fact_is_never_certain(grid):
    result = grid.ask("Which towers are in a location with a high population?")
    assert result.df()["confidence"].between(0.5, 0.999).all()
    assert not result.predicted["confidence"].any()


def test_one_question_needs_no_set_up():
    today = date.today()
    days = [today - timedelta(1), today.replace(year=today.year - 1, day=1)]
    frame = pd.DataFrame({"order_date": days, "amount": [1200.5, 30]})
    result = semdb.ask("total amount of orders yesterday", {"orders": frame})
    assert result.fetchall() == [(1200.5,)]
    with pytest.raises(semdb.Error, match="no file"):
        semdb.ask("How many orders?", "missing.duckdb")


@pytest.mark.parametrize("question", ["", "?", "x" * 2000, "and " * 100, None, "\0\ud800"])
def test_what_is_no_question_is_refused(club, question):
    with pytest.raises(semdb.Error):
        club.ask(question)


def test_an_aggregate_of_nothing_is_declined(club):
    with pytest.raises(semdb.QuestionError):
        club.ask("count players for each position, sorted by position and the average")


@pytest.mark.parametrize("name", ["shop", "clinic"])
def test_any_jumble_is_answered_or_declined(databases, name):
    rng = random.Random(0)
    asked = [case["question"].split() for case in question_cases.cases(name, "recorded")]
    answered = 0
    for _ in range(40):
        one, other = rng.sample(asked, 2)
        words = one[: rng.randint(1, len(one))] + other[rng.randrange(len(other)) :]
        words.insert(rng.randrange(len(words)), rng.choice(["not", "or", "'", "2", "top", "", ""]))
        try:
            result = databases[name].ask(" ".join(words), predict=False)
        except semdb.QuestionError:
            continue
        answered += 1
        assert len(databases[name].sql(result.sql)) == len(result)
    assert answered > 1


def test_a_named_table_keeps_its_value_among_many_that_have_it():
    kinds = ["apples", "beans", "cherries", "eggs", "figs", "grapes", "herbs", "limes", "pears"]
    stock = {
        kind: pd.DataFrame({"weight": range(12), "farm": ["Hilltop"] * n + ["Vale"] * (12 - n)})
        for n, kind in enumerate(kinds, 1)
    }
    with semdb.connect(stock) as db:
        for n, kind in enumerate(kinds, 1):
            assert db.ask(f"How many {kind} are from Hilltop?").fetchall() == [(n,)]


def test_a_declined_question_leaves_the_indexes_as_they_are(club, monkeypatch):
    club.ask("How many players are there?")
    monkeypatch.setattr("semdb.english.linking.linker.Catalog", None)
    with pytest.raises(semdb.QuestionError):
        club.ask("Which players are injured?")
    assert club.ask("How many teams are there?").fetchall() == [(3,)]
