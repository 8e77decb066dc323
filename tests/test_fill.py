"""semdb.fill on pandas, Polars and Arrow tables."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import semdb

ZONES = ["north", "south", "east"] * 40
GAPS = np.arange(120) % 10 == 0
DAYS = [dt.datetime(year, 1, 1) for year in (2001, 2010, 2020)]
WORDS = ["poor", "fair", "good"]


def gappy(values):
    return [None if gap else value for value, gap in zip(values * 40, GAPS, strict=True)]


def towers(**more):
    return pd.DataFrame({"zone": ZONES, "grade": gappy(WORDS), **more})


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (WORDS, "string"),
        (WORDS, pd.CategoricalDtype(["unused", *WORDS], ordered=True)),
        (["low", 2, 3.5], object),
        ([True, False, True], object),
        ([day.date() for day in DAYS], object),
        ([Decimal("1.25"), Decimal("20.50"), Decimal("40.75")], object),
        ([True, False, True], "boolean"),
        ([10, 50, 90], "Int16"),
        ([10, 50, 90], "int64[pyarrow]"),
        ([1.5, 20.5, 40.5], "float32"),
        (DAYS, "datetime64[ns]"),
        (DAYS, "datetime64[s, Asia/Tokyo]"),
    ],
    ids=str,
)
def test_pandas_keeps_index_order_and_types(values, dtype):
    whole = pd.DataFrame({"zone": ZONES, "x": pd.Series(values * 40, dtype=dtype)})
    frame = whole.assign(x=pd.Series(gappy(values), dtype=dtype))
    whole.index = frame.index = [7, 3] * 60
    before, filled = frame.copy(), semdb.fill(frame)
    pd.testing.assert_frame_equal(filled[["zone", "x"]], whole)
    pd.testing.assert_frame_equal(frame, before)
    assert filled["x_confidence"].between(0.8, 0.999).tolist() == GAPS.tolist()


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (WORDS, pl.String),
        (WORDS, pl.Categorical),
        (WORDS, pl.Enum(["unused", *WORDS])),
        ([10, 50, 90], pl.UInt8),
        (DAYS, pl.Datetime("ms", "UTC")),
    ],
    ids=str,
)
def test_polars_keeps_order_and_types(values, dtype):
    frame = pl.DataFrame({"zone": ZONES, "x": pl.Series(gappy(values), dtype=dtype)})
    filled = semdb.fill(frame, "x")
    assert filled["x"].equals(pl.Series("x", values * 40, dtype=dtype), check_dtypes=True)
    assert filled["x_confidence"].is_not_null().to_list() == GAPS.tolist()
    assert frame["x"].null_count() == 12


def test_arrow_keeps_its_dictionary_and_takes_nan_for_a_gap():
    grade = pa.DictionaryArray.from_arrays(
        pa.array(gappy([2, 1, 0]), pa.int8()), ["good", "fair", "poor", "unused"], ordered=True
    )
    height = [np.nan, *gappy([1.5, 20.5, 40.5])[1:]]
    table = pa.table({"zone": ZONES, "grade": grade, "height": height})
    filled = semdb.fill(pa.concat_tables([table[:50], table[50:]]))
    assert filled.select(range(3)).schema == table.schema
    assert filled["grade"].chunk(0).dictionary == grade.dictionary
    assert filled["grade"].to_pylist() == WORDS * 40
    assert filled["height"].to_pylist() == [1.5, 20.5, 40.5] * 40


@pytest.mark.parametrize(
    ("labels", "wanted"),
    [
        ([0, 1], 1),
        ([0, 1], pd.Index([1])),
        (["a", "A"], "A"),
        (pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")]), ("a", "y")),
    ],
    ids=str,
)
def test_any_label_names_a_column(labels, wanted):
    filled = semdb.fill(towers().set_axis(labels, axis=1), wanted)
    assert list(filled.columns[:2]) == list(labels)
    assert filled.iloc[:, 1].tolist() == WORDS * 40
    assert filled.iloc[:, 2].notna().tolist() == GAPS.tolist()


def test_a_named_index_informs_but_is_not_filled():
    filled = semdb.fill(towers().set_index("zone"))
    assert filled["grade"].tolist() == WORDS * 40
    with pytest.raises(semdb.Error, match="reset_index"):
        semdb.fill(towers().set_index("grade"), "grade")


def test_a_filled_frame_is_not_learned_from_again():
    once = semdb.fill(towers())
    once.loc[1, "grade"] = None
    twice = semdb.fill(once)
    assert list(twice.columns) == ["zone", "grade", "grade_confidence"]
    assert twice["grade_confidence"].count() == 13
    assert twice["grade_confidence"][GAPS].equals(once["grade_confidence"][GAPS])
    db = semdb.connect({"t": twice})
    assert db.evaluate("t", "grade").examples == 107


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("marks", [[None] * 120, pd.array(gappy([1, 1, 1]), "Int64")])
def test_a_confidence_column_of_another_type_takes_the_marks(convert, marks):
    filled = semdb.fill(convert(towers(grade_confidence=marks)), "grade")
    confidence = np.asarray(filled["grade_confidence"], float)
    assert ((confidence > 0.8) & (confidence < 1)).tolist() == GAPS.tolist()


def test_a_column_in_the_way_of_the_marks_is_not_overwritten(caplog):
    frame = towers(grade_confidence=["high", "low"] * 60, crew=gappy(["a", "b", "c"]))
    filled = semdb.fill(frame)
    pd.testing.assert_frame_equal(filled.iloc[:, :3], frame.iloc[:, :3])
    assert filled["crew"].count() == 120
    assert "grade_confidence is needed" in caplog.text


def test_nothing_to_fill():
    assert list(semdb.fill(towers()[:0]).columns) == ["zone", "grade"]
    assert semdb.fill(towers(), "zone")["zone_confidence"].count() == 0
    with pytest.raises(semdb.Error, match="semdb fill FILE"):
        semdb.fill("towers.csv")


@pytest.mark.parametrize(
    "whole",
    [
        pd.cut(pd.Series([1, 5, 9] * 40), [0, 3, 6, 10]),
        pd.Series(pd.PeriodIndex(["2020-01", "2021-05", "2023-07"] * 40, freq="M")),
        pd.Series([1.0, 50.0, 90.0] * 40, dtype="Sparse[float]"),
        pd.Series(["a", 2, 3.5] * 40, dtype="category"),
        pd.Series(["+", "-", "-"] * 40),
    ],
    ids=["bins", "periods", "sparse", "mixed categories", "signs"],
)
def test_columns_that_are_easily_mistaken(whole):
    filled = semdb.fill(pd.DataFrame({"zone": ZONES, "x": whole.mask(GAPS)}))
    pd.testing.assert_series_equal(filled["x"], whole, check_names=False)


def test_blank_text_and_other_types_are_left_with_a_reason(caplog):
    frame = towers(took=pd.to_timedelta(gappy([1, 5, 9]), unit="h")).fillna({"grade": ""})
    pd.testing.assert_frame_equal(semdb.fill(frame), frame)
    assert "12 because they hold ''" in caplog.text
    assert "12 because its type, INTERVAL" in caplog.text


def test_a_role_can_be_stated(caplog):
    frame = towers(code=gappy([1.0, 2.0, 9.0]))
    assert semdb.fill(frame, "code", roles={"code": "category"}).code.tolist() == [1, 2, 9] * 40
    blind = semdb.fill(frame, "grade", roles={"zone": "ignore", "code": "ignore"})
    assert blind.grade.isna().sum() == 12
    with pytest.raises(semdb.Error, match="no column 'zones'"):
        semdb.fill(frame, roles={"zones": "ignore"})


def test_filling_nothing_is_not_silent(caplog):
    semdb.fill(towers(), min_confidence=1)
    assert "filled 0, left 12" in caplog.text
