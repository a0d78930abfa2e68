import numpy as np
import pytest
from scipy import stats

import bp_lab as lab


def test_intervals_are_scipys_and_verdicts_follow_them():
    a, b = [5, 6, 8, 7], [4, 4, 5, 6]
    found = lab.compare(a, b)
    assert (found.low, found.high) == pytest.approx(stats.ttest_rel(a, b).confidence_interval())
    assert (found.verdict(1), found.verdict(-1)) == ("supported", "not supported")
    unclear = lab.compare([1, 5, 3], [2, 3, 4])
    picked = [e.pick("less", "unclear", "more") for e in (lab.compare(b, a), unclear, found)]
    assert picked == ["less", "unclear", "more"] and unclear.verdict(1) == "inconclusive"


def test_a_change_is_told_in_its_direction():
    assert f"{lab.compare([2, 3], [1, 2]):change}".startswith("rises by 1.00 points")
    assert f"{lab.compare([1, 2], [2, 3]):change}".startswith("falls by 1.00 points")


def test_a_ratio_has_the_interval_of_its_logarithms():
    a, b = np.array([20, 50, 90, 40]), np.array([10, 10, 30, 10])
    found, logs = lab.ratio(a, b), stats.ttest_rel(np.log(a), np.log(b))
    assert (found.low, found.high) == pytest.approx(np.exp(logs.confidence_interval()))
    assert found.value == pytest.approx(120**0.25)
