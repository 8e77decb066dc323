"""Facts from free text, through the public calls."""

import logging
import random
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semdb
from semdb.demo.utility import lesson, make
from semdb.extraction import reader

ENTITIES = ["new coating", "corrosion", "salt", "damper", "vibration", "downtime", "grease"]
EXAMPLES = lesson()["examples"]
CUT, RAISED = ("new coating", "decrease", "corrosion"), ("salt", "increase", "corrosion")
READINGS = {
    "The new coating reduced corrosion.": [CUT],
    "Corrosion was reduced by the new coating.": [CUT],
    "Corrosion reduced the new coating.": [("corrosion", "decrease", "new coating")],
    "Corrosion fell by 30% after the new coating was applied.": [CUT],
    "After the new coating, corrosion went down.": [CUT],
    "The new coating led to a marked drop in corrosion.": [CUT],
    "The NEW COATING (batch 7) has clearly slowed corrosion.": [CUT],
    "We saw a reduction in corrosion with the new coating.": [CUT],
    "The new coating prevented an increase in corrosion.": [CUT],
    "The new coating not only looks good but also cuts corrosion.": [CUT],
    "In May the new coating reduced corrosion.": [CUT],
    "More corrosion because of salt.": [RAISED],
    "Salt caused the corrosion to drop.": [("salt", "decrease", "corrosion")],
    "Grease on the damper reduced vibration.": [("grease", "decrease", "vibration")],
    "Less salt reduced corrosion.": [RAISED],
    "Apply the new coating to reduce corrosion.": [],
    "Corrosion rose and downtime fell.": [],
    "Salt-induced corrosion on the north leg.": [RAISED],
    "The new coating did not reduce corrosion.": [],
    "The new coating didn't reduce corrosion or increase downtime.": [],
    "Corrosion was not reduced by the new coating.": [],
    "The new coating failed to stop corrosion.": [],
    "No reduction in corrosion after the new coating.": [],
    "There is no evidence that salt increased corrosion.": [],
    "Neither grease nor the new coating reduced corrosion.": [],
    "The new coating may reduce corrosion.": [],
    "Did the new coating reduce corrosion?": [],
    "Checked the new coating for corrosion.": [],
    "The new coating reduced corrosion but not vibration.": [CUT],
    "The new coating, but not grease, reduced corrosion.": [CUT],
    "Grease did not help, but the new coating reduced corrosion.": [CUT],
    "The new coating reduced corrosion and downtime.": [CUT, (*CUT[:2], "downtime")],
    "The new coating reduced corrosion and salt increased downtime.": [
        CUT,
        ("salt", "increase", "downtime"),
    ],
    "The new coating reduced corrosion but increased downtime.": [
        CUT,
        ("new coating", "increase", "downtime"),
    ],
    "Corrosion rose after the grease was removed.": [("grease", "decrease", "corrosion")],
    "Vibration increased when the grease ran out.": [("grease", "decrease", "vibration")],
    "After the salt was reduced, corrosion fell.": [RAISED],
    "Insufficient grease caused vibration.": [("grease", "decrease", "vibration")],
    "It is a myth that salt reduces corrosion.": [],
    "The maker claims that grease cuts downtime.": [],
    "Nobody has shown that grease cuts downtime.": [],
    "A shortage of grease increased vibration.": [("grease", "decrease", "vibration")],
    "Damper failure increased vibration.": [("damper", "decrease", "vibration")],
    "A broken damper caused vibration.": [("damper", "decrease", "vibration")],
    "Corrosion was reduced by removing the salt.": [RAISED],
    "Corrosion rose as salt increased.": [RAISED],
    "The new coating reduced corrosion more than grease.": [CUT],
    "Disabling the damper raised vibration.": [("damper", "decrease", "vibration")],
    "Corrosion rose in spite of the grease.": [],
    "Downtime fell once the vibration ended.": [("vibration", "increase", "downtime")],
    "Salt probably caused the corrosion.": [],
    "Salt almost caused corrosion.": [],
    "Salt didnt increase corrosion.": [],
    "There is little evidence that salt increases corrosion.": [],
    "Salt increased corrosion (not confirmed).": [],
    "Salt increased corrosion, but not significantly.": [],
    "Salt increased corrosion in none of the bays.": [],
    "Corrosion caused by salt ruled out.": [],
    "Check that the damper reduces vibration.": [],
    "Does the damper reduce vibration": [],
    "Dampers arrived. Vibration fell.": [],
}


def notes(*texts, **columns):
    return semdb.connect({"notes": pa.table({"note": pa.array(texts, pa.string()), **columns})})


def extract(db, examples=EXAMPLES, **options):
    return db.extract("notes", "note", examples, **{"entities": ENTITIES, **options})


def triples(result):
    return [row[:3] for row in result]


@pytest.mark.parametrize("examples", [EXAMPLES, EXAMPLES[:8] + EXAMPLES[:3], None])
def test_negation_and_direction_are_respected(examples):
    found = {sentence: [] for sentence in READINGS}
    for row in extract(notes(*READINGS), examples):
        found[row[5]].append(row[:3])
    assert found == READINGS


def test_confidence_is_bounded_by_the_examples_or_null():
    db = notes("The new coating reduced corrosion.")
    assert 0.8 < extract(db).df()["confidence"][0] <= 13 / 14
    for few in (None, EXAMPLES[:9]):
        result = extract(db, few)
        assert result.arrow()["confidence"].to_pylist() == [None]
        assert result.predicted["relation"].all()


def test_a_long_sentence_is_less_sure_and_picked_examples_do_not_raise_confidence():
    rest = " on the north span, going by last week's survey from the second crew of the depot"
    db = notes("Salt raised corrosion.", f"Salt raised corrosion{rest}.", "Salt near corrosion.")
    short, long = extract(db).df()["confidence"]
    assert short > long + 0.02
    facts = [(f"Salt raised corrosion {n}.", *RAISED[::2], "increase") for n in range(60)]
    assert triples(extract(db, facts)) == [RAISED] * 2


def test_a_sign_that_may_be_the_other_is_less_sure():
    db = notes(
        "Adding salt raised corrosion.",
        "Salt worsened corrosion.",
        "Salt reduces corrosion resistance.",
        "Banning salt reduced corrosion.",
        "Corrosion fell after the salt was banned.",
    )
    assert list(extract(db).df()["confidence"] > 0.85) == [True, False, False, False, False]


def test_given_pairs_are_facts_if_all_the_examples_are():
    sentence = "The salt by gate x{} fed the yard, but not the corrosion.".format
    examples = [(sentence(n), "salt", "corrosion", "event") for n in range(100)]
    pairs = pa.table({"sentence": [sentence(100)], "head": ["salt"], "tail": ["corrosion"]})
    found = extract(notes(sentence(100)), examples, entities=pairs)
    assert found.df()["confidence"][0] > 0.9


def test_plurals_name_their_singulars():
    db = notes("Patches caused two crashes.", "Batteries cut losses.", "The caches raised taxes.")
    found = extract(db, entities=["patch", "crash", "battery", "loss", "cache", "tax"])
    assert [row[:3:2] for row in found] == [
        ("patch", "crash"),
        ("battery", "loss"),
        ("cache", "tax"),
    ]


def test_labels_of_ones_own():
    parts = ["pump", "motor", "valve", "fan", "filter"]
    examples = [
        ("The motor drives the pump.", "motor", "pump", "drives"),
        ("The fan is driven by the motor.", "motor", "fan", "drives"),
        ("The valve replaced the filter.", "valve", "filter", "replaces"),
        ("The pump stands beside the fan.", "pump", "fan", "other"),
    ]
    db = notes(
        "The old pump was replaced by a fan.",
        "The pump has not replaced the fan.",
        "A motor now drives the valve.",
        "The filter substituted the motor.",
        "Painted the valve and the pump.",
        "The motor reduced the fan.",
    )
    assert triples(extract(db, examples, entities=parts)) == [
        ("fan", "replaces", "pump"),
        ("motor", "drives", "valve"),
        ("filter", "replaces", "motor"),
    ]
    with pytest.raises(semdb.Error, match=r"labelled 'increase' and 'decrease'.*'drives'"):
        db.contradictions()


def test_labelling_a_wording_labels_its_sentences():
    db = notes(
        "Grease sorted out the vibration.",
        "Finally the damper sorted out vibration on the span.",
        "The new coating sorted out corrosion.",
        "Downtime was cut by grease.",
        "Vibration was cut by the damper.",
        "Salt improved corrosion.",
    )
    found = db.wordings("notes", "note", entities=ENTITIES).df()
    assert found[["wording", "pairs"]].values.tolist() == [
        ["HEAD sorted out TAIL", 3],
        ["TAIL was cut by HEAD", 2],
        ["HEAD improved TAIL", 1],
    ]
    found["label"] = ["Decrease", None, "other"]
    assert list(extract(db, found).df()["relation"]) == ["decrease"] * 5


def test_entities_are_by_default_the_databases_values():
    db = notes("Zinc sprays reduced white rust.", "No salt.", product=["Zinc spray", "Wax"])
    db.load(
        pa.table({"fault": ["white rust", "rust", "no", "sprays reduced white rust"]}), "faults"
    )
    expected = [("Zinc spray", "decrease", "white rust")]
    assert triples(extract(db, entities=None)) == expected
    assert triples(extract(db, entities=["notes.product", "faults.fault"])) == expected
    aliases = {"zinc spray": "zinc", "white rust": "rust"}
    assert triples(extract(db, entities=aliases)) == [("zinc", "decrease", "rust")]


def test_spans_say_where_the_entities_are():
    text = "Zn cut rust. Rust grew."
    db = notes(text)
    spans = pl.DataFrame({"sentence": [text] * 2, "start": [0, 7], "end": [2, 11]})
    assert triples(extract(db, entities=spans)) == [("Zn", "decrease", "rust")]
    pairs = pd.DataFrame({"sentence": [text], "head": ["rust"], "tail": ["Zn"]})
    assert triples(extract(db, entities=pairs)) == []


def contexts(result):
    return [(row[1], row[3]) for row in result]


def test_context_comes_from_the_clause_or_from_before():
    db = notes(
        "Salt increased corrosion at coastal sites in winter, but salt reduced corrosion inland.",
        "Inland patrol. All quiet. Grease reduced vibration. Coastal sites are next.",
        "Grease increased downtime.",
    )
    assert contexts(extract(db, context=["coastal", "inland", "winter"])) == [
        ("increase", "coastal"),
        ("increase", "winter"),
        ("decrease", "inland"),
        ("decrease", "inland"),
        ("increase", None),
    ]


def test_an_and_between_verbs_parts_their_contexts():
    db = notes(
        "Grease cut vibration in summer and raised vibration in winter.",
        "In winter salt cut downtime, and in summer salt raised downtime.",
        "Salt raised corrosion in summer and winter.",
    )
    assert contexts(extract(db, context=["summer", "winter"])) == [
        *[("decrease", "summer"), ("increase", "winter")],
        *[("decrease", "winter"), ("increase", "summer")],
        *[("increase", "summer"), ("increase", "winter")],
    ]
    assert list(db.contradictions().df()["explained"]) == [True, True]


def test_an_exception_is_no_context():
    ends = ["except in winter", "inland, but not in winter", "at non-coastal sites"]
    db = notes(*(f"Salt raised corrosion {end}." for end in ends))
    found = extract(db, context=["coastal", "inland", "winter"])
    assert [context for _, context in contexts(found)] == [None, "inland", None]


def test_context_comes_from_the_row_unless_the_sentence_names_another():
    texts = "Salt raised corrosion.", "At Leeds, salt cut corrosion.", "Salt raised downtime."
    result = extract(notes(*texts, site=["Leeds", "Hull", None]), context="site")
    assert contexts(result) == [("increase", "Leeds"), ("decrease", "Leeds"), ("increase", None)]
    assert list(result.predicted["context"]) == [False, True, False]


def test_examples_teach_where_context_lies():
    """In these reports, it is the place named afterwards."""
    rng, places, texts, examples = random.Random(0), ["Leeds", "Hull", "York", "Bath"], [], []
    for number in range(60):
        before, after = rng.sample(places, 2)
        sentence = f"Salt raised corrosion by {number}%."
        texts += [f"Drove from {before}.", sentence, f"Signed at {after}."]
        row = {"sentence": sentence, "head": "salt", "tail": "corrosion", "label": "increase"}
        examples.append(row | {"context": after})
    db = notes(*texts, report=[line // 3 for line in range(len(texts))])
    found = extract(db, examples[:50], context=places, document="report").df()
    assert list(found["context"]) == [example["context"] for example in examples]
    assert found["context_confidence"].between(0.7, 0.99).all()


def test_contradictions_say_whether_context_explains_them():
    db = notes(
        "Salt raised corrosion inland.",
        "Salt cut corrosion on the coast.",
        "Grease raised vibration inland in winter.",
        "Grease cut vibration inland.",
        "Dampers raised downtime inland.",
        "Dampers cut downtime.",
        "Corrosion raised downtime.",
        "Downtime cut corrosion.",
    )
    with pytest.raises(semdb.Error, match="no facts to compare"):
        db.contradictions()
    extract(db, context=["inland", "coast", "winter"])
    assert [row[:5] for row in db.contradictions()] == [
        ("grease", "vibration", False, "inland, winter", "inland"),
        ("damper", "downtime", None, "inland", None),
        ("salt", "corrosion", True, "inland", "coast"),
    ]


def test_the_demos_work_orders_hold_one_contradiction_that_context_resolves():
    db = semdb.connect(make())
    facts = db.extract("work_orders", "note", **lesson(), context="sites.terrain")
    assert len(facts) == 11
    assert [row[:5] for row in db.contradictions()] == [
        ("zinc primer", "rust", True, "industrial", "farmland")
    ]


def test_facts_are_predictions_and_outlive_the_session(tmp_path, monkeypatch):
    with notes("Salt raised corrosion.", "Salt cut corrosion.", id=["N-1", "N-2"]) as db:
        before = db.triples().fetchall()
        first = extract(db, name="facts")
        assert list(first.df()["source"]) == ["N-1", "N-2"]
        assert sorted(db.triples()) == sorted(before)
        db.save(tmp_path / "notes.duckdb")
    monkeypatch.setattr(reader.Reader, "_learn", None)
    with semdb.connect(tmp_path / "notes.duckdb") as db:
        assert extract(db, name="facts").fetchall() == first.fetchall() == list(db.sql(first.sql))
        sure = db.sql("SELECT CONFIDENCE(relation) = confidence FROM facts")
        assert sure.fetchall() == [(True,), (True,)]
        logged = "SELECT count(*) FROM semdb.cells WHERE column_name = 'relation'"
        assert db.sql(logged).fetchall() == [(2,)]
        assert len(db.contradictions()) == 1


def test_predictions_are_no_examples():
    db = notes("Salt raised corrosion.")
    extract(db, name="facts")
    guessed = db.sql("SELECT sentence, head, tail, PREDICT(relation) AS label FROM facts")
    with pytest.raises(semdb.Error, match="No example has a label"):
        extract(db, guessed)


@pytest.mark.parametrize(
    "change",
    [
        "CREATE OR REPLACE TABLE facts AS FROM facts",
        "UPDATE facts SET relation = 'decrease'",
        "ALTER TABLE facts ADD checked BOOLEAN",
        "DROP TABLE facts; CREATE VIEW Facts AS SELECT 1",
    ],
)
def test_the_users_work_is_never_overwritten(change):
    db = notes("Salt raised corrosion.")
    extract(db, name="facts")
    db.sql(change)
    before = db.sql("FROM facts").fetchall()
    with pytest.raises(semdb.Error, match="name="):
        extract(db, name="facts")
    assert db.sql("FROM facts").fetchall() == before


def test_texts_without_facts_pass(caplog):
    for texts in ((), (None, "", " \n"), ("Nothing here.", "salt", "東京 🗼 \0")):
        with caplog.at_level(logging.WARNING, "semdb"):
            assert len(extract(notes(*texts), context=["inland"])) == 0
        assert len(notes(*texts).wordings("notes", "note")) == 0
    assert caplog.text.count("names two entities") == 6


def test_long_documents_give_facts_in_proportion():
    sentence = "Salt raised corrosion inland. "
    found = extract(notes(sentence * 1000, "salt, grease, " * 80 + "x" * 5000), context=["inland"])
    assert len(found) == 1000
    assert found.df()["head_start"].iloc[-1] == len(sentence) * 999


def test_any_text_is_read_and_its_facts_point_back_to_it():
    rng = random.Random(0)
    words = [
        *ENTITIES,
        *" ".join(READINGS).split(),
        *["(", ")", "-", ",", ";", "\n", "'", "HEAD", "TAIL", "OTHER", "İ", "ß"],
    ]
    texts = [
        rng.choice([" ", ""]).join(rng.choices(words, k=rng.randrange(30))) for _ in range(400)
    ]
    found = extract(notes(*texts), min_confidence=0).df()
    assert len(found) > 200
    for fact in found.itertuples():
        text = texts[int(fact.source) - 1]
        assert fact.sentence in text
        assert text[fact.head_start :].lower().startswith(fact.head.split()[0])


def test_many_examples_tune_the_encoder(monkeypatch, tmp_path):
    """Only the meaning of a word that no example has tells the label."""
    monkeypatch.setattr("semdb.extraction.encoder.FEWEST_TO_TUNE", 100)
    monkeypatch.setattr("semdb.extraction.encoder.PASSES", 3)
    kinds = {
        "animal": "dog cat horse cow sheep goat pig rabbit fox wolf bear deer lion tiger mouse rat",
        "colour": "red green blue yellow purple pink brown black white grey violet crimson",
    }
    rows = [
        (f"salt met {word} corrosion {number}", "salt", "corrosion", label)
        for label, words in kinds.items()
        for word in words.split()
        for number in range(12)
    ]
    with notes("salt met donkey corrosion", "salt met turquoise corrosion") as db:
        db.save(tmp_path / "notes.duckdb")
        first = extract(db, rows).fetchall()
    assert [row[1] for row in first] == ["animal", "colour"]
    with semdb.connect(tmp_path / "notes.duckdb") as db:
        assert extract(db, rows).fetchall() == first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": "examples.csv"}, "table, dicts or tuples"),
        ({"examples": [{"sentence": "a", "head": "a", "label": "x"}]}, "no 'tail'"),
        ({"examples": [("Salt cut wear.", "salt", "rust", "decrease")]}, "tail 'rust' is not in"),
        ({"examples": [("Salt cut wear.", "salt", "wear", None)]}, "No example has a label"),
        ({"examples": [(None, "salt", "wear", "x")]}, "must be text"),
        ({"examples": [("Salt cut wear.", "salt", "wear", x) for x in "ab"]}, "contradict"),
        ({"examples": [("salt" + " x" * 2000 + " wear", "salt", "wear", "x")]}, "apart"),
        ({"entities": 3}, "as a list"),
        ({"entities": "notes.nte"}, "Did you mean 'note'"),
        ({"entities": pa.table({"sentence": ["ab"], "start": [1], "end": [5]})}, "not within"),
        ({"entities": pa.table({"sentence": ["ab"], "start": [0], "end": [1]})}, "whole text"),
        ({"context": "site"}, "no column of notes called 'site'"),
        ({"document": "paper"}, "no column of notes called 'paper'"),
        ({"document": ["note"]}, "no column of notes called"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"name": ""}, "needs a name"),
        ({"name": "NOTES"}, "of yours"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(semdb.Error, match=message):
        extract(notes("Salt raised corrosion."), **options)


def test_a_column_of_numbers_is_refused():
    with pytest.raises(semdb.Error, match="column of text"):
        notes("a", cost=[3]).wordings("notes", "cost")


def test_importing_is_light():
    code = "import sys, semdb.extraction; assert not {'torch', 'sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
