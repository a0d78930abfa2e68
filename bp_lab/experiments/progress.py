"""A progress bar that worker processes can move."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp

import numpy as np
from tqdm import tqdm

from bp_lab.language import _

INTERVAL = 0.5  # seconds between updates


@contextmanager
def progress(seconds: Sequence[float]) -> Iterator[np.ndarray]:
    """Given each job's rough seconds, an array in which the jobs write the shares that are done."""
    delay = 0 if sum(seconds) > 20 else 3  # a short sweep shows nothing
    shape = _("Training {percentage:3.0f}%|{bar:20}| {remaining} left")
    bar = tqdm(total=sum(seconds), delay=delay, bar_format=shape, leave=False, smoothing=0)

    folder = Path(mkdtemp())
    shares = np.memmap(folder / "shares", float, "w+", shape=len(seconds))
    over = threading.Event()

    def redraw() -> None:
        while not over.wait(INTERVAL):
            done = min(shares @ seconds, bar.total)
            bar.update(max(done - bar.n, 0))

    thread = threading.Thread(target=redraw, daemon=True)
    thread.start()
    try:
        yield shares
    finally:
        over.set()
        thread.join()
        bar.close()
        rmtree(folder, ignore_errors=True)  # Windows refuses while the file is mapped
