from functools import partial

import pytest
import truth

from bp_lab.findings import rates


@pytest.mark.parametrize("settings", [{"seed": 20270001}, *truth.ORDINARY[:5]], ids=str)
def test_the_printed_tables_bear_out_each_comparison(settings):
    counts, false = truth.checked(**settings | {"runs": 4})
    assert len(counts) >= 6 and false == []


def test_a_false_sentence_is_caught(monkeypatch):
    monkeypatch.setattr(rates, "CLOSE", 30)
    assert truth.checked(runs=2, epochs=100, rates=[0.01, 1, 3])[1]


def test_the_causes_are_those_of_the_reference():
    text, _tables, _names = truth.chapters()
    for cause in (
        "The slow part is versicolor",
        "Every run was wrong about samples 84 and 134.",
        "was wrong about samples 84, 130 and 134.",
        "Each dead unit adds 1/6",
        "difference in points was −1.13 (95% interval −1.58 to −0.68)",
    ):
        assert cause in text


def test_on_other_data_and_settings_no_cause_is_borrowed():
    text, _tables, _names = truth.chapters(data="breast_cancer", loss="cross_entropy", runs=2)
    assert "lags behind" not in text and "died" not in text


def test_an_exercise_leaves_the_causes_and_the_choice_to_the_student(monkeypatch):
    monkeypatch.setattr(truth, "worded", partial(truth.worded, explain=False))
    text, _tables, _names = truth.chapters(runs=4)
    assert "lags behind" in text and "had *died*" in text
    for why in "flat boundary,", "adds 1/6", "That gives", "ecommendation", "chose η":
        assert why not in text
