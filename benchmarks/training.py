"""Training speed beside JAX and scikit-learn, on the same work and precision."""

import sys
import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np
from measuring import RATES, command, made_up, timed
from sklearn.neural_network import MLPClassifier

import bp_core as bp
import bp_lab as lab
from bp_lab.data.splitting import stream

DEFAULTS = lab.Settings()
GRID = list(product(RATES, [0, 0.9], range(1, 11)))
FIRST_CALL = f"""
import time, bp_lab as lab
data, sweep = lab.load("iris"), lab.sweep
began = time.perf_counter()
sweep(data, defaults=lab.Settings(), rate={RATES}, momentum=[0, 0.9]).history
print(time.perf_counter() - began)
"""


def mlp(X, y, hidden=10, epochs=1000, batch=None, rate=0.5, momentum=0.0):
    """scikit-learn's network under our cross-entropy rule, which one-hot targets select."""
    same_rule = {"activation": "logistic", "solver": "sgd", "alpha": 0, "nesterovs_momentum": False}
    length = {"max_iter": epochs, "n_iter_no_change": epochs, "batch_size": batch or len(X)}
    steps = {"learning_rate_init": rate, "momentum": momentum, "shuffle": bool(batch)}
    model = MLPClassifier((hidden,), random_state=0, **same_rule, **length, **steps)
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, np.eye(y.max() + 1, dtype=X.dtype)[y])


def row(work, peer, ours, theirs, target=None):
    ratio = theirs / ours
    verdict = f"{target:g}×, {'met' if ratio >= target else 'missed'}" if target else ""
    return [work, f"{ours:.3f}", peer, f"{theirs:.3f}", f"{ratio:.2f}×", verdict]


def main_sweep(iris, dtype):
    split = lab.split(iris, defaults=DEFAULTS, dtype=dtype)
    net = bp.Network.random(4, 10, 3, [stream(0, run, "weights") for *_, run in GRID])
    rates, momenta, _runs = np.array(GRID).T
    work = {name: getattr(net, name) for name in ("W1", "b1", "W2", "b2")}
    work |= {"X": split.X_train, "T": np.eye(3)[split.y_train], "rate": rates, "alpha": momenta}

    def ours():
        study = lab.sweep(iris, defaults=DEFAULTS, rate=RATES, momentum=[0, 0.9], dtype=dtype)
        return study.runs, study.history

    ((mine, (runs, _)),) = timed(ours, repeats=12)
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "work.npz"), Path(folder, "loss.npy")
        np.savez(given, **{name: array.astype(dtype) for name, array in work.items()})
        # JAX can be 60% slower in one process than in the next, so it gets three.
        peer = [sys.executable, Path(__file__).with_name("jax_peer.py"), given, found]
        seconds = np.array([command(peer)[1].split() for _ in range(3)], float)
        loss = np.load(found)
    stable = rates <= 3  # beyond this, training is chaotic and rounding decides where it ends
    np.testing.assert_allclose(runs.final_loss[stable], loss[stable], rtol=2e-3)
    return mine, seconds[:, 1:].min(), seconds[:, 0].min()


def rows():
    yield ["Work", "bp-lab (s)", "Peer", "Peer (s)", "Speed-up", "Target"]
    iris = lab.load("iris")
    split = lab.split(iris, defaults=DEFAULTS, dtype="float64")
    X, y = split.X_train, split.y_train
    single, warm, cold = main_sweep(iris, "float32")
    yield row("Main sweep, float32", "JAX, warm", single, warm, 2)
    yield row("Main sweep, float64", "JAX, warm", *main_sweep(iris, "float64")[:2], 1)
    first = float(command([sys.executable, "-c", FIRST_CALL])[1])
    yield row("Main sweep, float32, first call", "JAX, first call", first, cold)
    X32 = X.astype("f4")
    ((loop, _),) = timed(lambda: [mlp(X32, y, rate=r, momentum=m) for r, m, _ in GRID], repeats=1)
    yield row("Main sweep, float32", "scikit-learn loop", single, loop, 40)

    net = bp.Network.random(4, 10, 3)
    for loss in bp.LOSSES:
        (train, _), (fit, _), (theirs, _) = timed(
            lambda loss=loss: bp.train(net, X, np.eye(3)[y], bp.Config(loss=loss)),
            lambda loss=loss: lab.BPClassifier(epochs=1000, momentum=0, loss=loss).fit(X, y),
            lambda: mlp(X, y),
            repeats=11,
        )
        yield row(f"One network, `bp.train`, {loss}", "scikit-learn", train, theirs, 2)
        yield row(f"One network, `BPClassifier.fit`, {loss}", "scikit-learn", fit, theirs, 2)

    (ours, _), (theirs, _) = timed(
        lambda: lab.sweep(iris, defaults=DEFAULTS, batch_size=1, epochs=20, loss="cross_entropy"),
        lambda: [mlp(X32, y, epochs=20, batch=1) for _ in range(10)],
        repeats=3,
    )
    yield row("Ten online runs, 20 epochs", "scikit-learn", ours, theirs, 15)

    table = made_up(15_000)
    large = lab.Data("made up", table.drop(columns="label"), table.label)
    larger = {"digits, 64-30-10": (lab.load("digits"), 30), "15,000 rows, 20-10-3": (large, 10)}
    for name, (data, hidden) in larger.items():
        yield row(f"Ten runs, 200 epochs, {name}", "scikit-learn", *ten_runs(data, hidden), 2)


def ten_runs(data, hidden):
    split, same = lab.split(data, defaults=DEFAULTS), {"hidden": hidden, "epochs": 200}
    (ours, _), (theirs, _) = timed(
        lambda: lab.sweep(data, defaults=DEFAULTS, loss="cross_entropy", **same),
        lambda: [mlp(split.X_train, split.y_train, **same) for _ in range(10)],
        repeats=3,
    )
    return ours, theirs
