"""A network with one hidden layer, trained by back-propagation. It needs NumPy alone.

    net = Network.random(4, 10, 3, seed=0)
    fit = train(net, X, T, Config(rate=0.5, momentum=0.9))  # X and T have a row a sample

In the equations a sample is a column, and a bias is the weight on one more input that is always
1. They are written for one network but touch only the last axes, so arrays with one more axis in
front are a stack of networks, all trained at once.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray
PerRun = Any  # one value, or one for each network of a stack

# ---- Activations and losses, each beside its derivative ----


def sigmoid(z: Array) -> Array:
    a = np.asarray(z * -1.0)  # 1 / (1 + exp(-z)), worked out in one array to save time
    np.exp(a, out=a)
    a += 1
    return np.divide(1, a, out=a)


def sigmoid_slope(a: Array) -> Array:
    slope = 1 - a
    slope *= a
    return slope


def tanh_slope(a: Array) -> Array:
    return 1 - a * a


class Activation(NamedTuple):
    value: Callable[[Array], Array]  # a = f(z)
    slope: Callable[[Array], Array]  # f'(z), in terms of a
    low: float  # a lies between this and 1


ACTIVATIONS = {
    "sigmoid": Activation(sigmoid, sigmoid_slope, low=0),
    "tanh": Activation(np.tanh, tanh_slope, low=-1),
}


def dot(A: Array, B: Array) -> Array:
    """The sum of A * B over outputs and samples."""
    return np.vecdot(A.reshape(*A.shape[:-2], -1), B.reshape(*B.shape[:-2], -1))


def squared(O: Array, T: Array, f: Activation) -> tuple[Array, Array]:
    """The error summed over the samples, and its derivative by each output's net input."""
    miss = O - T
    return dot(miss, miss) / 2, miss * f.slope(O)


def cross_entropy(O: Array, T: Array, f: Activation) -> tuple[Array, Array]:
    """As `squared`. The sigmoid's slope cancels, so a saturated output still learns."""
    tiny = 1e-37  # keeps the logarithm finite
    return -dot(T, np.log(O + tiny)) - dot(1 - T, np.log(1 - O + tiny)), O - T


LOSSES = {"squared": squared, "cross_entropy": cross_entropy}

# ---- The network ----


@dataclass(eq=False)
class Network:
    W1: Array  # inputs x hidden
    b1: Array  # hidden
    W2: Array  # hidden x outputs
    b2: Array  # outputs
    activation: str = "sigmoid"

    def __post_init__(self) -> None:
        self.W1, self.b1 = np.asarray(self.W1), np.asarray(self.b1)
        self.W2, self.b2 = np.asarray(self.W2), np.asarray(self.b2)

    def __repr__(self) -> str:
        sizes = "-".join(map(str, self.W1.shape[-2:] + self.b2.shape[-1:]))
        stack = f", stack of {len(self.W1)}" if self.W1.ndim > 2 else ""
        return f"Network({sizes}, {self.activation}{stack})"

    @classmethod
    def random(
        cls, inputs: int, hidden: int, outputs: int, seed: PerRun = 0, activation: str = "sigmoid"
    ) -> "Network":
        """Weights and biases from U(-0.5, 0.5). A list of seeds gives a stack."""
        for name, size in {"inputs": inputs, "hidden": hidden, "outputs": outputs}.items():
            require(is_count(size, 1), f"{name} must be a whole number, at least 1")
        count = (inputs + 1) * hidden + (hidden + 1) * outputs
        w = [np.random.default_rng(s).uniform(-0.5, 0.5, count) for s in np.ravel(seed)]
        V, W = layers(np.reshape(w, (*np.shape(seed), count)), inputs + 1, hidden)
        return cls.from_layers(V, W, activation)

    @classmethod
    def from_layers(cls, V: Array, W: Array, activation: str) -> "Network":
        return cls(V[..., :-1, :], V[..., -1, :], W[..., :-1, :], W[..., -1, :], activation)

    def vector(self) -> Array:
        """Every weight and bias in one row: the w of the update rule."""
        flat = (*self.b1.shape[:-1], -1)
        return np.concatenate([self.W1.reshape(flat), self.b1, self.W2.reshape(flat), self.b2], -1)

    def with_vector(self, w: Array) -> "Network":
        """A network of this size whose weights and biases are w."""
        inputs, hidden = self.W1.shape[-2:]
        return self.from_layers(*layers(w, inputs + 1, hidden), self.activation)

    def outputs(self, X: Array) -> Array:
        """The network's answers, a row a sample."""
        X = with_ones(columns(X, "X", self.W1.shape[-2]))
        V, W = layers(self.vector(), X.shape[-2], self.b1.shape[-1])
        with np.errstate(all="ignore"):
            return forward(V, W, X, ACTIVATIONS[self.activation])[1].mT


def layers(w: Array, rows: int, hidden: int) -> tuple[Array, Array]:
    """The row w seen as two matrices: V is W1 above b1, and W is W2 above b2."""
    stack, cut = w.shape[:-1], rows * hidden
    return w[..., :cut].reshape(*stack, rows, -1), w[..., cut:].reshape(*stack, hidden + 1, -1)


def with_ones(A: Array) -> Array:
    """A with a row of ones below it: the input that the biases multiply."""
    longer = np.empty((*A.shape[:-2], A.shape[-2] + 1, A.shape[-1]), A.dtype)
    longer[..., :-1, :], longer[..., -1, :] = A, 1
    return longer


def forward(V: Array, W: Array, X: Array, f: Activation) -> tuple[Array, Array]:
    H = with_ones(f.value(V.mT @ X))  # (hidden + 1) x samples
    O = f.value(W.mT @ H)  # outputs x samples
    return H, O


def backward(W: Array, X: Array, H: Array, delta_o: Array, f: Activation) -> tuple[Array, Array]:
    """The derivatives of the summed error by V and by W."""
    delta_h = W @ delta_o  # each hidden unit's share of the blame
    delta_h *= f.slope(H)
    return X @ delta_h[..., :-1, :].mT, (delta_o @ H.mT).mT  # the row of ones passes nothing back


def gradient(net: Network, w: Array, X: Array, T: Array, loss: str) -> tuple[Array, Array, Array]:
    """The mean error E of a network of this kind with weights w, its gradient, and the outputs."""
    f, N, flat = ACTIVATIONS[net.activation], X.shape[-1], (*w.shape[:-1], -1)
    V, W = layers(w, X.shape[-2], net.b1.shape[-1])
    H, O = forward(V, W, X, f)
    total, delta_o = LOSSES[loss](O, T, f)
    dV, dW = backward(W, X, H, delta_o, f)
    return total / N, np.concatenate([dV.reshape(flat), dW.reshape(flat)], -1) / N, O


def update(w: Array, step: Array, slope: Array, rate: Array, momentum: Array) -> tuple[Array, ...]:
    step = momentum * step - rate * slope
    return w + step, step


def decode(O: Array, codes: Array | None = None) -> Array:
    """The class of each column of O: its largest output, or the nearest row of `codes`."""
    if codes is not None:
        O = codes @ O - (codes * codes).sum(axis=1, keepdims=True) / 2
    if O.size < 2000:
        return O.argmax(axis=-2)
    best, *others = O.swapaxes(0, -2).copy()  # the same for many samples, where argmax is slow
    winner = np.zeros(best.shape, np.int16)
    for k, score in enumerate(others, 1):
        winner, best = np.maximum(winner, (score > best) * np.int16(k)), np.maximum(best, score)
    return winner


def unless_one_hot(codes: Array) -> Array | None:
    """With one-hot codes the nearest is simply the largest output, so `decode` needs none."""
    return None if np.array_equal(codes > 0, np.eye(len(codes))) else codes


# ---- Schedules: after each epoch, the next rate and whether to keep the step ----


class Epoch(NamedTuple):
    number: int
    first_rate: Array
    rate: Array
    before: Array  # the error before this epoch's step
    after: Array  # and after it


def constant(epoch: Epoch) -> tuple[PerRun, PerRun]:
    return epoch.rate, True


def adaptive(epoch: Epoch) -> tuple[PerRun, PerRun]:
    keep = epoch.after <= 1.04 * epoch.before
    growth = np.where(epoch.after < epoch.before, 1.05, 1)
    return epoch.rate * np.where(keep, growth, 0.7), keep


def dynamic(epoch: Epoch) -> tuple[PerRun, PerRun]:
    return epoch.first_rate * np.exp(2 * epoch.after), True


# ---- Training ----


@dataclass(frozen=True)
class Config:
    rate: PerRun = 0.5
    hidden_rate: PerRun = None  # the hidden layer's own rate; a schedule scales both alike
    momentum: PerRun = 0.0
    epochs: int = 1000
    batch_size: int | None = None  # None: all the samples at once; 1: online
    loss: str = "squared"
    schedule: Callable[[Epoch], tuple[PerRun, PerRun]] = constant
    goal: PerRun = None  # stop once E is below this
    tolerance: PerRun = None  # stop once an epoch changes E by less than this
    weight_decay: PerRun = 0.0  # adds half this times the squared weights (not biases) to E
    min_epochs: int = 0  # the tolerance applies only after this many epochs

    def __post_init__(self) -> None:
        for name in PER_RUN:
            value = self.per_run(name)
            valid = value.dtype.kind in "iuf" and (np.isfinite(value) & (value >= 0)).all()
            require(valid, f"{name} must be a finite number, not negative")
        require(np.greater(self.rate, 0).all(), "rate must be above 0")
        require(np.less(self.momentum, 1).all(), "momentum must be below 1")
        for name in "epochs", "min_epochs":
            require(is_count(getattr(self, name), 0), f"{name} must be a whole number, at least 0")
        valid = self.batch_size is None or is_count(self.batch_size, 1)
        require(valid, "batch_size must be None or a whole number, at least 1")
        require(self.loss in LOSSES, f"loss must be one of {list(LOSSES)}")
        require(callable(self.schedule), "schedule must be a function, such as adaptive")

    def per_run(self, name: str) -> Array:
        value, unset = getattr(self, name), {"hidden_rate": self.rate, "goal": 0, "tolerance": 0}
        return np.asarray(unset.get(name) if value is None else value)


PER_RUN = "rate", "hidden_rate", "momentum", "goal", "tolerance", "weight_decay"


class Fit(NamedTuple):
    network: Network
    loss: Array  # loss[e] is E after e epochs; in a stack, a stopped run repeats its last value
    accuracy: Array  # likewise: the fraction of the training samples that are classified correctly
    rate: Array  # likewise
    epochs: PerRun
    stopped: PerRun  # "epochs", "goal", "plateau" or "diverged"
    snapshots: dict[int, Network]  # the network after each of the epochs asked for


def train(
    net: Network,
    X: Array,
    T: Array,
    config: Config | None = None,
    seed: PerRun = 0,  # shuffles the samples, if there are batches
    codes: Array | None = None,  # each class's target; by default the distinct rows of T
    snapshots: Collection[int] = (),
) -> Fit:
    """Train a copy of the network to give the targets T for the inputs X."""
    config = config or Config()
    with np.errstate(all="ignore"):  # an overflow is reported in Fit.stopped
        run = start(net, X, T, config, seed)
        codes = np.asarray(class_codes(net, T) if codes is None else codes, run.w.dtype)
        w, curves, epochs, stopped, saved = loop(net, run, config, unless_one_hot(codes), snapshots)
    which = slice(None) if net.W1.ndim > 2 else 0  # a single network has no stack axis
    carried = np.minimum(np.arange(epochs.max() + 1), epochs[:, None])
    loss, right, rate = curves[:, carried, np.arange(len(w))[:, None]][:, which]
    networks = {e: net.with_vector(saved.get(e, w)[which]) for e in snapshots}
    ends = (epochs, stopped) if which else (epochs.item(), stopped.item())
    return Fit(net.with_vector(w[which]), loss, right / run.X.shape[-1], rate, *ends, networks)


def loop(net: Network, run: SimpleNamespace, config: Config, codes: Any, snapshots: Any) -> tuple:
    """Epoch after epoch: step, keep a record, and take finished runs out of the stack."""
    run.y = decode(np.broadcast_to(run.T, run.O.shape), codes)
    w, saved = run.w.copy(), {}
    loss, right, rate = curves = np.empty((3, config.epochs + 1, len(w)), w.dtype)
    epochs, stopped = np.full(len(w), config.epochs), np.full(len(w), "epochs", "U8")
    for number in range(config.epochs + 1):
        stops = one_epoch(net, run, config, number) if number else {}
        if config.goal is not None:
            stops["goal"] = run.loss < run.goal
        loss[number][run.row], rate[number][run.row] = run.loss, run.rate
        right[number][run.row] = (decode(run.O, codes) == run.y).sum(1, np.int32)
        if number in snapshots:
            w[run.row] = run.w
            saved[number] = w.copy()
        if stops and any(map(np.count_nonzero, stops.values())):
            for reason, rows in stops.items():
                epochs[run.row[rows]], stopped[run.row[rows]] = number, reason
            w[run.row], going = run.w, stopped[run.row] == "epochs"
            if not going.any():
                break
            vars(run).update({k: v[going] for k, v in vars(run).items() if len(v) == len(going)})
    w[run.row] = run.w
    return w, curves, epochs, stopped, saved


def one_epoch(net: Network, run: SimpleNamespace, config: Config, number: int) -> dict[str, Array]:
    """Move `run` on by one pass over the samples, and say which of its rows should stop."""
    w, step, before, N = run.w, run.step, run.loss, run.X.shape[-1]
    rate = run.rate[:, None] * run.share
    if config.batch_size is None or config.batch_size >= N:
        w, step = update(w, step, run.slope, rate, run.momentum)
    else:
        order = np.array([shuffler.permutation(N) for shuffler in run.shuffler])[:, None]
        X, T = np.take_along_axis(run.X, order, -1), np.take_along_axis(run.T, order, -1)
        for first in range(0, N, config.batch_size):
            batch = np.s_[..., first : first + config.batch_size]
            slope = gradient(net, w, X[batch], T[batch], config.loss)[1]
            w, step = update(w, step, slope + run.decay * w, rate, run.momentum)
    new, stops = measure(net, w, run, config), {}
    rate, wanted = config.schedule(Epoch(number, run.first_rate, run.rate, before, new["loss"]))
    keep = wanted & np.isfinite(new["loss"])
    if np.count_nonzero(keep) < len(keep):  # a discarded step only clears the momentum
        step[~keep], stops["diverged"] = 0, wanted & ~keep
        for name, value in new.items():
            value[~keep] = getattr(run, name)[~keep]
    vars(run).update(new, step=step)
    run.rate[:] = rate
    if config.tolerance is not None and number > config.min_epochs:
        stops["plateau"] = keep & (abs(run.loss - before) < run.tolerance)
    return stops


def measure(net: Network, w: Array, run: SimpleNamespace, config: Config) -> dict[str, Array]:
    """Error, gradient and outputs over all the samples."""
    E, slope, O = gradient(net, w, run.X, run.T, config.loss)
    pull = run.decay * w  # even with no decay, an infinite weight makes this NaN
    return {"w": w, "loss": E + np.vecdot(pull, w) / 2, "slope": slope + pull, "O": O}


def start(net: Network, X: Array, T: Array, config: Config, seed: PerRun) -> SimpleNamespace:
    """The state of training, as arrays with a row for each network.

    row: its place in the stack; w, step, slope: its weights, last step and gradient; O, loss: its
    outputs and error; share: each weight's rate as a multiple of `rate`; decay: each one's decay.
    """
    X, T = check(net, X, T, config)
    w = np.atleast_2d(net.vector()).astype(X.dtype)
    run = SimpleNamespace(row=np.arange(len(w)), step=np.zeros_like(w), X=with_ones(X), T=T)
    for name, value in ({name: config.per_run(name) for name in PER_RUN} | {"seed": seed}).items():
        require(np.shape(value) in [(), (len(w),)], f"{name} needs one value, or one a network")
        setattr(run, name, np.full(len(w), value, object if name == "seed" else X.dtype))
    if config.batch_size:
        run.shuffler = np.array([np.random.default_rng(s) for s in run.seed])
    place = net.with_vector(np.arange(w.shape[1]))  # where each weight stands in w
    run.first_rate, run.share, run.decay = run.rate.copy(), np.ones_like(w), np.zeros_like(w)
    run.share[:, np.append(place.W1, place.b1)] = (run.hidden_rate / run.rate)[:, None]
    run.momentum = run.momentum[:, None] * np.ones_like(w)
    run.decay[:, np.append(place.W1, place.W2)] = run.weight_decay[:, None]
    vars(run).update(measure(net, w, run, config))
    return run


def class_codes(net: Network, T: Array) -> Array:
    """The distinct targets, with each output rounded to the nearer end of its range."""
    low = ACTIVATIONS[net.activation].low
    corners = np.where(np.greater(T, (low + 1) / 2), 1, low)
    return np.unique(corners.reshape(-1, corners.shape[-1]), axis=0)[::-1]


# ---- Checking the arguments ----


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def is_count(value: Any, least: int) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= least)


def columns(A: Array, name: str, width: int) -> Array:
    """A table with a row a sample, checked and turned so that a sample is a column."""
    A = np.asarray(A)
    valid = A.ndim in (2, 3) and A.shape[-1] == width and A.size
    require(valid, f"{name} must have the shape (samples, {width}), not {A.shape}")
    require(A.dtype.kind in "biuf" and np.isfinite(A).all(), f"{name} must hold finite numbers")
    return np.ascontiguousarray(A.mT, np.float32 if A.dtype == np.float32 else np.float64)


def check(net: Network, X: Array, T: Array, config: Config) -> tuple[Array, Array]:
    """X and T as columns with a stack axis, once they are known to suit the network."""
    require(hasattr(net, "W1") and hasattr(config, "epochs"), "call train(net, X, T, Config(...))")
    require(net.activation in ACTIVATIONS, f"activation must be one of {list(ACTIVATIONS)}")
    require(np.ndim(T) > 1, "T must have a row a sample; for class numbers y, use np.eye(K)[y]")
    require(net.W1.ndim in (2, 3), "W1 must have the shape (inputs, hidden)")
    (*stack, inputs, hidden), outputs = net.W1.shape, net.W2.shape[-1:]
    for name, shape in {"b1": (hidden,), "W2": (hidden, *outputs), "b2": outputs}.items():
        require(getattr(net, name).shape == (*stack, *shape), f"{name} must have the shape {shape}")
    require(np.isfinite(net.vector()).all(), "net must have finite weights")
    X, T = columns(X, "X", inputs), columns(T, "T", *outputs)
    require(X.shape[-1] == T.shape[-1], "X and T must have the same number of samples")
    require({X.shape[:-2], T.shape[:-2]} <= {(), (*stack,)}, "X and T need a table a network")
    low = ACTIVATIONS[net.activation].low
    require(low <= T.min() and T.max() <= 1, f"T must be between {low} and 1 for {net.activation}")
    require(config.loss != "cross_entropy" or low == 0, "loss cross_entropy needs the sigmoid")
    return X.reshape(-1, *X.shape[-2:]), T.reshape(-1, *T.shape[-2:]).astype(X.dtype)
