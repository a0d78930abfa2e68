"""Training groups of networks: on stacks where their code is plain, and otherwise one at a time.

A worker imports this file, so it imports little, and no core.
"""

import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from bp_lab.experiments import planning
from bp_lab.experiments.jobs import Job, Trained, alone
from bp_lab.experiments.planning import Group
from bp_lab.experiments.progress import progress
from bp_lab.experiments.stacks.source import line_at
from bp_lab.experiments.stacks.tape import TooLong
from bp_lab.experiments.stacks.training import stacked
from bp_lab.experiments.workers import in_workers
from bp_lab.language import _
from bp_lab.project import core

WORTH_WORKERS = 0.3  # seconds; below this, handing the work over costs more than it saves
MEMORY = 1.2e9  # bytes that the workers may use between them
WORKER_BYTES = 8e7  # an idle worker


class Piece(NamedTuple):
    """The runs of a group that make one job."""

    group: Group
    rows: np.ndarray
    seconds: float  # roughly
    results: list[Trained | None]  # of the whole group, filled in as they come

    def store(self, results: list[Trained]) -> None:
        for row, result in zip(self.rows, results, strict=True):
            self.results[row] = result


class Refusal(NamedTuple):
    """Where plain code did something that a stack cannot."""

    file: str = ""  # empty if no line was running, as when a memory grows and grows
    line: int = 0
    is_worth_telling: bool = True


def train_all(groups: Sequence[Group]) -> list[list[Trained]]:
    """For each group, the results of its runs."""
    results: list[list] = [[None] * group.runs for group in groups]
    reasons = [group.recipe.obstacle for group in groups if group.recipe.obstacle]

    stacks = list(stacks_of(groups, results))
    for piece, outcome in zip(stacks, outcomes(on_a_stack, stacks), strict=True):
        if not isinstance(outcome, Refusal):
            piece.store(outcome)
        elif outcome.is_worth_telling:
            reasons.append(line_at(outcome.file, outcome.line) or "return …")

    others = list(still_waiting(groups, results))
    for piece, outcome in zip(others, outcomes(one_at_a_time, others), strict=True):
        piece.store(outcome)
        if reasons:  # told only now, when it is known that the code runs at all
            slower = _("Training one network at a time, which is slower, because of `{code}`.")
            print("\rbp-lab:", slower.format(code=reasons[0]), file=sys.stderr)  # over any bar
            reasons.clear()
    return results


def stacks_of(groups: Sequence[Group], results: list[list]) -> Iterator[Piece]:
    for group, own_results in zip(groups, results, strict=True):
        if not group.recipe.obstacle:
            for rows in group.load.stacks(group.runs):
                yield Piece(group, rows, group.load.seconds(len(rows)), own_results)


def still_waiting(groups: Sequence[Group], results: list[list]) -> Iterator[Piece]:
    for group, own_results in zip(groups, results, strict=True):
        waiting = np.flatnonzero([result is None for result in own_results])
        if len(waiting):
            for rows in group.load.pieces(waiting):
                yield Piece(group, rows, len(rows) * group.load.seconds(1), own_results)


def outcomes(train: Callable, pieces: list[Piece]) -> Iterator:
    """What `train` gives for each piece's job, here or in the workers."""
    if not pieces:
        return
    with progress([piece.seconds for piece in pieces]) as shares:
        tasks = (
            (piece.group.job(piece.rows), shares[place : place + 1])
            for place, piece in enumerate(pieces)
        )
        count = worker_count(pieces)
        yield from in_workers(train, tasks, count) if count > 1 else starmap(train, tasks)


def worker_count(pieces: list[Piece]) -> int:
    is_short = len(pieces) == 1 or sum(piece.seconds for piece in pieces) <= WORTH_WORKERS
    can_travel = all(piece.group.recipe.parcel.can_travel for piece in pieces)
    if is_short or not can_travel:
        return 1
    each_needs = WORKER_BYTES + max(piece.group.load.bytes() for piece in pieces)
    return min(planning.cores(), int(MEMORY // each_needs))


def on_a_stack(job: Job, share: np.ndarray) -> list[Trained] | Refusal:
    try:
        with blas().limit(limits=1):
            return stacked(job, share.fill)
    except TooLong:
        return Refusal(is_worth_telling=False)
    except Exception as error:  # if the code is at fault, `bp.train` will say so
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if core.is_own(frame.filename)]
        return Refusal(own[-1].filename, own[-1].lineno or 0) if own else Refusal()


def one_at_a_time(job: Job, share: np.ndarray) -> list[Trained]:
    results = []
    with blas().limit(limits=1):
        for row in range(len(job.runs)):
            results.append(alone(job, row))
            share.fill(len(results) / len(job.runs))
    return results


@cache
def blas() -> ThreadpoolController:
    """To keep to one thread, here as in a worker, so that sums are added in the same order."""
    # Freeing one large block makes the C allocator keep smaller ones for reuse; otherwise it
    # hands each epoch's arrays back to the system, at a sixth of the training time.
    np.empty(30_000_000, np.uint8)
    return ThreadpoolController()
