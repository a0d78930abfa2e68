"""Clocks, a memory gauge, and made-up data."""

import contextlib
import subprocess
import tempfile
import time

import pandas as pd
import psutil
from sklearn.datasets import make_classification

RATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]


def timed(*functions, repeats=5):
    """Each function's best seconds and last result."""
    found = []
    for function in functions:
        best = float("inf")
        for _ in range(repeats):
            began = time.perf_counter()
            result = function()
            best = min(best, time.perf_counter() - began)
        found.append((best, result))
    return found


def command(arguments, cwd=None, status=0):
    """A command's seconds, its output, and the peak resident megabytes of all its processes."""
    with tempfile.TemporaryFile() as log:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(arguments, cwd=cwd, stdout=log, stderr=subprocess.DEVNULL)
        while True:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with contextlib.suppress(psutil.TimeoutExpired):
                assert process.wait(0.2) == status, f"{arguments} failed"
                break
        seconds = time.perf_counter() - began
        log.seek(0)
        return seconds, log.read().decode("utf-8"), peak / 1e6


def made_up(rows, features=20):
    X, y = make_classification(rows, features, n_informative=8, n_classes=3, random_state=0)
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    return frame.assign(label=[f"class {k}" for k in y])
