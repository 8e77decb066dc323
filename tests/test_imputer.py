"""The scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import semdb
from semdb.relations.model import Model

GRADES = {"north": "poor", "south": "fair", "east": "good"}


def towers(count, seed):
    rng = np.random.default_rng(seed)
    zone, age = pd.Series(rng.choice(list(GRADES), count)), rng.integers(1, 60, count)
    built = pd.Timestamp("2024-01-01") - pd.to_timedelta(age * 365, "D")
    frame = {"zone": zone, "age": age, "built": built, "grade": zone.map(GRADES)}
    frame["height"] = (2 * age + rng.normal(0, 1, count)).round(1)
    return pd.DataFrame(frame).set_axis(rng.permutation(count) + 1000)


def gappy(frame):
    place = np.arange(len(frame))
    return frame.assign(
        grade=frame.grade.mask(place % 5 == 0), height=frame.height.mask(place % 4 == 1)
    )


TRAIN, TRUTH = gappy(towers(200, 0)), towers(40, 1)
NEW = gappy(TRUTH)


@pytest.fixture(scope="module")
def imputer():
    return semdb.Imputer().fit(TRAIN)


def test_new_rows_are_filled_without_learning_again(imputer, monkeypatch):
    monkeypatch.delattr(Model, "learn")
    before, filled = NEW.copy(), imputer.transform(NEW)
    assert NEW.equals(before) and filled.dtypes.equals(NEW.dtypes)
    assert filled.mask(NEW.isna()).equals(NEW) and filled.grade.equals(TRUTH.grade)
    assert (filled.height - TRUTH.height).abs().max() < 6


def test_a_row_is_filled_alike_in_any_company(imputer):
    filled = imputer.transform(NEW)
    misleading = pd.concat([NEW, TRUTH.assign(grade="good", height=0.0)])
    assert imputer.transform(misleading)[: len(NEW)].equals(filled)
    for place in (0, 1, 5):
        alone = pd.DataFrame([NEW.iloc[place].dropna().to_dict()], columns=NEW.columns[::-1])
        assert imputer.transform(alone).iloc[0].tolist() == filled.iloc[place].tolist()
    assert imputer.transform(NEW[:0]).shape == (0, 5)


def test_columns_that_were_whole_get_the_usual_value_and_new_values_do_no_harm(imputer):
    filled = imputer.transform(NEW.assign(age=None, built=np.nan, zone="west"))
    assert not filled.isna().any(axis=None)
    assert set(filled.age) == {np.sort(TRAIN.age)[100]} and set(filled.zone) == {"west"}


def test_confidence_and_its_bar(imputer):
    marking = pickle.loads(pickle.dumps(imputer)).set_params(add_confidence=True, tolerance=1)
    marked = marking.transform(NEW)
    assert list(marked)[5:] == ["grade_confidence", "height_confidence"]
    assert list(marked) == list(marking.get_feature_names_out())
    assert (marked.height_confidence < 1).equals(NEW.height.isna())
    barred = marking.set_params(min_confidence=0.9).transform(NEW)
    assert barred.height.isna().equals(marked.height_confidence < 0.9) and barred.height.hasnans


def test_in_a_pipeline(imputer):
    encode = make_column_transformer((OneHotEncoder(), ["grade"]), ("passthrough", ["height"]))
    pipeline = make_pipeline(clone(imputer), encode, LinearRegression()).fit(TRAIN, TRAIN.age)
    assert pipeline.score(NEW, TRUTH.age) > 0.98
    assert pipeline[:-1].get_feature_names_out()[-1] == "passthrough__height"
    filled = pipeline[0].set_output(transform="polars").transform(pl.from_pandas(NEW))
    assert filled["height"].to_list() == imputer.transform(NEW).height.tolist()


def test_arrays():
    train, new = (frame[["age", "height"]].to_numpy() for frame in (TRAIN, NEW))
    imputer = semdb.Imputer().fit(train)
    assert np.abs(imputer.transform(new)[:, 1] - TRUTH.height).max() < 6
    assert list(imputer.set_output(transform="pandas").transform(new)) == ["x0", "x1"]


def test_mistakes_are_named(imputer):
    with pytest.raises(NotFittedError):
        semdb.Imputer().transform(NEW)
    for mistake, words in [
        (lambda: imputer.transform(NEW.drop(columns="age")), "was fitted on"),
        (lambda: semdb.Imputer("grad").fit(TRAIN), "Did you mean 'grade'"),
        (lambda: semdb.Imputer("grade").fit(TRAIN[:8]), "too few"),
        (lambda: semdb.Imputer(min_confidence=80).fit(TRAIN), "from 0 to 1"),
        (lambda: semdb.Imputer().fit(TRAIN.age), "2-D"),
    ]:
        with pytest.raises(semdb.Error, match=words):
            mistake()


def test_a_stated_role_holds_in_training_and_after():
    imputer = clone(semdb.Imputer("grade", roles={"zone": "ignore"})).fit(TRAIN)
    assert imputer.transform(NEW).grade.equals(imputer.transform(NEW.assign(zone="east")).grade)
