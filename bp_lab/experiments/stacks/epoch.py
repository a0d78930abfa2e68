"""One epoch of a stack of networks: the core's own functions, called as `train` calls them."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bp_lab.experiments.stacks.many import Many, Number, each, is_python_number
from bp_lab.experiments.stacks.replay import layout
from bp_lab.experiments.stacks.tape import Unstackable, run
from bp_lab.experiments.stacks.trees import Tree, mapped

Config = Any  # of the student's core


class Functions(NamedTuple):
    """All of the student's code that an epoch calls."""

    forward: Callable
    backprop: Callable
    one_epoch: Callable
    accuracy: Callable
    optimizer: Callable
    loss: Callable
    hidden: Any  # the core's Activation
    output: Any


def functions_of(bp: ModuleType, kinds: dict[str, str], config: Config) -> Functions:
    optimizer = config.optimizer
    if not callable(optimizer):
        optimizer = getattr(bp, "update" if optimizer == "sgd" else optimizer)
    return Functions(
        bp.forward,
        bp.backprop,
        bp.one_epoch,
        bp.accuracy,
        optimizer,
        loss=bp.LOSSES[config.loss],
        hidden=bp.ACTIVATIONS[kinds["activation"]],
        output=bp.ACTIVATIONS[kinds["output"]],
    )


class State(NamedTuple):
    """Some weights, and what `backprop` finds for them."""

    W: list[Many]
    b: list[Many]
    E: Many
    accuracy: Many
    dW: list[Many]
    db: list[Many]


class Attempt(NamedTuple):
    """What an epoch leaves for the next. The schedule may send a network back to `before`."""

    before: State
    after: State
    steps: Tree  # for each layer, the optimiser's memory of W and of b


class Epoch:
    def __init__(self, code: Functions, configs: Sequence[Config], X: Many, T: Many) -> None:
        def setting(name: str) -> Number:
            values = [getattr(config, name) or 0 for config in configs]
            return Number(np.array(values, float), is_fixed=True)

        self.code = code
        self.X, self.T = X, T
        self.count = len(configs)
        self.first_rate = setting("rate")
        self.hidden_rate = setting("hidden_rate")
        self.momentum = setting("momentum")
        self.weight_decay = setting("weight_decay")
        self.batch_size = configs[0].batch_size or len(X)
        self.shuffles = self.batch_size < len(X)

    def start(self, W: list[Many], b: list[Many]) -> Attempt:
        state = self.measured(W, b)
        return Attempt(state, state, at_rest(state))

    def at_first_rate(self, last: Attempt, *order: Many) -> Attempt:
        """With the constant schedule, which undoes no step."""
        return self.attempt(last.after, last.steps, self.first_rate, *order)

    def as_scheduled(self, last: Attempt, keep: Many, rate: Number, *order: Many) -> Attempt:
        """A network that does not keep its last step goes back, and forgets its momentum."""
        now = chosen(keep, last.after, last.before)
        rest = at_rest(now)
        if layout(last.steps) == layout(rest):
            return self.attempt(now, chosen(keep, last.steps, rest), rate, *order)

        # A memory such as Adam's is laid out otherwise at rest, so both cases are worked out.
        afresh = self.attempt(now, rest, rate, *order)
        onward = self.attempt(now, last.steps, rate, *order)
        return chosen(keep, onward, afresh)

    def attempt(self, now: State, steps: Tree, rate: Number, *order: Many) -> Attempt:
        now, steps = mapped(self.settled, (now, steps))
        batches = self.batches(*order)
        hidden_rate = rate * (self.hidden_rate / self.first_rate) if self.hidden_rate else rate

        def gradients(W: list, b: list, X: Many, T: Many) -> tuple[list, list]:
            if len(batches) == 1:
                return now.dW, now.db
            _O, _E, dW, db = self.backprop(W, b, X, T)
            return dW, db

        def move(i: int, w: Many, step: Tree, gradient: Many) -> tuple:
            layer_rate = rate if i == len(now.W) - 1 else hidden_rate
            return self.code.optimizer(w, step, gradient, layer_rate, self.momentum)

        W, b, steps = self.code.one_epoch(
            list(now.W), list(now.b), list(steps), batches, gradients, move
        )
        W, b, steps = mapped(self.settled, (W, b, steps))
        return Attempt(mapped(self.settled, now), self.measured(W, b), steps)

    def batches(self, order: Many | None = None) -> list[tuple[Many, Many]]:
        if order is None:
            return [(self.X, self.T)]
        X, T, size = self.X[order], self.T[order], self.batch_size
        return [(X[n : n + size], T[n : n + size]) for n in range(0, len(X), size)]

    def backprop(self, W: list, b: list, X: Many, T: Many) -> tuple[Many, Many, list, list]:
        code = self.code
        O, E, dW, db = code.backprop(W, b, X, T, code.hidden, code.output, code.loss)
        if self.weight_decay:
            E = E + self.weight_decay * sum(np.sum(weights * weights) for weights in W) / 2
            dW = [dW[i] + self.weight_decay * W[i] for i in range(len(W))]
        return O, E, dW, db

    def measured(self, W: list[Many], b: list[Many]) -> State:
        O, E, dW, db = self.backprop(W, b, self.X, self.T)
        O, E, dW, db = mapped(self.settled, (O, E, dW, db))
        accuracy = self.settled(self.code.accuracy(O, self.T))
        if E.shape or accuracy.shape:
            raise Unstackable
        return State(W, b, E.astype(float), accuracy.astype(float), dW, db)

    def outputs(self, W: list[Many], b: list[Many], X: Many) -> np.ndarray:
        """Networks x samples x outputs."""
        _A, Z = self.code.forward(list(W), list(b), X, self.code.hidden.value)
        O = self.settled(self.code.output.value(Z))
        return np.ascontiguousarray(np.moveaxis(O.data, -1, 0))

    def settled(self, value: Any) -> Many:
        """A value that `train` would hold on to: one for each network, and not to be changed."""
        if not isinstance(value, Many):
            is_number = is_python_number(value)
            value = Number(np.array([value], float)) if is_number else Many.of([value])
        if value.dtype.kind not in "biuf":
            raise Unstackable
        if value.data.shape[-1] != self.count:
            return value.holding(run(np.repeat, value.data, self.count, -1))
        return value.holding(value.data)


def at_rest(state: State) -> Tree:
    return [(np.zeros_like(W), np.zeros_like(b)) for W, b in zip(state.W, state.b, strict=True)]


def chosen(keep: Many, if_kept: Tree, otherwise: Tree) -> Tree:
    """For each network, its part of the one tree or of the other."""

    def outline(tree: Tree) -> str:
        return repr(mapped(lambda leaf: (type(leaf), leaf.shape), tree))

    def choose(kept: Many, other: Many) -> Many:
        return kept.holding(each(np.where, keep, kept, other).data)

    if outline(if_kept) != outline(otherwise):
        raise Unstackable
    return mapped(choose, if_kept, otherwise)
