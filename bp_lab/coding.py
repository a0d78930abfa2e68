"""Output codes: the target that stands for each class."""

import numpy as np

import bp_core as bp
from bp_lab.errors import LabError

# Tang and Tang (2011) give one code for each activation.
PAIRS = {"sigmoid": [[0, 0], [0, 1], [1, 1]], "tanh": [[1, 1], [1, -1], [-1, -1]]}


def codes(code: str, classes: int, activation: str = "sigmoid") -> np.ndarray:
    """A row for each class: "one_hot", "single" (two classes) or "pair" (three classes)."""
    if activation not in bp.ACTIVATIONS:
        raise LabError(
            f"activation must be one of {', '.join(bp.ACTIVATIONS)}, not {activation!r}."
        )
    low = bp.ACTIVATIONS[activation].low
    if code == "one_hot":
        return np.where(np.eye(classes), 1.0, low)
    if code == "single" and classes == 2:
        return np.array([[low], [1.0]])
    if code == "pair" and classes == 3:
        return np.array(PAIRS[activation], float)
    choices = '"one_hot", "single" (for two classes) or "pair" (for three)'
    raise LabError(f"code must be {choices}, not {code!r} for {classes} classes.")


def predict(network: bp.Network, X: np.ndarray, table: np.ndarray | None = None) -> np.ndarray:
    """The class of each row of X: the nearest row of the code table, or the largest output."""
    O = network.outputs(X).mT
    return bp.decode(O, None if table is None else bp.unless_one_hot(np.asarray(table, O.dtype)))
