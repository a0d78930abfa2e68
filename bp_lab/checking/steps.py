"""The steps of the exercise: for each, its hint, its tiny examples and the slips that it knows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bp_lab.checking import model
from bp_lab.checking.model import SIGMOID, TANH
from bp_lab.language import _, later

Case = dict[str, Any]  # the arguments, in order


class Step(NamedTuple):
    name: str  # of the function in the core
    equations: list[int]  # their numbers in notebook 00
    after: str  # the id of the cell there that explains it
    shapes: str
    hint: str
    results: tuple[str, ...]
    model: Callable
    cases: list[Case]  # the plainest first
    slips: dict[str, str]

    @property
    def cited(self) -> str:
        both = len(self.equations) > 1
        words = _("equations ({}) and ({})") if both else _("equation ({})")
        return words.format(*self.equations)


def numbers(rows: int, columns: int, seed: int) -> np.ndarray:
    """Tenths from -0.9 to 0.9, never 0, so that a case can be followed on paper."""
    tenths = np.resize([3, -7, 5, 2, -4, 9, -1, 6, -8, 4, -2], seed + rows * columns)
    return tenths[seed:].reshape(rows, columns) / 10


def passes(sizes: list[int], samples: int, f: Any, g: Any) -> tuple[Case, Case]:
    """The arguments of forward and of backward for one network."""
    weights = [
        numbers(n + 1, units, n + i)
        for i, (n, units) in enumerate(zip(sizes, sizes[1:], strict=False))
    ]
    X = np.vstack([numbers(sizes[0], samples, 7) * 2, np.ones(samples)])
    A = model.forward(frozenset(), weights, X, f, g)[0]
    delta = numbers(sizes[-1], samples, 1)
    return {"weights": weights, "X": X, "f": f, "g": g}, {
        "weights": weights,
        "A": A,
        "delta": delta,
        "f": f,
    }


def losses(outputs: int, samples: int, g: Any) -> Case:
    Z = numbers(outputs, samples, 0) * 2
    return {"Z": Z, "O": g.value(Z), "T": 1.0 * (numbers(outputs, samples, 3) > 0), "g": g}


NETWORKS = [
    passes([2, 2, 1], 2, SIGMOID, SIGMOID),
    passes([2, 3, 4], 3, TANH, SIGMOID),  # square matrices, where a transpose gives no error
    passes([3, 2, 2], 1, SIGMOID, TANH),
    passes([2, 3, 2, 2], 4, TANH, TANH),
]
UPDATE = {"w": numbers(1, 3, 0)[0], "step": numbers(1, 3, 3)[0], "gradient": numbers(1, 3, 6)[0]}

SIGN = later("The sign is flipped.")
ORDER = later("The results are returned in the wrong order.")
SUM = later("This is a sum over the samples, and it should be their mean: divide by N.")
WRONG_COUNT = later("N should be the number of samples, which are the columns, not the rows.")
SLOPES = {
    "no slope": later("The slope of the activation is missing from delta."),
    "slope at z": later("The slope is taken of the net input z. `slope` takes the output a."),
    "value for slope": later("The activation's value stands where its slope should."),
    "own activation": later("The sigmoid is always used. Use the activation that is passed in."),
}

STEPS = [
    Step(
        name="sigmoid",
        equations=[2],
        after="00-03",
        shapes=later("z is an array of any shape, and the result has the same shape."),
        hint=later("np.exp works on every element at once."),
        results=("a",),
        model=model.sigmoid,
        cases=[{"z": np.array([-1.0, 0.5, 2.0])}, {"z": numbers(2, 3, 0)}],
        slips={
            "sign of z": later("The sign of z is flipped: the exponent is -z."),
            "brackets": later("The whole of 1 + exp(-z) belongs below the line, in brackets."),
            "sign below": later("Below the line, exp(-z) is added to 1, not subtracted."),
        },
    ),
    Step(
        name="sigmoid_slope",
        equations=[2],
        after="00-03",
        shapes=later("a is an array of any shape, and the result has the same shape."),
        hint=later("a is already the sigmoid's output, so do not call sigmoid again."),
        results=("slope",),
        model=model.sigmoid_slope,
        cases=[{"a": np.array([0.2, 0.5, 0.9])}, {"a": abs(numbers(2, 3, 0))}],
        slips={
            "slope of z": later(
                "This is the slope in terms of z. The argument is already a = f(z)."
            ),
            "slope of tanh": later("This is the slope of tanh, not of the sigmoid."),
            "half a slope": later("The factor a is missing."),
            "sign": SIGN,
        },
    ),
    Step(
        name="forward",
        equations=[3],
        after="00-05",
        shapes=later(
            "Each W in weights is (inputs + 1) x units. X is (inputs + 1) x samples. Return A, Z,"
            " O: A is the list of what goes into each layer, starting with X, and the last"
            " layer's Z and O are outputs x samples."
        ),
        hint=later(
            "Loop over the layers, since there may be more than two. A layer's net input is W.mT @"
            " its input. For a hidden layer, apply f.value and then with_ones; for the last,"
            " g.value."
        ),
        results=("A", "Z", "O"),
        model=model.forward,
        cases=[forward for forward, _backward in NETWORKS],
        slips={
            "no bias": later("The biases are forgotten. They are the last row of each W."),
            "no hidden bias": later("The hidden biases are forgotten. They are W's last row."),
            "no output bias": later("The output biases are forgotten. They are W's last row."),
            "zeros": later("The biases are lost, since the row that they multiply is not ones."),
            "ones on top": later("The row of ones belongs below the others, not above."),
            "no ones": later("Each entry of A should have its row of ones."),
            "transposed": later(
                "A matrix is the wrong way round: W is inputs x units, so use W.mT."
            ),
            "no activation": later("The hidden layers' activation f is not applied."),
            "no output activation": later("The output's activation g is not applied."),
            "one activation": later(
                "The output layer uses f, but it has an activation of its own, g."
            ),
            "own activation": SLOPES["own activation"],
            "sigmoid hidden": SLOPES["own activation"],
            "sigmoid output": SLOPES["own activation"],
            "order": ORDER,
        },
    ),
    Step(
        name="squared",
        equations=[4, 5],
        after="00-07",
        shapes=later(
            "Z, O and T are outputs x samples. Return E, delta: E is one number, and delta has the"
            " shape of O."
        ),
        hint=later(
            "N is T.shape[-1], and .sum(axis=(-2, -1)) adds over outputs and samples. delta is for"
            " each sample, so it is not divided by N. g.slope takes the output O."
        ),
        results=("E", "delta"),
        model=model.squared,
        cases=[losses(2, 3, SIGMOID), losses(3, 1, TANH)],
        slips={
            "sign": later("The sign of delta is flipped: it starts from O - T, not T - O."),
            **SLOPES,
            "sum": SUM,
            "no half": later("The factor 1/2 is missing from E."),
            "times N": later("E is multiplied by N. Put 2 * N in brackets."),
            "mean of all": later(
                "E is divided by outputs times samples. Divide by the samples only."
            ),
            "wrong count": WRONG_COUNT,
            "mean twice": later(
                "delta is divided by N. It is for each sample; backward takes the mean."
            ),
            "order": ORDER,
        },
    ),
    Step(
        name="backward",
        equations=[6, 7],
        after="00-09",
        shapes=later(
            "A is as forward returned it, and delta is outputs x samples. Return a list with a"
            " gradient for each matrix in weights, in the same order and of the same shape."
        ),
        hint=later(
            "Go from the last layer to the first. Layer i's gradient is its input A[i] times the"
            " transpose of delta, over N. Then weights[i] @ delta, times f.slope(A[i]), is the"
            " delta of the layer below, once [..., :-1, :] has dropped the row of ones."
        ),
        results=("gradients",),
        model=model.backward,
        cases=[backward for _forward, backward in NETWORKS],
        slips={
            "sign": SIGN,
            **SLOPES,
            "sum": SUM,
            "wrong count": WRONG_COUNT,
            "mean twice": later("The lower layers are divided by N more than once."),
            "no bias": later("The biases get no gradient. They multiply the row of ones in A."),
            "transposed": later("A gradient is transposed. It has the shape of its weights."),
            "transposed weights": later(
                "The weights are the wrong way round: W @ delta needs no transpose."
            ),
            "ones on top": later("The wrong row is dropped: the row of ones is the last."),
            "order": later("The gradients are in reverse order. The first is the first layer's."),
        },
    ),
    Step(
        name="update",
        equations=[8],
        after="00-11",
        shapes=later(
            "w, step and gradient have a value for each weight; step is the last change of w."
            " Return the new w and the new step."
        ),
        hint=later(
            "Work out the new step first. Make new arrays: w += step would change the caller's."
        ),
        results=("w", "step"),
        model=model.update,
        cases=[
            UPDATE | {"rate": 0.5, "momentum": 0.9},
            UPDATE | {"rate": np.array([0.1, 0.1, 2]), "momentum": np.full(3, 0.3)},
        ],
        slips={
            "sign": later("The sign is flipped: the step goes against the gradient."),
            "subtracted": later("The step already points downhill, so it is added to w."),
            "no rate": later("The rate is not used."),
            "no momentum": later("The momentum is not used."),
            "momentum on gradient": later(
                "The momentum multiplies the gradient. It belongs on the last step."
            ),
            "momentum on both": later(
                "The momentum multiplies both terms. It belongs on the last step alone."
            ),
            "momentum on weights": later(
                "The momentum multiplies the weights. It belongs on the last step."
            ),
            "momentum reversed": later("The last step is subtracted. Momentum adds it."),
            "rate on both": later(
                "The rate multiplies both terms. It belongs on the gradient alone."
            ),
            "matlab": later(
                "This is MATLAB's rule, with a factor 1 - momentum that ours does not have."
            ),
            "old step": later("w moves by the last step. It should move by the new one."),
            "step not kept": later(
                "The last step is returned. Return the new one, for the next update."
            ),
            "order": ORDER,
        },
    ),
]
