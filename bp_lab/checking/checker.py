"""bp-lab check: each function of the folder's core on its own, and then the core as a whole."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bp_lab.checking import pace
from bp_lab.checking.judging import agree, compared, judge, where_ideas_belong
from bp_lab.checking.steps import SHAPES, STEPS, activations, alone_in, network, numbers, solution
from bp_lab.errors import LabError
from bp_lab.language import _, later
from bp_lab.project import core, trials, watchdog
from bp_lab.project.trials import Blank, Wrong, attempt

Faults = dict[str, Wrong | None]  # what is wrong with each function, if anything
NUDGE = 1e-6


class Check(NamedTuple):
    faults: Faults  # a core that is laid out otherwise has only "train"; one that fails, its file
    slowness: str  # advice on a core that is right, but would make a build long

    @property
    def first_fault(self) -> Wrong | None:
        return next(filter(None, self.faults.values()), None)

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: verdict(fault) for name, fault in self.faults.items()}


class Begun(NamedTuple):
    """If nothing follows this, the function did not come to an end."""

    name: str


class Judged(NamedTuple):
    name: str
    fault: Wrong | None


def checked(last: str | None = None) -> Check:
    """Check the core as it is saved, up to the function called `last`."""
    core.path(core.root())  # in a lab that has lost its core, this raises
    faults: Faults = {}
    while True:
        outcome = watchdog.watched(progress, last, faults)
        faults |= dict(item for item in outcome.items if isinstance(item, Judged))
        if outcome.finished:
            return Check(faults, "".join(item for item in outcome.items if isinstance(item, str)))

        begun = [item.name for item in outcome.items if isinstance(item, Begun)]
        stuck = begun[-1] if begun else core.FILE
        faults[stuck] = trials.cut_short(outcome)
        if stuck not in STEPS:
            return Check(faults, "")


def progress(last: str | None, known: Faults) -> Iterator[Begun | Judged | str]:
    """What the watched process does. It ends with any advice on speed."""
    began = time.perf_counter()
    try:
        bp = trials.load()
    except Wrong as fault:
        yield Judged(core.FILE, fault)
        return
    load_seconds = time.perf_counter() - began

    faults = dict(known)
    for name, test in tests(bp, last).items():
        needless = name == "train" and any(faults.values())
        if name not in faults and not needless:
            yield Begun(name)
            faults[name] = fault_in(test)
            yield Judged(name, faults[name])

    if last is None and not any(faults.values()):
        with suppress(LabError):  # a build will tell of that
            yield pace.advice(bp, load_seconds)


def tests(bp: ModuleType, last: str | None = None) -> dict[str, Callable[[], None]]:
    """By name and in order. Each raises Wrong if it fails."""
    found: dict[str, Callable[[], None]] = {}
    if all(hasattr(bp, name) for name in STEPS):
        for name in STEPS:
            found[name] = partial(judge_alone, bp, name)
            if name == last:
                return found
    return found | {"train": partial(judge_whole, bp)}


def fault_in(test: Callable[[], None]) -> Wrong | None:
    try:
        test()
    except Wrong as fault:
        return fault
    return None


def judge_alone(bp: ModuleType, name: str) -> None:
    with alone_in(bp, name) as function:
        judge(name, function)


def judge_whole(bp: ModuleType) -> None:
    judge_training(bp)
    judge_gradients(bp)


def verdict(fault: Wrong | None) -> str:
    if fault is None:
        return later("right")
    return later("blank") if isinstance(fault, Blank) else later("wrong")


def require_step(name: str) -> None:
    if name not in STEPS:
        raise LabError("The steps are {}; there is no {!r}.", ", ".join(STEPS), name)


def lines(last: str | None = None) -> Iterator[str]:
    """Each function's result. Then it raises for the one asked about, or else the first wrong."""
    if last:
        require_step(last)
    check = checked(last)
    for name, word in check.verdicts.items():
        if name != core.FILE:
            yield _("{verdict}: {name}").format(verdict=_(word), name=name)

    fault = check.faults.get(last or "") or check.first_fault
    if fault:
        raise fault
    if last is None:
        yield _("The core is right.")
    if check.slowness:
        yield check.slowness


def trained(bp: ModuleType, W: list, b: list, X: Any, T: Any, kinds: dict, **config: Any) -> Any:
    weights = {f"W{n}": own for n, own in enumerate(W, 1)}
    weights |= {f"b{n}": own for n, own in enumerate(b, 1)}
    return attempt(lambda: bp.train(bp.Network(**weights, **kinds), X, T, bp.Config(**config)))


def judge_training(bp: ModuleType) -> None:
    """Three epochs with momentum must end where the equations say."""
    right, f = solution(), activations()["sigmoid"]
    for sizes, samples in SHAPES[2:4]:
        W, b, X, T = network(sizes, samples)
        fit = trained(bp, W, b, X, T, {}, rate=2, momentum=0.5, epochs=3)
        W, b, _steps = right.one_epoch(
            W,
            b,
            [(0, 0)] * len(W),
            [(X, T)] * 3,
            lambda *arrays: right.backprop(*arrays, f, f, right.squared)[2:],
            lambda _i, *arrays: right.update(*arrays, 2, 0.5),
        )
        if not agree(found := fit.network.layers, expected := list(zip(W, b, strict=True))):
            said = _("train does not end at the right weights.")
            numbers_told = compared("layers", expected, found)
            raise Wrong("\n".join([f"bp_core.py: {said}", *numbers_told, where_ideas_belong()]))


def judge_gradients(bp: ModuleType) -> None:
    """Every activation and loss, a student's own too, against a finite difference."""
    hidden = [name for name in getattr(bp, "ACTIVATIONS", ["tanh"]) if name != "softmax"]
    tried = [(name, "sigmoid", "squared") for name in hidden]
    tried += [("sigmoid", "sigmoid", loss) for loss in getattr(bp, "LOSSES", [])]
    W, b, X, T = network(*SHAPES[2])
    way = [numbers(own.shape, 4) for own in W]
    for activation, output, loss in [*tried, ("sigmoid", "softmax", "cross_entropy")]:
        kinds, fits = {"activation": activation, "output": output}, []
        for size in NUDGE, -NUDGE, 0:
            moved = [own + size * along for own, along in zip(W, way, strict=True)]
            fits.append(trained(bp, moved, b, X, T, kinds, loss=loss, rate=1, epochs=1))
        numerical = (fits[0].loss[0] - fits[1].loss[0]) / (2 * NUDGE)
        steps = [own - new for own, (new, _b) in zip(W, fits[2].network.layers, strict=True)]
        if not np.isclose(found := sum(map(np.vdot, steps, way)), numerical, 1e-4):
            said = _(
                "With {activation} hidden units, a {output} output and the {loss} loss, the"
                " gradient is not the derivative of E. Look at the slope and at delta."
            ).format(activation=activation, output=output, loss=loss)
            if has_slope_of_z(bp, activation):
                said = _(
                    "The slope of {activation} is written in terms of z, but a slope is given the"
                    " output a = f(z). Write it in terms of a, as a * (1 - a) is for the sigmoid."
                    " If a does not determine it, as for Swish, this core cannot use it."
                ).format(activation=activation)
            raise Wrong("\n".join([f"bp_core.py: {said}", *compared("slope", numerical, found)]))


def has_slope_of_z(bp: ModuleType, name: str) -> bool:
    activation = getattr(bp, "ACTIVATIONS", {}).get(name)
    if activation is None:
        return False
    z = numbers((2, 3), 0)
    above, a, below = (attempt(activation.value, z + nudge) for nudge in (NUDGE, 0, -NUDGE))
    numerical = (above - below) / (2 * NUDGE)
    from_z, from_a = (attempt(activation.slope, given) for given in (z, a))
    return np.allclose(from_z, numerical, 1e-4) and not np.allclose(from_a, numerical, 1e-4)
