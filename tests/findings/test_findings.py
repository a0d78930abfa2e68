import numpy as np
import pandas as pd
import pytest
from made_up import NEVER, study, text

import bp_lab as lab
from bp_lab.findings import (
    choice,
    claims,
    generalisation,
    momentum,
    preparation,
    rates,
    runs,
    training,
)

PLAIN = {"method": "A", "arrives": [400, 800]}
HEAVY = {"method": "B", "momentum": 0.8, "arrives": [100, 200]}


def test_a_run_arrives_when_it_stays_on_target():
    found = study({"arrives": 87}, runs=2)
    found.results[0].accuracy[25:30] = 1  # touches the target, and falls back
    found.results[1].accuracy[-1] = 0.9
    assert found.runs.to_target.tolist() == [87, NEVER]


@pytest.mark.parametrize(("bump", "said"), [(0, "The loss fell steadily"), (1, "but not steadily")])
def test_a_curve_says_whether_its_loss_rose(iris, bump, said):
    found = lab.sweep(iris, runs=1, epochs=20)
    found.results[0].loss[10] += bump
    assert said in text(runs.curve(found))


def test_rates_in_any_order_give_the_valley_between_their_ends():
    errors = {10: 40, 0.01: 30, 1: 0, 0.1: 0.5}
    found = rates.rates(
        study(
            *(
                {"rate": r, "train": e, "arrives": 9 / r if e < 5 else NEVER}
                for r, e in errors.items()
            )
        )
    )
    assert "rate of 0.1 or 1 gave about the lowest training error" in text(found)
    assert "rates up to 0.01 were too small and rates from 10 were too large" in text(found)
    assert "was 0.00% to 0.50%. The test error there was 4.00%" in text(found)
    assert "quickest at η = 1, with a median of 9 epochs" in text(found)
    assert text(found, "conclusion").startswith("**The learning rate.** The best rates")


@pytest.mark.parametrize(("rising", "limit"), [(True, 1), (False, 2)])
def test_a_rate_is_too_small_only_if_its_loss_falls_steadily(rising, limit):
    arms = {"rate": 1, "train": 16}, {"rate": 2, "train": 25, "rising": rising}, {"rate": 3}
    assert f"rates up to {limit} were too small." in text(rates.rates(study(*arms)))


def test_a_rate_at_which_most_runs_arrive_is_not_too_large():
    one_bad = {"rate": 3, "arrives": [9] * 9 + [NEVER], "train": [0] * 9 + [66]}
    assert "too large" not in text(rates.rates(study({"rate": 1, "arrives": 20}, one_bad)))


def test_one_rate_still_gives_a_conclusion():
    found = rates.rates(study({"rate": 0.5, "train": 7}))
    assert "the one rate tried, 0.5, training error was 7.00%" in text(found, "conclusion")


@pytest.mark.parametrize(("test", "hinted"), [(7, True), (4.5, False)])
def test_good_rates_that_test_worse_are_pointed_out(test, hinted):
    arms = {"rate": 1, "arrives": 300}, {"rate": 10, "arrives": 30, "test": test}
    assert ("however, rose from 4.00%" in text(rates.rates(study(*arms)))) == hinted


@pytest.mark.parametrize(
    ("errors", "lesson"),
    [
        ([30, 10, 8], "tried, rates up to 1 were too small."),
        ([8, 10, 30], "tried, rates from 3 were too large."),
        ([66, 65, 66], "no rate did much better than guessing"),
    ],
)
def test_a_slope_is_no_valley(errors, lesson):
    arms = ({"rate": rate, "train": error} for rate, error in zip([1, 2, 3], errors, strict=True))
    assert lesson in text(rates.rates(study(*arms)), "conclusion")


def test_a_cause_needs_its_evidence_and_more_than_two_samples():
    def told(small, large, rising):
        ends = {"rate": 0.1, "train": small}, {"rate": 9, "train": large, "rising": rising}
        found = text(rates.steps(study(*ends, {"rate": 1, "train": 8})))
        return "too short" in found, "jump across" in found

    assert told(30, 30, True) == (True, True)
    assert told(10, 30, False) == (False, False) and told(10, 10, True) == (False, False)


def test_the_control_is_known_by_its_rate_and_not_by_its_name():
    matched = {"method": "C", "rate": 2.5, "arrives": [50, 100]}
    found = momentum.momentum(study(matched, HEAVY, PLAIN))
    assert "of 0.8 cut the median time to 95% training accuracy from 600 epochs to 150" in text(
        found
    )
    assert "matched rate of 2.5, plain descent took 75 epochs" in text(found)
    assert "speed-up was 4.00" in text(found) and "matched rate" in text(found, "abstract")
    assert "at least as quick" in text(found, "conclusion")
    a_little_slower = momentum.momentum(study(PLAIN, HEAVY, matched | {"arrives": [104, 208]}))
    assert "as quick" not in text(a_little_slower, "conclusion")
    slower = momentum.momentum(study(PLAIN, HEAVY, matched | {"arrives": 900}))
    assert "does not explain all" in text(slower) and "as quick" not in text(slower, "conclusion")
    unmatched = momentum.momentum(study(PLAIN, HEAVY, matched | {"rate": 5}))
    assert "cause is left open" in text(unmatched) and "comes from" not in text(unmatched)


def test_each_of_two_momenta_is_named_and_a_hair_is_no_gain():
    slight = {"method": "D", "momentum": 0.1, "arrives": [396, 792]}
    found = momentum.momentum(study(PLAIN, HEAVY, slight))
    assert text(found, "conclusion").endswith(
        "Momentum of 0.8 speeds training up. At α = 0.1, training was not clearly faster."
    )


def test_a_run_that_never_arrives_is_no_measurement():
    def told(a, b):
        found = momentum.momentum(study(PLAIN | {"arrives": a}, HEAVY | {"arrives": b}))
        return text(found) + text(found, "conclusion")

    assert "At η = 0.5, no run got on target" in told(NEVER, NEVER)
    assert "10 of 10 runs held 95% training accuracy, against 0 without" in told(NEVER, 100)
    for pair in (NEVER, NEVER), (NEVER, 100), (100, NEVER), ([NEVER, 500], [100, NEVER]):
        assert "times" not in told(*pair) and "median" not in told(*pair)


@pytest.mark.parametrize(
    ("count", "resplit", "errors", "verdict"),
    [
        (30, True, [2, 3], ""),
        (30, True, [5, 6], ""),
        (30, True, [1, 7], "Neither is clearly the better."),
        (28, True, [2, 3], "To rank test errors would take 30 shared splits."),
        (30, False, [2, 3], "One split cannot show which is the better classifier in general."),
    ],
)
def test_a_verdict_on_test_error_needs_thirty_splits(count, resplit, errors, verdict):
    found = momentum.momentum_on_splits(
        study(PLAIN, HEAVY | {"test": errors}, runs=count, resplit=resplit)
    )
    assert text(found, "abstract").endswith(
        f"from 4.00% to {np.mean(errors):.2f}%. {verdict}".strip()
    )


@pytest.mark.parametrize(("errors", "as_well"), [([3, 2], True), ([6, 5], False)])
def test_momentums_test_error_stands_beside_the_controls(errors, as_well):
    arms = (
        PLAIN | {"train": 3},
        HEAVY | {"test": [2, 3]},
        {"method": "C", "rate": 2.5, "test": errors},
    )
    found = momentum.momentum_on_splits(study(*arms, runs=30, resplit=True))
    assert f"matched rate had {np.mean(errors):.2f} ±" in text(found)
    assert ("not special to momentum" in text(found)) == as_well


def test_the_abstract_has_both_of_two_results_that_conflict():
    fixed = study(PLAIN, HEAVY | {"test": 16 / 3})
    many = study(PLAIN, HEAVY | {"test": [2, 3]}, runs=30, resplit=True)
    told = text(momentum.momentum(fixed) + momentum.momentum_on_splits(many, fixed), "abstract")
    assert "fixed split, momentum raised the test error to 5.33%, from 4.00%" in told
    assert "30 random splits, however, it cut the mean from 4.00% to 2.50%" in told
    assert "every run got 4 test samples wrong" in text(momentum.momentum(fixed))


def test_runs_that_are_stuck_are_not_said_to_jump():
    found = study({"rate": 1, "train": 8}, {"rate": 9, "train": 30, "rising": True})
    for result in found.results[13:]:
        result.loss[400:] = 0.3
    told = text(rates.steps(found))
    assert "In 7 of the 10 runs the loss was high" in told and "jump across" not in told


def test_another_data_set_or_rate_is_named_in_the_abstract_and_for_its_own_runs_alone(iris):
    wine = rates.rates(lab.sweep(lab.load("wine"), 2, rate=[0.1, 1]))
    assert "the data wine" in text(wine, "abstract") and "the data wine" in text(wine, "conclusion")
    faster = lab.sweep(lab.load("wine"), 2, rate=3)
    contest = generalisation.contest(faster, pd.DataFrame({"Tuned": [2, 3]}))
    assert text(contest, "conclusion").endswith("these runs used the data wine.")
    fewer = lab.sweep(lab.load(drop="petal width"), 2)
    assert "the data iris − petal width" in text(runs.curve(fewer), "conclusion")
    found = runs.spread(lab.sweep(iris, 2, rate=3), lab.sweep(iris, folds=2))
    assert "a rate of 3" in text(found, "abstract") and "a rate of 3" in text(found, "conclusion")
    assert "with a rate of 0.5 and 2-fold cross-validation" in text(found)
    assert "Unlike" not in text(runs.spread(lab.sweep(iris, 2)))


def test_the_abstract_and_the_method_name_adam(iris):
    found = lab.sweep(iris, 2, defaults=lab.Settings(optimizer="adam", epochs=3))
    assert "Training used the Adam rule." in text(runs.curve(found), "opening")
    assert "Adam" in text(preparation.baseline(found))
    assert "momentum" not in text(preparation.baseline(found))


def test_the_data_chapter_follows_the_scaling_and_the_split(iris):
    assert "scaling zscore" in text(preparation.scaling(iris, lab.split(iris, scaling="minmax")))
    assert "however" not in text(preparation.scaling(iris, lab.split(iris)))
    assert "One fold" in text(preparation.split(lab.sweep(iris, folds=3, epochs=0).split))
    assert "worked answer" in text(preparation.split(lab.split(iris)))
    other = lab.split(iris, defaults=lab.Settings(train_fraction=0.8))
    assert "worked answer" not in text(preparation.split(other))


def test_a_peak_in_the_middle_is_not_hidden_by_the_range():
    found = study(*({"hidden": h, "test": e} for h, e in [(2, 20), (5, 2), (9, 4)]))
    assert "highest with 5 hidden units (98.00%)" in text(claims.peak(found))
    assert "fell again, to 96.00% with 9 hidden units" in text(claims.peak(found))


@pytest.mark.parametrize(("train", "steadier"), [(0, True), (50, False)])
def test_momentum_is_said_to_bear_longer_steps_only_if_it_did(train, steadier):
    errors = {(0, 0.1): 30, (0, 1): 0, (0, 10): 0, (0, 20): 50, (0.9, 0.1): 0, (0.9, 2): train}
    arms = ({"momentum": m, "rate": rate, "train": e} for (m, rate), e in errors.items())
    assert (
        "momentum: at 20, against 10" in text(momentum.rate_and_momentum(study(*arms)))
    ) == steadier


def test_guessing_is_said_first_and_only_of_guessing():
    assert text(runs.spread(study({"test": [66, 65]}))).startswith("**The network did little or no")
    assert "no better" not in text(runs.spread(study({"test": [20, 35]}, runs=2)))


def test_nothing_is_ranked_among_classifiers_that_guess():
    errors = pd.DataFrame({"Tuned": [67, 68] * 15, "LDA": [80, 82] * 15})
    found = text(generalisation.contest(study({}), errors))
    assert found.startswith("**These did little or no better") and "clearly" not in found


def test_many_verdicts_are_corrected_for_their_number():
    noise = np.resize([-1, 1], 30)
    errors = pd.DataFrame({"Own": 5.0 + 0 * noise, "Near": 5.42 + noise})
    assert "clearly beat the Near" in text(generalisation.contest(study({}), errors))
    many = errors.assign(A=5 + noise, B=5 - noise, Far=3 + noise)
    found = text(generalisation.contest(study({}), many))
    assert (
        "not be told apart from the Near (5.42%), the A" in found and "beaten by the Far" in found
    )


def test_a_chapter_says_how_it_departs_from_the_baseline():
    found = text(runs.spread(study({}, runs=20, epochs=50)))
    assert "these runs used 50 epochs." in found and "Over 20 independent runs" in found
    assert "a new split for each run" in text(generalisation.variants(study({}, resplit=True)))


def test_the_split_is_blamed_only_for_a_wider_spread():
    def told(errors):
        arms = {"method": "A", "test": [4, 5]}, {"method": "B", "resplit": True, "test": errors}
        return "The SD is larger" in text(runs.spread(study(*arms)))

    assert told([0, 9]) and not told([4.5, 5.5])


def test_the_schedule_is_set_against_its_own_twin():
    arms = [
        {"rate": r, "schedule": s, "train": e}
        for r, s, e in [
            (1, "constant", 9),
            (0.1, "adaptive", 7),
            (0.1, "constant", 30),
            (1, "adaptive", 8),
        ]
    ]
    arms[0]["test"] = arms[2]["test"] = 9
    found = text(training.schedules(study(*arms)), "conclusion")
    assert "η = 0.1 with no momentum, an adaptive rate cut the training error from 30.00%" in found
    assert "makes up" in found
    arms[1]["test"] = 12
    assert "makes up" not in text(training.schedules(study(*arms)), "conclusion")


def test_a_huge_rate_is_explained_only_if_every_sample_is_fitted():
    def told(peak, train):
        found = study(
            {"schedule": "adaptive", "arrives": 5, "train": train}, {"schedule": "constant"}
        )
        for result in found.results[:10]:
            result.rate[-1] = peak
        said = text(training.schedules(found))
        return "peaked near 10⁸" in said, "gradient is tiny" in said

    assert (told(1e8, 0), told(1e8, 2), told(9, 0)) == ((True, True), (True, False), (False, False))


def test_batches_are_compared_by_epochs_and_by_updates():
    found = text(
        training.batches(study({"batch_size": 1, "arrives": 10}, {"batch_size": 0, "arrives": 750}))
    )
    assert "10 epochs, or 750 updates" in found and "750 epochs, or 750 updates" in found


@pytest.mark.parametrize(("train", "named"), [(20, True), (8, False)])
def test_underfitting_needs_a_higher_training_error(train, named):
    arms = {"weight_decay": 0.1, "train": train, "test": 20}, {"weight_decay": 0, "train": 7}
    assert ("So much decay" in text(generalisation.decay(study(*arms)))) == named


@pytest.mark.parametrize(
    ("end_train", "end_test", "overfits"), [(0, 12, True), (0, 5, False), (30, 12, False)]
)
def test_overfitting_needs_a_closer_fit_and_a_worse_test(end_train, end_test, overfits):
    found = study(
        {"arrives": 500 if end_train < 5 else NEVER, "train": end_train, "test": end_test},
        runs=30,
        resplit=True,
    )
    scores = np.array([[[0.04, 0], [0, 0.1]], *[[[end_test / 100, 0], [0, 0.2]]] * 2])
    found.results = [result._replace(scores=scores) for result in found.results]
    for result in found.results:
        result.accuracy[100] = 0.9
    found.watched = [100, 1000]
    told = text(generalisation.stopping(found))
    assert f"stopping early cut the test error from {end_test:.2f}% to 4.00%" in told
    assert ("overfitting" in told) == overfits


def test_the_table_of_claims():
    def met(epochs, test=4, **settings):
        return settings | {"arrives": epochs, "stopped": "goal", "test": test}

    table, found = claims.claims(
        thresholds=study(met([800, 900], [8, 9], goal=0.01), met(100, goal=0.1)),
        activations=study({"activation": "tanh", "test": [3, 5]}, {"activation": "sigmoid"}),
        rates=study({"schedule": "constant"}, {"schedule": "dynamic"}),
        sizes=study(met(100, hidden=5), met(100, hidden=8)),
        xor=study(met(100, method="A")),
    )
    assert dict(zip(table.Claim, table.Verdict, strict=True)) == {
        "Slower with a threshold of 0.75 than with a threshold of 7.5": "supported",
        "More accurate with a threshold of 0.75 than with a threshold of 7.5": "contradicted†",
        "More accurate with sigmoid units than with tanh units": "not clear†",
        "Far slower without the dynamic schedule": "not measured",
        "More accurate with the paper's dynamic rule": "not clear†",
        "Only separable problems are solved": "contradicted",
    }
    assert "supported 1 of the 6 claims compared and contradicted 2" in text(found)


def test_values_that_print_alike_are_tied():
    found = study({"hidden": 1, "test": 2}, {"hidden": 3, "test": 2.001}, {"hidden": 9})
    assert "highest with one hidden unit or 3 hidden units" in text(claims.peak(found))


def test_luck_is_claimed_only_if_it_was_measured():
    assert "flatter" in text(generalisation.luck([2, 3] * 15, [4, 6] * 15))
    assert "flatter" not in text(generalisation.luck([2, 3] * 15, [2, 3] * 15))


def test_mistakes_name_the_class_with_the_lowest_recall():
    found = study({})
    predicted = found.split.y_test.copy()
    predicted[-5:], predicted[0] = 1, 1
    told = text(runs.mistakes(found, predicted))
    assert "got 6 of the 75" in told and "lowest for virginica, at 80.0%" in told


def test_the_gradient_check_can_fail():
    assert "does compute" in text(preparation.gradient([1, 2], np.array([1, 2 + 1e-9])))
    assert "derivatives are wrong" in text(preparation.gradient([1, 2], np.array([1, 2.01])))


def test_a_finding_never_reads_lab_toml(tmp_path):
    found = lab.sweep(lab.load(), 2, rate=[0.1, 1], epochs=5)
    before = text(rates.rates(found))
    (tmp_path / "lab.toml").write_text("not even TOML", "utf-8")
    assert text(rates.rates(found)) == before


@pytest.mark.parametrize(("epochs", "said"), [(0, "for 1000 epochs"), (200, "for 200 epochs")])
def test_the_baseline_has_the_epochs_that_ran(iris, epochs, said):
    assert said in text(preparation.baseline(lab.sweep(iris, 1, epochs=epochs)))


def test_a_run_that_ends_elsewhere_in_a_sweep_is_called_chaotic():
    here, there = (study({"test": [error]}, runs=1) for error in (8, 52))
    assert "52.00% test error, against" in text(runs.rounding(here, there))
    assert text(runs.rounding(here, here)) == ""
    assert text(runs.rounding(here, study({"test": [52], "rate": 9}, runs=1))) == ""


def test_a_deeper_network_that_also_trains_worse_is_called_undertrained():
    def told(train):
        deep = {"hidden": (10, 3), "train": train, "test": [7, 8]}
        found = study({"hidden": 10, "train": 3}, deep, runs=30, resplit=True)
        return text(generalisation.variants(found))

    assert "undertrained" in told(12) and "undertrained" not in told(1)


def test_the_choice_is_the_shortest_of_the_best_and_never_made_by_test_error():
    candidates = [(3, 100, 2), (1, 100, 2), (0.1, 1000, 2), (0.3, 10, 9)]
    arms = [{"rate": rate, "epochs": epochs, "test": error} for rate, epochs, error in candidates]
    assert choice.choose(study(*arms, folds=5)) == {"rate": 1, "momentum": 0, "epochs": 100}
    with pytest.raises(lab.LabError, match="with folds"):
        choice.choose(study(*arms))
