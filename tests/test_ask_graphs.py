"""Questions about edge tables become MATCH."""

import pytest

import semdb

EDGES = """
    aspirin treats migraine, aspirin causes nausea, aspirin binds cox1, aspirin binds cox2,
    naproxen treats arthritis, naproxen causes dyspnoea, naproxen causes nausea,
    naproxen binds cox2, codeine palliates migraine, codeine causes dyspnoea,
    arthritis associates cox2, migraine associates cox1, migraine resembles arthritis"""
KINDS = {
    "Compound": "aspirin naproxen codeine",
    "Disease": "migraine arthritis",
    "Side Effect": "nausea dyspnoea",
    "Gene": "cox1 cox2",
}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    labels = tmp_path_factory.mktemp("graph") / "labels.tsv"
    rows = [f"{id}\t{id.title()}\t{kind}\n" for kind, ids in KINDS.items() for id in ids.split()]
    labels.write_text("".join(rows))
    with semdb.connect() as db:
        db.load(
            [tuple(edge.split()) for edge in EDGES.split(",")], "edges", triples=True, labels=labels
        )
        yield db


@pytest.mark.parametrize(
    ("question", "names"),
    [
        (
            "Which drugs cause shortness of breath and treat a disease associated with COX2?",
            "Naproxen",
        ),
        ("What are the side effects of naproxen?", "Dyspnoea Nausea"),
        ("Which genes does aspirin bind?", "Cox1 Cox2"),
        ("Which diseases are treated by asprin?", "Migraine"),
        ("Which compounds bind COX1 and COX2?", "Aspirin"),
        ("Which compounds treat migraine or arthritis?", "Aspirin Naproxen"),
        ("Which drugs treat or palliate migraine but do not cause nausea?", "Codeine"),
        ("Which drugs bind COX1 or cause dyspnoea?", "Aspirin Codeine Naproxen"),
        ("diseases that resemble arthritis", "Migraine"),
        ("Which genes are bound by drugs that treat arthritis?", "Cox2"),
    ],
)
def test_recorded_answers(db, question, names):
    result = db.ask(question, predict=False)
    assert result.sql.startswith("MATCH")
    assert sorted(name for (name,) in result) == names.split()


def test_predicted_answers_follow_the_recorded_ones(db):
    result = db.ask("Which drugs cause nausea?")
    rows = result.fetchall()
    assert sorted(row[:2] for row in rows[:2]) == [("Aspirin", 1), ("Naproxen", 1)]
    assert all("causes" in evidence for _, _, evidence in rows)
    assert all(confidence < 1 for _, confidence, _ in rows[2:])
    [(recorded, estimate)] = db.ask("How many drugs cause nausea?").fetchall()
    assert recorded == 2 <= estimate


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("Which cheap drugs treat migraine?", "cheap"),
        ("Which drugs bind COX3?", "COX3"),
        ("Which drugs cause shallow breathing?", "shallow breathing"),
        ("Which genes treat migraine?", "treat"),
        ("Which drugs only treat migraine?", "only"),
        ("Which drugs treat all diseases associated with COX1?", "all"),
    ],
)
def test_no_word_is_dropped_or_guessed_at(db, question, word):
    with pytest.raises(semdb.QuestionError) as caught:
        db.ask(question)
    assert caught.value.word == word
