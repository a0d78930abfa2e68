"""Whatever a student does to the core, a sweep gives what a loop of bp.train gives."""

import os
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import released
from cores import SLOWER, SOURCE, SWEEP, assert_same, edited, loop, written

import bp_core as bp
import bp_lab as lab
from bp_lab.experiments import planning, running
from bp_lab.show.playground import Playground


def update(*lines, before="", extra=""):
    """An `update` with these lines ahead of the usual ones."""
    body = [*lines, "step = momentum * step - rate * gradient", "return w + step, step"]
    head = f"def update(w, step, gradient, rate, momentum{extra}):"
    return "\n".join([before, head, *(f"    {line}" for line in body)])


COUNTING = update("global calls", "calls += 1", "rate /= 2 ** (calls // 40)", before="calls = 0")
WITH_A_MEMORY = {
    "a global counter": COUNTING,
    "a counter in a list": update("N[0] += 1", "momentum *= min(1, N[0] / 60)", before="N = [0]"),
    "a counter in an array": update("N[0] += 1", "rate /= 1 + N[0] / 50", before="N = np.zeros(1)"),
    "a default": update("seen.append(1)", "rate /= 1 + len(seen) // 50", extra=", seen=[]"),
    "an attribute": update("update.n += 1", "rate /= 1 + update.n // 50") + "\nupdate.n = 0",
    "an iterator": update(
        "rate /= 1 + next(N) // 50", before="import itertools\nN = itertools.count()"
    ),
    "a generator": update("rate /= 1 + next(N) // 50", before="N = (n for n in range(10**6))"),
    "a rare kick": update("w = w + (RNG.random() < 0.03)", before="RNG = np.random.default_rng(1)"),
    "NumPy's own generator": update("w = w + (np.random.rand() < 0.03)"),
    "Python's own generator": update("w = w + (random.random() < 0.03)", before="import random"),
    "sums in a dict": update(
        "SUMS[w.shape] = SUMS.get(w.shape, 1) + gradient**2",
        "rate = rate / np.sqrt(SUMS[w.shape])",
        before="SUMS = {}",
    ),
    "a cache": update(
        "ones(w.shape)[...] += gradient**2",
        "rate = rate / ones(w.shape)",
        before="import functools\nones = functools.cache(lambda shape: np.ones(shape))",
    ),
    "a lock": update("with LOCK: rate /= 2", before="import threading\nLOCK = threading.Lock()"),
    "a decorator": "def counted(f):\n    def g(w, s, d, rate, m):\n        g.n += 1\n"
    "        return f(w, s, d, rate / (1 + g.n / 50), m)\n    g.n = 0\n    return g\n"
    "update = counted(update)",
    "a class": update(
        "rate /= 1 + Clock.tick() / 50",
        before="class Clock:\n    t = 0\n    @classmethod\n    def tick(cls):\n"
        "        cls.t += 1\n        return cls.t",
    ),
    "an alias": update(
        "s = S[w.ndim]", "s['t'] += 0.02", "rate /= s['t']", before="S = 3 * [{'t': 1}]"
    ),
    "a helper": update("rate /= 1 + tick() // 50", before="from clock import tick"),
    "a helper imported late": update("import clock", "rate /= 1 + clock.tick() // 50"),
}
NOT_FOR_A_STACK = {
    "isinstance": update("if not isinstance(step, np.ndarray): momentum = 0"),
    "a number's type": update("if not isinstance(rate, float): momentum = 0"),
    "isscalar": update("if not np.isscalar(momentum): momentum = 0"),
    "an alias of an argument": update("alias = step", "alias *= 0.5"),
    "an argument": update("gradient *= 0.5"),
    "a view": update("a = gradient * 1", "view = a.T", "a *= 0.5", "gradient = view.T"),
    "an if on the numbers": update("if np.linalg.norm(gradient) > 0.05: gradient = gradient / 2"),
    "try": "def sigmoid(z):\n    try: return 1 / (1 + np.exp(-np.array(list(z.tolist()))))\n"
    "    except: return 0 * z + 0.5",
    "fewer samples": "def cut(X, T, size, rng):\n    some = rng.permutation(len(X) - 30)\n"
    "    return [(X[some[:20]], T[some[:20]]), (X[some[20:]], T[some[20:]])]",
    "a wrapped train": "from dataclasses import replace\nfirst = train\n"
    "train = lambda n, X, T, c, **k: first(n, X, T, replace(c, momentum=0), **k)",
    "a memory that grows": "def update(w, old, gradient, rate, momentum):\n"
    "    old = [*(old if isinstance(old, list) else []), gradient]\n"
    "    return w - rate * sum(old) / len(old), old",
    "a shadowed builtin": "sum = lambda values: 0",
}
PLAIN = {
    "an argument as the memory": "def update(w, step, gradient, rate, momentum):\n"
    "    return w - rate * gradient + 0.1 * np.tanh(w - step), w",
    "clipping by the norm": update("gradient = gradient / max(1, np.linalg.norm(gradient) / 0.05)"),
    "an if on the settings": update("if momentum > 0.6: momentum = 0"),
    "a constant and a lambda": update("rate = half(rate)", before="K = 2\nhalf = lambda x: x / K"),
    "a count in the memory": "def update(w, memory, gradient, rate, momentum):\n"
    "    n = memory[0] if isinstance(memory, tuple) else 1\n"
    "    return w - rate / (1 + n // 9) * gradient, (n + 1,)",
    "float": "def accuracy(O, T):\n    return float(np.mean(np.argmax(O, 1) == np.argmax(T, 1)))\n"
    "def squared(Z, O, T, slope):\n"
    "    return float(np.linalg.norm(O - T) ** 2 / 2 / len(T)), np.array(O - T) * slope(O)",
    "asarray": "def sigmoid(z):\n    with np.errstate(over='ignore'):\n"
    "        return 1 / (1 + np.exp(-np.asarray(z, dtype=float)))",
    "a loop over samples": "def backward(W, A, delta, slope):\n"
    "    dW, db = [np.zeros(w.shape) for w in W], [np.zeros(w.shape[1]) for w in W]\n"
    "    for n, d in enumerate(delta):\n"
    "        for i in reversed(range(len(W))):\n"
    "            dW[i] += np.outer(A[i][n], d) / len(delta)\n"
    "            db[i] += d / len(delta)\n"
    "            d = W[i].dot(d) * slope(A[i][n])\n"
    "    return dW, db",
    "no memory": "def update(w, step, gradient, rate, momentum): return w - rate * gradient, None",
    "math": "import math\ndef update(w, memory, gradient, rate, momentum):\n"
    "    n, old = memory if isinstance(memory, (tuple, list)) else (1, np.full_like(w, 0.1))\n"
    "    return w - rate * math.sqrt(1 - 0.9**n) * (gradient + old / 99).clip(min=-1), (n + 1, w)",
    "a trial at the end": "X = np.eye(2)\nprint(train(Network.random(2, 2, 2), X, X).epochs)",
}
CLOCK = "ticks = 0\ndef tick():\n    global ticks\n    ticks += 1\n    return ticks\n"


def train_once():
    bp.train(bp.Network.random(2, 2, 2), np.eye(2), np.eye(2), bp.Config(epochs=25))


def without_clock(_bp):
    import clock

    clock.ticks = 0
    return {}


@pytest.mark.parametrize("edit", WITH_A_MEMORY)
def test_no_run_sees_anothers_memory(iris, cores, core_from, capsys, monkeypatch, edit):
    Path("clock.py").write_text(CLOCK, "utf-8")
    monkeypatch.delitem(sys.modules, "clock", raising=False)
    core_from(written(WITH_A_MEMORY[edit]))
    train_once()  # what this leaves behind does not count either
    study = lab.sweep(iris, **SWEEP)
    assert capsys.readouterr().err.count(SLOWER) == 1
    assert_same(study, loop(iris, **SWEEP, prepare=without_clock))


@pytest.mark.parametrize("schedule", ["constant", "adaptive"])
@pytest.mark.parametrize("edit", NOT_FOR_A_STACK | PLAIN)
def test_only_plain_code_is_stacked(iris, core_from, capsys, edit, schedule):
    core_from(written((NOT_FOR_A_STACK | PLAIN)[edit]))
    settings = SWEEP | {"schedule": schedule, "rate": [0.5, 40], "epochs": 14, "weight_decay": 1e-3}
    assert_same(lab.sweep(iris, **settings), loop(iris, **settings))
    told = capsys.readouterr().err
    assert (SLOWER in told) == (edit not in PLAIN) and "Many" not in told


def test_settings_that_decide_an_if_differently_get_a_stack_each(iris, core_from, capsys):
    core_from(written(update("if rate > 1: momentum = 0")))
    assert_same(lab.sweep(iris, **SWEEP), loop(iris, **SWEEP))
    assert SLOWER not in capsys.readouterr().err


def test_the_line_that_keeps_code_off_a_stack_is_named(iris, cores, core_from, capsys):
    for code, line in (COUNTING, "global calls"), (update("step *= 0.5"), "step *= 0.5"):
        core_from(written(code))
        lab.sweep(iris, **SWEEP)
        assert f"because of `{line}`" in capsys.readouterr().err


def test_a_schedule_and_update_may_share_a_global(iris, cores, core_from):
    schedule = (
        "def noting(epoch):\n    global now\n    now = epoch.number\n    return epoch.rate, 1"
    )
    core_from(written(update("rate /= 1 + now // 9", before=f"now = 0\n{schedule}")))
    assert_same(lab.sweep(iris, schedule="noting", **SWEEP), loop(iris, schedule="noting", **SWEEP))


def test_the_starting_weights_come_from_the_same_copy_as_the_training(iris, core_from):
    drawing = "def random_layer(inputs, units, rng):\n    SIZES.append(units)\n"
    drawing += "    return rng.normal(size=(inputs, units)), np.zeros(units)"
    core_from(written(update("rate /= sum(SIZES)", before=f"SIZES = []\n{drawing}")))
    assert_same(lab.sweep(iris, **SWEEP), loop(iris, **SWEEP))


OPTIONS = update(
    "global calls",
    "calls += 1",
    "OPTIONS['calls'] += 1",
    "rate = rate * SCALE * mode * OPTIONS['deep']['scale'] * min(SCALES) * ONES.min() * knob.at",
    "rate /= 1 + calls // 50 + OPTIONS['calls'] // 70",
    before="calls, SCALE, mode, SCALES, ONES = 0, 1, 1, [1], np.ones(3)\n"
    "OPTIONS = {'calls': 0, 'deep': {'scale': 1}}\nclass Knob: at = 1\nknob = Knob()\n"
    "def set_mode(value):\n    global mode\n    mode = value",
)


def with_tanh_for_relu(core):
    core.ACTIVATIONS["relu"] = core.ACTIVATIONS["tanh"]


def with_a_wrapped_update(core):
    original = core.update
    core.update = lambda w, step, gradient, *rest: original(w, step, gradient / 2, *rest)


def with_another_start(core):
    original = core.Network.random
    core.Network.random = staticmethod(
        lambda i, h, o, seed=0, **kinds: original(i, h, o, 7, **kinds)
    )


@pytest.mark.parametrize(
    "cell",
    [
        lambda core: setattr(core, "SCALE", 0.5),
        lambda core: setattr(core, "calls", 500),
        lambda core: core.OPTIONS.update(calls=500),
        lambda core: core.OPTIONS["deep"].update(scale=0.5),
        lambda core: core.SCALES.append(0.5),
        lambda core: core.ONES.fill(0.5),
        lambda core: setattr(core.knob, "at", 0.5),
        lambda core: core.set_mode(0.5),
        with_tanh_for_relu,
        with_a_wrapped_update,
        with_another_start,
    ],
)
def test_what_a_cell_sets_in_the_core_counts(iris, cores, core_from, cell):
    core_from(written(OPTIONS))
    train_once()
    cell(bp)
    train_once()
    settings = SWEEP | {"activation": "relu"}
    expected = loop(iris, **settings, prepare=lambda core: cell(core) or {})
    assert_same(lab.sweep(iris, **settings), expected)


def test_a_function_that_the_core_has_made_shares_its_globals(iris, cores, core_from):
    maker = (
        "def decay(k):\n    def schedule(epoch):\n        global now\n        now = epoch.number"
    )
    maker += "\n        return k * epoch.rate, True\n    return schedule"
    core_from(written(update("rate /= 1 + now", before=f"now = 0\n{maker}")))
    expected = loop(iris, **SWEEP, prepare=lambda core: {"schedule": core.decay(0.99)})
    assert_same(lab.sweep(iris, schedule=bp.decay(0.99), **SWEEP), expected)


NOTEBOOK = """
import dataclasses, functools
seen = []

def remembering(epoch):
    seen.append(epoch.after)
    return epoch.first_rate * min(seen), True

@dataclasses.dataclass
class Patient:
    calls = 0

    def __call__(self, epoch):
        Patient.calls += 1
        return epoch.first_rate / Patient.calls, True

patient = Patient()

@functools.cache
def log():
    return []

def cached(epoch):
    log().append(1)
    return epoch.first_rate / len(log()), True
"""


def notebook():
    names = {"__name__": "__main__"}
    exec(NOTEBOOK, names)
    return names


@pytest.mark.parametrize("name", ["remembering", "patient", "cached"])
def test_each_run_has_its_own_copy_of_a_cells_function(iris, cores, name):
    names = notebook()
    method = names["Patient"].__call__
    expected = loop(iris, **SWEEP, prepare=lambda core: {"schedule": notebook()[name]})
    assert_same(lab.sweep(iris, schedule=names[name], **SWEEP), expected)
    assert (names["seen"], names["Patient"].calls, names["log"]()) == ([], 0, [])
    assert names["Patient"].__call__ is method


def test_a_cells_lock_is_shared_but_its_generator_is_refused(iris, cores):
    lock, rates = threading.Lock(), (1 / n for n in range(1, 999))

    def locking(epoch):
        with lock:
            return epoch.rate / 2, True

    assert_same(lab.sweep(iris, schedule=locking, **SWEEP), loop(iris, schedule=locking, **SWEEP))
    with pytest.raises(lab.LabError, match="cannot be copied.*generator"):
        lab.sweep(iris, schedule=lambda epoch: (next(rates), True), **SWEEP)


def test_the_estimator_and_the_playground_start_afresh_too(iris, core_from):
    core_from(written(COUNTING))
    Path("lab.toml").write_text("epochs = 30", "utf-8")
    first, second = (lab.BPClassifier(epochs=30).fit(iris.features, iris.labels) for _ in "12")
    np.testing.assert_array_equal(first.loss_curve_, second.loss_curve_)

    train_once()
    ground = Playground()
    scene = ground.scene(**{name: v for name, v in ground.chosen().items() if name != "epoch"})
    ((fit, _error),) = loop(iris, 1, [0.5], "float32", epochs=30)
    np.testing.assert_allclose(scene.fit.loss, fit.loss, 1e-5)


def test_an_edit_to_train_counts(iris, cores, core_from, capsys):
    core_from(edited("float(rate), config)", "float(rate) / 2, config)"))
    assert_same(lab.sweep(iris, **SWEEP), loop(iris, **SWEEP))
    assert "because of `train`" in capsys.readouterr().err


def test_a_core_with_only_the_documented_names(iris, cores, core_from):
    def results():
        study = lab.sweep(iris, watch=True, schedule=["constant", "adaptive"], **SWEEP)
        model = lab.BPClassifier(epochs=9).fit(iris.features, iris.labels)
        worked = lab.one_step(bp.Network.random(2, 2, 1, activation="tanh"), [1, 2], [1])
        return study.history, pd.DataFrame(model.predict_proba(iris.features)), worked.weights

    expected = results()
    core_from(released(2, "en")["bp_core.py"])
    assert hasattr(bp, "Task")
    for found, wanted in zip(results(), expected, strict=True):
        pd.testing.assert_frame_equal(found, wanted, rtol=1e-6)


def test_a_worker_that_dies_gets_a_message(iris, core_from, monkeypatch):
    monkeypatch.setattr(running, "WORTH_WORKERS", 0)
    monkeypatch.setattr(planning, "cores", lambda: 2)
    core_from(written(update(f"assert os.getpid() == {os.getpid()} or os._exit(9)"), SOURCE))
    bp.os = os
    with pytest.raises(lab.LabError, match="training networks has died"):
        lab.sweep(iris, **SWEEP)
