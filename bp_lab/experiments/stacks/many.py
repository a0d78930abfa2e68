"""An array for each of many networks, which behaves like the array of one, as under JAX's vmap.

An operation gives each network its own answer, or raises.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

from bp_lab.experiments.stacks.tape import Unstackable, run

Axis = int | tuple[int, ...] | None


class Disagreement(Exception):
    """The networks' settings lead them into different branches of an `if`."""

    def __init__(self, choices: np.ndarray) -> None:
        self.choices = choices  # True or False, for each network


class Many(NDArrayOperatorsMixin):
    """`data` has one more axis, the last, so NumPy lines the others up as it would for one network.

    That axis has a length of 1 if the networks share the array. In memory the axes are reversed,
    so that NumPy's inner loops run along the samples.

    The numbers in `data` never change: `a += b` gives `a` new data. A view of `a` would miss that,
    so an array that is `seen_elsewhere` refuses to be changed.
    """

    __slots__ = ("data", "seen_elsewhere")

    def __init__(self, data: np.ndarray, seen_elsewhere: bool = False) -> None:
        self.data = data
        self.seen_elsewhere = seen_elsewhere

    @staticmethod
    def of(arrays: ArrayLike | Sequence[ArrayLike], dtype: DTypeLike | None = None) -> "Many":
        """From an array for each network. The code that gets it may not change it."""
        networks_last = np.moveaxis(np.asarray(arrays, dtype), 0, -1)
        return Many(np.asfortranarray(networks_last), seen_elsewhere=True)

    def holding(self, data: np.ndarray) -> "Many":
        """One of the same kind with this data, which the code that gets it may not change."""
        return Many(data, seen_elsewhere=True)

    def viewed_as(self, data: np.ndarray) -> "Many":
        self.seen_elsewhere = True
        return Many(data, seen_elsewhere=True)

    # ---- Shape ----

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape[:-1]

    @property
    def ndim(self) -> int:
        return self.data.ndim - 1

    @property
    def size(self) -> int:
        return self.data.size // self.data.shape[-1]

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype

    @property
    def T(self) -> "Many":
        return self.transpose()

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator["Many"]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Any) -> "Many":
        if type(index) is Many and index.ndim == 1 and index.dtype.kind == "i":
            return self.rows(index)
        parts = deepcopy(index if type(index) is tuple else (index,))  # a list may change later
        picked = run(lambda data: data[*parts, :], self.data)
        is_one_number = picked.ndim == 1
        return Many(picked) if is_one_number else self.viewed_as(picked)

    def rows(self, numbers: "Many") -> "Many":
        """Each network's own choice of rows."""
        other_axes = [np.newaxis] * (self.ndim - 1)
        places = numbers.data.T[:, *other_axes, :]
        return Many(run(np.take_along_axis, self.data.T, places, -1).T)

    def transpose(self, *axes: Any) -> "Many":
        order = normalize_axis_tuple(np.ravel(axes), self.ndim) if axes else range(self.ndim)[::-1]
        return self.viewed_as(self.data.transpose(*order, -1))

    def reshape(self, *shape: Any) -> "Many":
        networks = self.data.shape[-1]
        return self.viewed_as(run(np.reshape, self.data, (*np.ravel(shape), networks)))

    def ravel(self) -> "Many":
        return self.reshape(-1)

    def flatten(self) -> "Many":
        return self.copy().ravel().copy()

    # ---- Conversion ----

    def astype(self, dtype: DTypeLike) -> "Many":
        return Many(run(np.asarray, self.data, dtype))

    def copy(self) -> "Many":
        return Many(self.data)

    def item(self) -> "Number":
        if self.shape or self.dtype.kind != "f":
            raise Unstackable
        return Number(self.astype(float).data)

    def __bool__(self) -> bool:
        raise Unstackable  # the networks may part ways at any epoch

    def __array__(self, *_arguments: object, **_named: object) -> NoReturn:
        raise Unstackable

    # ---- Sums and extremes ----

    def reduced(self, ufunc: np.ufunc, axis: Axis, keepdims: bool) -> "Many":
        data = run(np.asfortranarray, self.data)  # the order of a sum must not depend on the stack
        axes = normalize_axis_tuple(range(self.ndim) if axis is None else axis, self.ndim)
        return Many(run(partial(ufunc.reduce, axis=axes, keepdims=keepdims), data))

    def sum(self, axis: Axis = None, *, keepdims: bool = False) -> "Many":
        if self.ndim != 2 or axis not in (0, None) or self.dtype.kind != "f":
            return self.reduced(np.add, axis, keepdims)

        # A product with a row of ones is quicker than NumPy's sum.
        rows = run(np.asfortranarray, self.data)
        if axis is None:
            rows = rows.reshape(self.size, 1, -1, order="F")
        total = matmul(np.ones((1, len(rows)), self.dtype), Many(rows))
        if keepdims:
            return total
        return Many(total.data[0, 0] if axis is None else total.data[0])

    def mean(self, axis: Axis = None, *, keepdims: bool = False) -> "Many":
        total = self.sum(axis, keepdims=keepdims)
        return total / (self.size // total.size)

    def max(self, axis: Axis = None, *, keepdims: bool = False) -> "Many":
        return self.reduced(np.maximum, axis, keepdims)

    def min(self, axis: Axis = None, *, keepdims: bool = False) -> "Many":
        return self.reduced(np.minimum, axis, keepdims)

    def argmax(self, axis: int | None = None) -> "Many":
        if axis is None:
            return self.flatten().argmax(0)
        (axis,) = normalize_axis_tuple(axis, self.ndim)
        along_short_rows = self.ndim == 2 and axis == 1 and 1 < self.shape[1] <= 12
        if along_short_rows and self.data.size > 1500:
            return Many(run(largest, self.data)).astype(np.intp)
        return Many(run(np.argmax, self.data, axis))

    # ---- Arithmetic ----

    def dot(self, other: Any) -> "Many":
        return dot(self, other)

    def clip(self, min: Any = None, max: Any = None) -> "Many":
        return each(np.clip, self, min, max)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None) -> Any:
        if method != "__call__" or ufunc.nout > 1:
            raise Unstackable
        if ufunc is np.matmul:
            result = matmul(*inputs)
        elif ufunc.signature:
            raise Unstackable
        else:
            result = each(ufunc, *inputs)

        if out is None:
            return result
        if out[0] is not self or inputs[0] is not self:
            raise Unstackable
        return self.changed_to(result) if self.ndim else result  # for a number, += makes a new one

    def changed_to(self, result: "Many") -> "Many":
        fits = result.shape == self.shape and np.can_cast(result.dtype, self.dtype, "same_kind")
        if self.seen_elsewhere or not fits:
            raise Unstackable
        self.data = result.astype(self.dtype).data
        return self

    def __array_function__(
        self, function: Callable, _types: object, arguments: tuple, named: dict[str, Any]
    ) -> Any:
        if function not in FUNCTIONS:
            raise Unstackable
        return FUNCTIONS[function](*arguments, **named)


class Number(Many):
    """A Python number for each network, such as its rate.

    As with any Python number, an array that is multiplied by it keeps its own precision.
    """

    __slots__ = ("is_fixed",)

    def __init__(self, data: np.ndarray, is_fixed: bool = False) -> None:
        super().__init__(data)
        self.is_fixed = is_fixed  # it follows from the settings, and is the same in every epoch

    def holding(self, data: np.ndarray) -> "Number":
        return Number(data)

    def __bool__(self) -> bool:
        if not self.is_fixed:
            raise Unstackable
        choices = self.data != 0
        if choices.any() and not choices.all():
            raise Disagreement(choices)
        return bool(choices.all())


def is_python_number(value: object) -> bool:
    return type(value) in (bool, int, float, Number)


def bare(value: Any) -> Any:
    """An operand as NumPy needs it. An ordinary array is the same for every network."""
    if isinstance(value, Many):
        return value.data
    if value is None or is_python_number(value):
        return value
    return np.array(value)[..., np.newaxis]


def each(function: Callable, *operands: Any) -> Many:
    """Apply a function that works element by element."""
    if all(map(is_python_number, operands)):
        return among_numbers(function, operands)

    given = [bare(operand) for operand in operands]
    numbers = [place for place, operand in enumerate(operands) if type(operand) is Number]
    if numbers:
        others = [value for place, value in enumerate(given) if place not in numbers]
        precision = np.result_type(1.0, *(value for value in others if value is not None))
        for place in numbers:
            given[place] = run(np.asarray, given[place], precision)
    return Many(run(function, *given))


def among_numbers(function: Callable, operands: tuple) -> Number:
    """A truth value becomes 0 or 1, since in Python True + True is 2."""
    result = run(np.asarray, run(function, *map(bare, operands)), float)
    is_fixed = all(operand.is_fixed for operand in operands if type(operand) is Number)
    if is_fixed and not np.isfinite(result).all():
        raise Unstackable  # Python may raise an error here, as for 1 / 0
    return Number(result, is_fixed)


def matmul(left: Any, right: Any) -> Many:
    """Each network has its own product, so that its rounding is the same in any stack."""
    a, b = bare(left), bare(right)
    if a.ndim == 2:  # a vector, which counts as one row
        return Many(matmul(Many(a[np.newaxis]), right).data[0])
    if b.ndim == 2:  # and here as one column
        return Many(matmul(left, Many(b[:, np.newaxis])).data[:, 0])
    if a.ndim != 3 or b.ndim != 3:
        raise Unstackable
    return Many(run(np.matmul, b.T, a.T).T)


def dot(a: Any, b: Any) -> Many:
    return matmul(a, b) if np.ndim(a) and np.ndim(b) else a * b


def outer(a: Any, b: Any) -> Many:
    return np.reshape(np.copy(a), (-1, 1)) * np.reshape(np.copy(b), (1, -1))  # type: ignore


def norm(a: Many, ord: object = None, axis: int | None = None, keepdims: bool = False) -> Any:
    of_vectors = a.ndim == 1 or isinstance(axis, int)
    euclidean = 2 if of_vectors else "fro"
    if a.dtype.kind != "f" or ord not in (None, euclidean):
        raise Unstackable
    return np.sqrt((a * a).sum(axis, keepdims=keepdims))


def largest(data: np.ndarray) -> np.ndarray:
    """argmax along the second axis, in a third of NumPy's time if that axis is short."""
    scores = data.transpose(1, 2, 0).copy()
    best = np.maximum(scores[0], scores[1])
    winner = (scores[1] > scores[0]).view(np.uint8)
    for place, other in enumerate(scores[2:], 2):
        wins = (other > best).view(np.uint8)
        np.maximum(winner, wins * np.uint8(place), out=winner)
        np.maximum(best, other, out=best)

    if np.isnan(best.max()):
        return data.argmax(1).astype(np.uint8)
    return winner.T


# NumPy's functions that a stack has, besides those that work element by element.
FUNCTIONS: dict[Callable, Callable] = {
    np.amax: Many.max,
    np.amin: Many.min,
    np.argmax: Many.argmax,
    np.average: lambda a, axis=None: a.mean(axis),
    np.clip: lambda a, a_min, a_max: each(np.clip, a, a_min, a_max),
    np.copy: Many.copy,
    np.count_nonzero: lambda a, axis=None: (a.copy() != 0).sum(axis),
    np.dot: dot,
    np.full_like: lambda a, value: Many(np.full_like(a.data, float(value))),
    np.linalg.norm: norm,
    np.max: Many.max,
    np.mean: Many.mean,
    np.min: Many.min,
    np.ndim: lambda a: a.ndim,
    np.ones_like: lambda a: Many(np.ones_like(a.data)),
    np.outer: outer,
    np.ravel: Many.ravel,
    np.reshape: lambda a, shape: a.reshape(shape),
    np.shape: lambda a: a.shape,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.sum: Many.sum,
    np.transpose: Many.transpose,
    np.where: lambda condition, a, b: each(np.where, condition, a, b),
    np.zeros_like: lambda a: Many(np.zeros_like(a.data)),
}
