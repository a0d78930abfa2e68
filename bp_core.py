"""A feed-forward network, trained by back-propagation. It needs NumPy alone.

    net = Network.random(4, 10, 3, seed=0)
    fit = train(net, X, T, Config(rate=0.5, momentum=0.9))  # X and T have a row a sample

Inside, a sample is a column, and a bias is the weight on one more input that is always 1.

Read the code as if for one network. It also trains a "stack": several independent networks side by
side, whose arrays have one more axis in front. That is why it counts axes from the end: `...` means
"any axes before these", `.mT` swaps the last two, and `[..., None]` lines a network's one value up
with its row of weights. Code with `.T` and `[:-1]` is just as right; sweeps are then slower.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray
Value = Any  # one value; in a stack, it may be one for each network

# ---- Activations: a = f(z), and the slope f'(z) in terms of a ----


def sigmoid(z: Array) -> Array:
    with np.errstate(over="ignore"):  # far below 0, exp(-z) is infinite and the answer rightly 0
        return 1.0 / (1.0 + np.exp(-z))


def sigmoid_slope(a: Array) -> Array:
    return a * (1.0 - a)


def tanh_slope(a: Array) -> Array:
    return 1.0 - a * a


def relu(z: Array) -> Array:
    return np.maximum(z, 0.0)


def relu_slope(a: Array) -> Array:
    return a > 0  # True counts as 1


def softmax(Z: Array) -> Array:
    powers = np.exp(Z - Z.max(axis=-2, keepdims=True))  # the shift cancels, and stops overflow
    return powers / powers.sum(axis=-2, keepdims=True)


class Activation(NamedTuple):
    value: Callable
    slope: Any  # None for softmax, which is only used with the cross-entropy
    low: int = 0  # the target that means "not this class"


ACTIVATIONS = {
    "sigmoid": Activation(sigmoid, sigmoid_slope),
    "tanh": Activation(np.tanh, tanh_slope, low=-1),
    "relu": Activation(relu, relu_slope),
    "linear": Activation(lambda z: z, lambda a: 1),
    "softmax": Activation(softmax, None),
}

# ---- Losses: the mean error E, and delta, each sample's derivative by the net inputs Z ----
# Z, the outputs O and the targets T are outputs x samples; g is the output layer's activation.


def squared(Z: Array, O: Array, T: Array, g: Activation) -> tuple[Value, Array]:
    N = T.shape[-1]
    miss = O - T
    E = (miss * miss).sum(axis=(-2, -1)) / (2 * N)
    delta = miss * g.slope(O)
    return E, delta


def cross_entropy(Z: Array, O: Array, T: Array, g: Activation) -> tuple[Value, Array]:
    """Worked out from Z, because an output that has rounded to 0 has no logarithm."""
    N = T.shape[-1]
    if g.value is softmax:
        shifted = Z - Z.max(axis=-2, keepdims=True)
        log_O = shifted - np.log(np.exp(shifted).sum(axis=-2, keepdims=True))
        errors = -T * log_O
    else:  # -t ln(o) - (1 - t) ln(1 - o) = ln(1 + exp(z)) - t z, arranged so that exp stays small
        errors = np.maximum(Z, 0.0) - T * Z + np.log(1.0 + np.exp(-abs(Z)))
    return errors.sum(axis=(-2, -1)) / N, O - T  # the slope cancels out of delta


LOSSES = {"squared": squared, "cross_entropy": cross_entropy}

# ---- The two passes ----
# weights[i] is (inputs + 1) x units, with the biases as its last row.
# A[i] is what goes into that layer: (inputs + 1) x samples, with ones as its last row.


def with_ones(H: Array) -> Array:
    """H with a row of ones below it: the input that the biases multiply."""
    *stack, rows, samples = H.shape
    longer = np.empty((*stack, rows + 1, samples), H.dtype)
    longer[..., :-1, :] = H
    longer[..., -1, :] = 1
    return longer


def forward(weights: list, X: Array, f: Activation, g: Activation) -> tuple[list, Array, Array]:
    """Every layer's input A, and the last layer's Z and O. X already has its row of ones."""
    A = [X]
    for W in weights[:-1]:
        H = f.value(W.mT @ A[-1])  # units x samples
        A.append(with_ones(H))
    Z = weights[-1].mT @ A[-1]
    O = g.value(Z)
    return A, Z, O


def backward(weights: list, A: list, delta: Array, f: Activation) -> list:
    """The derivative of E by each matrix of weights, from the output layer's delta."""
    N = delta.shape[-1]
    gradients: list[Array] = []
    for i in reversed(range(len(weights))):
        gradients.insert(0, A[i] @ delta.mT / N)  # the same shape as weights[i]
        if i > 0:
            delta = weights[i] @ delta  # each unit of the layer below takes its share of the blame
            delta *= f.slope(A[i])
            delta = delta[..., :-1, :]  # the row of ones is not a unit, so its delta is dropped
    return gradients


# ---- Update rules: the new weights, and what the rule remembers for the next update ----


def update(w: Array, step: Array, gradient: Array, rate: Value, momentum: Value) -> tuple:
    """Gradient descent with momentum. It remembers its last step."""
    step = momentum * step - rate * gradient
    return w + step, step


def adam(w: Array, memory: Array, gradient: Array, rate: Value) -> tuple:
    """Adam (Kingma and Ba 2015). Each weight moves by its mean gradient over its usual size."""
    mean, square, count = memory
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient**2
    count = count + 1
    correction = np.sqrt(1 - 0.999**count) / (1 - 0.9**count)  # both averages began at 0
    step = -rate * correction * mean / (np.sqrt(square) + 1e-8)
    return w + step, np.array([mean, square, count])


# ---- Schedules: after each epoch, the next rate and whether to keep the step ----


class Epoch(NamedTuple):
    number: int
    first_rate: Value
    rate: Value
    before: Value  # E before this epoch
    after: Value  # and after it


def constant(epoch: Epoch) -> tuple[Value, Value]:
    return epoch.rate, True


def adaptive(epoch: Epoch) -> tuple[Value, Value]:
    """If E fell, raise the rate by 5%. If it rose by over 4%, undo the step and cut it by 30%."""
    keep = epoch.after <= 1.04 * epoch.before
    growth = np.where(epoch.after < epoch.before, 1.05, 1)
    return epoch.rate * np.where(keep, growth, 0.7), keep


def dynamic(epoch: Epoch) -> tuple[Value, Value]:
    """Longer steps while E is large, and the first rate as it nears 0."""
    return epoch.first_rate * np.exp(2 * epoch.after), True


# ---- The network ----


class Network:
    """Network(W1=…, b1=…, W2=…, b2=…), and so on for more layers. Each W is inputs x units."""

    def __init__(self, activation: str = "sigmoid", output: str | None = None, **weights: Any):
        self.activation = activation  # of the hidden layers
        self.output = output or ("tanh" if activation == "tanh" else "sigmoid")
        self.depth = len(weights) // 2
        for name, value in weights.items():
            setattr(self, name, np.asarray(value))  # self.W1 = …, self.b1 = …
        check_network(self, list(weights))
        inputs = np.shape(weights["W1"])[-2]
        self.sizes = [inputs] + [W.shape[-1] for W, b in self.layers]  # such as [4, 10, 3]

    def __repr__(self) -> str:
        return f"Network({self.sizes}, {self.activation}, {self.output} output)"

    @property
    def layers(self) -> list[tuple[Array, Array]]:
        numbers = range(1, self.depth + 1)
        return [(getattr(self, f"W{n}"), getattr(self, f"b{n}")) for n in numbers]

    @staticmethod
    def random(
        inputs: int,
        hidden: int | tuple[int, ...],  # (10, 3) is two hidden layers
        outputs: int,
        seed: Value = 0,  # a list of seeds gives a stack
        activation: str = "sigmoid",
        output: str | None = None,
    ) -> "Network":
        """Weights and biases drawn evenly from -0.5 to 0.5."""
        sizes = [inputs, *np.ravel(hidden).tolist(), outputs]
        valid = all(is_count(size, 1) for size in sizes)
        require(valid, "inputs, hidden and outputs must be whole numbers, at least 1")
        count = sum((below + 1) * units for below, units in pairwise(sizes))
        rows = [np.random.default_rng(one).uniform(-0.5, 0.5, count) for one in np.ravel(seed)]
        w = np.array(rows) if np.ndim(seed) else rows[0]
        return Network(activation, output, **by_name(matrices(w, sizes)))

    def vector(self) -> Array:
        """Every weight and bias in one row: the w of the update rule."""
        return in_a_row([np.concatenate([W, b[..., None, :]], axis=-2) for W, b in self.layers])

    def with_vector(self, w: Array) -> "Network":
        """A network like this one, whose weights and biases are w."""
        return Network(self.activation, self.output, **by_name(matrices(w, self.sizes)))

    def outputs(self, X: Array) -> Array:
        """The network's answers. Both they and X have a row a sample."""
        X = with_ones(columns(X, "X", self.sizes[0]))
        weights = matrices(self.vector(), self.sizes)
        A, Z, O = forward(weights, X, ACTIVATIONS[self.activation], ACTIVATIONS[self.output])
        return O.mT


def matrices(w: Array, sizes: list[int]) -> list[Array]:
    """The row w cut into a matrix for each layer. They are views: writing to one changes w."""
    weights, start = [], 0
    for inputs, units in pairwise(sizes):
        end = start + (inputs + 1) * units
        weights.append(w[..., start:end].reshape(*w.shape[:-1], inputs + 1, units))
        start = end
    return weights


def in_a_row(weights: list[Array]) -> Array:
    """The reverse of `matrices`."""
    return np.concatenate([W.reshape(*W.shape[:-2], -1) for W in weights], axis=-1)


def by_name(weights: list[Array]) -> dict[str, Array]:
    named = {}
    for n, W in enumerate(weights, start=1):
        named[f"W{n}"], named[f"b{n}"] = W[..., :-1, :], W[..., -1, :]
    return named


# ---- Training ----


@dataclass(frozen=True)
class Config:
    rate: Value = 0.5
    hidden_rate: Value = None  # the hidden layers' own rate; a schedule scales both alike
    momentum: Value = 0.0
    epochs: int = 1000
    batch_size: int | None = None  # None: all the samples at once; 1: online
    loss: str = "squared"
    schedule: Callable = constant
    goal: Value = None  # stop once E is below this
    tolerance: Value = None  # stop once an epoch changes E by less than this
    weight_decay: Value = 0.0  # adds half this times the squared weights (not biases) to E
    min_epochs: int = 0  # the tolerance applies only after this many epochs
    optimizer: str = "sgd"  # or "adam", which ignores `momentum`

    def __post_init__(self) -> None:
        check_config(self)


class Fit(NamedTuple):
    network: Network
    loss: Array  # loss[e] is E after e epochs
    accuracy: Array  # likewise: the fraction of the samples that are classified correctly
    rate: Array  # likewise
    epochs: Value
    stopped: Value  # "epochs", "goal", "plateau" or "diverged"
    snapshots: dict[int, Network]  # the network after each of the epochs asked for


class State(NamedTuple):
    """Weights, and how they do on all the samples."""

    w: Array
    E: Value
    gradient: Array  # of E, by w
    accuracy: Value


def train(
    net: Network,
    X: Array,
    T: Array,
    config: Config | None = None,
    seed: Value = 0,  # shuffles the samples, if there are batches
    snapshots: Collection[int] = (),
    classify: Callable | None = None,  # turns outputs into classes, in place of `classifier(T)`
) -> Fit:
    """Train a copy of the network to give the targets T for the inputs X."""
    config = config or Config()
    task = Task(net, X, T, config, seed, classify)
    now = task.measure(task.first_w)
    rate, memory = task.first_rate, task.first_memory
    running = np.logical_not(task.goal > now.E)
    diverged, epochs = np.False_, np.zeros(task.stack, int)
    record, saved = [(now.E, now.accuracy, rate)], {0: now.w}

    with np.errstate(all="ignore"):  # no warnings: an overflow is reported as "diverged"
        for number in range(1, config.epochs + 1):
            if not any(running.flat):  # .flat goes through every network's value
                break
            epochs = epochs + running  # True counts as 1
            w, memory = task.one_epoch(now, memory, rate)
            trial = task.measure(w)

            # Ask the schedule for the next rate, and whether it accepts the step.
            epoch = Epoch(number, task.first_rate, rate, before=now.E, after=trial.E)
            next_rate, accepted = config.schedule(epoch)
            accepted = running & np.bool_(accepted)  # a network that has stopped takes no step
            diverged = diverged | (accepted & ~np.isfinite(trial.E))  # & is and, | or, ~ not
            keep = accepted & ~diverged
            if not all(keep.flat):  # undo the step, and forget the momentum
                trial = keep_or_undo(keep, trial, now)
                memory = np.where(keep[..., None], memory, 0)
                next_rate = np.where(running & ~diverged, next_rate, rate)

            # Record, and stop at the goal or on a plateau.
            plateau = keep & (abs(trial.E - now.E) < task.tolerance) & (number > config.min_epochs)
            now, rate = trial, task.for_each_network(next_rate)
            record.append((now.E, now.accuracy, rate))
            if number in snapshots:
                saved[number] = now.w
            running = running & ~(diverged | plateau | (task.goal > now.E))

    stopped = np.where(running, "epochs", "plateau")
    stopped = np.where(task.goal > now.E, "goal", stopped)
    stopped = np.where(diverged, "diverged", stopped)
    networks = {number: net.with_vector(saved.get(number, now.w)) for number in snapshots}
    return as_fit(net.with_vector(now.w), record, epochs, stopped, networks)


def as_fit(network: Network, record: list, epochs: Value, stopped: Value, snapshots: dict) -> Fit:
    loss = np.array([E for E, accuracy, rate in record]).T
    accuracies = np.array([accuracy for E, accuracy, rate in record]).T
    rates = np.array([rate for E, accuracy, rate in record]).T
    if np.ndim(epochs) == 0:  # one network gets a plain number and a plain word
        epochs, stopped = int(epochs), str(stopped)
    return Fit(network, loss, accuracies, rates, epochs, stopped, snapshots)


def keep_or_undo(keep: Value, trial: State, now: State) -> State:
    return State(
        w=np.where(keep[..., None], trial.w, now.w),
        E=np.where(keep, trial.E, now.E),
        gradient=np.where(keep[..., None], trial.gradient, now.gradient),
        accuracy=np.where(keep, trial.accuracy, now.accuracy),
    )


class Task:
    """The samples and the settings, laid out for `train`, and the steps that it takes."""

    def __init__(
        self, net: Any, X: Any, T: Any, config: Config, seed: Value = 0, classify: Any = None
    ):
        require(hasattr(net, "sizes") and hasattr(config, "loss"), "call train(net, X, T, config)")
        self.X = with_ones(columns(X, "X", net.sizes[0]))
        self.T = columns(T, "T", net.sizes[-1]).astype(self.X.dtype)
        check_task(net, self.X, self.T, config, seed)
        self.classify: Any = classify or classifier(T)
        self.classes = self.classify(self.T) if self.classify else None
        self.sizes, self.config = net.sizes, config
        self.f, self.g = ACTIVATIONS[net.activation], ACTIVATIONS[net.output]

        w = self.first_w = net.vector().astype(self.X.dtype)
        self.stack = w.shape[:-1]  # () for one network
        self.first_memory = np.zeros_like(w)  # the last step
        if config.optimizer == "adam":
            self.first_memory = np.zeros((3, *w.shape), w.dtype)  # its mean, square and count
        self.first_rate = self.for_each_network(config.rate)
        self.goal = self.for_each_network(-np.inf if config.goal is None else config.goal)
        self.tolerance = self.for_each_network(0 if config.tolerance is None else config.tolerance)
        self.shufflers = [np.random.default_rng(one) for one in np.full(self.stack, seed).flat]

        self.momentum = self.for_each_weight(config.momentum)
        self.decay = self.for_each_weight(config.weight_decay)
        for W in matrices(self.decay, net.sizes):
            W[..., -1, :] = 0  # biases do not decay
        hidden_rate = config.rate if config.hidden_rate is None else config.hidden_rate
        self.rate_factor = self.for_each_weight(np.divide(hidden_rate, config.rate))
        matrices(self.rate_factor, net.sizes)[-1][:] = 1  # the output layer gets the whole rate

    def for_each_network(self, value: Value) -> Value:
        values = np.full(self.stack, value, dtype=self.X.dtype)
        return values[()]  # for one network, a number rather than an array

    def for_each_weight(self, value: Value) -> Array:
        return self.for_each_network(value)[..., None] * np.ones_like(self.first_w)

    def backprop(self, w: Array, X: Array, T: Array) -> tuple[Value, Array, Array]:
        """E on these samples, its gradient, and the outputs."""
        weights = matrices(w, self.sizes)
        A, Z, O = forward(weights, X, self.f, self.g)
        E, delta = LOSSES[self.config.loss](Z, O, T, self.g)
        gradient = in_a_row(backward(weights, A, delta, self.f))
        pull = self.decay * w  # the gradient of the penalty on large weights
        return E + np.vecdot(pull, w) / 2, gradient + pull, O

    def measure(self, w: Array) -> State:
        E, gradient, O = self.backprop(w, self.X, self.T)
        if self.classes is None:
            return State(w, E, gradient, accuracy=self.for_each_network(np.nan))
        right = (self.classify(O) == self.classes).sum(axis=-1)
        return State(w, E, gradient, accuracy=right / O.shape[-1])

    def one_epoch(self, now: State, memory: Array, rate: Value) -> tuple:
        """For each batch: gradient, then update."""
        w, size, N = now.w, self.config.batch_size, self.X.shape[-1]
        rates = rate[..., None] * self.rate_factor
        if size is None or size >= N:  # `measure` has already run backprop on all the samples
            return self.move(w, memory, now.gradient, rates)
        X, T = self.shuffled()
        for first in range(0, N, size):
            batch = slice(first, first + size)
            E, gradient, O = self.backprop(w, X[..., batch], T[..., batch])
            w, memory = self.move(w, memory, gradient, rates)
        return w, memory

    def shuffled(self) -> tuple[Array, Array]:
        """The samples in a new random order. Each network of a stack has an order of its own."""
        orders = [shuffler.permutation(self.X.shape[-1]) for shuffler in self.shufflers]
        if not self.stack:
            return self.X[:, orders[0]].copy(), self.T[:, orders[0]].copy()
        order = np.array(orders)[:, None, :]
        X = np.take_along_axis(np.array(self.X, ndmin=3), order, axis=-1)
        T = np.take_along_axis(np.array(self.T, ndmin=3), order, axis=-1)
        return X, T

    def move(self, w: Array, memory: Array, gradient: Array, rates: Array) -> tuple:
        if self.config.optimizer == "adam":
            return adam(w, memory, gradient, rates)
        return update(w, memory, gradient, rates, self.momentum)


def classifier(T: Array) -> Callable | None:
    """A function from outputs to class numbers, or None if the targets are not classes."""
    if len(np.unique(T)) != 2:  # classes are coded with two values, such as 0 and 1
        return None
    targets = np.unique(np.reshape(T, (-1, np.shape(T)[-1])), axis=0)  # a row a class

    def largest(O: Array) -> Array:
        return O.argmax(axis=-2)

    def nearest(O: Array) -> Array:  # for one output, or a code such as 00, 01, 11
        distances = [((O - target[:, None]) ** 2).sum(axis=-2) for target in targets]
        return np.argmin(distances, axis=0)

    one_hot = np.all((targets == targets.max()).sum(axis=1) == 1)
    return largest if one_hot else nearest


# ---- Checking the arguments ----

PER_RUN = "rate", "hidden_rate", "momentum", "goal", "tolerance", "weight_decay"


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def is_count(value: Any, least: int) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= least)


def columns(table: Any, name: str, width: int) -> Array:
    """A table with a row a sample, checked and turned so that a sample is a column."""
    A = np.asarray(table)
    valid = A.ndim in (2, 3) and A.shape[-1] == width and A.size > 0
    require(valid, f"{name} must have the shape (samples, {width}), not {A.shape}")
    require(A.dtype.kind in "biuf" and np.isfinite(A).all(), f"{name} must hold finite numbers")
    return np.ascontiguousarray(A.mT, np.float32 if A.dtype == np.float32 else np.float64)


def check_network(net: Network, names: list[str]) -> None:
    wanted = [f"{letter}{n + 1}" for n in range(max(net.depth, 1)) for letter in "Wb"]
    require(set(names) == set(wanted), f"the weights must be named {wanted}, not {names}")
    for name, value in {"activation": net.activation, "output": net.output}.items():
        require(value in ACTIVATIONS, f"{name} must be one of {list(ACTIVATIONS)}, not {value!r}")
    require(net.activation != "softmax", "activation cannot be softmax, which is for the output")
    below = None  # the shape of the biases of the layer below
    for n, (W, b) in enumerate(net.layers, start=1):
        fits = W.ndim in (2, 3) and below in (None, W.shape[:-1])
        require(fits, f"W{n} must have a row for each input of its layer, not the shape {W.shape}")
        require(b.shape == W[..., 0, :].shape, f"b{n} must have a value for each column of W{n}")
        below = b.shape


def check_config(config: Config) -> None:
    for name in PER_RUN:
        unset = getattr(config, name) is None and name in ("hidden_rate", "goal", "tolerance")
        value = np.asarray(0 if unset else getattr(config, name))
        valid = value.dtype.kind in "iuf" and np.all(np.isfinite(value) & (value >= 0))
        require(valid, f"{name} must be a finite number, not negative")
    require(np.all(np.greater(config.rate, 0)), "rate must be above 0")
    require(np.all(np.less(config.momentum, 1)), "momentum must be below 1")
    for name in "epochs", "min_epochs":
        require(is_count(getattr(config, name), 0), f"{name} must be a whole number, at least 0")
    whole = config.batch_size is None or is_count(config.batch_size, 1)
    require(whole, "batch_size must be None or a whole number, at least 1")
    require(config.loss in LOSSES, f"loss must be one of {list(LOSSES)}")
    require(config.optimizer in ("sgd", "adam"), "optimizer must be 'sgd' or 'adam'")
    require(callable(config.schedule), "schedule must be a function, such as adaptive")


def check_task(net: Network, X: Array, T: Array, config: Config, seed: Value) -> None:
    """X and T are already columns."""
    require(np.isfinite(net.vector()).all(), "net must have finite weights")
    require(X.shape[-1] == T.shape[-1], "X and T must have the same number of samples")
    shapes = {name: np.shape(getattr(config, name)) for name in PER_RUN}
    for name, shape in (
        shapes | {"seed": np.shape(seed), "X": X.shape[:-2], "T": T.shape[:-2]}
    ).items():
        valid = shape in [(), net.vector().shape[:-1]]
        require(valid, f"{name} must be given once, or once for each network of a stack")
    low, bounded = ACTIVATIONS[net.output].low, net.output in ("sigmoid", "tanh", "softmax")
    require(not bounded or low <= T.min() <= T.max() <= 1, f"T must be between {low} and 1")
    if net.output == "softmax":
        require(config.loss != "squared", "loss must be cross_entropy with a softmax output")
        require(np.allclose(T.sum(axis=-2), 1), "T must sum to 1 in each row for a softmax output")
    suits = config.loss != "cross_entropy" or net.output in ("sigmoid", "softmax")
    require(suits, "loss cross_entropy needs a sigmoid or softmax output")
