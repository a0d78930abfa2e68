"""Code that is right for one network gives right sweeps, whether or not it broadcasts."""

import numpy as np
import pandas as pd
import pytest

import bp_core as bp
import bp_lab as lab
from bp_lab.experiments import workers

VARIED = {"rate": [0.5, 3, 40], "epochs": 30}
SLOWER = "one network at a time"


@pytest.fixture(params=[1, 2], ids=["here", "in workers"], autouse=True)
def cores(request, monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    monkeypatch.setattr(workers, "STACK_VALUES", 6000)
    monkeypatch.setattr(workers, "cores", lambda: request.param)


def textbook(weights, A, delta, f):
    N = delta.shape[1]
    delta_hidden = (weights[1] @ delta * f.slope(A[1]))[:-1]
    return [A[0] @ delta_hidden.T / N, A[1] @ delta.T / N]


def clipped(w, step, gradient, rate, momentum):
    step = momentum * step - rate * gradient / max(1, 20 * np.linalg.norm(gradient))
    return w + step, step


def with_if(epoch):
    return (epoch.rate / 2 if epoch.after > epoch.before else epoch.rate), True


def late_and_silent(epoch):
    return epoch.rate * (np.mean(epoch.after) if epoch.number == 25 else 1), True


def remembering():
    seen = []

    def schedule(epoch):
        seen.append(epoch.after)
        return epoch.first_rate * np.min(seen), True

    return schedule


def one_by_one(data, make_schedule):
    """The final losses of VARIED, from plain calls of bp.train."""
    start = lab.sweep(data, 4, epochs=0)
    X, T = start.split.X_train, np.eye(3)[start.split.y_train]
    return [
        bp.train(net, X, T, bp.Config(rate=rate, epochs=30, schedule=make_schedule())).loss[-1]
        for rate in VARIED["rate"]
        for net in start.networks
    ]


def by_value(function):
    """As if written in a cell: a worker cannot import this file."""
    return type(function)(function.__code__, {"np": np, "__name__": "__main__"})


def test_a_textbook_backward_gives_the_same_sweep(iris, monkeypatch, capsys):
    expected = lab.sweep(iris, 4, watch=True, **VARIED)
    assert SLOWER not in capsys.readouterr().err
    monkeypatch.setattr(bp, "backward", by_value(textbook))
    found = lab.sweep(iris, 4, watch=True, **VARIED)
    pd.testing.assert_frame_equal(found.history, expected.history, check_exact=True)
    assert capsys.readouterr().err.count(SLOWER) == 1


def test_an_update_that_mixes_the_networks_in_silence(iris, monkeypatch, capsys):
    monkeypatch.setattr(bp, "update", by_value(clipped))
    found = lab.sweep(iris, 4, **VARIED).runs.final_loss.tolist()
    assert "gives other numbers" in capsys.readouterr().err
    assert found == one_by_one(iris, lambda: bp.constant)


@pytest.mark.parametrize(
    "make", [lambda: by_value(with_if), lambda: by_value(late_and_silent), remembering]
)
def test_a_schedule_that_does_not_broadcast(iris, make, capsys):
    found = lab.sweep(iris, 4, schedule=make(), **VARIED).runs.final_loss.tolist()
    assert SLOWER in capsys.readouterr().err and found == one_by_one(iris, make)


def test_a_schedule_that_broadcasts_keeps_its_stack(iris, capsys):
    runs = lab.sweep(iris, 4, schedule=lambda e: (e.first_rate / e.number, True), **VARIED).runs
    assert len(runs) == 12 and SLOWER not in capsys.readouterr().err


@pytest.mark.parametrize("kind", [{}, {"optimizer": "adam", "rate": 0.01, "batch_size": 300}])
def test_one_run_on_larger_data_is_the_same_to_the_bit_as_in_a_stack(kind, monkeypatch):
    monkeypatch.setattr(workers, "STACK_VALUES", 10**7)
    deep = {"hidden": (20, 12), "activation": "relu", "output": "softmax", "loss": "cross_entropy"}
    alone, stack = (lab.sweep(lab.load("digits"), n, epochs=5, **deep, **kind) for n in (1, 3))
    pd.testing.assert_frame_equal(alone.history, stack.history[:6], check_exact=True)
