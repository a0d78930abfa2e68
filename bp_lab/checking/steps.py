"""The steps of the exercise, as steps.toml describes them, and the tiny examples that test each."""

import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from bp_lab.project import authorship

Case = dict[str, Any]  # a function's arguments, in order
STEPS = tomllib.loads(Path(__file__).with_name("steps.toml").read_text("utf-8"))
SAID = STEPS.pop("said")
# Sizes, and samples. With square matrices a wrong product gives numbers, and not just an error.
SHAPES = ([2, 1, 2], 3), ([3, 3, 3], 3), ([2, 3, 4], 5), ([3, 3, 3, 3], 3), ([4, 3, 2, 2], 1)


class Activation(NamedTuple):
    value: Any
    slope: Any

    def __repr__(self) -> str:
        return "tanh" if self.value is np.tanh else "sigmoid"


@cache
def solution() -> SimpleNamespace:
    """The supplied functions. The shipped core cannot serve: in a clone it is the student's."""
    names: dict[str, Any] = dict.fromkeys(["Activation", "Array", "Callable", "Generator"], Any)
    names["np"] = np
    exec("\n".join(authorship.supplied()["solution"].values()), names)
    return SimpleNamespace(**names)


@contextmanager
def alone_in(bp: ModuleType, name: str) -> Iterator[Callable]:
    """The student's function of this name, while those that it calls are the supplied ones."""
    own = {step: getattr(bp, step) for step in STEPS}
    vars(bp).update({step: getattr(solution(), step) for step in STEPS if step != name})
    try:
        yield own[name]
    finally:
        vars(bp).update(own)


def numbers(shape: Any, seed: int) -> np.ndarray:
    """Tenths from -0.9 to 0.9, never 0, so that a case can be followed on paper."""
    tenths = np.resize([3, -7, 5, 2, -4, 9, -1, 6, -8, 4, -2], seed + np.prod(shape))
    return tenths[seed:].reshape(shape) / 10


def activations() -> dict[str, Activation]:
    sigmoid = Activation(solution().sigmoid, solution().sigmoid_slope)
    return {"sigmoid": sigmoid, "tanh": Activation(np.tanh, lambda a: 1 - a * a)}


def network(sizes: list[int], samples: int) -> tuple[list, list, np.ndarray, np.ndarray]:
    """W, b, X and T."""
    W = [numbers(shape, 2 + 3 * i) for i, shape in enumerate(pairwise(sizes))]
    b = [numbers(units, 5 + i) for i, units in enumerate(sizes[1:])]
    T = np.eye(sizes[-1] + 1)[np.arange(samples) ** 2 % max(sizes[-1], 2), :-1]
    return W, b, 2 * numbers((samples, sizes[0]), 7), T


def cases(name: str) -> Iterator[Case]:
    """The plainest first."""
    for n, (sizes, samples) in enumerate(SHAPES):
        W, b, X, T = network(sizes, samples)
        f, g = (activations()["tanh" if n in turns else "sigmoid"] for turns in ((1, 4), (2, 4)))
        case = examples(W, b, X, T, f, g)[name]
        yield case
        if name == "update" and n == 0:  # the first update of a run
            yield case | {"step": np.zeros_like(case["step"])}


def examples(W: list, b: list, X: Any, T: Any, f: Activation, g: Activation) -> dict[str, Case]:
    right = solution()
    A, Z = right.forward(W, b, X, f.value)
    O, delta, w = g.value(Z), numbers(Z.shape, 1), W[0] if len(X) % 2 else b[0]

    def gradients(W: list, b: list, X: Any, T: Any) -> tuple:
        return right.backprop(W, b, X, T, f, g, right.squared)[2:]

    def move(i: int, w: Any, step: Any, gradient: Any) -> tuple:
        return right.update(w, step, gradient, 2 + i, 0.5)

    def doubled(Z: Any, O: Any, T: Any, slope: Any) -> tuple:
        return tuple(2 * part for part in right.squared(Z, O, T, slope))

    steps = [(-own / 5, bias / 2) for own, bias in zip(W, b, strict=True)]
    moving = {"step": numbers(w.shape, 3), "gradient": numbers(w.shape, 6)}
    loop = {"batches": [(X, T), (-X, T[::-1])], "gradients": gradients, "move": move}
    loss = doubled if len(W) > 2 else right.squared
    all_right = [T / 3, T, 2 * T + 1]  # so that a share that is rounded down shows
    outputs = all_right if len(W) > 2 and len(X) > 1 else [O, T / 3, -T]
    return {
        "sigmoid": {"z": 3 * w},
        "sigmoid_slope": {"a": abs(w)},
        "forward": {"W": W, "b": b, "X": X, "f": f.value},
        "squared": {"Z": Z, "O": O, "T": T, "slope": g.slope},
        "backward": {"W": W, "A": A, "delta": delta, "slope": f.slope},
        "backprop": {"W": W, "b": b, "X": X, "T": T, "f": f, "g": g, "loss": loss},
        "update": {"w": w, **moving, "rate": 0.4, "momentum": 0.9 * (len(X) > 1)},
        "random_layer": {"inputs": len(W[0]), "units": len(b[0]), "rng": np.random.default_rng(0)},
        "one_epoch": {"W": W, "b": b, "steps": steps, **loop},
        "accuracy": {"O": np.vstack(outputs), "T": np.vstack([T] * 3)},
    }


def extremes(name: str) -> Iterator[Case]:
    """Numbers as large as a high learning rate makes them. Clipping them would change a result."""
    far = np.array([-1000.0, -100, -25, -10, 10, 25, 100, 1000])
    if name == "sigmoid":
        yield from ({"z": far}, {"z": far.astype(np.float32)})
    elif name == "sigmoid_slope":
        yield {"a": solution().sigmoid(far)}
    elif name != "random_layer":
        W, b, X, T = network(*SHAPES[2])
        linear = Activation(lambda z: z, np.ones_like)
        case = examples([30 * own for own in W], b, X, T, linear, linear)[name]
        yield case | {key: 1e4 * case[key] for key in case.keys() & {"delta", "gradient", "step"}}
