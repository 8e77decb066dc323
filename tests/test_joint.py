import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from gensim.models import KeyedVectors

import semdb
from semdb.demo.utility import STORY_TOWER, make
from semdb.joint import entities, matching

CAPITALS = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Russia": "Moscow"}
PLANTS = {
    "id": [f"P-{number:03}" for number in range(60)],
    "town": ["New York", "Leeds", "New_York"] * 20,
    "fuel": ["coal", "coal", "wind", "wind"] * 15,
}
FAULTS = {
    "amber": ["water dripping from the pipe", "a leaking valve", "the pump floods the floor"],
    "violet": ["a blown fuse", "sparks from the cable", "the socket has no power"],
}


def word_vectors(words, width=50):
    vectors = KeyedVectors(width)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), width)))
    return vectors


def names(result):
    return [row[0] for row in result.fetchall()]


@pytest.fixture(scope="module")
def demo():
    return semdb.connect(make(towers=400))


@pytest.fixture
def plants():
    return semdb.connect({"plants": pa.table(PLANTS)}, space=word_vectors(["coal", "wind", "gas"]))


def brute_force(vectors, head, tail):
    words = [word for word in vectors.index_to_key if word not in (head, tail)]
    unit = np.array([vectors.get_vector(word, norm=True) for word in (head, tail, *words)])
    unit = unit.astype(np.float16).astype(float)  # as the space keeps them
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    wanted, differences = unit[1] - unit[0], unit[None, 2:] - unit[2:, None]
    lengths = np.linalg.norm(differences, axis=2) * np.linalg.norm(wanted)
    cosines = differences @ wanted / (lengths + np.eye(len(words)))
    while cosines.max() > 1e-3:
        pair = np.array(np.unravel_index(cosines.argmax(), cosines.shape))
        yield words[pair[0]], words[pair[1]], pytest.approx(cosines.max(), abs=1e-5)
        cosines[pair], cosines[:, pair] = 0, 0


@pytest.mark.parametrize("tile", [7, 1000])
def test_similar_pairs_equal_brute_force(monkeypatch, tile):
    monkeypatch.setattr(matching, "HEADS_AT_ONCE", tile)
    monkeypatch.setattr(matching, "TAILS_AT_ONCE", tile + 4)
    vectors = word_vectors([f"w{number}" for number in range(151)], width=16)
    found = semdb.connect(space=vectors).similar_pairs("w0", "w1", k=500)
    assert found.columns == ["head", "tail", "similarity"]
    assert found.fetchall() == list(brute_force(vectors, "w0", "w1"))


def test_similar_pairs_search_the_databases_own_values():
    lands = {"land": [*CAPITALS, "China", "FRANCE"], "seat": [*CAPITALS.values(), "Beijing", None]}
    db = semdb.connect({"lands": pa.table(lands)})
    for among in (None, "lands", ["lands.land", "lands.seat"], ["lands.land", *CAPITALS.values()]):
        found = db.similar_pairs("china", "Beijing", among=among).fetchall()
        assert {head.title(): tail for head, tail, _ in found} == CAPITALS
        assert len(found) == len(CAPITALS)


def test_similar_pairs_fall_back_on_the_vocabulary(plants):
    words = ["coal", "wind", "gas", "oil", "sun"]
    db = semdb.connect({"plants": pa.table(PLANTS)}, space=word_vectors(words))
    assert db.similar_pairs("coal", "wind").fetchall() == []
    assert {*db.similar_pairs("coal", "oil").fetchall()[0][:2]} < {"wind", "gas", "sun"}


def test_a_tower_plus_location_is_london(demo):
    tower = demo.vector(STORY_TOWER)
    assert np.array_equal(tower, demo.vector(f"towers/{STORY_TOWER}"))
    found = demo.nearest(tower + demo.vector("Towers.Location"), k=3)
    assert found.columns == ["entity", "kind", "similarity"]
    assert found.fetchall()[0][:2] == ("London", "value")
    assert np.array_equal(demo.vector("London"), semdb.connect().vector("London", kind="word"))


def test_recorded_facts_come_back_from_the_exported_space(demo, tmp_path):
    demo.export_space(tmp_path / "space.bin")
    space = KeyedVectors.load_word2vec_format(tmp_path / "space.bin", binary=True)
    facts = demo.triples().df().query("relation in @space.index_to_key")
    assert {"towers.site", "towers.location", "inspections.tower"} < set(facts["relation"])
    points = space[facts["head"]] + space[facts["relation"]]
    found = np.array(space.index_to_key)[(points @ space.vectors.T).argmax(axis=1)]
    assert (found == facts["tail"].str.replace(" ", "_")).mean() >= 0.99
    assert space.most_similar([f"towers/{STORY_TOWER}", "towers.location"])[0][0] == "London"


def test_among_narrows_the_search(demo):
    ((site,),) = demo.sql("SELECT site FROM towers WHERE id = ?", [STORY_TOWER]).fetchall()
    point = demo.vector(STORY_TOWER) + demo.vector("towers.site")
    for among in ("sites", "towers.site", "sites.code", [site, "SITE-002", "rust"]):
        assert names(demo.nearest(point, 1, among=among)) == [f"sites/{site}"]
    assert names(demo.nearest("timber", 1, among="towers.material")) == ["wood"]
    assert names(demo.nearest("rust", among=["banana", "corrosion"])) == ["corrosion", "banana"]
    metals = pa.table({"metal": ["steel", None, "tin"]})
    for among in (metals, metals.to_pandas()["metal"], demo.sql("VALUES ('tin'), ('steel')")):
        assert names(demo.nearest("stainless", among=among)) == ["steel", "tin"]
    others = names(demo.nearest(STORY_TOWER, 1000, among="towers"))
    assert len(others) == 399
    assert f"towers/{STORY_TOWER}" not in others


def test_word_vectors_serve_even_for_values_they_lack(plants):
    for row, town, fuel in zip(*PLANTS.values(), strict=True):
        for relation, value in (("plants.town", town), ("plants.fuel", fuel)):
            assert names(plants.nearest(plants.vector(row) + plants.vector(relation), 1)) == [value]
    assert sorted(names(plants.nearest("coal", among="vocabulary"))) == ["gas", "wind"]


def test_the_space_follows_the_tables_and_leaves_out_predictions(tmp_path):
    path, space = tmp_path / "plants.duckdb", word_vectors(["coal", "wind"])
    plants = PLANTS | {"fuel": [None, *(["coal", "wind", "wind"] * 20)[1:]]}
    with semdb.connect(path, space=space) as db:
        db.load(pa.table(plants), "plants")
        before = db.vector("P-000")
        assert db.backfill("plants", "fuel", min_confidence=None).filled == 1
        assert np.array_equal(db.vector("P-000"), before)
        db.confirm()
        assert not np.array_equal(db.vector("P-000"), before)
        db.sql("UPDATE plants SET town = 'Leeds' WHERE id = 'P-000'")
        point = db.vector("P-000") + db.vector("plants.town")
        assert names(db.nearest(point, 1)) == ["Leeds"]
    with semdb.connect(path, space=space) as db, pytest.MonkeyPatch.context() as patch:
        patch.delattr(entities, "place")
        assert np.array_equal(db.vector("P-000") + db.vector("plants.town"), point)


def test_the_order_of_rows_does_not_matter(plants):
    backwards = {"plants": pa.table({name: cells[::-1] for name, cells in PLANTS.items()})}
    other = semdb.connect(backwards, space=word_vectors(["coal", "wind", "gas"]))
    assert np.array_equal(other.vector("P-007"), plants.vector("P-007"))


def test_a_link_within_a_table_finds_the_parent_next_to_the_row():
    db = semdb.connect(space=word_vectors(["coal"], width=300))
    db.sql("CREATE TABLE staff AS SELECT range AS id, range // 3 AS boss FROM range(1, 60)")
    db.link("staff.boss", "staff.id")
    points = {row: db.vector(row) + db.vector("staff.boss") for row in range(3, 60)}
    near = {row: names(db.nearest(point, 2, among="staff")) for row, point in points.items()}
    assert np.mean([f"staff/{row // 3}" in found for row, found in near.items()]) > 0.9


def test_ambiguous_names_are_refused(plants):
    plants.sql("CREATE TABLE a (id TEXT PRIMARY KEY); INSERT INTO a VALUES ('coal'), ('x')")
    plants.sql("CREATE TABLE b (name TEXT PRIMARY KEY); INSERT INTO b VALUES ('x'), ('y')")
    with pytest.raises(semdb.Error, match=r"'a/x'.*'b/x'"):
        plants.vector("x")
    with pytest.raises(semdb.Error, match=r"value 'coal'.*row 'a/coal'.*kind="):
        plants.vector("coal")
    assert np.array_equal(plants.vector("coal", kind="row"), plants.vector("a/coal"))
    assert np.array_equal(plants.vector("coal", kind="value"), plants.vector("coal", kind="word"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda db: db.vector("plants.feul"), "Did you mean 'fuel'"),
        (lambda db: db.vector("plants.id"), "has no vector"),
        (lambda db: db.vector("plants/P-999"), "no row"),
        (lambda db: db.vector("zebra"), "knows no word"),
        (lambda db: db.vector(None), "NoneType"),
        (lambda db: db.nearest([1.0, 2.0]), "50 finite numbers"),
        (lambda db: db.nearest(np.zeros(50)), "not all zero"),
        (lambda db: db.nearest("coal", k=0), "from 1 up"),
        (lambda db: db.nearest("coal", among="plant"), "Did you mean 'plants'"),
        (lambda db: db.similar_pairs("coal", "Coal"), "two different words"),
        (lambda db: db.similar_pairs("coal", "zebra"), "knows no word"),
        (lambda db: db.similar_pairs("coal", "wind", among=3), "as a list"),
        (lambda db: db.tune(), "no encoder to tune"),
    ],
)
def test_mistakes_are_named(plants, call, message):
    with pytest.raises(semdb.Error, match=message):
        call(plants)


def test_too_many_rows_are_refused(plants):
    plants.sql("CREATE TABLE many AS SELECT range AS id FROM range(250001)")
    with pytest.raises(semdb.Error, match="at most 250,000 rows"):
        plants.vector("P-001")


def test_export_keeps_keys_apart_and_files_safe(plants, tmp_path):
    path = tmp_path / "space.txt"
    plants.export_space(path)
    space = KeyedVectors.load_word2vec_format(path)
    assert len(space) == 60 + 5 + 2
    assert space["New_York"] == pytest.approx(plants.vector("New_York"), abs=1e-3)
    assert space["New_York#2"] == pytest.approx(plants.vector("New York"), abs=1e-3)
    with pytest.raises(semdb.Error, match="overwrite=True"):
        plants.export_space(path)
    with pytest.raises(semdb.Error, match="Cannot write"):
        plants.export_space(tmp_path / "missing" / "space.txt")
    written = path.read_bytes()
    plants.export_space(path, overwrite=True)
    assert path.read_bytes() == written
    assert list(tmp_path.iterdir()) == [path]


def faults(shuffled=False):
    rows = [(note, crew) for crew, notes in FAULTS.items() for note in notes] * 40
    notes, crews = zip(*rows, strict=True)
    crews = np.random.default_rng(0).permutation(crews) if shuffled else crews
    return pa.table({"id": range(len(rows)), "note": notes, "crew": crews})


def test_a_tuning_that_helps_is_kept_until_forgotten(tmp_path):
    path = tmp_path / "faults.duckdb"
    with semdb.connect(path) as db:
        db.load(faults(), "faults")
        db.role("faults.note", "text")
        pretrained = db.vector("amber")
        report = db.tune(steps=30)
        assert report.kept
        assert report.before < 0.8 < report.after
        tuned = db.vector("amber")
        assert tuned @ pretrained < 0.999
        assert np.array_equal(tuned, db.vector("amber", kind="word"))
        unseen = semdb.connect(store=path.with_suffix(".semdb.h5"))

    code = "import semdb, sys; print(*semdb.connect(sys.argv[1]).vector('drip', kind='word'))"
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    later = np.array(printed.split(), np.float32)
    assert np.array_equal(later, unseen.vector("drip", kind="word"))
    assert later @ semdb.connect().vector("drip", kind="word") < 0.999

    with semdb.connect(path) as db:
        assert np.array_equal(db.vector("amber"), tuned)
        db.forget()
        assert db.vector("amber") == pytest.approx(pretrained, abs=5e-3)


def test_a_tuning_on_noise_is_dropped():
    db = semdb.connect({"faults": faults(shuffled=True)})
    before = db.vector("amber")
    report = db.tune(steps=10)
    assert not report.kept
    assert "Not kept" in repr(report)
    assert np.array_equal(db.vector("amber"), before)


def test_tuning_needs_facts():
    for source in (None, {"faults": faults()[:12]}):
        with pytest.raises(semdb.Error, match="too little to tune on"):
            semdb.connect(source).tune()
