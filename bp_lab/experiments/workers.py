"""Doing jobs in worker processes, which end with their parent.

Threads are slower than processes here, because NumPy's calls on small stacks are too short.
A worker imports this file, so it imports little, and no core.
"""

import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from typing import TypeVar

import joblib
import psutil

from bp_lab.errors import LabError

Result = TypeVar("Result")


def in_workers(
    function: Callable[..., Result], tasks: Iterable[tuple], count: int
) -> Iterator[Result]:
    """The function's result for each tuple of arguments, in order."""
    sent: deque[tuple] = deque()

    def calls() -> Iterator:
        for arguments in tasks:
            sent.append(arguments)
            yield joblib.delayed(result_or_none)(function, *arguments)

    pool = joblib.Parallel(
        count,
        backend="loky",
        return_as="generator",
        batch_size=1,
        initializer=end_with,
        initargs=(os.getpid(),),
    )
    try:
        with warnings.catch_warnings(), closing(pool(calls())) as results:
            warnings.filterwarnings("ignore", module="joblib")  # it would count the jobs cancelled
            for result in results:
                arguments = sent.popleft()
                # A job that failed is done again here, where its error can show the line.
                yield function(*arguments) if result is None else result
    except BrokenExecutor:
        raise LabError(
            "A process that was training networks has died. It was killed, or ran out of memory."
            " Close other programs, or use fewer runs or hidden units, and try again."
        ) from None


def result_or_none(function: Callable[..., Result], *arguments: object) -> Result | None:
    try:
        return function(*arguments)
    except Exception:
        return None


def end_with(parent: int) -> None:
    """End this worker when its parent ends, even if that was killed."""

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
