"""The scores that sweeps and tuning send to workers. It imports little."""

import numpy as np

from bp_lab.data.coding import decoder, shares


def error_and_loss(outputs: np.ndarray, y: np.ndarray, table: np.ndarray) -> list[np.ndarray]:
    """The share of wrong answers, and the mean squared error."""
    wrong = (decoder(table)(outputs.mT) != y).mean(axis=-1)
    squares = np.square(np.ascontiguousarray(outputs) - table[y]).sum(axis=(-2, -1))
    return [wrong, squares / 2 / y.shape[-1]]


def error_and_brier(outputs: np.ndarray, y: np.ndarray, table: np.ndarray) -> list[np.ndarray]:
    P = shares(np.ascontiguousarray(outputs))
    return [(P.argmax(axis=-1) != y).mean(axis=-1), np.square(P - table[y]).sum(axis=-1).mean(-1)]
