"""Some networks to train alike, and training them one at a time by the core's documented names.

A worker imports this file, so it imports little, and no core.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bp_lab.data.coding import classes_of, shares
from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project import copies, core

Layers = list[tuple[np.ndarray, np.ndarray]]  # each layer's W and b
Seed = int | np.random.SeedSequence
Network = Any  # of the student's core


class Samples(NamedTuple):
    """Inputs and class numbers: a table for each network, or a single one that they share."""

    X: np.ndarray
    y: np.ndarray

    def of(self, row: int) -> "Samples":
        own = row if len(self.X) > 1 else 0
        return Samples(self.X[own], self.y[own])


class Run(NamedTuple):
    """What is one network's own."""

    weights: Seed
    shuffle: Seed
    settings: dict[str, Any]  # the arguments of bp.Config that are not functions


class Code(NamedTuple):
    """A copy of the core, and of the functions that the settings name."""

    bp: ModuleType
    functions: dict[str, Callable]  # by their settings, such as "schedule"

    def config(self, settings: dict[str, Any]) -> Any:
        for_training = {name: own for name, own in self.functions.items() if name != "init"}
        return self.bp.Config(**settings, **for_training)


class Recipe(NamedTuple):
    """What the networks of a job have in common."""

    parcel: copies.Parcel
    obstacle: str  # why the code is not known to be plain; empty if it is
    hidden: int | tuple[int, ...]
    kinds: dict[str, str]  # the activation and the output
    starts_normal: bool  # with tiny weights, as in the assignment's worked answer

    @contextmanager
    def opened(self) -> Iterator[Code]:
        """Plain code remembers nothing, so one copy of it can serve every run."""
        if self.obstacle:
            with copies.fresh(self.parcel) as (bp, functions):
                yield Code(bp, functions)
        else:
            yield Code(*copies.lasting(self.parcel))


def error_and_loss(outputs: np.ndarray, y: np.ndarray, table: np.ndarray) -> list[np.ndarray]:
    """The share of wrong answers, and the mean squared error."""
    error = (classes_of(outputs, table) != y).mean(axis=-1)
    squares = np.square(outputs - table[y]).sum(axis=(-2, -1))
    return [error, squares / 2 / y.shape[-1]]


def error_and_brier(outputs: np.ndarray, y: np.ndarray, table: np.ndarray) -> list[np.ndarray]:
    probabilities = shares(outputs)
    error = (probabilities.argmax(axis=-1) != y).mean(axis=-1)
    return [error, np.square(probabilities - table[y]).sum(axis=-1).mean(axis=-1)]


class Job(NamedTuple):
    recipe: Recipe
    runs: Sequence[Run]
    table: np.ndarray  # each class's target
    samples: Samples
    held_out: Sequence[Samples] = ()
    score: Callable = error_and_loss  # (outputs, y, table) -> two figures for each network
    snapshots: Sequence[int] = ()  # the epochs at which the held-out samples are scored, in order
    keeps_weights: bool = False  # whether the weights at those epochs are wanted too


class Trained(NamedTuple):
    """One network's result. It holds only arrays, so that it can leave a worker."""

    layers: Layers
    loss: np.ndarray  # by epoch, until it stopped
    accuracy: np.ndarray
    rate: np.ndarray
    stopped: str
    scores: np.ndarray  # the snapshots and then the end x held-out sets x figures
    snapshots: Sequence[Layers] = ()  # if the job keeps weights


def network(layers: Layers, kinds: dict[str, str], bp: ModuleType | None = None) -> Network:
    weights: dict[str, np.ndarray] = {}
    for number, (W, b) in enumerate(layers, 1):
        weights |= {f"W{number}": W, f"b{number}": b}
    return (bp or core.loaded()).Network(**weights, **kinds)


def sizes_of(layers: Layers) -> list[int]:
    first_weights, _biases = layers[0]
    return [len(first_weights), *(len(b) for _W, b in layers)]


def starting_network(job: Job, code: Code, seed: Seed) -> Network:
    recipe = job.recipe
    inputs, outputs = job.samples.X.shape[-1], job.table.shape[1]
    init = {"init": code.functions["init"]} if "init" in code.functions else {}
    net = code.bp.Network.random(inputs, recipe.hidden, outputs, seed=seed, **recipe.kinds, **init)
    if not recipe.starts_normal:
        return net

    rng = np.random.default_rng(seed)
    layers = [(rng.normal(0, 0.01, W.shape), rng.normal(0, 0.01, b.shape)) for W, b in net.layers]
    return network(layers, recipe.kinds, code.bp)


def alone(job: Job, row: int) -> Trained:
    """One call of `bp.train`, which starts from the code as it was loaded."""
    # The student's code may change what it is given, and no other run must see that.
    run = deepcopy(job.runs[row])
    X, y = deepcopy(job.samples.of(row))
    T = job.table[y].astype(X.dtype)

    with job.recipe.opened() as code, core.explained(), np.errstate(all="ignore"):
        try:
            start = starting_network(job, code, run.weights)
            config = code.config(run.settings)
            fit = code.bp.train(start, X, T, config, seed=run.shuffle, snapshots=job.snapshots)
        except (TypeError, ValueError):
            require_pairs(code.functions)
            raise

        snapshots = [fit.snapshots[number] for number in job.snapshots]
        at_the_end = held_out_scores(job, row, fit.network)
        on_the_way = [held_out_scores(job, row, net) for net in snapshots]
        return Trained(
            fit.network.layers,
            np.asarray(fit.loss),
            np.asarray(fit.accuracy),
            np.asarray(fit.rate),
            fit.stopped,
            scores=np.array([*on_the_way, at_the_end]),
            snapshots=[net.layers for net in snapshots] if job.keeps_weights else (),
        )


def require_pairs(functions: dict[str, Callable]) -> None:
    """The likeliest reason why training with a new rule has failed."""
    ones = np.ones((3, 3))
    trials = {
        "optimizer": (ones, 0 * ones, ones, 0.1, 0.0),
        "init": (3, 3, np.random.default_rng(0)),
    }
    returns = {"optimizer": "return w, step", "init": "return W, b"}
    for setting in trials.keys() & functions.keys():
        result = functions[setting](*trials[setting])
        if not isinstance(result, tuple | list) or len(result) != 2:
            told = _("The function for {} must return two things, as in `{}`.")
            raise LabError(told.format(setting, returns[setting])) from None


def held_out_scores(job: Job, row: int, net: Network) -> list:
    scores = []
    for samples in job.held_out:
        X, y = samples.of(row)
        scores.append(job.score(net.outputs(X.copy()), y, job.table))
    return scores
