"""lab.load takes a DataFrame, and reads it as it would the same table in a file."""

import numpy as np
import pandas as pd
import pytest

import bp_lab as lab


def trees():
    columns = {"age": range(12), "girth": [1.5, None, 2.5] * 4, "site": ["north", None] * 6}
    return pd.DataFrame(columns | {"kind": ["oak", "elm", "ash"] * 4}, index=[7] * 12)


def test_numbers_text_and_gaps():
    frame = trees().assign(Id=range(12), plot=pd.Categorical([1, 2] * 6), old=[True, False] * 6)
    before = frame.copy()
    data = lab.load(frame, label="kind")
    assert data.classes == ["ash", "elm", "oak"]
    assert list(data.features.select_dtypes("number")) == ["age", "girth"]
    assert list(data.features.select_dtypes(exclude="number")) == ["site", "plot", "old"]
    assert data.features.isna().sum().tolist() == [0, 4, 6, 0, 0]
    assert len(lab.sweep(data, 1, epochs=1).runs) == 1 and frame.equals(before)


def test_columns_without_names_and_a_frame_for_testing():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3))).assign(y=[3, 10] * 10)
    data = lab.load(frame[:14], test_data=frame[14:], label="y", drop=[0])
    assert (data.classes, list(data.features), data.train_rows) == (["3", "10"], ["1", "2"], 14)
    assert lab.load(pd.DataFrame(frame.to_numpy()), label=3).classes == ["3", "10"]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (trees(), {"label": "kinds"}, 'Did you mean "kind"'),
        (trees()[:0], {}, "holds no table"),
        (trees().assign(girth=np.inf), {"label": "kind"}, "line 1.*not a finite number"),
        (trees(), {"test_data": "t.csv"}, "two DataFrames"),
        (np.eye(3), {}, "a file, a name or a DataFrame"),
    ],
)
def test_a_mistake_is_named(frame, options, message):
    with pytest.raises(lab.LabError, match=message):
        lab.load(frame, **options)
