"""semdb's forms in every position, against plain DuckDB on the completed table."""

import re

import duckdb
import pytest

import semdb

TABLES = """
    CREATE TABLE sites (code VARCHAR PRIMARY KEY, region VARCHAR);
    INSERT INTO sites SELECT 'S' || i, ['north', 'south', 'east'][i % 3 + 1] FROM range(7) t(i);
    CREATE TABLE towers (
        id INTEGER PRIMARY KEY, site VARCHAR, kind VARCHAR, condition VARCHAR, height DOUBLE);
    INSERT INTO towers SELECT i, 'S' || i % 6, ['a', 'b', 'c', 'd'][i % 4 + 1],
        if(i % 5 = 0, NULL, if(i % 4 = 0 OR (i % 4 = 1 AND i % 7 < 4), 'poor', 'good')),
        if(i % 7 = 0, NULL, 20 + 10 * (i % 4) + i % 3)
    FROM range(200) t(i) ORDER BY hash(i);
    CREATE VIEW early AS SELECT * FROM towers WHERE id < 50;
    CREATE VIEW renamed (n, state) AS SELECT id, condition FROM early;
    CREATE MACRO twice(x) AS 2 * x;
"""


@pytest.fixture(scope="module")
def db():
    with semdb.connect() as db:
        db.sql(TABLES)
        yield db


@pytest.fixture(scope="module")
def plain():
    return duckdb.connect().execute(TABLES)


@pytest.fixture(scope="module")
def completed(db):
    duck = duckdb.connect().execute(TABLES)
    for row in db.sql("SELECT PREDICT(condition), id FROM towers WHERE condition IS NULL"):
        duck.execute("UPDATE towers SET condition = ? WHERE id = ?", row)
    return duck


def queries(text):
    return [" ".join(query.split()) for query in re.split(r"\n(?! )", text.strip())]


def without_forms(query):
    query = re.sub(r"PREDICT\(([^)]*)\)", r"\1", query)
    return re.sub(r"PREDICT [\w.]+(, b.condition)?", "", query)


def assert_same(result, duck, query, params=None, *, ordered=False):
    expected = duck.sql(query, params=params)
    assert result.columns == expected.columns
    order = list if ordered else sorted
    assert order(map(repr, result.fetchall())) == order(map(repr, expected.fetchall()))


ORDERED = """
SELECT id, PREDICT(condition) FROM towers
SELECT id, PREDICT(condition) FROM towers LIMIT 7 OFFSET 3
SELECT id FROM towers WHERE PREDICT(condition) = 'poor'
SELECT id FROM towers WHERE id > 20 ORDER BY PREDICT(condition) DESC, id LIMIT 70
SELECT PREDICT(condition), id FROM towers ORDER BY ALL
SELECT PREDICT(condition), id FROM towers ORDER BY 1 DESC, 2
SELECT PREDICT(condition), id FROM towers ORDER BY condition, id
SELECT PREDICT(condition) AS c, id FROM towers ORDER BY c, id
SELECT * FROM towers PREDICT condition
SELECT * FROM towers PREDICT condition ORDER BY ALL
SELECT * FROM towers PREDICT condition WHERE condition = 'poor' AND id < 90
FROM towers PREDICT condition
FROM towers PREDICT condition SELECT id, condition WHERE id < 30
FROM towers SELECT id, PREDICT(condition)
SELECT id, condition FROM towers WHERE id < 30 PREDICT condition ORDER BY id
SELECT id, /* ; ? */ PREDICT(condition) FROM towers; -- PREDICT(nothing)
SELECT id, PREDICT(condition) FROM early
SELECT n, PREDICT(state) FROM renamed
SELECT rowid, PREDICT(condition) FROM towers
SELECT rowid, condition FROM towers PREDICT condition
SELECT DISTINCT ON (kind) kind, PREDICT(condition) FROM towers ORDER BY kind, id
(SELECT id, PREDICT(condition) FROM towers) ORDER BY ALL LIMIT 12
SELECT id, PREDICT(condition) FROM towers WHERE false
"""

UNORDERED = """
SELECT t.id, PREDICT(t.condition), s.* FROM towers t JOIN sites s ON s.code = t.site
SELECT code, PREDICT(condition) FROM sites LEFT JOIN towers ON code = site AND id < 11
SELECT code, PREDICT(condition) FROM towers RIGHT JOIN sites ON code = site WHERE code > 'S4'
SELECT code, PREDICT(condition) FROM towers FULL JOIN sites ON code = site AND id < 20
SELECT code FROM sites JOIN towers ON code = site AND PREDICT(condition) = 'poor'
SELECT code FROM sites LEFT JOIN towers ON code = site AND PREDICT(condition) = 'x' WHERE id IS NULL
SELECT PREDICT(condition) FROM towers SEMI JOIN sites ON code = site AND region = 'north'
SELECT * FROM towers ANTI JOIN sites ON code = site AND region = 'north' PREDICT condition
SELECT * FROM sites SEMI JOIN towers ON code = site AND PREDICT(condition) = 'poor' AND id < 11
SELECT * FROM sites ANTI JOIN towers ON code = site AND PREDICT(condition) = 'poor' AND id < 11
SELECT PREDICT(condition), region FROM (towers JOIN sites ON code = site)
SELECT PREDICT(condition), n FROM towers ASOF JOIN (VALUES (0), (99)) v(n) ON id >= n
SELECT id, PREDICT(condition), code FROM towers POSITIONAL JOIN sites
SELECT PREDICT(a.condition), PREDICT(b.condition) FROM towers a JOIN towers b ON a.id = b.id + 5
SELECT * FROM towers a JOIN towers b USING (id) PREDICT a.condition, b.condition
SELECT id FROM towers a JOIN towers b USING (id, condition) PREDICT a.condition, b.condition
SELECT id FROM towers a NATURAL JOIN towers b PREDICT a.condition, b.condition
SELECT PREDICT(x), PREDICT(y) FROM towers a(i, site, k, x, h) NATURAL JOIN towers b(j, site, l, y,
    g)
SELECT PREDICT(a.condition) FROM towers a FULL JOIN (SELECT 500 AS id) b USING (id)
SELECT id, c FROM towers t, LATERAL (SELECT PREDICT(t.condition) AS c)
SELECT id, n, PREDICT(condition) FROM towers, unnest([1, 2]) u(n) WHERE id < 11
SELECT PREDICT(main.towers.condition), main.towers.id FROM main.towers
SELECT PREDICT(towers.condition), memory.main.towers.id FROM memory.main.towers
SELECT PREDICT(TOWERS.condition), ID FROM "Towers"
SELECT PREDICT(d) FROM towers t(a, b, c, d) WHERE a < 20
SELECT * FROM towers t(a, b, c, d) PREDICT d
WITH w AS (SELECT * FROM towers WHERE id < 30) SELECT id, PREDICT(condition) FROM w
WITH w AS (FROM towers) SELECT * FROM w PREDICT condition
WITH w AS (FROM towers) SELECT b.id, PREDICT(a.condition) FROM w a, w b WHERE a.id = b.id + 1
WITH w AS (SELECT id, condition FROM towers) SELECT PREDICT(condition) FROM w WHERE id IN (SELECT id
    FROM w)
WITH w(a, b) AS (SELECT id, condition FROM towers) SELECT a, PREDICT(b) FROM w
WITH w AS (SELECT id, PREDICT(condition) FROM towers) FROM w UNION ALL SELECT 1, 'x'
WITH w AS (SELECT PREDICT(condition) FROM towers) SELECT * FROM w WHERE condition IN (FROM w)
WITH w AS MATERIALIZED (SELECT id, PREDICT(condition) FROM towers) SELECT * FROM w NATURAL JOIN w v
WITH towers AS (FROM towers WHERE id < 9) SELECT PREDICT(condition) FROM towers
WITH towers AS (SELECT 1) SELECT PREDICT(condition) FROM early
WITH RECURSIVE r AS (SELECT 0 AS n, 'x' AS c UNION ALL SELECT n + 5, PREDICT(condition) FROM r JOIN
    towers ON id = n WHERE n < 30) FROM r
SELECT * FROM (SELECT id, PREDICT(condition) FROM towers)
SELECT * FROM (SELECT id, PREDICT(condition) FROM towers), (SELECT 1 AS one)
SELECT * FROM (FROM towers) PREDICT condition
SELECT PREDICT(condition) FROM (FROM towers ORDER BY id LIMIT 11)
SELECT PREDICT(c) FROM (SELECT * RENAME (condition AS c) FROM towers)
SELECT PREDICT(condition) FROM (SELECT COLUMNS('id|condition') FROM towers)
SELECT code FROM sites WHERE EXISTS (FROM towers WHERE site = code AND PREDICT(condition) = 'poor'
    AND id < 9)
SELECT code, (SELECT count(*) FROM towers PREDICT condition WHERE site = code AND condition =
    'poor') AS n FROM sites
SELECT id, (SELECT PREDICT(t.condition)) AS c FROM towers t WHERE id < 20
SELECT id, (SELECT PREDICT(condition) FROM towers u WHERE u.id = t.id + 1) AS c FROM towers t WHERE
    id < 20
SELECT id FROM towers PREDICT condition WHERE (SELECT condition) = 'poor'
SELECT id, condition AS c FROM towers PREDICT condition WHERE c = 'poor'
SELECT id, PREDICT(condition) AS c, upper(c) FROM towers WHERE c = 'poor'
SELECT PREDICT(condition), count(*) FROM towers GROUP BY 1
SELECT PREDICT(condition), count(*) FROM towers GROUP BY ALL
SELECT PREDICT(condition), count(*) FROM towers GROUP BY PREDICT(condition)
SELECT PREDICT(condition) AS c, count(*) FROM towers GROUP BY c HAVING c = 'poor'
SELECT PREDICT(condition), kind, count(*) FROM towers GROUP BY ROLLUP (PREDICT(condition), kind)
SELECT PREDICT(condition) FROM towers GROUP BY 1 HAVING PREDICT(condition) > 'h' ORDER BY
    PREDICT(condition)
SELECT condition FROM towers PREDICT condition GROUP BY ALL
SELECT kind FROM towers GROUP BY kind HAVING count(*) FILTER (PREDICT(condition) = 'poor') > 10
SELECT count(condition), mode(condition), min(condition) FROM towers PREDICT condition
SELECT count(*) FROM towers PREDICT condition WHERE condition = 'poor'
SELECT condition, count(*), sum(count(*)) OVER () FROM towers PREDICT condition GROUP BY ALL
SELECT id, lag(PREDICT(condition)) OVER (ORDER BY id) AS c FROM towers
SELECT id, count(*) OVER w AS n FROM towers WINDOW w AS (PARTITION BY PREDICT(condition))
SELECT id FROM towers QUALIFY row_number() OVER (PARTITION BY PREDICT(condition) ORDER BY id) < 4
SELECT DISTINCT PREDICT(condition) FROM towers
SELECT DISTINCT PREDICT(condition) FROM towers ORDER BY PREDICT(condition)
SELECT DISTINCT * EXCLUDE (id, height) FROM towers PREDICT condition
SELECT * FROM (SELECT DISTINCT kind, PREDICT(condition) FROM towers)
SELECT PREDICT(condition) FROM towers UNION SELECT kind FROM towers
SELECT * FROM towers PREDICT condition EXCEPT SELECT * FROM towers WHERE id % 5 > 0 PREDICT
    condition
SELECT id, PREDICT(condition) FROM towers UNION ALL BY NAME SELECT 'x' AS condition, 1 AS more
SELECT * EXCLUDE (condition), PREDICT(condition) FROM towers
SELECT * REPLACE (PREDICT(condition) AS condition) FROM towers
SELECT t.* REPLACE (upper(condition) AS condition) FROM towers t PREDICT condition
SELECT COLUMNS(*) FROM towers PREDICT condition
SELECT COLUMNS('d') FROM towers PREDICT condition
SELECT COLUMNS('^[^c]'), PREDICT(condition) FROM towers
SELECT count(COLUMNS(*)) FROM towers PREDICT condition
SELECT COLUMNS(lambda c: c <> 'id') FROM towers PREDICT condition
SELECT concat(*COLUMNS(*)) AS c FROM towers PREDICT condition
SELECT * LIKE '%d%' FROM towers PREDICT condition
SELECT id FROM towers PREDICT condition WHERE COLUMNS(*) IS NOT NULL
SELECT t FROM towers t PREDICT condition
SELECT to_json(t), id FROM towers t PREDICT condition
SELECT id FROM towers t PREDICT condition WHERE t::VARCHAR LIKE '%poor%'
SELECT w, condition FROM (SELECT id, PREDICT(condition) FROM towers) w
SELECT #1, #6, PREDICT(condition) FROM towers, sites
SELECT id, PREDICT(condition) FROM towers USING SAMPLE 100%
PIVOT (SELECT kind, PREDICT(condition) FROM towers) ON condition USING count(*)
FROM (SELECT kind, PREDICT(condition) FROM towers) PIVOT (count(*) FOR condition IN ('poor'))
UNPIVOT (SELECT id, kind, PREDICT(condition) FROM towers) ON kind, condition
SELECT a.id FROM towers a WHERE PREDICT(a.condition) = (SELECT PREDICT(condition) FROM towers WHERE
    id = 5)
SELECT id FROM towers t PREDICT condition WHERE EXISTS (FROM sites WHERE code = site AND condition =
    'poor')
SELECT id FROM towers PREDICT condition WHERE #4 = 'poor'
SELECT PREDICT(condition) FROM towers WHERE id IN (SELECT id FROM towers PREDICT condition WHERE
    condition = 'poor')
SELECT PREDICT(b.condition) FROM towers a JOIN towers b ON a.id + 5 = b.id PREDICT a.condition WHERE
    a.condition = 'poor'
SELECT PREDICT(condition) FROM early GROUP BY PREDICT(condition)
SELECT n, state FROM renamed PREDICT state WHERE state = 'poor'
SELECT c FROM (SELECT id, condition AS c FROM towers PREDICT condition) WHERE id < 11 AND c = 'poor'
SELECT s.* FROM (SELECT {'a': id, 'b': PREDICT(condition)} AS s FROM towers)
SELECT unnest({'a': id, 'b': kind}), PREDICT(condition) FROM towers
SELECT unnest([1, 2]), PREDICT(condition) FROM towers
SELECT [x || PREDICT(condition) FOR x IN [kind]] AS c FROM towers
SELECT PREDICT(condition).upper() AS c, PREDICT(condition)[1] AS d FROM towers
SELECT PREDICT(condition) FROM towers UNION ALL (SELECT PREDICT(condition) FROM towers ORDER BY id
    LIMIT 3)
SELECT PREDICT(condition) FROM towers UNION ALL SELECT count(*)::VARCHAR FROM sites GROUP BY ALL
SELECT PREDICT(condition) FROM towers UNION ALL SELECT DISTINCT region FROM sites
SELECT PREDICT(condition) FROM towers UNION ALL VALUES ('x')
SELECT PREDICT(condition) FROM towers UNION ALL SELECT kind FROM towers ORDER BY ALL LIMIT 250
SELECT id FROM towers WHERE (id, 'poor') IN (SELECT id, PREDICT(condition) FROM towers)
SELECT id, condition FROM towers PREDICT condition ORDER BY condition, id FETCH FIRST 5 ROWS ONLY
SELECT COLUMNS('i') AS "x_\\0" FROM towers PREDICT condition
SELECT COLUMNS(['id', 'condition']) FROM towers PREDICT condition
SELECT max(COLUMNS(* EXCLUDE (id))) FROM towers PREDICT condition GROUP BY ALL
DESCRIBE SELECT id, PREDICT(condition) FROM towers
DESCRIBE SELECT * FROM towers PREDICT condition
SELECT min, max FROM (SUMMARIZE SELECT id, PREDICT(condition) FROM towers)
"""

# A parser that reads SQL and writes it again may respell, rename or change any of these.
EXPRESSIONS = """
len(kind); id IS NOT NULL; id NOT IN (1, 2); id // 7; id / 7; id ** 2; id ^ 2; id % 3; -id; @id
id::FLOAT / 3; id::DECIMAL; id::TEXT; id::INT1 IS NULL; id::NUMERIC(9); 1e3; 1_000; .5; id << 1
kind NOT LIKE 'a'; kind ~ 'a'; kind !~ 'a'; kind ^@ 'a'; kind GLOB 'a*'; kind SIMILAR TO 'a'
site[1]; site[-1]; site[1:1]; [1, 2][id]; {'a': id}; {'a': id}.a; (id, kind); MAP {kind: id}
[x + id FOR x IN [1, 2]]; list_transform([1], lambda x: x + id); kind.upper(); [id] @> [1]
DATE '2020-01-31' + INTERVAL 1 MONTH; DATE '2020-01-31' + INTERVAL (id) DAY
INTERVAL '1 day 2 hours'; extract(year FROM DATE '2020-01-01')
date_diff('day', DATE '2020-01-01', DATE '2020-02-01'); trim(BOTH 'S' FROM site)
substring(site FROM 2); position('S' IN site); substr(site, 2); if(id > 3, 1, 2); ifnull(height, 0)
coalesce(height, 0); nullif(id, 1); log(id + 1); left(site, 1); CASE WHEN id > 3 THEN 'x' END
id BETWEEN 1 AND 3; id NOT BETWEEN 1 AND 3; id ISNULL; id NOTNULL; E'a\\\\n'; $$it's$$; 'it''s'
'a' || id; twice(id); true; NULL; 'PREDICT'; kind COLLATE nocase
sum(id) OVER (ORDER BY id ROWS 1 PRECEDING); first_value(height IGNORE NULLS) OVER (ORDER BY id)
count(*) FILTER (id > 3) OVER (); string_agg(kind, '') OVER (ORDER BY id)
(SELECT max(code) FROM sites); '{"a": 1}'::JSON ->> 'a'; '{"a": [1]}'::JSON -> 'a' -> 0
id = ANY ([1, 2]); id IN [1, 2]; next: id + 1; id IS DISTINCT FROM 3; id != 3; id == 3
NOT id > 3 IS NULL; height > 30 IS NOT TRUE; 0x10; TRY_CAST(kind AS INT); round(height, 0)
strftime(DATE '2020-01-02', '%d'); struct_pack(a := id); 'ab'::BLOB; (id)
"""


@pytest.mark.parametrize("query", queries(ORDERED))
def test_rows_come_in_order(db, completed, query):
    assert_same(db.sql(query), completed, without_forms(query), ordered=True)


@pytest.mark.parametrize("query", queries(UNORDERED))
def test_forms_work_wherever_sql_allows(db, completed, query):
    assert_same(db.sql(query), completed, without_forms(query))


@pytest.mark.parametrize("expression", re.split(r"; |\n", EXPRESSIONS.strip()))
def test_other_columns_keep_duckdbs_names_and_values(db, completed, expression):
    query = f"SELECT {expression}, PREDICT(condition) FROM towers WHERE id < 11"
    assert_same(db.sql(query), completed, without_forms(query))
