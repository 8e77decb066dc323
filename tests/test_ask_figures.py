"""Questions that work figures out: over groups, between columns and along time."""

import sys
from pathlib import Path

import pandas as pd
import pytest

import semdb

sys.path.insert(0, str(Path(__file__).parent.parent / "benchmarks"))
import question_cases


@pytest.fixture(scope="module")
def shop():
    with semdb.connect() as db:
        db.sql("""
            CREATE TABLE couriers AS
            FROM (VALUES (1, 'Swift'), (2, 'Heron')) AS _(courier_id, name);
            CREATE TABLE orders AS FROM (VALUES
                (1, 1, DATE '2023-11-20', DATE '2023-11-22', 10, 2, 'gift, fragile'),
                (2, 1, DATE '2024-01-05', DATE '2024-01-09', 20, 1, 'gift'),
                (3, 2, DATE '2024-02-10', NULL, 30, 4, 'bulky'),
                (4, 2, DATE '2024-03-15', DATE '2024-03-21', 60, 3, 'fragile,bulky'),
                (5, 1, DATE '2024-08-01', NULL, 30, 5, 'bulky, gift'))
                AS _(order_id, courier_id, order_date, shipped_date, amount, quantity, tags)""")
        yield db


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("number of orders by courier", [("Swift", 3), ("Heron", 2)]),
        ("average amount by courier", [("Swift", 20), ("Heron", 45)]),
        ("total amount by year and courier", [("Swift", 10), ("Swift", 50), ("Heron", 90)]),
        ("cumulative amount by year", [(2023, 10), (2024, 150)]),
        ("What is the average order?", [(30,)]),
        ("total of amount times quantity", [(490,)]),
        ("average days between order date and shipped date", [(4,)]),
        ("orders that have not been shipped", [(3,), (5,)]),
        ("orders between January and March 2024", [(2,), (3,), (4,)]),
        ("orders from November to February 2024", [(1,), (2,), (3,)]),
        ("orders from November to January", [(1,), (2,)]),
        ("orders in the second half of 2024", [(5,)]),
        ("fragile orders", [(1,), (4,)]),
        ("orders that are bulky and gift", [(5,)]),
        ("orders that are not bulky", [(1,), (2,)]),
        ("all couriers but Swift", [("Heron",)]),
        ("couriers that only have bulky orders", [("Heron",)]),
        ("couriers with an amount over 70 in total", [("Heron",)]),
        ("orders with an amount above the average of their courier", [(4,), (5,)]),
        ("How many orders does each courier have?", [("Swift", 3), ("Heron", 2)]),
    ],
)
def test_no_group_period_or_tag_is_dropped(shop, question, rows):
    answer = shop.ask(question, predict=False)
    assert question_cases.holds(answer.fetchall(), rows, ordered=False), answer.reading


def test_a_table_of_countries_comes_before_world_facts():
    with semdb.connect() as db:
        db.sql("""
            CREATE TABLE countries AS
            FROM (VALUES (1, 'France'), (2, 'Canada')) AS _(country_id, name);
            CREATE TABLE cities AS
            FROM (VALUES ('Paris', 1), ('Lyon', 1), ('Marseille', 1), ('London', 2), ('Toronto', 2))
                AS _(name, country_id)""")
        answer = db.ask("How many cities are in Canada?")
    assert (answer.columns, answer.fetchall()) == (["count"], [(2,)])


def test_a_value_is_sought_first_in_the_column_that_is_mostly_filled():
    plants = pd.DataFrame({"name": list("ABCDEFGHIJ"), "main_fuel": ["coal", "gas"] * 5})
    plants["spare_fuel"] = [None] * 9 + ["coal"]
    assert semdb.ask("how many coal plants", {"plants": plants}).fetchall() == [(5,)]


def test_a_unit_that_the_column_may_not_have_is_declined():
    films = pd.DataFrame({"title": ["Dawn", "Noon", "Dusk"], "length": [2, 95, 200]})
    with pytest.raises(semdb.QuestionError, match="does not give its unit"):
        semdb.ask("films longer than 3 hours", {"films": films})


@pytest.mark.parametrize("name", question_cases.public("training"))
def test_no_case_on_a_public_table_is_answered_wrongly(name):
    with question_cases.database(name) as db:
        cases = question_cases.cases(name, "training")
        verdicts = {case["question"]: question_cases.outcome(db, case)[0] for case in cases}
    assert [question for question, verdict in verdicts.items() if verdict == "wrong"] == []
    assert list(verdicts.values()).count("right") >= 0.8 * len(verdicts)
