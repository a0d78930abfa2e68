"""A record of the NumPy calls that some code makes, from which `replay` repeats them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

MOST_CALLS = 400_000  # in one epoch; with more, one network at a time is quicker
MOST_BYTES = 3e8  # of results; arrays this large gain nothing from a replay


class Unstackable(Exception):
    """The code does something that a stack cannot, so its networks must train one at a time."""


class TooLong(Unstackable):
    """An epoch has too many calls to record. That is the fault of no one line."""


class Call(NamedTuple):
    function: Callable
    arguments: tuple
    result: np.ndarray


@dataclass
class Tape:
    calls: list[Call] = field(default_factory=list)
    count: int = 0  # of all calls, also those that did not fit
    size: int = 0  # likewise, the bytes of their results

    @property
    def is_whole(self) -> bool:
        return self.size <= MOST_BYTES

    def add(self, call: Call) -> None:
        self.count += 1
        self.size += call.result.nbytes
        if self.count > MOST_CALLS:
            raise TooLong
        if self.is_whole:
            self.calls.append(call)


RUNNING: ContextVar[Tape | None] = ContextVar("tape", default=None)


@contextmanager
def recording() -> Iterator[Tape]:
    tape = Tape()
    token = RUNNING.set(tape)
    try:
        yield tape
    finally:
        RUNNING.reset(token)


def run(function: Callable, *arguments: object) -> np.ndarray:
    """Call a function that changes none of its arguments, and put that on the tape."""
    result = function(*arguments)
    tape = RUNNING.get()
    if tape is not None:
        is_view = home(result) in map(home, arguments)  # it will follow its argument by itself
        if not is_view:
            tape.add(Call(function, arguments, result))
    return result


def owner(array: np.ndarray) -> np.ndarray:
    """The array whose memory this one shows."""
    return array if array.base is None else array.base


def home(value: object) -> int:
    """A number that is the same for an array and for all views of it."""
    return id(owner(value) if isinstance(value, np.ndarray) else value)
