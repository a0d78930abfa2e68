"""A feed-forward network, trained by back-propagation. It needs NumPy alone.

Parts 1 and 2 are all that the assignment needs. Part 3 has extras, and you may stop before it.

The inputs X, the targets T and the outputs O have a row for each sample. W and b are lists: layer
i has the weights W[i], inputs x units, and a bias for each unit in b[i].
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator, SeedSequence

# ---- Part 1: the algorithm ----


class Activation(NamedTuple):
    value: Callable  # gives a = f(z)
    slope: Callable | None  # gives f'(z), but from a, not from z
    low: float = 0  # the target that means "not this class"


def sigmoid(z: Array) -> Array:
    return 1 / (1 + np.exp(-z))


def sigmoid_slope(a: Array) -> Array:
    """f'(z), in terms of a = f(z)."""
    return a * (1 - a)


def random_layer(inputs: int, units: int, rng: Generator) -> tuple[Array, Array]:
    W = rng.uniform(-0.5, 0.5, (inputs, units))
    b = rng.uniform(-0.5, 0.5, units)
    return W, b


def forward(W: list[Array], b: list[Array], X: Array, f: Callable) -> tuple[list[Array], Array]:
    """A[i] is what goes into layer i, and Z is the last layer's net input."""
    A = [X]
    for i in range(len(W) - 1):
        A.append(f(A[i] @ W[i] + b[i]))
    Z = A[-1] @ W[-1] + b[-1]
    return A, Z


def squared(Z: Array, O: Array, T: Array, slope: Callable) -> tuple[float, Array]:
    """The mean error E, and delta: each sample's derivative by Z. Only other losses use Z."""
    miss = O - T
    E = np.sum(miss * miss) / (2 * len(T))
    return E, miss * slope(O)


def backward(
    W: list[Array], A: list[Array], delta: Array, slope: Callable
) -> tuple[list[Array], list[Array]]:
    """The derivative of E by each layer's weights and biases."""
    N = len(delta)
    dW, db = [], []
    for i in reversed(range(len(W))):
        dW.append(A[i].T @ delta / N)
        db.append(delta.sum(axis=0) / N)
        if i > 0:  # each unit of the layer below takes its share of the blame
            delta = (delta @ W[i].T) * slope(A[i])
    return dW[::-1], db[::-1]


def backprop(
    W: list[Array], b: list[Array], X: Array, T: Array, f: Activation, g: Activation, loss: Callable
) -> tuple[Array, float, list[Array], list[Array]]:
    """f is the hidden layers' Activation and g the output's; `loss` is such as `squared`."""
    A, Z = forward(W, b, X, f.value)
    O = g.value(Z)
    E, delta = loss(Z, O, T, g.slope)
    dW, db = backward(W, A, delta, f.slope)
    return O, E, dW, db


def update(
    w: Array, step: Array, gradient: Array, rate: float, momentum: float
) -> tuple[Array, Array]:
    """Gradient descent with momentum: the new w, and the step that led to it."""
    step = momentum * step - rate * gradient
    return w + step, step


def one_epoch(
    W: list[Array], b: list[Array], steps: list, batches: list, gradients: Callable, move: Callable
) -> tuple[list[Array], list[Array], list]:
    """Update every layer once for each batch. steps[i] holds the last steps of W[i] and b[i]."""
    for X, T in batches:
        dW, db = gradients(W, b, X, T)  # `backprop`, with the chosen settings
        for i, (W_step, b_step) in enumerate(steps):
            W[i], W_step = move(i, W[i], W_step, dW[i])  # `update`, at this layer's rate
            b[i], b_step = move(i, b[i], b_step, db[i])
            steps[i] = W_step, b_step
    return W, b, steps


def accuracy(O: Array, T: Array) -> float:
    """The share of the samples whose largest output is the one for their class."""
    return np.mean(O.argmax(axis=1) == T.argmax(axis=1))


# ---- Part 2: the network, and the loop that trains it ----

# The choices, by name. Part 3 adds more, and so may you.
ACTIVATIONS = {"sigmoid": Activation(sigmoid, sigmoid_slope)}
LOSSES: dict[str, Callable] = {"squared": squared}


class Network:
    """Make one with Network.random(4, 10, 3), or with Network(W1=…, b1=…, W2=…, b2=…)."""

    __slots__ = ("W", "activation", "b", "output")  # to set any other attribute is an error

    def __init__(self, activation: str = "sigmoid", output: str | None = None, **weights: Array):
        if output is None:
            output = "tanh" if activation == "tanh" else "sigmoid"
        for name in activation, output:
            require(name in ACTIVATIONS, f"activation and output must be among {list(ACTIVATIONS)}")
        self.activation = activation  # of the hidden layers
        self.output = output  # the last layer's activation

        self.W: list[Array] = []
        self.b: list[Array] = []
        while f"W{len(self.W) + 1}" in weights:
            n = len(self.W) + 1
            self.add_layer(weights.pop(f"W{n}"), weights.pop(f"b{n}", np.empty(0)))
        require(not weights, f"the weights must be W1, b1, W2, b2 and so on, not {list(weights)}")

    @staticmethod
    def random(
        inputs: int,
        hidden: int | tuple[int, ...],
        outputs: int,
        seed: int | SeedSequence = 0,
        activation: str = "sigmoid",
        output: str | None = None,
        init: str | Callable = "uniform",
    ) -> "Network":
        """`hidden` is a number, or (10, 3) for two layers. `init` is like `random_layer`."""
        sizes = [inputs, *np.ravel(hidden).tolist(), outputs]
        rng = np.random.default_rng(seed)
        new_layer = function_for(init)

        net = Network(activation, output)
        for i in range(len(sizes) - 1):
            shape = sizes[i], sizes[i + 1]
            W, b = new_layer(sizes[i], sizes[i + 1], rng)
            require(np.shape(W) == shape, f"init must give W the shape {shape}, not {np.shape(W)}")
            net.add_layer(W, b)
        return net

    def add_layer(self, W: Array, b: Array) -> None:
        n = len(self.W) + 1
        require(np.shape(b) == np.shape(W)[1:], f"b{n} must have a value for each column of W{n}")
        self.W.append(np.asarray(W))
        self.b.append(np.asarray(b))

    def with_weights(self, W: list[Array], b: list[Array]) -> "Network":
        """A network like this one, but with these weights and biases."""
        net = Network(self.activation, self.output)
        net.W = W
        net.b = b
        return net

    def outputs(self, X: Array) -> Array:
        f = ACTIVATIONS[self.activation]
        g = ACTIVATIONS[self.output]
        with np.errstate(over="ignore"):  # far below 0, exp(-z) is infinite and the sigmoid is 0
            A, Z = forward(list(self.W), list(self.b), np.asarray(X), f.value)
            return g.value(Z)

    @property
    def layers(self) -> list[tuple[Array, Array]]:
        return list(zip(self.W, self.b, strict=True))

    def __getattr__(self, name: str) -> Array:
        """Python calls this for a name that it cannot find. It makes net.W1 mean net.W[0]."""
        letter, number = name[:1], name[1:]
        if letter in ("W", "b") and number.isdecimal() and 1 <= int(number) <= len(self.W):
            return getattr(self, letter)[int(number) - 1]
        raise AttributeError(f"a Network has no {name}")


class Epoch(NamedTuple):
    """What a schedule is told about the epoch that has just ended."""

    number: int  # counted from 1
    first_rate: float  # the rate that training began with
    rate: float  # the rate of this epoch
    before: float  # E before this epoch
    after: float  # E after it


def constant(epoch: Epoch) -> tuple[float, bool]:
    """A schedule. After each epoch it gives the next rate, and whether to keep its weights."""
    return epoch.rate, True


@dataclass(frozen=True)
class Config:
    """The settings for training. A plain run needs only the first three."""

    rate: float = 0.5
    momentum: float = 0.0
    epochs: int = 1000
    batch_size: int | None = None  # None: all the samples at once; 1: online
    loss: str = "squared"
    optimizer: str | Callable = "sgd"  # "sgd" means `update`; or another function like it
    schedule: Callable = constant
    hidden_rate: float | None = None  # the hidden layers' own rate; a schedule scales both alike
    weight_decay: float = 0.0  # adds half this times the squared weights to E
    goal: float | None = None  # stop once E is below this
    tolerance: float | None = None  # stop once an epoch changes E by less than this,
    min_epochs: int = 0  # but only after this many epochs

    def __post_init__(self) -> None:
        require(self.rate > 0, "rate must be above 0")
        require(self.hidden_rate is None or self.hidden_rate > 0, "hidden_rate must be above 0")
        require(0 <= self.momentum < 1, "momentum must be below 1, and not negative")
        require(self.loss in LOSSES, f"loss must be one of {list(LOSSES)}")
        require(callable(self.schedule), "schedule must be a function, such as adaptive")
        function_for(self.optimizer)  # it raises an error for an unknown name


class State(NamedTuple):
    """A network, and what `backprop` finds for it."""

    network: Network
    O: Array  # its outputs
    E: float  # its error
    dW: list[Array]  # the derivatives of E
    db: list[Array]


class Fit(NamedTuple):
    """The result of `train`. Entry e of each curve is the value after e epochs, from 0."""

    network: Network  # with the trained weights
    loss: Array  # the curve of E
    accuracy: Array  # the curve of the training accuracy, from 0 to 1
    rate: Array  # the curve of the learning rate
    epochs: int  # how many were run
    stopped: str  # why: "epochs", "goal", "plateau" or "diverged"
    snapshots: dict[int, Network]  # the network as it was after each of the chosen epochs


def train(
    net: Network,
    X: Array,
    T: Array,
    config: Config | None = None,
    seed: int | SeedSequence = 0,
    snapshots: Collection[int] = (),
) -> Fit:
    """Train a copy of the network.

    `seed` shuffles the batches. `snapshots` lists the epochs after which to keep the network.
    """
    config = config or Config()
    net, X, T = prepared(net, X, T, config)
    rng = np.random.default_rng(seed)
    accuracy_of = scorer(T)  # usually this is just `accuracy`

    with np.errstate(all="ignore"):  # no warnings: an overflow is reported as "diverged"
        now = measure(net, X, T, config)  # the first forward and backward pass
        steps = zero_steps(net)  # each weight's last change, which momentum needs
        rate = config.rate
        stop_reason = "goal" if is_at_goal(now.E, config) else ""  # empty: go on

        losses = [now.E]
        accuracies = [accuracy_of(now.O, T)]
        rates = [rate]
        saved = {0: net}

        for epoch in range(1, config.epochs + 1):
            if stop_reason:
                break

            # Update the weights, against the gradients.
            batches = cut(X, T, config.batch_size, rng)
            moved, steps = descend(now, steps, batches, float(rate), config)

            # Pass forward and backward: this gives the new E, and the next update's gradients.
            tried = measure(moved, X, T, config)

            # The usual schedule, `constant`, keeps the new weights and leaves the rate as it is.
            report = Epoch(
                number=epoch,
                first_rate=config.rate,
                rate=rate,
                before=float(now.E),
                after=float(tried.E),
            )
            next_rate, keep = config.schedule(report)

            if not keep:  # stay at the old weights, forget the momentum, and try the next rate
                steps = zero_steps(net)
                rate = next_rate
            elif not np.isfinite(tried.E):  # the numbers have overflowed, so end at the old weights
                stop_reason = "diverged"
            else:  # the usual case: go on from the new weights
                now = tried
                rate = next_rate
                stop_reason = reason_to_stop(report, config)

            losses.append(now.E)
            accuracies.append(accuracy_of(now.O, T))
            rates.append(rate)
            if epoch in snapshots:
                saved[epoch] = now.network

    return Fit(
        network=now.network,
        loss=np.array(losses, float),
        accuracy=np.array(accuracies, float),
        rate=np.array(rates, float),
        epochs=len(losses) - 1,
        stopped=stop_reason or "epochs",
        snapshots={e: saved.get(e, now.network) for e in snapshots},  # past the end: the last
    )


def measure(net: Network, X: Array, T: Array, config: Config) -> State:
    """The forward and the backward pass: `backprop`, with the chosen settings."""
    f = ACTIVATIONS[net.activation]
    g = ACTIVATIONS[net.output]
    O, E, dW, db = backprop(net.W, net.b, X, T, f, g, LOSSES[config.loss])

    if config.weight_decay:
        squares = sum(np.sum(weights * weights) for weights in net.W)
        E = E + config.weight_decay * squares / 2
        dW = [dW[i] + config.weight_decay * net.W[i] for i in range(len(dW))]
    return State(net, O, E, dW, db)


def zero_steps(net: Network) -> list:
    """A pair for each layer: the last change of its W and of its b. At first there is none."""
    return [(np.zeros_like(W), np.zeros_like(b)) for W, b in net.layers]


def cut(X: Array, T: Array, size: int | None, rng: Generator) -> list[tuple[Array, Array]]:
    """An epoch's batches: all the samples at once, or shuffled and cut to size."""
    if size is None or size <= 0 or size >= len(X):
        return [(X, T)]

    order = rng.permutation(len(X))
    X, T = X[order], T[order]
    return [(X[n : n + size], T[n : n + size]) for n in range(0, len(X), size)]


def descend(
    now: State, steps: list, batches: list, rate: float, config: Config
) -> tuple[Network, list]:
    """One epoch of updates. Gives the moved network, and its steps.

    The loops are in `one_epoch`. It is handed the two small functions below, which know the
    settings: `gradients` leads to `backprop`, and `move` to `update`.
    """
    net = now.network
    optimizer = function_for(config.optimizer)  # usually this is `update`
    hidden_rate = rate
    if config.hidden_rate is not None:  # it keeps its ratio to the rate, if a schedule changes that
        hidden_rate = rate * (config.hidden_rate / config.rate)

    def gradients(W: list[Array], b: list[Array], X: Array, T: Array) -> tuple[list, list]:
        if len(batches) == 1:  # all the samples at once: the last `measure` has found them already
            return now.dW, now.db
        batch = measure(net.with_weights(W, b), X, T, config)
        return batch.dW, batch.db

    def move(i: int, w: Array, step: Array, gradient: Array) -> tuple[Array, Array]:
        is_last_layer = i == len(net.W) - 1
        layer_rate = rate if is_last_layer else hidden_rate
        return optimizer(w, step, gradient, layer_rate, config.momentum)

    # It gets copies of the lists, so that `train` can go back to the old ones.
    W, b, steps = one_epoch(list(net.W), list(net.b), list(steps), batches, gradients, move)
    return net.with_weights(W, b), steps


def reason_to_stop(report: Epoch, config: Config) -> str:
    """Empty, if training should go on."""
    if is_at_goal(report.after, config):
        return "goal"

    if config.tolerance and report.number > config.min_epochs:
        change = abs(report.after - report.before)
        if change < config.tolerance:
            return "plateau"
    return ""


def is_at_goal(E: float, config: Config) -> bool:
    if not config.goal:
        return False
    return E < config.goal


def scorer(T: Array) -> Callable:
    """The function that gives the accuracy for targets such as these."""
    if len(np.unique(T)) != 2:  # targets for classes have just two values, such as 0 and 1
        return no_accuracy

    highs_in_each_row = np.sum(T == T.max(), axis=1)
    if np.all(highs_in_each_row == 1):  # the usual case: an output for each class
        return accuracy
    return scorer_for_codes(np.unique(T, axis=0))


def no_accuracy(O: Array, T: Array) -> float:
    return np.nan


def function_for(choice: str | Callable) -> Callable:
    """An optimiser or an initialiser, given as a function or by its name."""
    if callable(choice):
        return choice
    if choice == "sgd":
        return update
    if choice == "uniform":
        return random_layer

    names = globals()  # a dict of all that this file defines, so it has `adam`, and your own
    require(choice in names, f"optimizer and init must be functions, and there is no {choice!r}")
    return names[choice]


def prepared(net: Network, X: Array, T: Array, config: Config) -> tuple[Network, Array, Array]:
    """Checked copies of the three, all in one precision: float32 if X is, and otherwise float64."""
    X, T = np.asarray(X), np.asarray(T)
    inputs, outputs = len(net.W[0]), len(net.b[-1])
    require(X.shape[1:] == (inputs,), f"X must have the shape (samples, {inputs}), not {X.shape}")
    require(T.shape == (len(X), outputs), f"T must have the shape {len(X), outputs}, not {T.shape}")
    require(np.isfinite(X).all() and np.isfinite(T).all(), "X and T must hold finite numbers")

    if net.output != "sigmoid" or config.loss != "squared":
        check_extras(net.output, config.loss, T)
    if net.output == "sigmoid":
        require(T.min() >= 0 and T.max() <= 1, "T must be between 0 and 1")

    precision = np.float32 if X.dtype == np.float32 else np.float64
    W = [weights.astype(precision) for weights in net.W]
    b = [biases.astype(precision) for biases in net.b]
    return net.with_weights(W, b), X.astype(precision), T.astype(precision)


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


# ---- Part 3: beyond the assignment. More activations, losses, optimisers and schedules ----


def softmax(Z: Array) -> Array:
    powers = np.exp(Z - Z.max(axis=1, keepdims=True))  # the shift cancels, and stops overflow
    return powers / powers.sum(axis=1, keepdims=True)


ACTIVATIONS["tanh"] = Activation(np.tanh, lambda a: 1 - a * a, low=-1)
ACTIVATIONS["relu"] = Activation(lambda z: np.maximum(z, 0), lambda a: a > 0)
ACTIVATIONS["linear"] = Activation(lambda z: z, lambda a: 1)
ACTIVATIONS["softmax"] = Activation(softmax, None)  # only for the output, with the cross-entropy


def cross_entropy(Z: Array, O: Array, T: Array, slope: Callable | None) -> tuple[float, Array]:
    """Worked out from Z, because an output that has rounded to 0 has no logarithm."""
    if slope is None:  # only softmax has no slope; its error is -t ln(o)
        shifted = Z - Z.max(axis=1, keepdims=True)
        total = np.exp(shifted).sum(axis=1, keepdims=True)
        errors = T * (np.log(total) - shifted)
    else:  # sigmoid: -t ln(o) - (1 - t) ln(1 - o) = ln(1 + exp(z)) - t z, with exp kept small
        errors = np.maximum(Z, 0) + np.log(1 + np.exp(-abs(Z))) - T * Z

    E = np.sum(errors) / len(T)
    return E, O - T  # the slope cancels out of delta


LOSSES["cross_entropy"] = cross_entropy


def adam(
    w: Array, memory: Array | tuple, gradient: Array, rate: float, momentum: float
) -> tuple[Array, tuple]:
    """Adam (Kingma and Ba 2015). Each weight moves by its mean gradient over its usual size."""
    # At rest the memory is an array of zeros. Later it is two averages, and the updates so far.
    mean, square, n = memory if isinstance(memory, tuple) else (0, 0, 0)
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient**2
    n = n + 1

    correction = (1 - 0.999**n) ** 0.5 / (1 - 0.9**n)  # both averages began at 0
    step = -rate * correction * mean / (np.sqrt(square) + 1e-8)
    return w + step, (mean, square, n)


def adaptive(epoch: Epoch) -> tuple[float, bool]:
    """If E fell, raise the rate by 5%. If it rose by over 4%, undo the step and cut it by 30%."""
    if epoch.after < epoch.before:
        return epoch.rate * 1.05, True
    if epoch.after <= 1.04 * epoch.before:
        return epoch.rate, True
    return epoch.rate * 0.7, False


def dynamic(epoch: Epoch) -> tuple[float, bool]:
    """Longer steps while E is large, and the first rate as it nears 0."""
    return epoch.first_rate * np.exp(2 * epoch.after), True


def check_extras(output: str, loss: str, T: Array) -> None:
    """Raises an error unless the output's activation suits the loss and the targets."""
    unsuited = f"loss {loss} does not suit a {output} output"
    if loss == "cross_entropy":
        require(output in ("sigmoid", "softmax"), unsuited)
    if output == "tanh":
        require(T.min() >= -1 and T.max() <= 1, "T must be between -1 and 1")
    if output == "softmax":
        require(loss != "squared", unsuited)
        require(T.min() >= 0 and np.allclose(T.sum(axis=1), 1), "T must sum to 1 in each row")


def scorer_for_codes(codes: Array) -> Callable:
    """For classes with codes such as 0 and 1, or 00, 01 and 11. The nearest code is the answer."""

    def nearness(rows: Array) -> Array:
        # A column for each code, which is largest for the code nearest to the row.
        gaps = rows[:, np.newaxis] - codes  # samples x codes x outputs
        return -np.sum(gaps * gaps, axis=2)

    return lambda O, T: accuracy(nearness(O), nearness(T))
