import pytest

from bp_lab.language.prose import fill


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        (r"$\bar{e}$ is {m}", r"$\bar{e}$ is 1"),
        (r"$\frac{m}{m} = {m}$, $x^{m}$", r"$\frac{m}{m} = 1$, $x^{m}$"),
        ("`{a: b}` and {1, 2}", "`{a: b}` and {1, 2}"),
        ("{items:.1f}", r"0\.5 and 2\.0"),
        ("{name}, ${name}$", r"\<b\>, $\<b\>$"),
    ],
)
def test_only_our_braces_are_filled_and_values_stay_text(text, filled):
    assert fill(text, {"m": 1, "items": [0.5, 2], "name": "<b>"}) == filled


def test_a_missing_value_is_named():
    with pytest.raises(ValueError, match="no value was given for lwo"):
        fill("{lwo:.2f}", {"low": 1})
