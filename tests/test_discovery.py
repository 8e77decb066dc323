"""Keys, links and roles, as `describe` and `triples` show them."""

import duckdb
import pytest

import semdb

SITES = """
CREATE TABLE sites AS SELECT 'S' || i AS code, 'Site number ' || i AS name, i % 3 AS crews
FROM range(10) r(i);
CREATE TABLE towers AS SELECT i + 1 AS id, 'S' || i % 10 AS site, i % 4 + 1 AS zone,
    10.5 + i AS height, ['good', 'poor'][i % 2 + 1] AS condition
FROM range(60) r(i);
"""


def database(script):
    duck = duckdb.connect()
    duck.execute(script)
    return semdb.connect(duck)


def described(db, field):
    result = db.describe()
    rows = [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]
    return {f"{row['table']}.{row['column']}": row[field] for row in rows}


def links(db):
    return {column: target for column, target in described(db, "links_to").items() if target}


def keys(db):
    return {column for column, key in described(db, "key").items() if key}


def tails(db, relation):
    return sorted((head, tail) for head, name, tail in db.triples().fetchall() if name == relation)


def test_describe_counts_cells():
    db = database("CREATE TABLE t AS FROM (VALUES (1, 'a'), (2, 'a'), (3, NULL)) v(id, kind)")
    assert db.describe().fetchall() == [
        ("t", "id", "INTEGER", "identifier", True, None, 3, 0, 3),
        ("t", "kind", "VARCHAR", "category", False, None, 2, 1, 1),
    ]


def test_only_base_tables_are_described():
    db = database("""
        CREATE TABLE empty (id INT, note VARCHAR); CREATE SCHEMA ops; CREATE TABLE ops.t (a INT);
        CREATE VIEW v AS SELECT 1 AS a; CREATE TEMP TABLE scratch (a INT);
    """)
    assert set(described(db, "role")) == {"empty.id", "empty.note", "ops.t.a"}
    assert db.triples().fetchall() == []


@pytest.mark.parametrize("rows", [12, 2000])
@pytest.mark.parametrize(
    ("name", "value", "role"),
    [
        ("serial", "'TWR-' || 7 * i", "identifier"),
        ("tag", "md5(i::VARCHAR)::UUID", "identifier"),
        ("active", "i % 2 = 0", "category"),
        ("grade", "(['a', 'b'][i % 2 + 1])::ENUM('a', 'b')", "category"),
        ("painted", "i % 2", "category"),
        ("zip", "10000 + i % 7", "category"),
        ("maker_id", "i % 5 + 1", "category"),
        ("fault_code", "(i % 5 * 100)::DOUBLE", "category"),
        ("maker", "'Maker ' || i // 4", "category"),
        ("finish", "CASE WHEN i % 4 = 0 THEN ['matt', 'gloss'][i % 8 // 4 + 1] END", "category"),
        ("bolt_count", "i % 5", "number"),
        ("year", "1990 + i % 30", "number"),
        ("paid", "i * 37", "number"),
        ("height", "i / 7", "number"),
        ("built", "DATE '2000-01-01' + i::INT", "date"),
        ("name", "'Tower at ' || i || ' Hill Road'", "text"),
        ("note", "repeat('The paint is peeling at the base. ', 3) || i // 2", "text"),
        ("parts", "[i]", "ignore"),
        ("photo", "'x'::BLOB", "ignore"),
        ("size_confidence", "CASE WHEN i % 3 = 0 THEN 0.9 END", "ignore"),
        ("size_confidence", "i * 1.5", "number"),
        ("buyer_confidence", "i % 10 / 10", "number"),
    ],
)
def test_roles(rows, name, value, role):
    columns = f"i AS id, i % 3 AS size, {value} AS {name}"
    db = database(f"CREATE TABLE t AS SELECT {columns} FROM range({rows}) r(i)")
    assert described(db, "role")[f"t.{name}"] == role


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ("i AS row_id, 500 + 2 * i AS item_id", {"t.item_id"}),
        ("i * 13 AS weight, 'Seen on day ' || i AS remark, i / 3 AS depth", set()),
        ("i // 5 AS order_id, i % 5 AS line, i * 3 AS price", {"t.order_id", "t.line"}),
        ("nullif(i, 7) AS id", set()),
        ("least(i, 48) AS id", set()),
    ],
)
def test_discovered_keys(columns, key):
    assert keys(database(f"CREATE TABLE t AS SELECT {columns} FROM range(50) r(i)")) == key


def test_declared_keys_and_links_need_no_evidence():
    db = database("""
        CREATE TABLE a (id INT, x DOUBLE PRIMARY KEY); CREATE TABLE b (y DOUBLE REFERENCES a (x));
        INSERT INTO a VALUES (1, 0.5), (2, 1.5);
    """)
    assert keys(db) == {"a.x"}
    assert links(db) == {"b.y": "a.x"}


def test_declarations_that_the_data_breaks_are_passed_over():
    db = database("""
        CREATE TABLE a AS FROM (VALUES (1, 5), (1, 6)) v(x, z); CREATE TABLE b AS SELECT 1 AS y;
        CREATE SCHEMA semdb;
        CREATE TABLE semdb.declared AS
            FROM (VALUES ('a', ['x'], NULL, NULL), ('b', ['y'], 'a', ['x']))
            v(table_name, columns, parent, parent_columns);
    """)
    assert keys(db) == set()
    assert links(db) == {}


def test_nested_integers_are_linked_only_where_meant():
    db = database("""
        CREATE TABLE shippers AS SELECT i AS id, 'Firm ' || i AS name FROM range(1, 4) r(i);
        CREATE TABLE ratings AS SELECT i AS id, i % 5 + 1 AS stars FROM range(1, 200) r(i);
        CREATE TABLE employees AS
            SELECT i AS id, nullif(i // 4, 0) AS reports_to, i % 3 + 1 AS children
            FROM range(1, 13) r(i);
        CREATE TABLE orders AS SELECT i AS id, i % 3 + 1 AS ship_via, i % 3 + 1 AS quantity,
            i % 4 + 2 AS sales_rep_id, i % 2 + 1 AS till_id, i % 5 + 1 AS rating
            FROM range(1, 100) r(i);
    """)
    assert links(db) == {
        "employees.reports_to": "employees.id",
        "orders.ship_via": "shippers.id",
        "orders.sales_rep_id": "employees.id",
    }


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("origin", "'S' || i % 4"),
        ("site", "'S' || i % 12"),
        ("site", "CASE WHEN i % 25 = 0 THEN 'S' || i % 7 END"),
        ("site", "CASE WHEN i < 6 THEN 'S' || i END"),
    ],
    ids=["unrelated name", "orphans", "mostly gaps", "never repeats"],
)
def test_text_links(name, value):
    db = database(f"{SITES} CREATE TABLE trips AS SELECT {value} AS {name} FROM range(100) r(i)")
    assert links(db) == {"towers.site": "sites.code", f"trips.{name}": "sites.code"}


def test_one_to_one_link_points_to_the_table_that_is_named():
    db = database("""
        CREATE TABLE pumps AS SELECT i AS pump_id, i % 3 AS size FROM range(40) r(i);
        CREATE TABLE audit AS SELECT i AS pump_id, i / 3 AS flow FROM range(40) r(i);
    """)
    assert links(db) == {"audit.pump_id": "pumps.pump_id"}
    assert keys(db) == {"audit.pump_id", "pumps.pump_id"}
    assert described(db, "role")["audit.pump_id"] == "link"


def test_link_prefers_the_real_id_to_a_row_number():
    db = database("""
        CREATE TABLE pumps AS SELECT i * 7 % 40 AS row_id, i AS id FROM range(40) r(i);
        CREATE TABLE faults AS SELECT i AS row_id, i % 30 AS pump_id FROM range(40) r(i);
    """)
    assert links(db) == {"faults.pump_id": "pumps.id"}


def test_composite_link():
    db = database("""
        CREATE TABLE weather AS SELECT 'S' || i % 5 AS site,
            DATE '2024-03-01' + (i // 5)::INT AS day, i / 7 AS rain FROM range(50) r(i);
        CREATE TABLE visits AS SELECT i AS id, 'S' || i % 4 AS site,
            DATE '2024-03-01' + (i % 7)::INT AS day FROM range(80) r(i);
    """)
    assert links(db) == {"visits.site": "weather.site", "visits.day": "weather.day"}
    assert keys(db) == {"visits.id", "weather.site", "weather.day"}
    assert tails(db, "visits.site+day")[0] == ("visits/0", "weather/S0/2024-03-01")


def test_link_survives_beside_a_composite_link_through_both_its_ends():
    db = database("""
        CREATE TABLE country AS SELECT 'C' || i AS code, 'Town ' || i % 3 AS town
            FROM range(9) r(i);
        CREATE TABLE town AS SELECT 'Town ' || i // 9 AS name, 'C' || i % 9 AS country,
            i / 7 AS area FROM range(45) r(i);
        CREATE TABLE depot AS SELECT i AS id, 'Town ' || i % 5 AS town, 'C' || i % 9 AS country
            FROM range(60) r(i);
    """)
    assert tails(db, "depot.country")[0] == ("depot/0", "country/C0")
    assert tails(db, "depot.town+country")[0] == ("depot/0", "town/Town 0/C0")


@pytest.mark.parametrize("parent", ["INTEGER", "DOUBLE", "VARCHAR", "DECIMAL(9, 1)", "UTINYINT"])
@pytest.mark.parametrize(
    ("child", "orphan"), [("BIGINT", "-5000000000"), ("DOUBLE", "2.51"), ("VARCHAR", "'n/a'")]
)
def test_links_cross_types(parent, child, orphan):
    db = database(f"""
        CREATE TABLE pumps AS SELECT i::{parent} AS id FROM range(1, 9) r(i);
        CREATE TABLE faults AS SELECT i AS id, (i % 8 + 1)::{child} AS pump_id FROM range(16) r(i);
        INSERT INTO faults VALUES (99, {orphan});
    """)
    expected = sorted((f"faults/{i}", f"pumps/{i % 8 + 1}") for i in range(16))
    assert tails(db, "faults.pump_id") == expected


def test_row_order_does_not_matter():
    shuffled = f"{SITES} CREATE OR REPLACE TABLE towers AS FROM towers ORDER BY hash(id)"
    assert database(shuffled).describe().fetchall() == database(SITES).describe().fetchall()


def test_statements_override_discovery_and_each_other():
    db = database(SITES + "CREATE TABLE areas AS SELECT i AS n FROM range(9) r(i)")
    db.role("towers.height", "ignore")
    db.role("TOWERS.Zone", "number")
    assert described(db, "role")["towers.zone"] == "number"
    db.link("towers.zone", "areas.n")
    db.link("towers.site", None)
    assert links(db) == {"towers.zone": "areas.n"}
    roles = described(db, "role")
    assert [roles[f"towers.{c}"] for c in ("site", "zone", "height")] == [
        "category",
        "link",
        "ignore",
    ]
    db.link("towers.site", "sites.code")
    assert links(db) == {"towers.zone": "areas.n", "towers.site": "sites.code"}


def test_stated_composite_link_with_dots_and_spaces():
    db = database("""
        CREATE TABLE "a.b" AS FROM (VALUES (1, 1, 5), (1, 2, 5), (2, 1, 5)) v("x.1", "y 1", z);
        CREATE TABLE "c d" AS FROM (VALUES (1, 2), (1, 2)) v(p, q);
    """)
    db.link(["c d.p", "c d.q"], ["a.b.x.1", "a.b.y 1"])
    assert links(db) == {"c d.p": "a.b.x.1", "c d.q": "a.b.y 1"}
    assert {tail for _, tail in tails(db, "c d.p+q")} == {"a.b/1/2"}


def test_statements_that_no_longer_hold_are_passed_over():
    duck = duckdb.connect()
    duck.execute(SITES)
    db = semdb.connect(duck)
    db.link("towers.site", "sites.code")
    db.role("towers.zone", "number")
    duck.execute("ALTER TABLE towers DROP zone; INSERT INTO sites FROM sites")
    assert links(db) == {}
    assert "towers.zone" not in described(db, "role")


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("link", ("tower.site", "sites.code"), "Did you mean 'towers'"),
        ("link", ("towers.sight", "sites.code"), "'site'"),
        ("link", ("site", "sites.code"), "as in 'towers.site'"),
        ("link", ("towers.zone", "sites.crews"), "not unique"),
        ("link", ("towers.condition", "sites.code"), "no value in common"),
        ("link", ("towers.height", "sites.code"), "no value in common"),
        ("link", (["towers.site", "towers.zone"], "sites.code"), "as many columns"),
        ("link", ("sites.code", "sites.code"), "itself"),
        ("role", ("towers.condition", "number"), "VARCHAR"),
        ("role", ("towers.zone", "categorical"), "Did you mean 'category'"),
        ("role", ("towers.zone", "link"), "where towers.zone points"),
    ],
)
def test_wrong_statements_are_explained(method, arguments, message):
    db = database(SITES)
    with pytest.raises(semdb.Error, match=message):
        getattr(db, method)(*arguments)
    assert links(db) == {"towers.site": "sites.code"}


def test_triples():
    db = database("""
        CREATE TABLE crews AS FROM (VALUES (1, 'North', [1]), (2, NULL, [2])) v(id, name, kit);
        CREATE TABLE towers AS FROM (VALUES ('T1', 2), ('T2', NULL)) v(code, crew_id);
        CREATE TABLE visits AS FROM (VALUES ('T1', 1), ('T1', 2), ('T2', 1)) v(tower, crew_id);
    """)
    assert sorted(db.triples().fetchall()) == [
        ("crews/1", "crews.name", "North"),
        ("towers/T1", "towers.crew_id", "crews/2"),
        ("towers/T1", "visits", "crews/1"),
        ("towers/T1", "visits", "crews/2"),
        ("towers/T2", "visits", "crews/1"),
    ]


def test_keyless_rows_are_named_by_content():
    rows = ["('a b', 1.5)", "('c d', 1.5)"]
    script = "CREATE TABLE notes AS FROM (VALUES {}, {}) v(body, hours)"
    forward = tails(database(script.format(*rows)), "notes.body")
    assert forward == tails(database(script.format(*reversed(rows))), "notes.body")
    assert len({head for head, _ in forward}) == 2


@pytest.mark.parametrize("name", ["rownames", "obs", "X"])
def test_columns_that_only_count_rows_are_no_link(name):
    db = database(f"""
        CREATE TABLE cars AS SELECT i AS {name}, i % 7 AS gears FROM range(1, 40) r(i);
        CREATE TABLE trees AS SELECT i AS {name}, i % 9 AS girth FROM range(1, 90) r(i)""")
    assert links(db) == {}
