"""SIMILARITY, in a space of three words."""

import pytest

import semdb


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    vectors = tmp_path_factory.mktemp("space") / "words.txt"
    vectors.write_text("3 2\nrust 1 0\ncorrosion 0.8 0.6\npaint 0 1\n")
    with semdb.connect(space=vectors) as db:
        db.sql("""CREATE TABLE orders AS SELECT i AS id,
            ['rust', 'corrosion', 'paint', NULL][i % 4 + 1] AS note FROM range(5000) t(i)""")
        yield db


def rounded(result):
    return [None if score is None else round(score, 3) for *_, score in result]


def test_scores_come_in_the_tables_order(db):
    result = db.sql("SELECT id, SIMILARITY(note, ?) FROM orders", ["rust"])
    assert result.columns == ["id", "similarity"] and not result.predicted.any(axis=None)
    assert rounded(result) == [1, 0.8, 0, None] * 1250


@pytest.mark.parametrize(
    ("query", "scores"),
    [
        ("SELECT SIMILARITY('rust', 'corrosion')", [0.8]),
        ("SELECT SIMILARITY(note, NULL) FROM orders LIMIT 1", [None]),
        ("SELECT SIMILARITY('paint', upper(note)) FROM orders WHERE id = 1", [0.6]),
        ("SELECT SIMILARITY(note, 'rust') FROM orders WHERE id < 0", []),
        ("SELECT SIMILARITY(note, note) FROM orders WHERE id < 0", []),
        ("SELECT id FROM orders ORDER BY SIMILARITY(note, 'paint') DESC, id LIMIT 2", [2, 6]),
        ("SELECT count(*) FROM orders WHERE SIMILARITY(note, 'rust') > 0.5", [2500]),
        ("SELECT SIMILARITY(note, 'rust') FROM orders GROUP BY note ORDER BY 1", [0, 0.8, 1, None]),
        ("SELECT count(*) FROM orders GROUP BY SIMILARITY(note, 'rust')", [1250] * 4),
        ("SELECT SIMILARITY(note, 'rust') FROM orders GROUP BY ALL ORDER BY 1", [0, 0.8, 1, None]),
        (
            "SELECT SIMILARITY(note, 'rust') FROM orders WHERE id < 1 "
            "GROUP BY SIMILARITY(note, 'rust')",
            [1],
        ),
        (
            """SELECT count(*) FROM (FROM orders WHERE id < 3) a LEFT JOIN (SELECT 1 AS n)
            ON SIMILARITY(a.note, 'rust') > 0.5 WHERE n IS NULL""",
            [1],
        ),
        (
            "SELECT (SELECT SIMILARITY(o.note, 'rust') FROM range(1)) FROM orders o WHERE id = 1",
            [0.8],
        ),
        ("SELECT max(SIMILARITY(note, 'rust')) FROM orders WHERE id % 4 > 0", [0.8]),
        ("SELECT SIMILARITY(w, 'rust') FROM (VALUES ('corrosion')) t(w)", [0.8]),
        (
            """SELECT SIMILARITY(a.note, b.note) FROM orders a JOIN orders b ON b.id = a.id + 1
            WHERE a.id < 3 ORDER BY a.id""",
            [0.8, 0.6, None],
        ),
        (
            """SELECT count(b.id) FROM (FROM orders WHERE id = 0) a
            LEFT JOIN orders b ON SIMILARITY(a.note, b.note) > 0.5""",
            [2500],
        ),
        (
            """SELECT SIMILARITY(coalesce(b.note, 'paint'), 'corrosion')
            FROM (SELECT 1) LEFT JOIN (FROM orders WHERE id = 0) b ON false""",
            [0.6],
        ),
    ],
)
def test_similarity_wherever_sql_allows(db, query, scores):
    assert rounded(db.sql(query)) == scores


def test_it_may_choose_the_rows_of_a_delete(db):
    db.sql("CREATE TABLE few AS FROM orders LIMIT 4")
    db.sql("DELETE FROM few WHERE id IN (SELECT id FROM few WHERE SIMILARITY(note, 'rust') > 0.5)")
    assert db.sql("SELECT id FROM few").fetchall() == [(2,), (3,)]
