"""Text stays text, files run no code, nothing goes out, and limits are met with a refusal."""

import csv
import html
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

import semdb
from semdb.cli import main
from semdb.tables.schema import Column, Schema, Table

TEXTS = ["it's \"x\"'); DROP TABLE t; -- {0} %s $1 ? \\", "=A1 <img src=x> \x1b]0;title\x07\x1b[2J"]


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.mark.parametrize("text", TEXTS)
def test_names_and_cells_stay_text_everywhere(text, tmp_path, caplog):
    """The text is a table's name, two columns' names, a key, a clue and an answer."""
    table, clue, column = f"{text} t", f"{text} zone", f"{text} grade"
    rows = [
        (f"{text}-{i:03}", f"{text} {i % 2}", [text, "plain"][i % 2] if i % 10 else "")
        for i in range(60)
    ]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[text], [], ("id", clue, column), *rows])
    path = str(tmp_path / "grid.duckdb")
    query = f"SELECT PREDICT({quoted(column)}), EVIDENCE({quoted(column)}) FROM {quoted(table)}"
    with semdb.connect(path) as db:
        shown = [db.load(tmp_path / "t.csv", table, encoding="utf-8"), db.sql(query)]
        shown += [db.describe(), db.triples()]
        db.role(f"{table}.{clue}", "category")
        assert shown[1].fetchall()[0][0] == text
        assert html.escape(text) in shown[1]._repr_html_()
        shown += [db.evaluate(table, column), db.backfill(table, "*"), db.history()]
        assert len(db.sql("FROM semdb.predictions")) == 6
        shown += [db.undo()]
        assert shown[-1].restored == 6

    def run(*arguments):
        return CliRunner().invoke(main, arguments, color=True, catch_exceptions=False)

    printed = [run("sql", path, query).output, run("evaluate", path, table, "x").output]
    assert not {"\x1b", "\x07"} & set("".join([*map(repr, shown), *printed, *caplog.messages]))
    pages = [each._repr_html_() for each in shown if hasattr(each, "_repr_html_")]
    assert "<img" not in "".join(pages)
    exported = csv.reader(io.StringIO(run("sql", path, query, "--format", "csv").stdout))
    assert not any(cell.startswith("=") for row in exported for cell in row)
    assert json.loads(run("sql", path, query, "--format", "json").stdout)[0][column] == text


def printed(code, folder):
    root = str(Path(semdb.__file__).parents[1])
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {root!r})\n{code}"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_once_the_model_is_here_no_socket_is_opened(tmp_path):
    semdb.connect().vector("fetched if need be")
    code = """
going_out = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in going_out and sys.exit(event))
import semdb
with semdb.connect("grid.duckdb") as db:
    db.sql('''CREATE TABLE t AS SELECT ['London', 'Paris', 'Rome'][1 + i % 3] AS city,
        'seen ' || i AS note, if(i % 10 = 0, NULL, i % 3) AS grade FROM range(60) r(i)''')
    db.sql("SELECT PREDICT(city.country), SIMILARITY(note, 'rust') FROM t")
    print(db.undo(db.backfill("t", "grade")).restored)"""
    assert printed(code, tmp_path) == ["6"]


@pytest.mark.parametrize("name", [":memory:", "grid.duckdb"])
def test_no_extension_is_installed_unasked(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setting = "current_setting('autoinstall_known_extensions')"
    result = semdb.connect(name).sql(f"SELECT {setting}")
    assert result.fetchall() == result.relation().project(setting).fetchall() == [(False,)]


def test_no_sql_is_run_from_a_store(tmp_path, monkeypatch):
    with semdb.connect(tmp_path / "grid.duckdb") as db:
        db.sql("CREATE TABLE t AS SELECT 1 AS x")
        with monkeypatch.context() as forging:
            columns = (Column("x", "INTEGER); DROP TABLE t; --", "number", 1, 1),)
            forged = Schema((Table("t", ("grid", "main", "t"), 1, columns, (), False),), ())
            forging.setattr("semdb.relations.library.discover", lambda _: forged)
            db.describe()
    assert b"DROP TABLE" in (tmp_path / "grid.semdb.h5").read_bytes()
    with semdb.connect(tmp_path / "grid.duckdb") as db:
        assert db.describe().df()["type"].tolist() == ["INTEGER"]


def far_corner(path, cell):
    book = openpyxl.Workbook()
    book.active.append(["id", "grade"])
    book.active[cell] = "stray"
    book.active.calculate_dimension = lambda: "A1:B1"  # as stale as some programs leave it
    book.save(path)


LIMITS = {
    "db.load('wide.csv')": "10,000 columns",
    "db.load(pa.table({str(i): [1] for i in range(10_001)}))": "10,000 columns",
    "db.load('long.csv')": "16 MB",
    "db.load('ragged.csv')": "stray cells",
    "db.load('sparse.json')": "stray cells",
    "db.load('far.xlsx')": "stray cells",
    "db.load('farther.xlsx')": "1,048,576 rows by 95 columns",
    "db.load('farthest.xlsx')": "stray cells",
    "db.load('deep.json')": "nested",
    "db.sql('SELECT PREDICT(grade)' + ', 1' * 20_000_000 + ' FROM t')": "1,000,000 characters",
    "db.sql('SELECT ' + '(' * 20_000 + 'PREDICT(grade)' + ')' * 20_000 + ' FROM t')": "depth",
    "db.sql('SELECT * FROM (' * 500 + 'SELECT PREDICT(grade) FROM t' + ')' * 500)": "nested",
    "db.sql('SELECT PREDICT(grade), ' + 'ARRAY[' * 30 + '1' + ']' * 30 + ' FROM t')": "nested",
    "db.ask('towers ' * 1_000_000)": "1,000 characters",
    "db.ask('(' * 500)": "80 words",
    "db.sql('MATCH (a)' + '-->()' * 33 + ' RETURN a')": "32 hops",
    "db.sql('MATCH (a) RETURN ' + '(' * 31 + '1' + ')' * 31)": "30",
    "db.sql('MATCH (a) RETURN 1' + ' + 1' * 30_000)": "100,000 characters",
    "db.sql('SELECT PREDICT(zone' + '.country' * 16 + ') FROM t')": "16 hops",
    # A large cell is no cause for refusal: it is kept whole, and only its start is read.
    "db.sql('SELECT max(len(note)), count(PREDICT(grade)) FROM t').fetchall()": "[(20000000, 60)]",
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_past_a_limit_comes_a_quick_refusal(tmp_path):
    """Quick, as the whole run has a cap on processor time as well as on memory."""
    files = {
        "wide.csv": ",".join(f"c{i}" for i in range(10_001)),
        "long.csv": "id,note\n1,a\n2," + "x" * 35_000_000 + "\n3,b",
        "ragged.csv": "id,x\n" + "1,2\n" * 100_000 + "," * 9000 + "3",
        "sparse.json": json.dumps([{f"c{i % 9000}": 1} for i in range(50_000)]),
        "deep.json": '[{"a":' * 50_000 + "1" + "}]" * 50_000,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    far_corner(tmp_path / "far.xlsx", "T1048576")
    far_corner(tmp_path / "farther.xlsx", "CQ1048576")
    far_corner(tmp_path / "farthest.xlsx", "XFD1048576")
    code = f"""import resource, semdb, pyarrow as pa
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
db = semdb.connect()
db.sql('''CREATE TABLE t AS SELECT 'z' || i % 3 AS zone,
    if(i % 10 = 0, NULL, 'g' || i % 3) AS grade,
    repeat('rust ', if(i = 0, 4000000, 1 + i % 7)) AS note FROM range(60) r(i)''')
for call in {list(LIMITS)}:
    try: print(eval(call))
    except semdb.Error as error: print(repr(str(error)[:300]))"""
    for line, (call, message) in zip(printed(code, tmp_path), LIMITS.items(), strict=True):
        assert message in line, call


def test_columns_may_have_the_names_that_our_own_queries_use():
    source = "".join(path.read_text("utf-8") for path in Path(semdb.__file__).parent.rglob("*.py"))
    names = sorted(set(re.findall(r"\b(?:AS|FOR) ([a-z]\w*)", source)) | {"t", "t0", "n", "c0"})
    names = [name for name in names if name not in ("rowid", "grade", "zone", "sector", "tail")]

    def others(i):
        return ", ".join(f"hash({i}, {at}) % 2 = 0 AS {quoted(n)}" for at, n in enumerate(names))

    db = semdb.connect(world=False)
    db.sql(f"""
        CREATE TABLE t AS SELECT 'T-' || 100 + i AS tower_id, 'Z-' || i % 3 AS zone,
            if(i % 10 = 0, NULL, 'g' || i % 3) AS grade, {others("i // 30")} FROM range(60) r(i);
        CREATE TABLE zones AS SELECT 'Z-' || i AS zone, 's' || i AS sector, {others(0)}
            FROM range(3) r(i);
        CREATE TABLE visits AS SELECT 'T-' || 100 + i % 60 AS tower_id, {others("i // 60")}
            FROM range(120) r(i)""")
    before = db.sql("FROM t").arrow()
    asked = "SELECT PREDICT(grade), PROBABILITY(grade, 'g1') > 0.5, PREDICT(zone.sector) FROM t"
    assert db.sql(asked).fetchall() == [(f"g{i % 3}", i % 3 == 1, f"s{i % 3}") for i in range(60)]
    assert db.backfill("t", ["grade", "zone.sector"]).filled == 66
    db.sql("CREATE TABLE u AS FROM t")
    assert len(db.sql("FROM semdb.predictions")) == 132
    assert len(db.triples()) and db.undo().restored == 66
    assert db.sql("FROM t").arrow() == before
