"""How long some training will take, roughly, and how it is cut up for the cores."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import joblib
import numpy as np

from bp_lab.errors import LabError
from bp_lab.experiments.jobs import Job, Recipe
from bp_lab.language import _

STACK_VALUES = 130_000  # activations in a stack that still fits a core's cache
PIECE_SECONDS = 0.5  # of networks that train one at a time; then the cores end together
MOST_HOURS = 24  # a longer sweep is refused
MOST_RECORD = 2e9  # bytes of curves, likewise


def cores() -> int:
    return joblib.cpu_count()


class Load(NamedTuple):
    """The size of one network's training."""

    samples: int
    inputs: int
    units: int  # hidden and output
    epochs: int
    batch_size: int | None = None
    has_own_data: bool = False  # whether the networks' samples differ

    def passes(self) -> float:
        """In an epoch: one for each batch, and one to measure."""
        return 1 + (self.samples / self.batch_size if self.batch_size else 0)

    def seconds(self, runs: int) -> float:
        """For a stack of this many. It is rough, and only decides how work is shared out."""
        values = runs * self.samples * self.units
        return self.epochs * (self.passes() * 7e-5 + values * (6e-9 + self.inputs * 1e-10))

    def bytes(self) -> int:
        return 4 * self.samples * (4 * self.inputs + 6 * self.units)

    def stacks(self, runs: int) -> list[np.ndarray]:
        """The runs, dealt out into stacks that fit the cache and keep every core busy."""
        own_inputs = self.inputs / 4 if self.has_own_data else 0
        values = self.samples * (self.units + own_inputs)
        room = STACK_VALUES * min(self.passes(), 4)  # most passes then see only a batch
        count = ceil(runs / max(room // values, 1))
        if runs * values > STACK_VALUES / 4:
            count = min(ceil(count / cores()) * cores(), runs)
        return [np.arange(first, runs, count) for first in range(count)]

    def pieces(self, rows: np.ndarray) -> list[np.ndarray]:
        """These runs, in portions to be trained one at a time."""
        count = max(ceil(len(rows) * self.seconds(1) / PIECE_SECONDS), cores())
        return np.array_split(rows, min(count, len(rows)))


class Group(NamedTuple):
    """Runs that could share a stack."""

    recipe: Recipe
    load: Load
    runs: int
    job: Callable[[np.ndarray], Job]  # for some of the runs; made late, since it holds their data


def refuse_if_huge(groups: Sequence[Group]) -> None:
    seconds = sum(
        group.load.seconds(len(rows)) for group in groups for rows in group.load.stacks(group.runs)
    )
    hours = seconds / cores() / 3600
    record = sum(48 * group.load.epochs * group.runs for group in groups)  # 3 curves, and copies
    if hours > MOST_HOURS or record > MOST_RECORD:
        count = sum(group.runs for group in groups)
        epochs = max(group.load.epochs for group in groups)
        told = _("{:,} networks of {:,} epochs would need about {:,.1f} hours and {:,.1f} GB. {}")
        advice = _("Use fewer runs, epochs or hidden units.")
        raise LabError(told.format(count, epochs, hours, record / 1e9, advice))
