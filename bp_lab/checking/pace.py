"""Telling a student whose core is right that it is too slow, before a long build begins."""

import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from types import ModuleType

import numpy as np

from bp_lab.checking.steps import STEPS, Case, activations, alone_in, examples, network, solution
from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project import config, folder
from bp_lab.project.trials import attempt

IRIS = [4, 10, 3], 75  # the sizes of the layers, and the samples
SUSPECT = 4  # times as slow as the supplied functions
SLOW_LOAD = 0.1  # seconds
NETWORKS_PER_RUN = 100  # the required chapters train about this many for each of `runs`
WORTH_TELLING = 120  # seconds of a build


def advice(bp: ModuleType, load_seconds: float) -> str:
    """Empty, unless a build would take minutes."""
    if not all(hasattr(bp, name) for name in STEPS):
        return ""
    own, supplied = timings(bp)
    if sum(own.values()) < SUSPECT * sum(supplied.values()) and load_seconds < SLOW_LOAD:
        return ""

    training, loading = build_seconds(bp, load_seconds)
    if training + loading < WORTH_TELLING:
        return ""
    if loading > training:
        cause = _(
            "Loading bp_core.py takes {seconds:.1f} s, and each run must load it again. Put the"
            ' trial at its end under `if __name__ == "__main__":`.'
        ).format(seconds=load_seconds)
    else:
        name = max(own, key=lambda name: own[name] - supplied[name])
        cause = _(
            "{name} is slow: it takes {times:.0f} times as long as the supplied one. Work on whole"
            " arrays, with no loop over the samples or the units."
        ).format(name=name, times=own[name] / supplied[name])
    cost = _("As it is, a report on Iris would take about {minutes:.0f} minutes or more.")
    return f"{cause}\n{cost.format(minutes=(training + loading) / 60)}"


def timings(bp: ModuleType) -> tuple[dict[str, float], dict[str, float]]:
    """The seconds of each of the student's functions on Iris's sizes, and of the supplied ones."""
    sigmoid = activations()["sigmoid"]
    W, b, X, T = network(*IRIS)
    cases = examples(W, b, X, T, sigmoid, sigmoid)
    hidden = X @ W[0]
    cases |= {
        "sigmoid": {"z": hidden},
        "sigmoid_slope": {"a": hidden},
        "accuracy": {"O": T, "T": T},
    }
    del cases["random_layer"]  # it is called only once a run

    own = {}
    for name, case in cases.items():
        with alone_in(bp, name) as function:
            own[name] = attempt(seconds_of, function, case)
    supplied = {name: seconds_of(getattr(solution(), name), case) for name, case in cases.items()}
    return own, supplied


def seconds_of(function: Callable, case: Case) -> float:
    times = []
    for _again in range(3):
        arguments = deepcopy(case).values()
        began = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - began)
    return min(times)


def build_seconds(bp: ModuleType, load_seconds: float) -> tuple[float, float]:
    """What the required chapters would spend on training and on loading. A stack needs little."""
    from bp_lab.experiments import (
        cases,
        jobs,
        planning,
        recipes,
        running,
    )  # slow, and seldom needed

    sizes, _samples = IRIS
    _W, _b, X, T = network(*IRIS)
    case = cases.settled(cases.baseline(config.Settings(hidden=sizes[1], epochs=3)))
    samples = jobs.Samples(X[np.newaxis], T.argmax(axis=1)[np.newaxis])
    run = jobs.Run(weights=0, shuffle=0, settings=recipes.run_settings(case))
    job = jobs.Job(recipes.recipe(case), [run], np.eye(sizes[-1]), samples)
    if not job.recipe.obstacle:
        load_seconds = 0  # plain code is loaded only once
        if not isinstance(running.on_a_stack(job, np.zeros(1)), running.Refusal):
            return 0, 0

    s = config.Settings()
    with suppress(LabError):  # a build tells of a mistake in lab.toml
        s = config.read(folder.current())
    trial = {"net": bp.Network.random(*sizes), "X": X, "T": T, "config": bp.Config(epochs=5)}
    epoch_seconds = attempt(seconds_of, bp.train, trial) / 6  # the start is measured too
    networks_a_core = NETWORKS_PER_RUN * s.runs / planning.cores()
    return networks_a_core * s.epochs * epoch_seconds, networks_a_core * load_seconds
