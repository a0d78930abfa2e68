"""What each step of the core should give, and what it gives with a known slip.

This does not call the core, which in a clone is the very file being checked. Each function takes
the names of the slips to make, and then the arguments of the core's function.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Slips = frozenset[str]
Array = np.ndarray


class Activation(NamedTuple):
    value: Callable
    slope: Callable
    low: int = 0


SIGMOID = Activation(lambda z: 1 / (1 + np.exp(-z)), lambda a: a * (1 - a))
TANH = Activation(np.tanh, lambda a: 1 - a * a, -1)


def sigmoid(slips: Slips, z: Array) -> Any:
    power = np.exp(z if "sign of z" in slips else -z)
    if "brackets" in slips:
        return 1 + power
    return 1 / (1 - power) if "sign below" in slips else 1 / (1 + power)


def sigmoid_slope(slips: Slips, a: Array) -> Any:
    if "slope of z" in slips:
        a = SIGMOID.value(a)
    if "slope of tanh" in slips:
        return TANH.slope(a)
    if "half a slope" in slips:
        return 1 - a
    return a * (a - 1) if "sign" in slips else a * (1 - a)


def forward(slips: Slips, weights: list, X: Array, f: Activation, g: Activation) -> Any:
    if "own activation" in slips:
        f = g = SIGMOID
    if "one activation" in slips:
        g = f
    if "sigmoid hidden" in slips:
        f = SIGMOID
    if "sigmoid output" in slips:
        g = SIGMOID
    A, Z = [X], X
    for n, W in enumerate(weights, 1):
        if slips & {"no bias", "no output bias" if n == len(weights) else "no hidden bias"}:
            W = W * (np.arange(len(W)) < len(W) - 1)[:, None]
        Z = (W if "transposed" in slips else W.T) @ A[-1]
        if n < len(weights):
            H = Z if "no activation" in slips else f.value(Z)
            rows = [H, np.full((1, X.shape[1]), 0 if "zeros" in slips else 1)]
            A.append(np.vstack(rows[::-1] if "ones on top" in slips else rows))
    if "no ones" in slips:
        A = [X, *(layer[:-1] for layer in A[1:])]
    O = Z if "no output activation" in slips else g.value(Z)
    return (A, O, Z) if "order" in slips else (A, Z, O)


def squared(slips: Slips, Z: Array, O: Array, T: Array, g: Activation) -> Any:
    count = 1 if "sum" in slips else T.size if "mean of all" in slips else T.shape[1]
    count = T.shape[0] if "wrong count" in slips else count
    count = 1 / count if "times N" in slips else count
    E = ((O - T) ** 2).sum() / count / (1 if "no half" in slips else 2)
    delta = (T - O if "sign" in slips else O - T) * slope(slips, g, O, Z)
    delta = delta / T.shape[1] if "mean twice" in slips else delta
    return (delta, E) if "order" in slips else (E, delta)


def slope(slips: Slips, f: Activation, a: Array, z: Array) -> Any:
    f = SIGMOID if "own activation" in slips else f
    if "value for slope" in slips:
        return f.value(a)
    return 1 if "no slope" in slips else f.slope(z if "slope at z" in slips else a)


def backward(slips: Slips, weights: list, A: list, delta: Array, f: Activation) -> Any:
    count = 1 if "sum" in slips else delta.shape[0 if "wrong count" in slips else 1]
    gradients = []
    for i in reversed(range(len(weights))):
        gradient = A[i] @ delta.T / count * (-1 if "sign" in slips else 1)
        gradient[-1] *= "no bias" not in slips
        gradients.append(gradient.T if "transposed" in slips else gradient)
        if i:
            z = np.vstack([weights[i - 1].T @ A[i - 1], A[i][-1:]])
            W = weights[i].T if "transposed weights" in slips else weights[i]
            delta = W @ delta * slope(slips, f, A[i], z)
            delta = delta[1:] if "ones on top" in slips else delta[:-1]
            delta = delta / count if "mean twice" in slips else delta
    return gradients if "order" in slips else gradients[::-1]


def update(slips: Slips, w: Array, step: Array, gradient: Array, rate: Any, momentum: Any) -> Any:
    push = gradient * (1 if "no rate" in slips else rate) * (1 if "sign" in slips else -1)
    forms = {
        "no momentum": push,
        "momentum on gradient": step + momentum * push,
        "momentum on both": momentum * (step + push),
        "momentum on weights": momentum * w + push,
        "momentum reversed": push - momentum * step,
        "matlab": momentum * step + (1 - momentum) * push,
        "rate on both": rate * momentum * step + push,
    }
    new = next((form for slip, form in forms.items() if slip in slips), momentum * step + push)
    moved = w + step if "old step" in slips else w - new if "subtracted" in slips else w + new
    if "order" in slips:
        return new, moved
    return moved, step if "step not kept" in slips else new
