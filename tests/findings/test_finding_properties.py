"""Any study, however odd, gives whole sentences that do not depend on the order of a list."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import NEVER, study, text

import bp_lab as lab
from bp_lab import language
from bp_lab.findings import claims, generalisation, momentum, rates, runs, training
from bp_lab.findings.finding import tell

pytestmark = pytest.mark.filterwarnings("error")
quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
FINDINGS = [
    *(runs.curve, runs.spread, rates.rates, rates.steps, training.schedules, training.batches),
    *(momentum.momentum, momentum.momentum_on_splits, momentum.rate_and_momentum),
    *(generalisation.variants, generalisation.decay, generalisation.stopping),
    *(claims.peak, claims.dynamic, claims.xor, lambda found: claims.claims(*[found] * 5)[1]),
]


def some(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=3)


OUTCOMES = {
    "arrives": some([0, 1, 7, 20, NEVER]),
    "train": some([0, 4]),
    "test": some([0, 4, 66, 100]),
    "stopped": some(["epochs", "diverged"]),
}
RATE = st.sampled_from([0.01, 0.5, 2.5, 5, 1000])
SETTINGS = {
    "rate": RATE,
    "momentum": st.sampled_from([0, 0.8, 0.9]),
    "schedule": st.sampled_from(["constant", "adaptive"]),
    "weight_decay": st.sampled_from([0, 0.1]),
    "batch_size": st.sampled_from([0, 1]),
}


@quick
@given(
    arms=st.lists(st.fixed_dictionaries(SETTINGS | OUTCOMES), min_size=1, max_size=4),
    count=st.sampled_from([1, 2, 30]),
    resplit=st.booleans(),
    tongue=st.sampled_from(["en", "zh"]),
)
def test_every_finding_gives_whole_sentences(arms, count, resplit, tongue):
    found = study(*arms, runs=count, resplit=resplit, epochs=20)
    language.use(tongue)
    for finding in (find(found) for find in FINDINGS):
        told = text(finding) + text(finding, "conclusion", "abstract")
        assert not re.search(r"\b(nan|inf|None)\b|[{}]", told)
        assert tongue == "en" or not re.search(r"\b(the|of|and|is)\b", told)
    language.use("en")


@quick
@given(
    st.lists(
        st.fixed_dictionaries({"rate": RATE} | OUTCOMES),
        min_size=1,
        unique_by=lambda arm: arm["rate"],
    ),
    st.data(),
)
def test_the_order_of_the_rates_does_not_matter_and_the_numbers_are_the_tables(arms, data):
    found, shuffled = (
        study(*order, runs=3, epochs=20) for order in (arms, data.draw(st.permutations(arms)))
    )
    assert rates.rates(found) == rates.rates(shuffled) and rates.steps(found) == rates.steps(
        shuffled
    )
    means = found.runs.groupby("rate").train_error.mean()
    told = re.findall(
        r"η = (\S+) the mean training error ended at (\S+)%", text(rates.steps(found))
    )
    assert all(error == f"{means[float(rate)]:.2f}" for rate, error in told)


@quick
@given(st.fixed_dictionaries(OUTCOMES), st.fixed_dictionaries(OUTCOMES))
def test_a_time_is_given_only_if_most_runs_arrive(a, b):
    found = study({"momentum": 0} | a, {"momentum": 0.9} | b, runs=6, epochs=20)
    most = (found.runs.groupby("momentum").reached.sum() > 3).all()
    assert ("median time" in text(momentum.momentum(found))) == most


@pytest.mark.parametrize(
    ("facts", "said"), [({"rihgt": True}, "uses .'rihgt'"), ({}, "need .'right'")]
)
def test_an_unknown_or_missing_fact_is_an_error(facts, said):
    with pytest.raises(KeyError, match=said):
        tell("gradient", count=3, gap=0.0, **facts)


def test_a_repeated_value_changes_nothing(iris):
    once, twice = (lab.sweep(iris, 2, rate=r, epochs=9) for r in ([1, 0.5], [1, 0.5, 1.0, 0.5]))
    assert rates.rates(once) == rates.rates(twice)
