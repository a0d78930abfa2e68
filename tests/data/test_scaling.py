import numpy as np
import pandas as pd
import pytest

import bp_lab as lab

TRAINING = pd.DataFrame(
    {"site": ["b", "a", np.nan, "a"], "size": [1, np.nan, 2, 5], "unknown": np.nan}
)
NEW = pd.DataFrame({"size": [np.nan, 9], "unknown": [3, np.nan], "site": ["b", "c"]})


def test_gaps_scales_and_categories_all_come_from_the_training_rows():
    fitted = lab.preprocessor("minmax").fit(TRAINING)
    names = ["size", "unknown", "site = a", "site = b", "site = (empty)"]
    assert fitted.get_feature_names_out().tolist() == names
    assert fitted.transform(NEW).tolist() == [[0.25, 3, 0, 1, 0], [2, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("column", "values"), [("size", [[2], [9]]), ("site", [[0, 1, 0], [0] * 3])]
)
def test_a_table_of_numbers_alone_or_of_text_alone(column, values):
    fitted = lab.preprocessor().fit(TRAINING[[column]])
    assert fitted.transform(NEW[[column]]).tolist() == values
    assert len(fitted.get_feature_names_out()) == len(values[0])


@pytest.mark.parametrize("training", [TRAINING, TRAINING.convert_dtypes()])
@pytest.mark.parametrize(
    ("site", "inputs"),
    [("B ", [0, 1, 0]), (None, [0, 0, 1]), (np.nan, [0, 0, 1]), (pd.NA, [0, 0, 1])],
)
def test_a_new_sample_as_someone_would_type_it(training, site, inputs):
    fitted = lab.preprocessor().fit(training[["site"]])
    assert fitted.transform(pd.DataFrame({"site": [site]})).tolist() == [inputs]


def test_rows_without_names():
    assert lab.preprocessor().fit_transform([[1, "a"], [2, "b"]]).tolist() == [[1, 1, 0], [2, 0, 1]]
    with pytest.raises(ValueError, match='no column "site"'):
        lab.preprocessor().fit(TRAINING).transform([["a", 1, 2]])
