from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bp_core as bp
import bp_lab as lab
from bp_lab.data.splitting import Cut, prepare
from bp_lab.experiments import planning, running


@pytest.mark.parametrize(
    ("settings", "train", "test", "to_target"),
    [
        ({"rate": 0.01}, (34.9, 10.1), (34.3, 11.1), np.inf),
        ({}, (1.79, 0.64), (4.03, 0.94), 582),
        ({"momentum": 0.9}, (0, 0), (5.33, 0), 74),
        ({"rate": 5}, (0, 0), (5.33, 0), 59),
        ({"rate": 1000}, (65.1, 11.5), (65.2, 11.3), np.inf),
        ({"rate": 0.01, "momentum": 0.9, "epochs": 500}, (24.2, 3.0), (18.2, 5.1), np.inf),
        (
            {"rate": 0.01, "momentum": 0.9, "epochs": 500, "schedule": "adaptive"},
            (0, 0),
            (6.65, 0.13),
            112,
        ),
    ],
)
def test_the_reference_figures_of_a_separate_implementation(iris, settings, train, test, to_target):
    runs = lab.sweep(iris, runs=60, **settings).runs
    for errors, (mean, sd) in (runs.train_error, train), (runs.test_error, test):
        assert errors.mean() == pytest.approx(mean, abs=0.5 * sd + 0.03)
    assert runs.to_target.median() == pytest.approx(to_target, rel=0.1)


def test_single_and_double_precision_agree_to_one_sample(iris):
    single, double = (
        lab.sweep(iris, momentum=[0, 0.9], dtype=d).runs for d in ("float32", "float64")
    )
    errors = ["train_error", "test_error"]
    assert (single[errors] - double[errors]).abs().max(axis=None) < 100 / 75 + 1e-9


@pytest.mark.parametrize("scaling", ["zscore", "minmax", "centre", "common", "whiten"])
def test_nothing_leaks_from_the_test_half(iris, scaling):
    features = iris.features.assign(kind=["a", "b"] * 75)
    features.iloc[0, 0] = np.nan
    data = replace(iris, features=features)
    changed, test = features.copy(), lab.split(data).test
    changed.iloc[test, :4], changed.iloc[test, 4] = 1000.0, "new"
    a, b = (
        lab.sweep(d, 1, epochs=5, scaling=scaling) for d in (data, replace(data, features=changed))
    )
    np.testing.assert_array_equal(a.networks[0].W1, b.networks[0].W1)


def test_new_splits_may_differ_in_the_text_values_they_train_on(iris):
    data = replace(iris, features=iris.features.assign(site=["rare"] + ["usual"] * 149))
    study = lab.sweep(data, 8, epochs=2, resplit=True)
    assert {len(network.W1) for network in study.networks} == {5, 6}


def test_iris_is_cut_in_order_and_other_data_by_the_seed(iris):
    assert lab.split(iris).train.tolist() == [*range(25), *range(50, 75), *range(100, 125)]
    wine = lab.load("wine")
    first, again, other = (lab.split(wine, defaults=lab.Settings(seed=seed)) for seed in (0, 0, 1))
    assert first.train.tolist() == again.train.tolist() != other.train.tolist()
    assert np.bincount(first.y_train).tolist() == [30, 36, 24]
    assert sorted([*first.train, *first.test]) == list(range(178))
    assert np.bincount(lab.split(iris, run=3).y_train).tolist() == [25, 25, 25]


def test_a_run_is_the_same_in_any_sweep_and_with_any_number_of_workers(iris, monkeypatch):
    varied = {"rate": [0.5, 100], "hidden": [3, 10], "resplit": [False, True], "epochs": 100}
    monkeypatch.setattr(running, "WORTH_WORKERS", 0)
    found = []
    for cores in 1, 3:
        monkeypatch.setattr(planning, "cores", lambda cores=cores: cores)
        found.append(lab.sweep(iris, 25, **varied))
    pd.testing.assert_frame_equal(found[0].history, found[1].history, check_exact=True)
    alone = lab.sweep(iris, 2, rate=100, hidden=10, resplit=True, epochs=100).runs
    among = found[0].runs.query("rate == 100 and hidden == 10 and resplit and run <= 2")
    assert alone.final_loss.tolist() == among.final_loss.tolist()


def test_workers_run_the_core_as_this_process_has_it(iris, monkeypatch):
    monkeypatch.setattr(running, "WORTH_WORKERS", 0)
    monkeypatch.setattr(planning, "cores", lambda: 2)
    monkeypatch.setattr(bp, "update", lambda w, step, *_: (w.copy(), step))
    history = lab.sweep(iris, 2, hidden=[2, 3], epochs=5).history
    assert (history.groupby(["hidden", "run"]).loss.nunique() == 1).all()


def test_every_structural_setting_can_be_varied(iris):
    varied = {
        "activation": ["sigmoid", "tanh"],
        "code": ["one_hot", "pair"],
        "batch_size": [None, 25],
    }
    study = lab.sweep(
        iris, 2, schedule=["constant", bp.adaptive], momentum=0.5, rate=0.3, epochs=400, **varied
    )
    assert len(study.runs) == 32 and study.runs.train_error.median() < 5
    assert study.runs.groupby(["batch_size", "schedule"]).ngroups == 4
    assert (
        lab.sweep(iris.only(["setosa", "virginica"]), 2, code="single").runs.test_error.max() == 0
    )
    both = lab.sweep(iris, 1, loss=["squared", "cross_entropy"], epochs=[1, 2])
    assert {"loss_function", "max_epochs", "loss"} <= set(both.history)


def test_history_carries_a_stopped_run_forward_and_can_follow_the_test_error(iris):
    study = lab.sweep(iris, 2, goal=[0.2, 0.1], watch=True)
    last = study.history.groupby(["goal", "run"], sort=False).last()
    assert (study.runs.stopped == "goal").all() and last.epoch.nunique() == 1
    assert last.test_error.tolist() == study.runs.test_error.tolist()
    assert last.loss.tolist() == study.runs.final_loss.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rat": 1}, 'Did you mean "rate"'),
        ({"rate": []}, "rate is an empty list"),
        ({"momentum": [0, 2]}, "momentum must be below 1"),
        ({"code": "single"}, "code must be"),
        ({"schedule": "adaptiv"}, 'Did you mean "adaptive"'),
        ({"runs": 0}, "runs must be"),
        ({"hidden": (10, 0)}, "hidden must be"),
        ({"methods": {"a": {"rate": 5}}, "rate": [0.1, 1]}, '"a" sets rate, which is also varied'),
        ({"epochs": 10**7, "runs": 100}, "100 networks of 10,000,000 epochs would need"),
        ({"epochs": 10**6, "runs": 1000, "hidden": 1000}, "1,000 networks of"),
    ],
)
def test_a_mistake_is_named(iris, settings, message):
    with pytest.raises(ValueError, match=message):
        lab.sweep(iris, **settings)


def test_a_tuple_is_layers_and_a_list_is_varied(iris):
    deep = {"activation": "relu", "output": "softmax", "loss": "cross_entropy"}
    study = lab.sweep(iris, 3, hidden=(10, 3), optimizer="adam", rate=0.02, epochs=200, **deep)
    assert [W.shape for W, b in study.networks[0].layers] == [(4, 10), (10, 3), (3, 3)]
    assert study.runs.train_error.median() == 0 and study.settings["size"] == "4-10-3-3"
    mixed = lab.sweep(iris, 1, hidden=[10, (10, 3), 10], epochs=1)
    assert mixed.runs.hidden.tolist() == ["10", "10-3"]


def test_lab_toml_takes_the_new_choices(iris):
    lines = "hidden = [6, 5]", 'activation = "relu"', 'output = "linear"', 'optimizer = "adam"'
    Path("lab.toml").write_text("\n".join([*lines, "rate = 0.01"]), "utf-8")
    study = lab.sweep(iris, 2)
    ran = [study.settings[name] for name in ("size", "activation", "output", "optimizer")]
    assert ran == ["4-6-5-3", "relu", "linear", "adam"] and study.runs.train_error.max() < 5


def test_folds_test_every_sample_once_and_validation_comes_out_of_training(iris):
    cuts = [prepare(iris, lab.Settings(), Cut(0, i, "none", 4), "float32") for i in range(1, 5)]
    assert sorted(np.concatenate([cut.test for cut in cuts])) == list(range(150))
    assert all(np.ptp(np.bincount(cut.y_test)) <= 1 for cut in cuts)
    study = lab.sweep(iris, 1, validation=0.2, epochs=20)
    split = study.split
    assert sorted([*split.train, *split.validation]) == lab.split(iris).train.tolist()
    assert np.bincount(split.y_validation).tolist() == [5, 5, 5]
    miss = study.networks[0].outputs(split.X_validation) - np.eye(3)[split.y_validation]
    assert study.history.validation_loss.iloc[-1] == pytest.approx((miss**2).sum() / 30)


def test_the_defaults_of_lab_toml_and_of_the_core_agree():
    s, config = lab.Settings(), bp.Config()
    assert (s.rate, s.epochs, s.loss, s.weight_decay) == (
        config.rate,
        config.epochs,
        config.loss,
        config.weight_decay,
    )
