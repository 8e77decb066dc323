"""The story that the demo tells."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import main
from semdb.demo.utility import make


def test_the_demo_runs_to_its_end():
    done = CliRunner().invoke(main, ["demo"], catch_exceptions=False)
    assert done.exit_code == 0
    assert "TWR-89047882  ~rainy" in done.output
    assert "weather: filled 3,000, left 0" in done.output
    assert "where status is 'open'" in done.output
    assert "location.country is 'France' and condition is 'poor'" in done.output
    assert "QuestionError: 'insured' cannot be placed" in done.output
    assert "Run 2 is undone: 3,000 cells" in done.output


def test_the_manuals_queries_run_on_the_register():
    manual = (Path(__file__).parent.parent / "docs" / "sql.md").read_text()
    with semdb.connect(make(towers=200), language_model=None) as db:
        for script in re.findall(r"```sql\n(.*?)```", manual, re.S):
            for query in filter(str.strip, script.split(";")):
                result = db.sql(query, ["TWR-89047882"] if "?" in query else None)
                assert len(result) or "RELATION" in query


def test_what_is_written_into_the_register_is_as_right_as_it_claims():
    whole = make(hide=False)["towers"]
    truth = dict(zip(whole["id"].to_pylist(), whole["condition"].to_pylist(), strict=True))
    with semdb.connect(make()) as db:
        cells = db.backfill("towers", "condition").cells.df()
    right = cells["value"] == cells["row_name"].map(truth)
    assert len(cells) > 400
    assert right.mean() == pytest.approx(cells["confidence"].mean(), abs=0.03)


def test_the_manuals_questions_are_answered_on_the_register():
    manual = (Path(__file__).parent.parent / "docs" / "ask.md").read_text()
    questions = re.findall(r"^\|[^|]+\| `([^`]+)` \|$", manual, re.M)
    assert len(questions) > 10
    with semdb.connect(make(), language_model=None) as db:
        for question in questions:
            assert len(db.ask(question, predict="rainy" in question)), question


def test_the_readmes_example_gives_what_it_shows():
    readme = (Path(__file__).parent.parent / "README.md").read_text()
    first, shown, second = re.findall(r"^```(?:python)?\n(.*?)^```$", readme, re.S | re.M)[:3]
    *setup, question = first.strip().splitlines()
    names = {}
    exec("\n".join(setup), names)
    # Confidence varies a little between machines.
    digits = re.compile(r"0\.\d+|[- ]+")
    assert digits.sub("", str(eval(question, names))) == digits.sub("", shown.strip())
    exec(second, names)
    assert len(names["db"].history()) == 1
