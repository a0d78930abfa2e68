"""A progress bar that moves while a stack trains, whether here or in a worker.

The core reports nothing, but it calls the schedule in every epoch. A wrapper round the schedule
notes the share done as the size of a small file, which any process can see.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from bp_lab.language import _

INTERVAL = 0.5  # seconds between notes
STEPS = 1000  # bytes in the note of a finished job


def noting(schedule: Callable, epochs: int, note: Path) -> Callable:
    due = time.monotonic() + INTERVAL

    def wrapped(epoch: Any) -> Any:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + INTERVAL
            with suppress(OSError):  # the sweep was interrupted, and its notes are gone
                note.write_bytes(bytes(STEPS * epoch.number // epochs))
        return schedule(epoch)

    return wrapped


class Progress:
    """Follows some jobs, given the rough seconds of each. A short sweep shows nothing."""

    def __init__(self, seconds: Sequence[float]) -> None:
        from tqdm import tqdm

        self.seconds, self.finished = seconds, 0
        self.folder = TemporaryDirectory(ignore_cleanup_errors=True)
        self.over, self.thread = threading.Event(), threading.Thread(target=self.run, daemon=True)
        shape = _("Training {percentage:3.0f}%|{bar:20}| {remaining} left")
        delay = 0 if sum(seconds) > 20 else 3
        self.bar = tqdm(total=sum(seconds), delay=delay, bar_format=shape, leave=False, smoothing=0)

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.over.set()
        self.thread.join()
        self.bar.close()
        self.folder.cleanup()

    def note(self, job: int) -> Path:
        return Path(self.folder.name, str(job))

    def run(self) -> None:
        while not self.over.wait(INTERVAL):
            shares = dict.fromkeys(range(self.finished), 1.0)
            for note in Path(self.folder.name).iterdir():
                shares.setdefault(int(note.name), note.stat().st_size / STEPS)
            done = sum(self.seconds[job] * share for job, share in shares.items())
            self.bar.update(max(min(done, self.bar.total) - self.bar.n, 0))
