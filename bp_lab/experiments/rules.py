"""The schedule and the scores that sweeps and tuning send to workers. It imports little."""

from typing import Any

import numpy as np

from bp_lab.data.coding import decode, shares


def cautious(epoch: Any) -> tuple[Any, Any]:
    """The adaptive rule, never above the first rate: safe on any data, and steady at the end."""
    import bp_core as bp  # not above: in a worker, each job brings its own core

    rate, keep = bp.adaptive(epoch)
    return np.minimum(rate, epoch.first_rate), keep


def error_and_loss(outputs: np.ndarray, y: np.ndarray, table: np.ndarray) -> list[np.ndarray]:
    """The share of wrong answers, and the mean squared error."""
    wrong = (decode(outputs.mT, table) != y).mean(axis=-1)
    squares = np.square(np.ascontiguousarray(outputs) - table[y]).sum(axis=(-2, -1))
    return [wrong, squares / 2 / y.shape[-1]]


def error_and_brier(outputs: np.ndarray, y: np.ndarray, table: np.ndarray) -> list[np.ndarray]:
    P = shares(np.ascontiguousarray(outputs))
    return [(P.argmax(axis=-1) != y).mean(axis=-1), np.square(P - table[y]).sum(axis=-1).mean(-1)]
