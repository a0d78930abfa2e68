"""How time and memory grow with rows, epochs and runs. Each line is a fresh process."""

import sys
import tempfile
from pathlib import Path

from measuring import command, made_up

WORK = """
import sys, time, bp_lab as lab
load, sweep = lab.load, lab.sweep
sweep(load("iris"), defaults=lab.Settings(), runs=300, epochs=200)  # starts the workers
began = time.perf_counter()
data = load(sys.argv[1])
read = time.perf_counter()
sweep(data, int(sys.argv[2]), defaults=lab.Settings(), epochs=int(sys.argv[3])).history
print(read - began, time.perf_counter() - read)
"""
SIZES = [
    (1_500, 20, 10, 1000),
    (15_000, 20, 10, 1000),
    (100_000, 20, 10, 1000),
    (15_000, 20, 10, 4000),
    (15_000, 20, 40, 1000),
    (100_000, 120, 10, 100),
]


def rows():
    yield ["Rows", "Features", "File (MB)", "Runs", "Epochs", "Read (s)", "Sweep (s)", "Peak (MB)"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for count, features, runs, epochs in SIZES:
            made_up(count, features).to_csv(path, index=False)
            _, output, peak = command([sys.executable, "-c", WORK, path, str(runs), str(epochs)])
            read, sweep = (f"{float(seconds):.2f}" for seconds in output.split())
            size = [f"{count:,}", str(features), f"{path.stat().st_size / 1e6:.1f}"]
            yield [*size, str(runs), str(epochs), read, sweep, f"{peak:.0f}"]
