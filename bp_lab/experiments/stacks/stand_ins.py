"""A plain function as it runs on a stack: the same code, with a few names that mean something else.

`float(E)` and `np.asarray(z)` would insist on one network's numbers, so they get stand-ins.
"""

import builtins
import math
from collections.abc import Callable
from functools import partial, reduce
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bp_lab.experiments.stacks.many import Many, each
from bp_lab.experiments.stacks.source import global_names
from bp_lab.experiments.stacks.tape import Unstackable
from bp_lab.experiments.stacks.trees import mapped
from bp_lab.project import core


class Float:
    dtype = np.dtype(float)  # so that it also serves in `astype(float)`

    def __new__(cls, value: Any) -> Any:
        if not isinstance(value, Many):
            return float(value)
        return value.astype(float).item()


def array(value: Any, dtype: DTypeLike | None = None) -> Any:
    if not isinstance(value, Many):
        return np.array(value, dtype)
    return value.astype(value.dtype if dtype is None else dtype)


def asarray(value: Any, dtype: DTypeLike | None = None) -> Any:
    if not isinstance(value, Many):
        return np.asarray(value, dtype)
    is_unchanged = type(value) is Many and (dtype is None or value.dtype == dtype)
    return value if is_unchanged else array(value, dtype)


def filled(make: Callable, *arguments: Any, **named: Any) -> Many:
    """New zeros or ones, to which `+=` can add each network's own numbers."""
    return Many(make(*arguments, **named)[..., np.newaxis])


def extreme(choose: Callable, beats: np.ufunc, *values: Any) -> Any:
    """Python's `max` or `min`, without the `if` inside it."""
    candidates = list(values[0] if len(values) == 1 else values)
    if not any(isinstance(candidate, Many) for candidate in candidates):
        return choose(candidates)
    if any(map(np.ndim, candidates)):
        raise Unstackable

    def better(best: Any, other: Any) -> Any:
        if isinstance(best, Many) or isinstance(other, Many):
            return each(np.where, beats(other, best), other, best)
        return choose(best, other)

    return reduce(better, candidates)


def is_container(value: object, kind: type | tuple[type, ...]) -> bool:
    """`isinstance`, for the only questions to which a stack has the true answer."""
    kinds = set(kind) if isinstance(kind, tuple) else {kind}
    if not kinds <= {tuple, list, dict}:
        raise Unstackable
    return isinstance(value, kind)


def of_numbers(exact: Callable, ufunc: np.ufunc, *values: Any) -> Any:
    """A function of `math`, which takes single numbers and gives a Python number."""
    if not any(isinstance(value, Many) for value in values):
        return exact(*values)
    if len(values) != ufunc.nin:
        raise Unstackable
    return each(ufunc, *map(Float, values))


def errstate(**handling: str) -> np.errstate:
    if set(handling.values()) - {"ignore"}:
        raise Unstackable  # a replay would not raise
    return np.errstate(all="ignore")


STAND_INS: dict[Callable, Callable] = {
    float: Float,
    isinstance: is_container,
    max: partial(extreme, max, np.greater),
    min: partial(extreme, min, np.less),
    math.exp: partial(of_numbers, math.exp, np.exp),
    math.log: partial(of_numbers, math.log, np.log),
    math.pow: partial(of_numbers, math.pow, np.power),
    math.sqrt: partial(of_numbers, math.sqrt, np.sqrt),
    np.array: array,
    np.asarray: asarray,
    np.errstate: errstate,
    np.ones: partial(filled, np.ones),
    np.zeros: partial(filled, np.zeros),
}


class Translator:
    """Gives what stands for a value on a stack. Most values stand for themselves."""

    def __init__(self) -> None:
        self.functions: dict[FunctionType, FunctionType] = {}  # those done, as one may call itself

    def __call__(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return Module(value, self)
        if isinstance(value, tuple):
            return mapped(self, value)
        if isinstance(value, partial):
            return partial(self(value.func), *self(value.args), **mapped(self, value.keywords))
        if core.is_own_function(value):
            return self.functions.get(value) or self.function(value)
        return next((new for old, new in STAND_INS.items() if old is value), value)

    def function(self, original: FunctionType) -> FunctionType:
        cells = original.__closure__ or ()
        new_cells = tuple(CellType() for _cell in cells)
        names: dict[str, Any] = {"__builtins__": builtins}
        twin = FunctionType(original.__code__, names, closure=new_cells)
        self.functions[original] = twin

        visible = vars(builtins) | original.__globals__
        for name in global_names(original.__code__) & visible.keys():
            names[name] = self(visible[name])
        for new_cell, cell in zip(new_cells, cells, strict=True):
            new_cell.cell_contents = self(cell.cell_contents)
        twin.__defaults__ = self(original.__defaults__)
        twin.__kwdefaults__ = mapped(self, original.__kwdefaults__)
        return twin


class Module:
    """A module whose contents are translated as they are asked for."""

    def __init__(self, module: ModuleType, translate: Translator) -> None:
        self.__module = module
        self.__translate = translate

    def __getattr__(self, name: str) -> Any:
        return self.__translate(getattr(self.__module, name))
