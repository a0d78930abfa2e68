"""An optimiser or an initialiser of the student's own works wherever a supplied one does."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from conftest import released
from cores import SLOWER, SOURCE, SWEEP, assert_same, edited, loop, written
from made_up import text

import bp_core as bp
import bp_lab as lab
from bp_lab import language
from bp_lab.findings import ideas, preparation, runs
from bp_lab.project import authorship

RULES = """
def rmsprop(w, mean_square, gradient, rate, momentum, decay=0.9):
    mean_square = decay * mean_square + (1 - decay) * gradient**2
    return w - rate / 50 * gradient / (np.sqrt(mean_square) + 1e-8), mean_square

def he(inputs, units, rng):
    return rng.normal(0, np.sqrt(2 / inputs), (inputs, units)), np.zeros(units)
"""


def nesterov(w, step, gradient, rate, momentum, ahead=1):
    step = momentum * step - rate * gradient
    return w + ahead * momentum * step - rate * gradient, step


def ones(inputs, units, rng):
    return np.ones((inputs, units)), np.zeros(units)


def test_one_step_of_nesterovs_rule_worked_on_paper():
    # h = sigmoid(0) = 1/2 and o = 1/2 with a linear output, so dE/dW2 = (1/2 - 1) / 2 = -1/4.
    net = bp.Network.random(1, 1, 1, init=ones, output="linear")
    config = bp.Config(optimizer=nesterov, rate=2, momentum=0.5, epochs=1)
    assert bp.train(net, [[0]], [[1]], config).network.W2.item() == 1 + 0.5 * 0.5 + 0.5


@pytest.mark.parametrize("rule", [nesterov, partial(nesterov, ahead=0.5)])
def test_rules_from_a_cell_are_stacked(iris, cores, capsys, rule):
    settings = SWEEP | {"optimizer": rule, "init": ones}
    assert_same(lab.sweep(iris, **settings), loop(iris, **settings))
    assert SLOWER not in capsys.readouterr().err


def test_rules_in_the_core_are_named_in_lab_toml(iris, cores, core_from, capsys):
    core_from(written(RULES))
    Path("lab.toml").write_text('optimizer = "rmsprop"\ninit = "he"', "utf-8")
    study = lab.sweep(iris, **SWEEP)
    assert_same(study, loop(iris, **SWEEP, optimizer="rmsprop", init="he"))
    assert SLOWER not in capsys.readouterr().err and lab.settings().kinds["init"] == "he"

    assert "by the optimiser rmsprop" in text(preparation.baseline(study))
    assert "the initialiser he" in text(preparation.baseline(study))
    assert "the optimiser rmsprop and the initialiser he" in text(runs.curve(study), "opening")


def test_the_estimator_takes_them(iris):
    model = lab.BPClassifier(optimizer=nesterov, init=ones, epochs=0).fit(
        iris.features, iris.labels
    )
    assert (model.network_.W1 == 1).all()
    usual, own = (lab.BPClassifier(optimizer=rule, epochs=5) for rule in ("sgd", nesterov))
    losses = [model.fit(iris.features, iris.labels).loss_curve_[-1] for model in (usual, own)]
    assert losses[1] < losses[0]


def test_each_function_has_a_name_of_its_own(iris):
    rules = ["sgd", nesterov, partial(nesterov, ahead=2), lambda *a: a[:2], lambda *a: a[:2]]
    study = lab.sweep(iris, 1, optimizer=rules, epochs=1)
    names = ["sgd", "nesterov", "nesterov(ahead=2)", "lambda", "lambda 2"]
    assert study.runs.optimizer.tolist() == study.cases.optimizer.tolist() == names


@pytest.mark.parametrize(
    ("tongue", "said"),
    [("en", "Ones.. has the initialiser ones.* clearly worse"), ("zh", "ones 初始化.*明显更差")],
)
def test_the_verdict_against_the_baseline_follows(iris, tongue, said):
    methods = {"Baseline": {}, "Same": {"optimizer": partial(nesterov)}, "Ones": {"init": ones}}
    study = lab.sweep(iris, 30, methods=methods, resplit=True, rate=3, epochs=100)
    language.use(tongue)
    _opening, _first, same, worse = text(ideas.ideas(study)).split("\n\n")
    assert re.search(said, worse) and "+0.00" in same and not re.search("worse|更差", same)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"optimizer": ones}, r"takes \(w, step, gradient, rate, momentum\), not ones"),
        ({"init": nesterov}, r"takes \(inputs, units, rng\)"),
        ({"optimizer": "rmsprop"}, "one of sgd, adam, or a function"),
        ({"optimizer": lambda w, *rest: w}, "must return two things"),
        ({"init": lambda i, u, rng: ones(u, i, rng)}, r"W the shape \(4, 10\)"),
        ({"init": lambda i, u, rng: np.ones((i, u))}, "must return two things"),
    ],
)
def test_a_function_of_the_wrong_form_is_named(iris, settings, message):
    with pytest.raises(ValueError, match=message):
        lab.sweep(iris, 1, epochs=2, **settings)


def test_an_earlier_core_says_to_upgrade(iris, core_from):
    core_from(released(3, "en")["bp_core.py"])
    with pytest.raises(lab.LabError, match="Run bp-lab upgrade"):
        lab.sweep(iris, optimizer=nesterov)


def test_the_text_says_when_supplied_code_was_changed(iris, monkeypatch):
    source = edited("squares / 2", "squares", written("def sigmoid(z): return z\ndef mine(): pass"))
    assert authorship.rewritten(SOURCE.encode(), exercise=False) == []
    assert authorship.rewritten(source.encode(), exercise=False) == ["sigmoid", "measure"]
    changed = authorship.rewritten(source.encode(), exercise=True)
    study = lab.sweep(iris, 1, epochs=2)
    assert "code was changed in measure, so" in text(preparation.baseline(study, changed))

    monkeypatch.setattr(bp, "update", nesterov)
    assert "replaced the core's update" in text(runs.curve(lab.sweep(iris, 1, epochs=2)))


def test_the_held_out_losses_and_errors(iris):
    study = lab.sweep(iris, 1, validation=0.2, epochs=20)
    net, split = study.networks[0], study.split
    miss = net.outputs(split.X_test) - np.eye(3)[split.y_test]
    assert study.history.test_loss.iloc[-1] == pytest.approx((miss**2).sum() / 150)
    wrong = lab.predict(net, split.X_validation) != split.y_validation
    assert study.runs.validation_error[0] == pytest.approx(100 * wrong.mean()) and wrong.any()
