"""Learning a graph, and the chances and reasons that follow."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from semdb.graph.links import MODELS, Edges, Predictor, extended, learn
from semdb.store import Store

PEOPLE, TOWNS, COUNTRIES, CLUBS = 300, 30, 6, 24
LIVES_IN, LIES_IN, CITIZEN_OF, MARRIED_TO, MEMBER_OF = range(5)
KINDS = np.repeat(np.arange(4), [PEOPLE, TOWNS, COUNTRIES, CLUBS])
people, towns, countries, clubs = (np.flatnonzero(kind == KINDS) for kind in range(4))


def edges_of(triples, entity_count, relation_count, kinds=None):
    heads, relations, tails = np.unique(np.array(triples, np.int32).reshape(-1, 3), axis=0).T
    return Edges(heads, relations, tails, entity_count, relation_count, kinds)


@pytest.fixture(scope="module")
def society():
    """The recorded edges and the missing ones. A club has members from one country."""
    random = np.random.default_rng(0)
    town = random.integers(TOWNS, size=PEOPLE)
    triples = [(t, LIES_IN, countries[i % COUNTRIES]) for i, t in enumerate(towns)]
    for person in people:
        country = town[person] % COUNTRIES
        triples += [(person, LIVES_IN, towns[town[person]]), (person, MARRIED_TO, person ^ 1)]
        triples += [(person, CITIZEN_OF, countries[country])]
        triples += [(person, MEMBER_OF, c) for c in random.choice(clubs[country::COUNTRIES], 2)]
    whole = edges_of(triples, len(KINDS), 5, KINDS)
    missing = (random.random(len(whole)) < 0.15) & (whole.relations != LIES_IN)
    return whole.only(~missing), whole.only(missing)


@pytest.fixture(scope="module")
def model(society):
    return learn(society[0])


@pytest.fixture(scope="module")
def predictor(society, model):
    return Predictor(model, society[0])


def of(edges, relation):
    return edges.only(edges.relations == relation)


def best_unrecorded(predictor, heads, relation):
    chances = predictor.chances(heads, relation)
    chances[chances == 1] = 0
    return chances.argmax(axis=1), chances.max(axis=1)


def as_set(edges):
    return set(zip(edges.heads, edges.relations, edges.tails, strict=True))


@pytest.mark.parametrize("relation", [CITIZEN_OF, MARRIED_TO])
def test_missing_links_are_found_with_confidence(society, predictor, relation):
    missing = of(society[1], relation)
    tails, chances = best_unrecorded(predictor, missing.heads, relation)
    assert np.mean(tails == missing.tails) > 0.7  # some couples lack both their edges
    assert chances[tails == missing.tails].mean() > 0.75


def test_a_guess_is_not_confident(society, predictor):
    missing = of(society[1], LIVES_IN)  # one of the country's five towns
    assert 0.1 < best_unrecorded(predictor, missing.heads, LIVES_IN)[1].mean() < 0.45


def test_confidence_is_calibrated_on_missing_links(society, predictor):
    truth, right, confidence = as_set(society[1]), [], []
    for relation in LIVES_IN, CITIZEN_OF, MARRIED_TO, MEMBER_OF:
        heads = of(society[1], relation).heads
        tails, chances = best_unrecorded(predictor, heads, relation)
        right += [(head, relation, tail) in truth for head, tail in zip(heads, tails, strict=True)]
        confidence += list(chances)
    right, confidence = np.array(right), np.array(confidence)
    assert np.abs(np.bincount((confidence * 4).astype(int), right - confidence)).sum() < 0.12 * len(
        right
    )


@pytest.mark.parametrize("relation", [LIVES_IN, CITIZEN_OF, MARRIED_TO])
def test_a_head_with_its_only_tail_gets_no_other(society, predictor, relation):
    full = of(society[0], relation).heads
    assert not best_unrecorded(predictor, full, relation)[1].any()
    from_tails = predictor.chances(np.arange(len(KINDS)), relation + 5)[:, full]
    assert np.isin(from_tails, [0, 1]).all()


def test_a_head_met_in_passing_is_not_suspected_of_a_gap(society, predictor):
    whole = np.setdiff1d(people, of(society[1], MEMBER_OF).heads)
    asked, passed = (predictor.chances(whole, MEMBER_OF, suspected) for suspected in (True, False))
    assert passed[passed < 1].sum() < 0.5 * asked[asked < 1].sum()
    # A gap that shows is found all the same.
    missing = of(society[1], CITIZEN_OF)
    found = predictor.chances(missing.heads, CITIZEN_OF, False)
    assert np.median(found[np.arange(len(missing)), missing.tails]) > 0.6


def test_only_the_kinds_seen_at_each_end_have_a_chance(society, predictor):
    assert not predictor.chances(towns, CITIZEN_OF).any()
    chances = predictor.chances(of(society[1], CITIZEN_OF).heads, CITIZEN_OF)
    assert chances[:, countries].all()
    assert not np.delete(chances, countries, axis=1).any()


def test_chances_have_no_ties_and_do_not_depend_on_the_other_heads(predictor):
    together = predictor.chances(clubs, MEMBER_OF + 5)
    alone = predictor.chances(clubs[[7]], MEMBER_OF + 5)[0]
    np.testing.assert_allclose(alone, together[7], rtol=1e-3)
    guessed = alone[(alone > 0) & (alone < 1)]
    assert len(np.unique(guessed)) > 0.98 * len(guessed) > 40
    assert predictor.chances(people[:0], MARRIED_TO).shape == (0, len(KINDS))


def test_a_reason_is_a_path_of_recorded_edges(society, predictor):
    recorded, missing = as_set(society[0]), of(society[1], CITIZEN_OF)
    housed = missing.only(np.isin(missing.heads, of(society[0], LIVES_IN).heads))
    paths = predictor.reasons(housed.heads, housed.relations, housed.tails)
    for head, tail, path in zip(housed.heads, housed.tails, paths, strict=True):
        assert set(path) <= recorded
        assert head in path[0][::2]
        assert tail in path[-1][::2]
        assert all(set(one[::2]) & set(next_[::2]) for one, next_ in pairwise(path))
    links = np.array([(head, CITIZEN_OF, clubs[0]), (tail, CITIZEN_OF + 5, head)])
    none, backwards = predictor.reasons(*links.T)
    assert set() == set(none) < set(backwards) <= recorded
    assert predictor.reasons(*links[:1].T) == [[]]


def test_learning_is_seeded(society, predictor, monkeypatch):
    expected = predictor.chances(people, MEMBER_OF)
    monkeypatch.setattr("semdb.graph.links.edges.MOST_TABLED", 0)  # as in a very large graph
    again = Predictor(learn(society[0]), society[0])
    assert np.array_equal(again.chances(people, MEMBER_OF), expected)


def test_a_stored_model_answers_the_same_without_torch(society, model, predictor, tmp_path):
    store = Store(tmp_path / "store.h5")
    store.put("model", "1", model)
    store.put("edges", "1", society[0])
    store.flush()
    script = """
import sys, pathlib, numpy
from semdb.graph.links import Edges, LinkModel, Predictor
from semdb.store import Store
store = Store(pathlib.Path(sys.argv[1], "store.h5"))
predictor = Predictor(store.get("model", "1", LinkModel), store.get("edges", "1", Edges))
numpy.save(pathlib.Path(sys.argv[1], "chances"), predictor.chances(numpy.arange(9), 4))
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    expected = predictor.chances(np.arange(9), MEMBER_OF)
    np.testing.assert_allclose(np.load(tmp_path / "chances.npy"), expected, rtol=1e-4)


@pytest.mark.parametrize("name", MODELS[1:])
def test_every_scorer_learns(name, monkeypatch):
    monkeypatch.setattr("semdb.graph.links.learning.MOST_ROUNDS", 1)  # for speed
    groups = np.arange(64) // 8
    heads, tails = np.nonzero(groups[:, None] + 1 == groups)
    whole = Edges(heads, np.zeros_like(heads), tails, 64, 1)
    missing = np.random.default_rng(0).random(len(whole)) < 0.1
    learned = learn(whole.only(~missing), name)
    vectors, asked = learned.embedding.entities, whole.only(missing)
    scores = learned.embedding.scores(vectors[asked.heads], asked.relations, vectors)
    scores[np.arange(len(asked)), asked.heads] = -np.inf
    assert learned.model == name
    assert np.mean(groups[scores.argmax(axis=1)] == groups[asked.tails]) > 0.9
    assert learned.held_out_mrr > 0.8


def test_a_new_entity_is_answered_from_its_edges_or_its_name(society, model):
    """The newcomers go first, so every old entity has a new number."""
    recorded, citizens = society[0], of(society[0], CITIZEN_OF)
    names = np.random.default_rng(0).standard_normal((2 + len(KINDS), 16), np.float32) / 10
    names[2 + citizens.heads, citizens.tails - countries[0]] += 1
    names[1, 4] += 1
    old = np.column_stack([recorded.heads + 2, recorded.relations, recorded.tails + 2])
    grown = edges_of([*old, (0, LIVES_IN, towns[3] + 2)], len(names), 5, np.append([0, 0], KINDS))
    grown_model = extended(model, grown, np.arange(len(KINDS)) + 2, lambda: names)
    tails, _ = best_unrecorded(Predictor(grown_model, grown), np.arange(2), CITIZEN_OF)
    assert list(tails - 2) == [countries[3], countries[4]]


def test_names_answer_for_entities_without_edges():
    random = np.random.default_rng(0)
    shelves = random.integers(5, size=400)
    names = random.standard_normal((405, 16), np.float32) / 5
    names[np.arange(400), shelves] += 1
    kinds = np.repeat([0, 1], [400, 5])
    edges = edges_of([(i, 0, 400 + shelves[i]) for i in range(300)], 405, 1, kinds)
    named = Predictor(learn(edges, name_vectors=lambda: names), edges)
    tails, chances = best_unrecorded(named, np.arange(300, 400), 0)
    assert np.mean(tails == 400 + shelves[300:]) > 0.9
    assert chances.mean() > 0.75
    assert best_unrecorded(Predictor(learn(edges), edges), np.arange(300, 400), 0)[1].max() < 0.4


def test_names_are_not_encoded_where_edges_abound():
    dense = edges_of([(a, 0, b) for a in range(12) for b in range(a)], 12, 1)
    assert learn(dense, name_vectors=lambda: pytest.fail("encoded")).names is None


@pytest.mark.parametrize("count", [1, 2, 3, 10, 40])
def test_any_tiny_graph_has_sound_chances(count):
    random = np.random.default_rng(count)
    entities = 1 + count // 2 + count % 2
    triples = random.integers([entities, 2, entities], size=(count, 3))
    edges = edges_of(triples, entities, 3, np.arange(entities) % 2)
    predictor, heads = Predictor(learn(edges), edges), np.arange(entities)
    for relation in range(3):
        recorded = np.zeros((entities, entities), bool)
        recorded[of(edges, relation).heads, of(edges, relation).tails] = True
        for way, expected in (relation, recorded), (relation + 3, recorded.T):
            chances = predictor.chances(heads, way)
            assert chances.dtype == np.float32
            assert np.array_equal(chances == 1, expected)
            assert ((chances >= 0) & (chances <= 1)).all()


def test_noise_earns_no_confidence():
    triples = np.random.default_rng(0).integers([200, 2, 200], size=(1500, 3))
    edges = edges_of(triples, 200, 2)
    assert best_unrecorded(Predictor(learn(edges), edges), np.arange(200), 0)[1].max() < 0.15


def test_a_spent_budget_still_gives_a_model(society, model):
    hurried = learn(society[0], seconds=1e-6)
    assert hurried.steps < model.steps
    assert np.isfinite(Predictor(hurried, society[0]).chances(people, MEMBER_OF)).all()
