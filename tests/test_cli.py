"""The command line: results on standard output, all else on standard error."""

import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from click.testing import CliRunner

from semdb.cli import main


@pytest.fixture(autouse=True)
def towers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"T-{100 + i},z{i % 3},{f'g{i % 3}' if i % 10 else ''}" for i in range(120)]
    Path("t.csv").write_text("\n".join(["id,zone,grade", *lines, ""]))


def run(*arguments, status=0):
    done = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def records(*arguments, format="json"):
    text = run(*arguments, "--format", format).stdout
    return json.loads(text) if format == "json" else list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("format", ["csv", "json"])
def test_predictions_carry_their_confidence(format):
    first, second = records("sql", "t.csv", "SELECT PREDICT(grade) FROM t", format=format)[:2]
    assert (first["grade"], float(second["grade_confidence"])) == ("g0", 1)
    assert 0.8 < float(first["grade_confidence"]) < 1


def test_fill_twice():
    done = run("fill", "t.csv", "-o", "once.csv")
    assert (done.stdout, done.stderr) == ("grade: filled 12, left 0\n", "Wrote once.csv\n")
    once = Path("once.csv").read_text()
    Path("once.csv").write_text(once + "T-999,z1,,\n")
    (cell,) = records("fill", "once.csv", "-o", "twice.csv")
    assert (cell["row_name"], cell["value"]) == ("T-999", "g1")
    assert Path("twice.csv").read_text().startswith(once + "T-999,z1,g1,0.")
    assert records("evaluate", "twice.csv", "twice", "grade")["examples"] == 108


def test_the_life_of_a_database():
    assert records("load", "g.duckdb", "t.csv") == [
        {"table": "t", "rows": 120, "action": "created"}
    ]
    run("role", "g.duckdb", "t.zone", "category")
    run("link", "g.duckdb", "t.zone", "none")
    assert [row["gaps"] for row in records("describe", "g.duckdb")] == [0, 0, 12]
    assert len(records("triples", "g.duckdb")) == 228
    assert "108 rows" in run("evaluate", "g.duckdb", "t", "grade").stdout
    assert "coverage" in records("evaluate", "g.duckdb", "t", "grade", format="csv")[0]
    assert "would fill 12" in run("backfill", "g.duckdb", "t", "*", "--dry-run").stderr
    assert len(records("backfill", "g.duckdb", "t", "grade", format="csv")) == 12
    assert "12 cells" in run("undo", "g.duckdb").stdout
    assert "run 2" in run("backfill", "g.duckdb", "t", "*", "--min-confidence", "none").stdout
    run("confirm", "g.duckdb")
    assert [row["state"] for row in records("history", "g.duckdb")] == ["undone", "confirmed"]
    run("forget", "g.duckdb")
    run("save", "g.duckdb", "h.duckdb")
    assert records("history", "h.duckdb") == []


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("describe nothing.duckdb", "no file"),
        ("load new.duckdb nothing.csv", "nothing.csv"),
        ("load new t.csv", ".duckdb"),
        ("save t.csv out.csv", ".duckdb"),
        ("load t.csv t.csv", "no DuckDB file"),
        ("sql t.csv SELEC", "SELEC"),
        ("backfill t.csv t grade", "semdb fill"),
        ("undo t.csv", "no DuckDB file"),
        ("evaluate t.csv t grde", "grade"),
        ("fill t.csv -o t.csv", "t.csv"),
        ("fill t.csv -o out.csv --column grde", "grade"),
        ("fill t.csv -o nowhere/out.csv", "nowhere"),
        ("fill t.csv -o out.csv --min-confidence 80", "from 0 to 1"),
        ("save t.csv nowhere/g.duckdb", "nowhere"),
    ],
)
def test_a_failure_is_one_message_and_leaves_nothing(command, message):
    done = run(*command.split(), status=1)
    assert done.stdout == ""
    assert done.stderr.startswith("Error: ")
    assert message in done.stderr
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


def test_help_describes_every_command_and_imports_nothing_heavy():
    assert all(command.help for command in main.commands.values())
    command = [sys.executable, "-X", "importtime", "-m", "semdb", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert not imported & {"duckdb", "numpy", "pyarrow", "rich", "sqlglot", "h5py"}


def test_ask_says_how_it_read_the_question():
    done = run("ask", "t.csv", "How many rows are in zone z1?", "--format", "csv")
    assert done.stdout.split() == ["count", "40"]
    assert "zone is 'z1'" in done.stderr
    assert "'purple' cannot be placed" in run("ask", "t.csv", "purple zones", status=1).stderr


def test_the_prompt_takes_english_and_sql_and_outlives_an_error():
    typed = "How many different zones are there?\npurple zones\nSELECT 40 + 2 AS n\n"
    done = CliRunner().invoke(main, ["ask", "t.csv", "--format", "json"], input=typed)
    assert done.exit_code == 0
    assert "purple" in done.stderr
    assert re.findall(r":\s*(\d+)", done.stdout) == ["3", "42"]


def test_every_command_is_in_the_reference():
    reference = (Path(__file__).parent.parent / "docs" / "reference.md").read_text()
    assert [
        name for name in main.commands if not re.search(f"`(semdb )?{name}[ `]", reference)
    ] == []


def test_facts_are_extracted_and_compared():
    notes = ["Grease reduced wear in winter.", "Grease increased wear in summer."]
    Path("notes.csv").write_text("\n".join(["note", *notes, ""]))
    run("load", "d.duckdb", "notes.csv")
    options = [
        "--entity",
        "grease",
        "--entity",
        "wear",
        "--context",
        "winter",
        "--context",
        "summer",
    ]
    facts = records("extract", "d.duckdb", "notes", "note", *options)
    assert {(fact["relation"], fact["context"]) for fact in facts} == {
        ("decrease", "winter"),
        ("increase", "summer"),
    }
    assert len(records("contradictions", "d.duckdb")) == 1


def test_a_change_to_a_copy_is_said_to_be_one():
    assert "ran on a copy" in run("sql", "t.csv", "UPDATE t SET grade = 'g0'").stderr


def test_commands_that_only_read_share_the_file():
    run("load", "g.duckdb", "t.csv")
    with duckdb.connect("g.duckdb", read_only=True):
        assert len(records("describe", "g.duckdb", "t")) == 3
        assert records("history", "g.duckdb") == []


def test_fill_takes_roles_and_says_how_to_fill_more():
    ignoring = run("fill", "t.csv", "-o", "a.csv", "--column", "*", "--role", "grade", "ignore")
    assert "12 because it is ignored" in ignoring.stdout
    assert "--min-confidence" in run("fill", "t.csv", "-o", "b.csv", "--min-confidence", "1").stdout


def test_an_argument_may_begin_with_a_dash():
    run("load", "g.duckdb", "t.csv")
    run("sql", "g.duckdb", "-- a copy\nCREATE TABLE u AS SELECT id, PREDICT(grade) FROM t")
    assert "12 cells of u are empty again" in run("undo", "g.duckdb", "-1").stdout


@pytest.mark.parametrize(("format", "shown"), [("csv", "Łódź".encode()), ("table", rb"\u0141")])
def test_letters_that_the_code_page_lacks_are_printed(monkeypatch, format, shown):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    command = ["-m", "semdb", "sql", ":memory:", "SELECT 'Łódź'", "--format", format]
    assert shown in subprocess.check_output([sys.executable, *command])
