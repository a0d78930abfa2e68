"""The core's `train` for a stack of networks: the epochs, the schedule, and when to stop."""

from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from bp_lab.experiments.jobs import Code, Job, Layers, Samples, Trained, starting_network
from bp_lab.experiments.stacks.epoch import Epoch, State, chosen, functions_of
from bp_lab.experiments.stacks.many import Disagreement, Many, Number
from bp_lab.experiments.stacks.replay import Replay
from bp_lab.experiments.stacks.stand_ins import Translator
from bp_lab.experiments.stacks.tape import Unstackable
from bp_lab.experiments.stacks.trees import mapped

SHRINK_AT = 0.7  # once only this share is still training, the others leave the stack


def stacked(job: Job, tell: Callable[[float], None]) -> list[Trained]:
    """Each network's result. `tell` is given the share that is done."""
    with job.recipe.opened() as code, np.errstate(all="ignore"):
        results = by_branch(job, code, np.arange(len(job.runs)), tell)
    return [results[row] for row in range(len(job.runs))]


def by_branch(job: Job, code: Code, rows: np.ndarray, tell: Callable) -> dict[int, Trained]:
    """If the settings decide an `if` differently, each branch gets a stack of its own."""
    stack = Stack(job, code, rows)
    try:
        return stack.train(tell)
    except Disagreement as parting:
        chose = np.isin(rows, stack.rows[parting.choices])
    return by_branch(job, code, rows[chose], tell) | by_branch(job, code, rows[~chose], tell)


class End(NamedTuple):
    """How a network's training ended."""

    layers: Layers
    epoch: int
    reason: str


class Stack:
    """`rows` are those of the job's networks that are in the stack. Some may have stopped."""

    def __init__(self, job: Job, code: Code, rows: np.ndarray) -> None:
        self.job, self.code = job, code
        self.dtype = job.samples.X.dtype
        self.all_configs = [code.config(run.settings) for run in job.runs]
        self.config = self.all_configs[0]  # for what they have in common
        self.is_scheduled = self.config.schedule is not code.bp.constant
        self.shuffler = cache(lambda row: np.random.default_rng(job.runs[row].shuffle))

        functions = functions_of(code.bp, job.recipe.kinds, self.config)
        functions = functions._replace(accuracy=common_scorer(code.bp, job))
        self.functions = Translator()(functions)

        self.curves: list[np.ndarray] = []  # by epoch: (loss, accuracy, rate) x the job's networks
        self.ends: dict[int, End] = {}
        self.kept: dict[int, list[Layers]] = {row: [] for row in rows.tolist()}
        self.scores = np.empty((len(job.runs), len(job.snapshots) + 1, len(job.held_out), 2))

        self.take(rows)
        self.rates = np.array([config.rate for config in self.configs], float)
        self.keep = np.ones(len(rows), bool)  # whether each keeps its last step

    def take(self, rows: np.ndarray) -> None:
        """Get the samples and the settings of these networks ready."""

        def own(samples: Samples) -> tuple[Many, np.ndarray]:
            chosen_rows = rows if len(samples.X) > 1 else [0]
            return Many.of(samples.X[chosen_rows]), samples.y[chosen_rows]

        self.rows = rows
        self.running = np.ones(len(rows), bool)
        self.configs = [self.all_configs[row] for row in rows]
        self.goals = np.array([config.goal or -np.inf for config in self.configs])
        self.tolerances = np.array([config.tolerance or 0 for config in self.configs])
        self.can_stop_early = any(config.goal or config.tolerance for config in self.configs)
        self.held_out = [own(samples) for samples in self.job.held_out]

        X, y = own(self.job.samples)
        T = Many.of(self.job.table[y], self.dtype)
        self.epoch = Epoch(self.functions, self.configs, X, T)
        self.step = self.epoch.as_scheduled if self.is_scheduled else self.epoch.at_first_rate

    def train(self, tell: Callable[[float], None]) -> dict[int, Trained]:
        last = self.config.epochs
        snapshots = set(self.job.snapshots)
        self.replay = Replay(self.step, self.epoch.start(*self.starting_weights()))

        for number in range(last + 1):
            stops = self.next_epoch(number) if number else self.already_at_goal()
            self.record_curves()
            if number == last:
                stops = dict.fromkeys(np.flatnonzero(self.running).tolist(), "epochs") | stops
            if stops or number in snapshots:
                self.note(number, stops)
            if stops and not self.running.any():
                break
            if stops and self.running.mean() <= SHRINK_AT:
                self.shrink()
            tell(number / last)
        return self.results()

    def starting_weights(self) -> tuple[list[Many], list[Many]]:
        start = cache(lambda seed: starting_network(self.job, self.code, seed))
        networks = [start(self.job.runs[row].weights) for row in self.rows]

        # `train` refuses settings and samples that do not suit each other.
        X, y = self.job.samples.of(self.rows[0])
        no_training = self.code.config(self.job.runs[self.rows[0]].settings | {"epochs": 0})
        self.code.bp.train(networks[0], X, self.job.table[y], no_training)

        layers = mapped(lambda *own: Many.of(own, self.dtype), *(net.layers for net in networks))
        return [W for W, _b in layers], [b for _W, b in layers]

    def already_at_goal(self) -> dict[int, str]:
        return dict.fromkeys(np.flatnonzero(self.replay.state.after.E.data < self.goals), "goal")

    def next_epoch(self, number: int) -> dict[int, str]:
        """Train for one epoch. Gives the places of the networks that stop, with the reasons."""
        extras = [Many(self.keep), Number(self.rates)] if self.is_scheduled else []
        if self.epoch.shuffles:
            samples = len(self.epoch.X)
            extras.append(Many.of([self.shuffler(row).permutation(samples) for row in self.rows]))
        self.replay.advance(*extras)

        before, after = self.replay.state.before.E.data, self.replay.state.after.E.data
        if self.is_scheduled:
            self.ask_schedule(number, before, after)
        if not self.can_stop_early and np.isfinite(after).all():
            return {}
        return self.stops(number, before, after)

    def ask_schedule(self, number: int, before: np.ndarray, after: np.ndarray) -> None:
        """It gets ordinary numbers, network by network, so it may use `if`."""
        rates, errors_before, errors_after = self.rates.tolist(), before.tolist(), after.tolist()
        keep = self.keep.tolist()
        make_epoch, schedule = self.code.bp.Epoch, self.config.schedule
        for n in np.flatnonzero(self.running).tolist():
            first_rate = self.configs[n].rate
            epoch = make_epoch(number, first_rate, rates[n], errors_before[n], errors_after[n])
            rates[n], keep[n] = schedule(epoch)

        self.keep = np.array(keep, bool)
        diverged = self.keep & ~np.isfinite(after)
        self.rates = np.where(diverged, self.rates, np.array(rates, float))

    def stops(self, number: int, before: np.ndarray, after: np.ndarray) -> dict[int, str]:
        diverged = ~np.isfinite(after)
        at_goal = after < self.goals
        flat = (abs(after - before) < self.tolerances) & (number > self.config.min_epochs)

        stops = {}
        for n in np.flatnonzero((diverged | at_goal | flat) & self.running & self.keep).tolist():
            if diverged[n]:
                stops[n] = "diverged"
                self.keep[n] = False
            else:
                stops[n] = "goal" if at_goal[n] else "plateau"
        return stops

    def record_curves(self) -> None:
        before, after, _steps = self.replay.state
        figures = np.empty((3, len(self.job.runs)))
        if self.keep.all():
            figures[:, self.rows] = after.E.data, after.accuracy.data, self.rates
        else:
            loss = np.where(self.keep, after.E.data, before.E.data)
            accuracy = np.where(self.keep, after.accuracy.data, before.accuracy.data)
            figures[:, self.rows] = loss, accuracy, self.rates
        self.curves.append(figures)

    def note(self, number: int, stops: dict[int, str]) -> None:
        """Score the held-out samples. For a network that stops, that holds for later epochs too."""
        before, after, _steps = self.replay.state
        now = after if self.keep.all() else chosen(Many(self.keep), after, before)
        running_rows = self.rows[self.running]

        first_later = np.searchsorted(self.job.snapshots, number)
        for part, (X, y) in enumerate(self.held_out):
            outputs = self.epoch.outputs(now.W, now.b, X)
            scores = np.transpose(self.job.score(outputs, y, self.job.table))
            self.scores[running_rows, first_later:, part] = scores[self.running, np.newaxis]

        if self.job.keeps_weights and number in self.job.snapshots:
            for n in np.flatnonzero(self.running).tolist():
                self.kept[self.rows[n]].append(layers_of(now, n))

        for n, reason in stops.items():
            self.ends[int(self.rows[n])] = End(layers_of(now, n), number, reason)
            self.running[n] = False

    def shrink(self) -> None:
        """Go on without the networks that have stopped."""
        staying = self.running
        state = mapped(lambda leaf: leaf.holding(leaf.data[..., staying]), self.replay.state)
        self.rates, self.keep = self.rates[staying], self.keep[staying]
        self.take(self.rows[staying])
        self.replay = Replay(self.step, state)

    def results(self) -> dict[int, Trained]:
        curves = np.array(self.curves)
        results = {}
        for row, end in self.ends.items():
            loss, accuracy, rate = curves[: end.epoch + 1, :, row].T.copy()
            kept = self.kept[row]
            if self.job.keeps_weights:
                kept += [end.layers] * (len(self.job.snapshots) - len(kept))
            scores = self.scores[row]
            results[row] = Trained(end.layers, loss, accuracy, rate, end.reason, scores, kept)
        return results


def layers_of(state: State, n: int) -> Layers:
    layers = list(zip(state.W, state.b, strict=True))
    return mapped(lambda leaf: leaf.data[..., n].copy(), layers)


def common_scorer(bp: ModuleType, job: Job) -> Any:
    """The core picks its way of scoring by the targets that it sees, which a stack must share."""
    class_sets = {tuple(np.unique(y)) for y in job.samples.y}
    targets = [job.table[list(classes)].astype(job.samples.X.dtype) for classes in class_sets]
    scorer, *others = {bp.scorer(T) for T in targets}
    if others:
        raise Unstackable
    return scorer
