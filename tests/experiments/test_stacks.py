"""A stack follows the core's own train, under every setting and for any plain function."""

import numpy as np
import pandas as pd
import pytest
from conftest import released
from cores import SLOWER, SOURCE, SWEEP, assert_same, loop, written
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import bp_lab as lab
from bp_lab.experiments import planning, running
from bp_lab.experiments.stacks import tape


def with_if(epoch):
    return (epoch.rate / 2, False) if epoch.after > 0.999 * epoch.before else (epoch.rate, True)


@pytest.fixture
def only_stacks(monkeypatch):
    monkeypatch.setattr(running, "alone", None)


@pytest.mark.parametrize("source", [SOURCE, released(3, "zh")["bp_core.py"]], ids=["now", "3"])
@pytest.mark.parametrize(
    "config",
    [
        {"momentum": 0.9, "goal": 0.1},
        {"goal": 0.45, "hidden_rate": 0.1},
        {"tolerance": 1e-3, "min_epochs": 9},
        {"weight_decay": 1e20},
        {"weight_decay": 1e20, "schedule": "dynamic"},
        {"batch_size": 16, "weight_decay": 0.01},
        {"batch_size": 1, "goal": 0.03, "rate": [0.5], "epochs": 8},
        {"batch_size": 75},
        {"optimizer": "adam", "loss": "cross_entropy", "schedule": "adaptive", "rate": [0.1, 1]},
        {"schedule": "adaptive", "rate": [0.5, 90], "goal": 0.05, "runs": 5},
        {"schedule": "dynamic", "code": "pair", "hidden": (4, 3)},
        {"schedule": with_if},
        {"activation": "relu", "output": "softmax", "loss": "cross_entropy", "rate": [0.1]},
        {"activation": "tanh", "output": "tanh", "code": "pair", "rate": [0.1]},
        {"epochs": 0},
    ],
)
def test_a_stack_follows_the_cores_own_train(iris, only_stacks, core_from, source, config):
    core_from(source)
    assert_same(lab.sweep(iris, watch=True, **SWEEP | config), loop(iris, **SWEEP | config))


def test_a_run_that_stops_keeps_its_scores_while_the_others_go_on(iris, only_stacks):
    stopping = {"watch": True, "goal": 0.2, "epochs": 60}
    together = lab.sweep(iris, 9, rate=[0.5, 5], **stopping).history.query("run == 1 and rate == 5")
    alone = lab.sweep(iris, 1, rate=5, **stopping).history
    assert together.test_error.tolist() == alone.test_error.tolist()


@pytest.mark.parametrize(("limit", "value"), [("MOST_BYTES", 0), ("MOST_CALLS", 9)])
def test_an_epoch_that_is_too_large_to_record(iris, monkeypatch, capsys, limit, value):
    monkeypatch.setattr(tape, limit, value)
    settings = SWEEP | {"schedule": "adaptive", "batch_size": 40}
    assert_same(lab.sweep(iris, **settings), loop(iris, **settings))
    assert SLOWER not in capsys.readouterr().err


# Formulas whose values stay moderate, so that rounding does not grow.
ARRAYS = st.sampled_from(["w", "old", "gradient", "np.zeros(w.shape)", "np.ones_like(w)"])
NUMBERS = st.sampled_from(["rate", "momentum", "0.5", "(1 - momentum)", "(rate > 1)", "len(w)"])
FORMS = [
    *("np.tanh({a} + {b})", "({a} - {b}) / 2", "np.tanh({a} * {b})", "np.tanh({n} * {a})"),
    *("np.asarray({a})", "np.array({a})", "{a}.T.T", "({a})[::-1]", "({a}).copy()"),
    *("({a}).ravel().reshape(w.shape)", "np.clip({a}, -0.3, 0.3)", "np.maximum({a}, {b})"),
    *("{a} / max(1, np.linalg.norm({b}))", "{a} * min(float(np.mean({b} ** 2)), 1, {n})"),
    *("({a} - ({b}).mean(axis=0)) / 2", "({a} if momentum else {b})", "shifted({a}, {b})"),
]
FORMULAS = st.recursive(
    ARRAYS,
    lambda inner: st.builds(
        lambda form, a, b, n: "(" + form.format(a=a, b=b, n=n) + ")",
        *(st.sampled_from(FORMS), inner, inner, NUMBERS),
    ),
    max_leaves=5,
)
MEMORIES = [
    ("memory", "{new}"),
    ("memory[0] if isinstance(memory, tuple) else memory + 0.1", "({new}, w)"),
    ("memory[1] / memory[0] if isinstance(memory, list) else memory", "[2, {new}]"),
    ("memory['a'] if isinstance(memory, dict) else w", "dict(a={new})"),
]
GENERATED = """
def shifted(a, b):
    total = a / 2
    total += b / 2
    return total

def update(w, memory, gradient, rate, momentum):
    old = {old}
    return w - rate * gradient + 0.02 * {push}, {memory}
"""
SETTINGS = [{}, {"schedule": "adaptive"}, {"batch_size": 40}, {"goal": 0.3, "hidden_rate": 2}]


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(FORMULAS, FORMULAS, st.sampled_from(MEMORIES), st.sampled_from(SETTINGS))
def test_any_plain_update_is_stacked_and_right(
    iris, only_stacks, core_from, push, new, memory, more
):
    code = GENERATED.format(old=memory[0], push=push, memory=memory[1].format(new=new))
    core_from(written(code))
    chosen = SWEEP | {"hidden": 3, "epochs": 25} | more
    assert_same(lab.sweep(iris, **chosen), loop(iris, **chosen))


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"batch_size": 1, "epochs": 4, "hidden": 9},
        {"optimizer": "adam", "rate": 0.1, "batch_size": 300, "schedule": "adaptive"},
    ],
    ids=str,
)
def test_a_run_is_the_same_to_the_bit_in_any_stack(kind, only_stacks, monkeypatch):
    monkeypatch.setattr(planning, "STACK_VALUES", 10**7)
    deep = {"hidden": (20, 12), "activation": "relu", "output": "softmax", "loss": "cross_entropy"}
    data, settings = lab.load("wine" if "hidden" in kind else "digits"), deep | {"epochs": 9} | kind
    alone, stack = (lab.sweep(data, n, **settings).history for n in (1, 3))
    pd.testing.assert_frame_equal(alone, stack[: len(alone)], check_exact=True)


def test_arithmetic_with_a_setting_keeps_single_precision(iris, only_stacks):
    study = lab.sweep(iris, 2, optimizer="adam", weight_decay=0.1, schedule="adaptive", epochs=5)
    assert study.networks[0].W1.dtype == np.float32


def test_the_supplied_core_really_trains_in_the_workers(iris, only_stacks, monkeypatch):
    """A job that fails there is done again here, rightly but on one core."""
    monkeypatch.setattr(running, "WORTH_WORKERS", 0)
    monkeypatch.setattr(planning, "cores", lambda: 2)
    monkeypatch.setattr(running, "stacked", None)
    assert len(lab.sweep(iris, runs=2, epochs=3, hidden=[2, 3]).runs) == 4
