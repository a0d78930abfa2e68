"""Output codes: the target that stands for each class, and the class that an output stands for."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bp_lab.errors import LabError

# Tang and Tang (2011) give one code for outputs from 0, and one for outputs from -1.
PAIRS = {0: [[0, 0], [0, 1], [1, 1]], -1: [[1, 1], [1, -1], [-1, -1]]}


def codes(code: str, classes: int, output: str = "sigmoid") -> np.ndarray:
    """A row for each class: "one_hot", "single" (two classes) or "pair" (three classes)."""
    import bp_core as bp  # not above: workers import this file, and must not import a core

    if output not in bp.ACTIVATIONS:
        raise LabError("output must be one of {}, not {!r}.", ", ".join(bp.ACTIVATIONS), output)
    low = bp.ACTIVATIONS[output].low
    if code == "one_hot":
        return np.where(np.eye(classes), 1.0, low)
    if output == "softmax":
        raise LabError('code must be "one_hot" with a softmax output.')
    if code == "single" and classes == 2:
        return np.array([[low], [1.0]])
    if code == "pair" and classes == 3:
        return np.array(PAIRS[low], float)
    raise LabError(
        'code must be "one_hot", "single" (for two classes) or "pair" (for three),'
        " not {!r} for {} classes.",
        code,
        classes,
    )


def decoder(table: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that gives the class of each column of outputs: the nearest row of the table."""
    if table.shape[0] == table.shape[1]:  # only one-hot codes are square
        return largest
    rows = table.astype(np.float32)  # so that float32 outputs stay float32
    halves = (rows * rows).sum(axis=1, keepdims=True) / 2
    return lambda O: largest(rows @ O - halves)


def largest(O: np.ndarray) -> np.ndarray:
    """The place of the largest value in each column."""
    if O.size < 1500 or not 2 <= O.shape[-2] <= 12:
        return O.argmax(axis=-2)
    # The same, ties and all, in a third of the time: argmax is slow along a short axis.
    scores = O.swapaxes(0, -2).copy()
    best, winner = scores[0], (scores[1] > scores[0]).view(np.uint8)
    for k in range(2, len(scores)):
        np.maximum(best, scores[k - 1], out=best)
        np.maximum(winner, (scores[k] > best).view(np.uint8) * np.uint8(k), out=winner)
    return winner


def predict(network: Any, X: np.ndarray, table: np.ndarray | None = None) -> np.ndarray:
    """The class of each row of X."""
    decode = largest if table is None else decoder(np.asarray(table))
    return decode(network.outputs(X).mT).astype(int)


def shares(outputs: np.ndarray, low: float = 0) -> np.ndarray:
    """Each row of outputs, scaled to sum to 1. A linear output may lie below `low`."""
    outputs = np.asarray(outputs, float)
    outputs = outputs - np.minimum(outputs.min(axis=-1, keepdims=True), low) + np.finfo(float).tiny
    return outputs / outputs.sum(axis=-1, keepdims=True)
