"""Running a student's code in a process of its own, which is ended if the code does not end.

Nothing less can stop every endless loop: one round a bare `except:` survives any exception.
"""

import faulthandler
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from bp_lab import language
from bp_lab.project import core, folder

CALL_SECONDS = 10.0  # a call on the check's tiny examples takes a thousandth of this
LOAD_SECONDS = 30.0  # the file may end with a trial run
MOST_PRINTED = 20_000  # letters of the code's own output that are passed on
FRAME = re.compile(r'bp_core\.py", line (\d+) in (\S+)')  # as faulthandler writes one

alarm: IO[bytes] | None = None  # in a watched process, where it says at which line it was ended


class Place(NamedTuple):
    line: int
    function: str


class Outcome(NamedTuple):
    items: list  # all that was yielded
    finished: bool
    stuck_at: Place | None  # in the core, if time ran out


def watched(function: Callable[..., Iterable], *arguments: Any) -> Outcome:
    """Run a generator function of this package in a new process, on this process's core."""
    root = core.root()
    environment = core.environment(root) | {folder.VARIABLE: str(root), "PYTHONIOENCODING": "utf-8"}
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        work = Path(name)
        task = function, arguments, language.current, CALL_SECONDS, LOAD_SECONDS
        (work / "task").write_bytes(pickle.dumps(task))
        for empty in "items", "alarm":
            (work / empty).touch()

        with (work / "printed").open("w+", encoding="utf-8", errors="replace") as printed:
            command = [sys.executable, "-u", "-c", f"import {__name__} as w; w.serve()", name]
            ended = subprocess.run(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed
            )
            printed.seek(0)
            print(printed.read(MOST_PRINTED), end="")

        innermost = FRAME.search((work / "alarm").read_text("utf-8", "replace"))
        place = Place(int(innermost[1]), innermost[2]) if innermost else None
        return Outcome(list(unpickled(work / "items")), ended.returncode == 0, place)


def unpickled(path: Path) -> Iterator:
    with path.open("rb") as file:
        while file.peek():
            yield pickle.load(file)


def serve() -> None:
    """What the watched process does."""
    global alarm, CALL_SECONDS, LOAD_SECONDS
    work = Path(sys.argv.pop())
    task = pickle.loads((work / "task").read_bytes())
    function, arguments, tongue, CALL_SECONDS, LOAD_SECONDS = task
    language.use(tongue)

    with (work / "alarm").open("wb") as alarm, (work / "items").open("wb", buffering=0) as items:
        for item in function(*arguments):
            items.write(pickle.dumps(item))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """It holds only in a watched process."""
    if alarm is None:
        yield
        return
    faulthandler.dump_traceback_later(seconds, exit=True, file=alarm)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
