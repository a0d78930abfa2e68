"""Training some networks as one stack, or one at a time if the code does not broadcast.

A worker imports this file, so it imports little, and no core.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pickle import PicklingError
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from bp_lab.data.coding import decoder
from bp_lab.experiments.progress import noting
from bp_lab.language import later
from bp_lab.project.core import explained


class Samples(NamedTuple):
    """Inputs and class numbers. Networks that do not share them each have a table in front."""

    X: np.ndarray
    y: np.ndarray

    def of(self, row: int) -> "Samples":
        return Samples(self.X[row], self.y[row]) if self.X.ndim == 3 else self


class Job(NamedTuple):
    train: Callable  # bp.train
    shape: Any  # a network of the right size and kind
    w: np.ndarray  # starting weights, a row a network
    config: Any  # a bp.Config; an array in it has a value for each network
    seeds: Sequence[Any]  # for shuffling
    table: np.ndarray  # each class's target
    samples: Samples
    held_out: Sequence[Samples]
    score: Callable  # (outputs, y, table) -> some figures for each network
    snapshots: Sequence[int] = ()
    supplied: bool = False  # the code is known to broadcast
    note: Path | None = None  # where to note its progress


class Trained(NamedTuple):
    """One network's result. It holds only arrays, so that it can leave a worker."""

    w: np.ndarray
    loss: np.ndarray  # by epoch, until it stopped
    accuracy: np.ndarray
    rate: np.ndarray
    stopped: str
    scores: np.ndarray  # the snapshots and then the end x held-out sets x figures


def train(job: Job) -> tuple[list[Trained], str]:
    """Each network's result and, if a stack would not do, the reason."""
    rows = range(len(job.w))
    if len(rows) <= (1 if job.supplied else 2):
        return [alone(job, row) for row in rows], ""
    if job.supplied:
        return together(job), ""
    try:
        results = together(job)
    except Exception:
        reason = later("raises an error")
    else:
        # Code that mixes networks up, with a mean or a maximum, shows it most at the extremes.
        best, *_others, worst = np.argsort([result.loss[-1] for result in results])
        if all(same(results[row], alone(job, row)) for row in (worst, best)):
            return results, ""
        reason = later("gives other numbers")
    return [alone(job, row) for row in rows], reason


def same(a: Trained, b: Trained) -> bool:
    arrays = "w", "loss", "accuracy", "rate", "scores"
    return all(np.array_equal(getattr(a, n), getattr(b, n), equal_nan=True) for n in arrays)


def together(job: Job) -> list[Trained]:
    fit, scores = fitted(job)
    results, curves = [], (fit.loss, fit.accuracy, fit.rate)
    for row, w in enumerate(fit.network.vector()):
        loss, accuracy, rate = (curve[row, : fit.epochs[row] + 1] for curve in curves)
        results.append(Trained(w, loss, accuracy, rate, str(fit.stopped[row]), scores[..., row]))
    return results


def alone(job: Job, row: int) -> Trained:
    own = {k: v[row] for k, v in vars(job.config).items() if isinstance(v, np.ndarray)}
    held_out = [samples.of(row) for samples in job.held_out]
    job = job._replace(w=job.w[row], config=replace(job.config, **own), seeds=job.seeds[row])
    with explained():
        fit, scores = fitted(job._replace(samples=job.samples.of(row), held_out=held_out))
    return Trained(fit.network.vector(), fit.loss, fit.accuracy, fit.rate, fit.stopped, scores)


def fitted(job: Job) -> tuple[Any, np.ndarray]:
    config, (X, y) = job.config, job.samples
    if not job.supplied:  # a schedule may keep a memory, which no other run must see
        with suppress(TypeError, PicklingError):
            config = replace(config, schedule=cloudpickle.loads(cloudpickle.dumps(config.schedule)))
    if job.note:
        config = replace(config, schedule=noting(config.schedule, config.epochs, job.note))
    net, T = job.shape.with_vector(job.w), job.table.astype(X.dtype)[y]
    fit = job.train(net, X, T, config, job.seeds, job.snapshots, decoder(job.table))
    with np.errstate(all="ignore"):
        scores = [
            [job.score(network.outputs(X), y, job.table) for X, y in job.held_out]
            for network in [*fit.snapshots.values(), fit.network]
        ]
    return fit, np.array(scores)
