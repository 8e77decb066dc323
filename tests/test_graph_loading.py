"""Triples and labels from files and frames, and the graph that they make."""

import pandas as pd
import pytest

import semdb
from semdb.graph.outline import outline

ROWS = [("007", "knows", "NA"), ("NA", "likes", 'the "Café"')]


def loaded(source, **options):
    db = semdb.connect()
    db.load(source, "edges", triples=True, **options)
    return db


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("g.tsv", '007\tknows\tNA\nNA\tlikes\tthe "Café"'.encode(), {}),
        ("g.txt", '\n007\tknows\tNA\r\n\r\n NA \tlikes\tthe "Café"\r\n\t\t'.encode("utf-16"), {}),
        ("g.csv", '\ufeffTo;From;Type\nNA;007;knows\n"the ""Café""";NA;likes'.encode(), {}),
        ("g.csv", 'Title\na,b,c\n007,knows,NA\nNA,likes,the "Café"'.encode(), {"header_row": 2}),
    ],
)
def test_files_keep_their_text(tmp_path, name, content, options):
    (tmp_path / name).write_bytes(content)
    assert loaded(tmp_path / name, **options).triples().fetchall() == ROWS


def test_further_columns_are_typed_properties(tmp_path):
    (tmp_path / "g.csv").write_text("head,,relation,tail,weight,\na,,r,b,10,\na,,r,c,9,")
    query = "MATCH ()-[r]->(x) WHERE r.weight > 9 RETURN x"
    assert loaded(tmp_path / "g.csv").sql(query).fetchall() == [("b",)]


def test_frames_and_lists():
    with pytest.raises(semdb.Error, match="header=None"):
        loaded(pd.DataFrame([("c", "r", "d")], columns=["a", "r", "b"]))
    frame = pd.DataFrame({"weight": [2.5], "to": [2.0], "type": ["r"], "from": [1]})
    db = loaded(frame)
    assert db.sql("MATCH (a {id: 1})-[r]->(b) RETURN b, r.weight").fetchall() == [("2", 2.5)]
    assert loaded([pd.DataFrame(ROWS[:1]), pd.DataFrame(ROWS[1:])]).triples().fetchall() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a\tb\nc\td\n", "has 2 columns"),
        ("a\tr\tb\nc\tr\nd\tr\te\n", "has 2 cells"),
        ("a\tr\tb\nc\t\td\n", "has no relation"),
        ('a,r,"b\nc,r,d\n', "quote is not closed"),
        ("drug,effect,illness\n" + "a,r,b\n" * 30, "header_row=1"),
    ],
)
def test_what_is_no_triple_is_refused(tmp_path, content, message):
    (tmp_path / "g.txt").write_text(content)
    with pytest.raises(semdb.Error, match=message):
        loaded(tmp_path / "g.txt")


def test_labels_name_entities_and_relations(tmp_path, caplog):
    (tmp_path / "names.tsv").write_text(
        'd1\t"Old" Tonic\tDrug\ns1\tCough\tSide Effect\ns2\tItch\tSide Effect'
    )
    labels = [tmp_path / "names.tsv", {"P1": "gives rise to"}]
    db = loaded([("d1", "P1", "s1"), ("d2", "P1", "s1")], labels=labels)
    query = "MATCH (d:Drug)-[:`gives rise to`]->(s:SideEffect) RETURN d, s.id, EVIDENCE(s)"
    assert db.sql(query).fetchall() == [('"Old" Tonic', "s1", '"Old" Tonic -gives rise to-> Cough')]
    assert not len(db.sql("MATCH ({name: 'Cough'})-[:P1]->(x) RETURN x"))
    assert "'Cough' has the label Side Effect, where the pattern needs Drug" in caplog.text
    with db._workspace.reading() as library:
        found = outline(library)
    [type] = found.types
    assert (type.label, type.head_kinds, type.count) == ("gives rise to", ("Drug", "entity"), 2)
    assert found.entities["name"].to_pylist() == ['"Old" Tonic', "Cough", "Itch", "d2"]

    again = db.load([("d2", "P1", "s2")], "more", triples=True, labels=labels)
    assert [action for *_, action in again] == ["created", "unchanged", "unchanged"]
    with pytest.raises(semdb.Error, match="another label"):
        db.load([("d1", "P1", "s2")], "last", triples=True, labels={"d1": "Tonic"})
    with pytest.raises(semdb.Error, match="name nothing"):
        db.load([("d1", "P1", "s2")], "last", triples=True, labels={"Tonic": "d1"})
    db.load([("d1", "P1", "s2")], "last", triples=True, labels={"d1": "Tonic"}, if_exists="replace")
    assert db.sql("MATCH (d)-->({name: 'Itch'}) RETURN d ORDER BY d").fetchall() == [
        ("Tonic",),
        ("d2",),
    ]


def test_linked_ends_are_the_rows_of_their_tables():
    db = semdb.connect()
    db.sql("""
        CREATE TABLE people (id INT PRIMARY KEY, name VARCHAR);
        INSERT INTO people VALUES (1, 'Ann');
        CREATE TABLE books (id INT PRIMARY KEY, title VARCHAR);
        INSERT INTO books VALUES (1, 'Emma');
        CREATE TABLE edges (head INT REFERENCES people, relation TEXT, tail INT REFERENCES books);
        INSERT INTO edges VALUES (1, 'read', 1)""")
    assert db.sql("MATCH (p:people)-[:read]->(b:books) RETURN p, b").fetchall() == [("Ann", "Emma")]
