"""The example notebooks, the magics, and what a notebook shows."""

from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbclient import NotebookClient
from traitlets.config import Config

import semdb

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
ODD = """<script>"&'$x$"""


@pytest.fixture
def shell(tmp_path):
    config = Config(HistoryManager={"enabled": False})
    yield InteractiveShell.instance(config=config, ipython_dir=str(tmp_path))
    InteractiveShell.instance().cleanup()
    InteractiveShell.clear_instance()


def run(shell, code):
    done = shell.run_cell(code)
    done.raise_error()
    return done.result


def shown(thing):
    page = ElementTree.fromstring(thing._repr_html_())
    assert not [*page.iter("script"), *page.iter("style")]
    return page


def text(thing):
    return "".join(shown(thing).itertext())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("backfill", ["Calibration", "would fill", "1 corrected"]),
        ("new_column", ["France → Paris", "~Lisbon", "Berlin"]),
        ("graph", ["Read as: ", "~condition (0.", "~serves (0."]),
    ],
)
def test_a_notebook_runs_in_a_kernel(name, expected):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, timeout=600).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    seen = " ".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert [words for words in expected if words not in seen] == []


def test_magics_find_the_database_and_take_variables(shell, capsys):
    run(shell, "%load_ext semdb\n%reload_ext semdb\nimport semdb")
    shell.run_cell("%%semdb\nSELECT 1")
    run(shell, "one = semdb.connect(); n, m = 2, 3")
    run(shell, "%%semdb --to found\nSELECT $n, '$m {n}' /* $m\n */ --$m")
    assert shell.user_ns["found"].fetchall() == [(2, "$m {n}")]
    run(shell, "two = semdb.connect(); two.sql('CREATE TABLE towers AS FROM range(7) t(id)')")
    assert run(shell, "%ask --db two How many towers are there?").fetchall() == [(7,)]
    assert run(shell, "%semdb --to x --db two SELECT max(id) FROM towers").fetchall() == [(6,)]
    shell.run_cell("%ask How many towers are there?")
    shell.run_cell("%%semdb --db one\nFROM towers")
    said = capsys.readouterr().err
    assert all(words in said for words in ("no database yet", "--db one or --db two", "towers"))


@pytest.fixture(scope="module")
def db():
    db = semdb.connect()
    db.sql(
        """CREATE TABLE "<t>" AS SELECT i AS id, $1 || i % 2 AS "<zone>",
        if(i >= 90, NULL, $1 || ' ' || i % 2) AS grade FROM range(100) r(i)""",
        [ODD],
    )
    return db


def test_a_prediction_has_its_confidence_and_evidence_on_hover(db):
    result = db.sql('SELECT PREDICT(grade), EVIDENCE(grade) FROM "<t>" WHERE id IN (0, 90)')
    recorded, predicted = (row[0] for row in shown(result).iterfind(".//tbody/tr"))
    assert recorded.text == f"{ODD} 0" and predicted[0].text.startswith(f"~{ODD} 0 (0.9")
    assert "confidence 0.9" in predicted[0].get("title")
    assert result.fetchall()[1][1] in predicted[0].get("title")


@pytest.mark.parametrize(
    "query",
    [
        'SELECT PREDICT(grade) FROM "<t>" WHERE id = 91',
        'SELECT grade FROM "<t>" PREDICT grade WHERE id = 91',
        """WITH c AS (SELECT id, PREDICT(grade) AS g FROM "<t>")
            SELECT upper(g) FROM c WHERE id = 91 UNION ALL SELECT 'x'""",
    ],
)
def test_evidence_is_on_hover_without_being_asked_for(db, query):
    [(evidence,)] = db.sql('SELECT EVIDENCE(grade) FROM "<t>" WHERE id = 91')
    assert evidence in shown(db.sql(query)).find(".//td/span").get("title")


def test_the_map_shows_where_the_gaps_are(db):
    gaps = shown(db.describe()).findall(".//rect[title]")
    assert [float(gap.get("x")) for gap in gaps] == list(range(180, 200, 2))
    assert "no tables" in text(semdb.connect().describe())


def test_the_plots_are_of_the_figures(db):
    evaluation = db.evaluate("<t>", "grade")
    rows = sum(count for _, _, count in evaluation.reliability)
    gap = sum(abs(sure - right) * count for sure, right, count in evaluation.reliability)
    assert gap / rows == pytest.approx(evaluation.calibration)
    assert len(shown(evaluation).findall(".//svg")) == 3 and "<zone>" in text(evaluation)


def test_users_text_stays_text(db):
    assert ODD in text(db.backfill("<t>", "grade", dry_run=True))
    assert ODD in text(db.teach("odd", {ODD: "tree", "cod": "fish"}))
    hops = db.sql("SELECT unnest([$1 || ' -r-> b', 'a: ' || $1, $1]) AS evidence", [ODD])
    assert text(hops).count(ODD) == 3


def test_a_relation_without_arrows_still_shows(db):
    assert "high, low" in text(db.teach("level", labels=["high", "low"]))
    relation = db.teach("legs", {"cat": 4, "hen": 2})
    assert "hen2" in text(relation)
    db.sql("DROP RELATION legs")
    assert "There is no" in text(relation)
