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
    names = ["size", "unknown", "site = a", "site = b", "site = nan"]
    assert fitted.get_feature_names_out().tolist() == names
    assert fitted.transform(NEW).tolist() == [[0.25, 3, 0, 1, 0], [2, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    ("column", "values"), [("size", [[2], [9]]), ("site", [[0, 1, 0], [0] * 3])]
)
def test_a_table_of_numbers_alone_or_of_text_alone(column, values):
    fitted = lab.preprocessor().fit(TRAINING[[column]])
    assert fitted.transform(NEW[[column]]).tolist() == values
    assert len(fitted.get_feature_names_out()) == len(values[0])
