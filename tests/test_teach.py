import logging
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from gensim.models import KeyedVectors

import semdb
from semdb.relations import taught
from semdb.relations.taught.given import Given
from semdb.relations.taught.wording import Wording
from semdb.space import DEFAULT_LANGUAGE_MODEL, hub
from semdb.space.language import language_model

KINDS = {
    "sparrow": "bird", "eagle": "bird", "owl": "bird", "pigeon": "bird",
    "salmon": "fish", "tuna": "fish", "cod": "fish", "herring": "fish",
    "oak": "tree", "birch": "tree", "maple": "tree", "willow": "tree",
}  # fmt: skip
CAPITALS = {
    "France": "Paris", "Japan": "Tokyo", "Egypt": "Cairo", "Italy": "Rome",
    "Russia": "Moscow", "Kenya": "Nairobi", "Cuba": "Havana", "Austria": "Vienna",
}  # fmt: skip


@pytest.fixture
def db():
    with semdb.connect(language_model=None) as db:
        yield db


def values(relation, *heads):
    return relation.predict(list(heads)).arrow()["value"].to_pylist()


def in_full(db, name, heads, hints=None, **options):
    with db._workspace.library.connection.reading():
        return taught.relation(db._workspace.library, name).predict(
            pa.array(heads), hints, **options
        )


def names(db):
    with db._workspace.library.connection.reading():
        return taught.names(db._workspace.library.connection)


def test_examples_teach_categories(db):
    result = db.teach("kind", KINDS).predict(["trout", "Eagle ", None, "pine", "trout"])
    assert result.columns == ["head", "value", "confidence", "evidence"]
    trout, eagle, empty, pine, again = result.fetchall()
    assert (trout[1], pine[1]) == ("fish", "tree")
    assert 0.5 < trout[2] < 0.93
    assert trout == again
    assert eagle == ("Eagle ", "bird", 1, "given as an example")
    assert empty == (None, None, None, "the head is empty")
    assert result.predicted["value"].tolist() == [True, False, False, True, True]


def test_a_label_needs_no_example(db):
    relation = db.teach("kind", KINDS, labels=["bird", "fish", "tree", "vehicle"])
    assert values(relation, "truck", "hawk") == ["vehicle", "bird"]
    [truck] = in_full(db, "kind", ["truck"]).to_pylist()
    assert (truck["candidates"][0], truck["chances"][0]) == ("vehicle", truck["confidence"])
    assert sum(truck["chances"]) == pytest.approx(1, abs=0.01)


def test_labels_alone_give_answers_without_confidence():
    with semdb.connect() as db:
        relation = db.teach("trade", labels=["electrical", "hydraulic", "structural"])
        found = relation.predict(["blown fuse", "oil leaks from the pump", "cracked steel beam"])
        with pytest.raises(semdb.Error, match="no vector"):
            _ = relation.vector
    assert [row[1:3] for row in found] == [
        ("electrical", None),
        ("hydraulic", None),
        ("structural", None),
    ]
    assert found.predicted["value"].all()


def test_the_language_model_writes_new_answers_whatever_else_is_asked():
    pairs = {"Hamlet": "William Shakespeare", "Emma": "Jane Austen", "Ulysses": "James Joyce"}
    pairs |= {"The Hobbit": "J. R. R. Tolkien", "Dracula": "Bram Stoker"}
    heads = ["Oliver Twist", "Animal Farm", "Frankenstein", "War and Peace", "Moby Dick"]
    with semdb.connect() as db, semdb.connect() as other:
        together = db.teach("author", pairs).predict(heads).fetchall()
        alone = other.teach("author", dict(reversed(pairs.items()))).predict(heads[1]).fetchall()
    assert [row[1] for row in together[:2]] == ["Charles Dickens", "George Orwell"]
    assert "language model" in together[0][3]
    assert alone == together[1:2]


def test_the_vocabulary_gives_new_answers_in_the_style_of_the_examples():
    with semdb.connect(world=False, language_model=None) as db:
        assert values(db.teach("seat", CAPITALS), "Greece", "Thailand") == ["Athens", "Bangkok"]


def test_word_vectors_follow_the_relation_vector():
    words = [*CAPITALS, "Peru", *CAPITALS.values(), "Lima"]
    lands, is_capital = np.tile(np.eye(9), (2, 1)), np.repeat(np.eye(2), 9, axis=0)
    vectors = KeyedVectors(11)
    vectors.add_vectors(words, np.hstack([lands, is_capital]))
    with semdb.connect(space=vectors, world=False, language_model=None) as db:
        relation = db.teach("seat", CAPITALS)
        peru, unknown = relation.predict(["Peru", "Atlantis"]).fetchall()
        assert relation.vector == pytest.approx([0] * 9 + [-(0.5**0.5), 0.5**0.5], abs=1e-3)
    assert peru[1] == "Lima"
    assert unknown == ("Atlantis", None, None, "the space knows none of its words")


def test_a_world_fact_that_explains_the_examples_is_heard(db):
    [(_, value, confidence, evidence)] = db.teach("seat", CAPITALS).predict("Burkina Faso")
    assert (value, confidence) == ("Ouagadougou", pytest.approx(0.9, abs=0.05))
    assert "GeoNames" in evidence


def test_a_fact_is_put_in_the_words_of_the_examples_or_labels(db):
    desks = {"Lyon": "A", "Nantes": "A", "Lille": "A", "Osaka": "B", "Kyoto": "B", "Sapporo": "B"}
    desks |= {"Munich": "C", "Hamburg": "C", "Cologne": "C"}
    assert values(db.teach("desk", desks), "Quimper", "Matsue", "Passau") == ["A", "B", "C"]
    weather = db.teach("sky", labels=["rainy", "dry", "cold"])
    assert values(weather, "Glasgow", "Riyadh", "Yakutsk") == ["rainy", "dry", "cold"]


def test_the_rest_of_the_row_settles_which_place_is_meant(db):
    towns = {"Leeds": "United Kingdom", "Toronto": "Canada", "Lyon": "France", "Osaka": "Japan"}
    db.teach("land", towns | {"Munich": "Germany", "Turin": "Italy"})
    hints = pa.table({"id": ["a", "b", "c"], "area": ["Ontario", "England", None]})
    found = in_full(db, "land", ["London"] * 3, hints)["value"].to_pylist()
    assert found == ["Canada", "United Kingdom", "United Kingdom"]


def test_numbers_come_with_a_range(db):
    north = {"Oslo": 59.9, "Cairo": 30.0, "Lima": -12.0, "Nairobi": -1.3, "Sydney": -33.9}
    relation = db.teach("north", north | {"Madrid": 40.4, "Tokyo": 35.7, "Lagos": 6.5})
    assert values(relation, "Helsinki") == [pytest.approx(60.2, abs=1)]
    helsinki, oslo, blank = in_full(db, "north", ["Helsinki", "Oslo", ""]).to_pylist()
    assert helsinki["low"] <= helsinki["value"] <= helsinki["high"] < 65
    assert helsinki["confidence"] > 0.8
    assert (oslo["low"], oslo["value"], oslo["confidence"]) == (59.9, 59.9, 1)
    assert blank["value"] is None


def test_answers_keep_their_type(db):
    sizes = {f"{volts} kV line": volts * 2 for volts in (11, 33, 66, 132, 275)}
    assert values(db.teach("gap", sizes), "400 kV line") == [800]
    flies = db.teach("flies", {name: kind == "bird" for name, kind in KINDS.items()})
    assert values(flies, "hawk", "trout") == [True, False]
    legs = {name: 2 * (kind == "bird") for name, kind in KINDS.items()}
    assert values(db.teach("legs", legs, labels=[0, 2]), "hawk") == [2]


def test_examples_that_teach_nothing_give_little_confidence(db):
    pairs = {f"item {n}": "abcd"[n * n % 7 % 4] + "x" for n in range(3, 300, 9)}
    found = db.teach("noise", pairs).predict([f"item {n}" for n in range(500, 530)]).df()
    assert found["confidence"].mean() < 0.6


def test_two_pairs_are_enough_where_their_words_spell_a_fact(db):
    relation = db.teach("exposure", {"Aberdeen": "coastal", "Leeds": "inland"})
    assert values(relation, "Brighton", "Madrid", "Bergen") == ["coastal", "inland", "coastal"]
    relation = db.teach("exposure", labels=["seaside", "interior"])
    assert values(relation, "Hull", "Reading") == ["seaside", "interior"]


def test_a_few_different_answers_bring_the_advice_to_list_them(db, caplog):
    db.teach("urgency", {"a fire": "urgent", "some paint": "routine"}).predict("smoke")
    assert "list them as labels" in caplog.text


def test_categories_follow_a_number_of_the_place_or_in_the_head(db):
    large = ["India", "Brazil", "Nigeria", "Japan", "Mexico", "Germany"]
    small = ["Nepal", "Uruguay", "Togo", "Brunei", "Belize", "Malta"]
    relation = db.teach("tier", dict.fromkeys(large, "A") | dict.fromkeys(small, "B"))
    assert values(relation, "Indonesia", "Fiji", "Ethiopia", "Djibouti") == ["A", "B", "A", "B"]
    bands = {f"{volts:,} V": "AB"[volts > 1000] for volts in (110, 230, 400, 690, 3300, 11000)}
    bands |= {"33,000 V": "B", "6,600 V": "B"}
    assert values(db.teach("band", bands), "330 V", "23,000 V") == ["A", "B"]


def test_a_head_unlike_the_examples_gets_little_confidence(db):
    found = db.teach("kind", KINDS).predict(["trout", "invoice 2291", "n/a"]).fetchall()
    assert found[0][2] > 0.6 > 0.3 > found[1][2]
    assert "unlike the examples" in found[1][3]
    assert found[2] == ("n/a", None, None, "the head is empty")


def test_a_line_is_believed_only_for_its_unit_and_near_its_examples(db):
    relation = db.teach(
        "gap", {f"{volts} kV": volts * 2.0 for volts in (0.4, 11, 33, 66, 132, 275)}
    )
    found = relation.predict(["bay 7 at 220 kV", ".5 kV", "1,100 kV", "400 V", "spare"]).df()
    assert list(found["value"][:3]) == pytest.approx([440, 1, 2200])
    assert list(found["confidence"] > 0.5) == [True, True, False, False, False]
    odd = relation.predict(["1,5 kV", "33-66 kV", "2 x 11 kV", "1/2 kV"]).df()
    assert odd["confidence"].max() < 0.5
    power = db.teach("watts", {f"{n} MW": n * 1e6 for n in (1, 2, 5, 8, 10)})
    assert list(power.predict(["3 MW", "3 mW"]).df()["confidence"] > 0.5) == [True, False]
    huge = db.teach("huge", {n: n * 10**15 for n in range(1, 5)})
    assert values(huge, np.int64(10**14)) == [None]


def test_one_outlier_does_not_carry_every_estimate(db):
    masses = dict(zip(KINDS, [5, 7, 6, 9, 4, 5000, 8, 6, 7, 5, 9, 6], strict=True))
    assert 4 < values(db.teach("mass", masses), "trout")[0] < 10


@pytest.mark.parametrize("tail", ["metal", True, 5])
def test_examples_of_one_answer_measure_no_confidence(db, caplog, tail):
    relation = db.teach("kind", dict.fromkeys(["iron", "copper", "zinc", "tin"], tail))
    assert relation.predict("glass").fetchall()[0][2] is None
    assert "have one answer" in caplog.text


def test_a_single_pair_has_no_confidence(db):
    [(_, value, confidence, _)] = db.teach("size", {"lorry": 12.5}).predict("van")
    assert (value, confidence) == (12.5, None)
    [(_, value, confidence, _)] = db.teach(
        "kind", {"oak": "tree"}, labels=["tree", "fish"]
    ).predict("cod")
    assert (value, confidence) == ("fish", None)


@pytest.mark.parametrize(
    "form", [dict, list, pd.DataFrame, pl.DataFrame, pa.table, "series", "result"]
)
def test_pairs_come_in_many_forms_and_gaps_are_no_examples(db, form):
    columns = {"name": ["oak", "cod", "elm"], "kind": ["tree", "fish", None]}
    if form == "result":
        pairs = db.sql("FROM (VALUES ('oak', 'tree'), ('cod', 'fish'), ('elm', NULL))")
    elif form == "series":
        pairs = pd.Series(columns["kind"], columns["name"])
    else:
        pairs = form(zip(*columns.values(), strict=True) if form in (dict, list) else columns)
    found = db.teach("kind", pairs).predict(pd.Series(["oak", "cod", "elm"]))
    assert [row[1] for row in found] == ["tree", "fish", "tree"]
    assert found.predicted["value"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("name", "pairs", "labels", "message"),
    [
        ("r", [("oak", "tree"), ("Oak", "fish")], None, "'Oak' is given both 'tree' and 'fish'"),
        ("r", None, None, "nothing to learn from"),
        ("r", [("oak", None)], None, "nothing to learn from"),
        ("r", {"oak": "tre"}, ["tree", "fish"], "not among the labels.*Did you mean 'tree'"),
        ("r", None, ["tree"], "at least two"),
        ("r", None, {"T": "tree", "F": "fish"}, "not a dict"),
        ("r", {"oak": 1e308}, None, "Scale the numbers down"),
        ("r", None, "tree", "labels as a list"),
        ("r", ["oak", "tree"], None, "not a pair: 'oak'"),
        ("r", {"oak": ["tree", "wood"]}, None, "one text or number"),
        ("r", pa.table({"a": [1], "b": [2], "c": [3]}), None, "This table has 3"),
        ("Height", KINDS, None, "towers has a column called 'height'"),
        ("", KINDS, None, "needs a name"),
    ],
)
def test_bad_input_says_why(db, name, pairs, labels, message):
    db.sql("CREATE TABLE towers (height INTEGER)")
    with pytest.raises(semdb.Error, match=message):
        db.teach(name, pairs, labels=labels)
    assert names(db) == []


def test_teaching_again_replaces_and_dropping_removes(db):
    relation = db.teach("kind", KINDS)
    assert values(relation, "trout") == ["fish"]
    db.teach("KIND", {name: kind.upper() for name, kind in KINDS.items()})
    assert (values(relation, "trout"), names(db)) == (["FISH"], ["KIND"])
    with db._workspace.library.connection.writing():
        taught.drop(db._workspace.library.connection, "kind")
    with pytest.raises(semdb.Error, match="no taught relation 'kind'"):
        relation.predict("trout")


def test_predictions_do_not_become_examples(db):
    guesses = db.teach("kind", KINDS).predict(["oak", "cod", "trout"])
    pairs = semdb.Result(guesses.arrow().select([0, 1]), _marks=guesses._marks)
    assert db.teach("again", pairs).predict("trout").predicted["value"].all()


def test_suggestions_are_the_heads_that_no_example_covers(db):
    heads = ["trout", "oak", "hammer", "hawk", "hammer", "claw hammer", None]
    suggested = [row[0] for row in db.teach("kind", KINDS).suggest(heads, k=2)]
    assert suggested[0] in ("hammer", "claw hammer")
    assert len(set(suggested) - {"oak", None}) == 2


def test_a_new_process_answers_without_any_model(tmp_path):
    path = tmp_path / "zoo.duckdb"
    with semdb.connect(path) as db:
        first = db.teach("kind", KINDS).predict("trout").fetchall()
    code = f"""import sys, semdb
from semdb.teaching import Relation
with semdb.connect({str(path)!r}) as db:
    assert Relation(db._workspace.library, "kind").predict("trout").fetchall() == {first!r}
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
    with semdb.connect(path) as db:
        assert in_full(db, "kind", ["hawk"])["value"].to_pylist() == ["bird"]


@pytest.mark.parametrize("pairs", [CAPITALS, dict(zip(CAPITALS, range(8), strict=True))])
def test_a_stored_model_answers_as_a_fresh_one(tmp_path, db, pairs):
    with semdb.connect(tmp_path / "a.duckdb", language_model=None) as kept:
        kept.teach("r", pairs).predict("Peru")
    db.teach("r", pairs)
    with semdb.connect(tmp_path / "a.duckdb", language_model=None) as kept:
        assert in_full(kept, "r", ["Chile"]) == in_full(db, "r", ["Chile"])


def test_only_the_default_language_model_may_be_missing(monkeypatch, caplog, tmp_path):
    with semdb.connect(language_model=str(tmp_path / "none")) as db:
        relation = db.teach("kind", KINDS)
        with pytest.raises(semdb.Error, match=r"language model.*no such file"):
            relation.predict("trout")

    def without_the_default(name, owner="", find=hub.folder_of):
        return find(name if owner else str(tmp_path / "none"), owner)

    monkeypatch.setattr(hub, "folder_of", without_the_default)
    with semdb.connect() as db, caplog.at_level(logging.WARNING, "semdb"):
        found = [values(db.teach(name, KINDS), "trout") for name in ("one", "two")]
    language_model.cache_clear()
    assert found == [["fish"], ["fish"]]
    assert len(caplog.messages) == 1


def test_the_name_words_the_examples_only_if_it_fits_them():
    model, pairs = language_model(DEFAULT_LANGUAGE_MODEL).decoder, list(CAPITALS.items())
    assert Wording.best(model, pairs[:4], pairs[4:], "r1").before == "The capital of"
    pairs = [("hot", "cold"), ("begin", "end"), ("rich", "poor"), ("heavy", "light")]
    assert Wording.best(model, pairs[:1], pairs[1:], "opposite").before == "The opposite of"
    pairs = [("hot", "cold"), ("up", "down"), ("wet", "dry"), ("fast", "slow")]
    assert Wording.best(model, pairs[:2], pairs[2:], "r1") == Wording()
    names = ["drug_class", "DrugClass", "DRUG  class"]
    assert {Given([], [], [], "VARCHAR", name).noun for name in names} == {"drug class"}
