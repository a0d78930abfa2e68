"""Training many stacks on all cores, with a progress bar.

Threads are slower than processes here, because NumPy's calls on small stacks are too short.
A worker imports this file, so it imports little.
"""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import cloudpickle
import joblib
import numpy as np
import psutil
from threadpoolctl import ThreadpoolController

import bp_core as bp

STACK_VALUES = 130_000  # activations in a stack that still fits a core's cache
WORTH_WORKERS = 0.3  # seconds; below this, handing the work over costs more than it saves
MEMORY = 1.2e9  # bytes that the workers may use between them
WORKER_BYTES = 8e7  # an idle worker


class Job(NamedTuple):
    """The arguments of one call of bp.train on a stack."""

    net: bp.Network
    X: np.ndarray
    T: np.ndarray
    config: bp.Config
    seed: Any
    codes: np.ndarray
    snapshots: Sequence[int] = ()


class Load(NamedTuple):
    """The size of one network's training, for planning."""

    samples: int
    inputs: int
    units: int  # hidden and output
    epochs: int
    batch_size: int | None = None

    def seconds(self, runs: int) -> float:
        """A rough figure. It only decides how work is shared out."""
        updates = 1 + (self.samples / self.batch_size if self.batch_size else 0)
        values = runs * self.samples * self.units
        return self.epochs * (updates * 7e-5 + values * (6e-9 + self.inputs * 1e-10))

    def bytes(self) -> int:
        return 4 * self.samples * (4 * self.inputs + 6 * self.units)

    def pieces(self, runs: int, own_data: bool) -> list[np.ndarray]:
        """The runs, dealt out into stacks that fit the cache and keep every core busy."""
        values = self.samples * (self.units + own_data * self.inputs / 4)
        count = -(-runs // max(int(STACK_VALUES // values), 1))
        if runs * values > STACK_VALUES / 4:
            count = min(-(-count // cores()) * cores(), runs)
        return [np.arange(first, runs, count) for first in range(count)]


def cores() -> int:
    return joblib.cpu_count()


def train_all(jobs: Iterable[Job], plan: Sequence[tuple[Load, int]]) -> Iterator[bp.Fit]:
    """Each job's fit, in order. `plan` has the load and the number of runs of each job."""
    from tqdm import tqdm

    seconds = [load.seconds(runs) for load, runs in plan]
    affordable = int(MEMORY // (WORKER_BYTES + max(load.bytes() for load, _runs in plan)))
    count = min(cores(), affordable) if len(plan) > 1 and sum(seconds) > WORTH_WORKERS else 1
    fits = in_workers(jobs, count) if count > 1 else (train_here(bp.train, job) for job in jobs)
    shape = "{desc} {percentage:3.0f}%|{bar:20}| {remaining} left"
    bar = {"desc": "Training", "bar_format": shape, "leave": False, "smoothing": 0}
    with tqdm(total=sum(seconds), delay=0 if sum(seconds) > 20 else 3, **bar) as progress:
        for fit, share in zip(fits, seconds, strict=True):
            progress.update(min(share, progress.total - progress.n))
            yield fit


def train_here(train: Any, job: Sequence[Any]) -> bp.Fit:
    # One BLAS thread, here as in a worker, so that sums are added in the same order.
    with blas().limit(limits=1):
        return train(*job)


@cache
def blas() -> ThreadpoolController:
    # Freeing one large block makes the C allocator keep smaller ones for reuse; otherwise it
    # hands each epoch's arrays back to the system, at a sixth of the training time.
    np.empty(30_000_000, np.uint8)
    return ThreadpoolController()


def in_workers(jobs: Iterable[Job], count: int) -> Iterator[bp.Fit]:
    nets, core = [], parcel((bp.train, bp.Network, bp.Config))

    def calls() -> Iterator[Any]:
        for job in jobs:
            nets.append(job.net)
            arguments = job._asdict() | {"net": None, "config": None}
            yield joblib.delayed(work)(core, vars(job.net), parcel(vars(job.config)), arguments)

    options = {"initializer": follow, "initargs": (os.getpid(),), "batch_size": 1}
    results = joblib.Parallel(count, backend="loky", return_as="generator", **options)(calls())
    for index, (w, *record, snapshots) in enumerate(results):
        rebuild = nets[index].with_vector
        networks = {epoch: rebuild(vector) for epoch, vector in snapshots.items()}
        yield bp.Fit._make([rebuild(w), *record, networks])


def parcel(value: Any) -> bytes:
    """A pickle that holds the core's code itself, so that a worker runs what this process would."""
    cloudpickle.register_pickle_by_value(bp)
    try:
        return cloudpickle.dumps(value)
    finally:
        cloudpickle.unregister_pickle_by_value(bp)


def work(core: bytes, weights: dict, settings: bytes, arguments: dict) -> tuple:
    """Train in a worker. Only arrays go back, since this process has its own copy of the core."""
    train, Network, Config = cloudpickle.loads(core)
    rebuilt = {"net": Network(**weights), "config": Config(**cloudpickle.loads(settings))}
    network, *record, snapshots = train_here(train, Job(**arguments | rebuilt))
    return network.vector(), *record, {epoch: net.vector() for epoch, net in snapshots.items()}


def follow(parent: int) -> None:
    """End this worker when its parent ends, even if that was killed."""

    def watch(process: psutil.Process) -> None:
        try:
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        finally:
            os._exit(1)

    threading.Thread(target=lambda: watch(psutil.Process(parent)), daemon=True).start()
