"""Experiments: every combination of some settings, several runs each, trained in stacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bp_core as bp
from bp_lab.coding import codes, predict
from bp_lab.config import Settings, settings
from bp_lab.data import Data
from bp_lab.errors import LabError, nearest
from bp_lab.estimator import schedule_named
from bp_lab.splitting import Split, prepare, stream
from bp_lab.study import Result, Study
from bp_lab.workers import Job, Load, train_all

Case = dict[str, Any]  # a value for every setting
SPLIT_MEMORY = 2e8  # bytes of prepared splits kept for reuse


class Member(NamedTuple):
    order: int
    shown: dict[str, Any]  # the varied settings
    case: Case
    run: int

    @property
    def split(self) -> tuple[int, int | None, str]:
        return self.case["seed"], self.run if self.case["resplit"] else None, self.case["scaling"]


def sweep(
    data: Data,
    runs: int | None = None,
    *,
    methods: Mapping[str, Case] | None = None,
    defaults: Settings | None = None,
    watch: bool = False,
    dtype: str = "float32",
    **changes: Any,
) -> Study:
    """Train `runs` networks for each combination of the settings that are given as lists.

    Other settings are those of `defaults` or lab.toml, without momentum. `methods` names sets of
    settings that change together. With `watch`, the history also follows the test error.
    """
    if not isinstance(data, Data):
        raise LabError("data must be what lab.load returns.")
    s = defaults or settings()
    runs = s.runs if runs is None else runs
    if not bp.is_count(runs, 1):
        raise LabError(f"runs must be a whole number, at least 1, not {runs!r}.")
    if dtype not in ("float32", "float64"):
        raise LabError(f'dtype must be "float32" or "float64", not {dtype!r}.')
    splits = splitter(data, s, dtype)
    cases = list(combinations(baseline(s), methods, changes))
    members = [
        Member(order, shown, case, run)
        for order, ((shown, case), run) in enumerate(product(cases, range(1, runs + 1)))
    ]
    pieces, plan = zip(*stacks(members, splits, len(data.classes)), strict=True)
    longest = max(case["epochs"] for _shown, case in cases)
    watched = [0, *np.unique(np.geomspace(1, max(longest, 1), 80).round().astype(int))] * watch
    jobs = (job(piece, splits, len(data.classes), watched) for piece in pieces)
    results: dict[int, Result] = {}
    for piece, fit in zip(pieces, train_all(jobs, plan), strict=True):
        results.update(outcomes(piece, fit, splits, len(data.classes), s.target))
    return Study(list(cases[0][0]), [results[order] for order in sorted(results)])


def stacks(
    members: list[Member], splits: Callable, classes: int
) -> Iterator[tuple[list[Member], tuple[Load, int]]]:
    """The runs that can train together, each stack with its size."""
    # Splits can differ in width: a rare text value gets an input only where it is in training.
    shapes = {key: splits(m).X_train.shape for key, m in {m.split: m for m in members}.items()}
    groups = defaultdict(list)
    for m in members:
        shared = tuple(v for k, v in m.case.items() if k not in (*bp.PER_RUN, "seed"))
        groups[shapes[m.split], shared].append(m)
    for ((samples, inputs), _shared), group in groups.items():
        case = group[0].case
        load = Load(samples, inputs, case["hidden"] + classes, case["epochs"], case["batch_size"])
        for rows in load.pieces(len(group), own_data=len({m.split for m in group}) > 1):
            yield [group[row] for row in rows], (load, len(rows))


def baseline(s: Settings) -> Case:
    own = {"code": "one_hot", "init": "uniform", "resplit": False}
    from_file = "rate epochs batch_size loss schedule weight_decay hidden activation scaling seed"
    return vars(bp.Config()) | own | {name: getattr(s, name) for name in from_file.split()}


def combinations(
    base: Case, methods: Mapping[str, Case] | None, changes: Case
) -> Iterator[tuple[dict[str, Any], Case]]:
    """For each combination, the varied settings as a table shows them, and all the settings."""
    sequence = list | tuple | range | np.ndarray | pd.Series | pd.Index
    lists = {name: list(value) for name, value in changes.items() if isinstance(value, sequence)}
    for name, values in lists.items():
        if not values:
            raise LabError(f"{name} is an empty list.")
    for (method, own), *values in product((methods or {"": {}}).items(), *lists.values()):
        case = checked(base | changes | dict(zip(lists, values, strict=True)) | own, base)
        shown = {"method": method} if methods else {}
        for name in lists:
            value = getattr(case[name], "__name__", case[name])
            shown["max_epochs" if name == "epochs" else name] = 0 if value is None else value
        yield shown, case


def checked(case: Case, known: Case) -> Case:
    for name in case.keys() - known.keys():
        advice = f'Did you mean "{nearest(name, known)}"? A sweep takes {", ".join(known)}.'
        raise LabError(f'Unknown setting "{name}". {advice}')
    case["schedule"] = schedule_named(case["schedule"])
    case["batch_size"] = case["batch_size"] or None
    if case["hidden_rate"] is None:
        case["hidden_rate"] = case["rate"]
    for name, least in ("hidden", 1), ("seed", 0):
        if not bp.is_count(case[name], least):
            raise LabError(f"{name} must be a whole number, at least {least}, not {case[name]!r}.")
    if case["init"] not in ("uniform", "normal"):
        raise LabError(f'init must be "uniform" or "normal", not {case["init"]!r}.')
    config([case])
    return case


def config(cases: list[Case]) -> bp.Config:
    """One Config for a stack. The cases differ at most in the settings that may vary by run."""
    values = {field.name: cases[0][field.name] for field in fields(bp.Config)}
    for name in bp.PER_RUN:
        if any(case[name] is not None for case in cases):
            values[name] = np.array([case[name] or 0 for case in cases])
    return bp.Config(**values)


def splitter(data: Data, s: Settings, dtype: str) -> Callable[[Member], Split]:
    text = data.features.select_dtypes(exclude="number")
    size = 8 * len(data.y) * (data.features.shape[1] + text.nunique().sum())

    @lru_cache(maxsize=max(int(SPLIT_MEMORY // size), 1))
    def cached(seed: int, run: int | None, scaling: str) -> Split:
        return prepare(data, s, seed, run, scaling, dtype)

    return lambda m: cached(*m.split)


def stacked(splits: list[Split], name: str) -> np.ndarray:
    """One array if the runs share a split; otherwise an array a run."""
    shared = all(split is splits[0] for split in splits)
    return getattr(splits[0], name) if shared else np.stack([getattr(s, name) for s in splits])


def job(piece: list[Member], splits: Callable, classes: int, watched: list[int]) -> Job:
    case, own = piece[0].case, [splits(member) for member in piece]
    table, X = codes(case["code"], classes, case["activation"]), stacked(own, "X_train")
    seeds = [stream(m.case["seed"], m.run, "weights") for m in piece]
    net = bp.Network.random(X.shape[-1], case["hidden"], table.shape[1], seeds, case["activation"])
    if case["init"] == "normal":
        size = net.vector().shape[-1]
        net = net.with_vector(
            np.array([np.random.default_rng(s).normal(0, 0.01, size) for s in seeds])
        )
    batches = case["batch_size"] is not None
    shuffles = [stream(m.case["seed"], m.run, "shuffle") for m in piece] if batches else 0
    T = table.astype(X.dtype)[stacked(own, "y_train")]
    return Job(net, X, T, config([m.case for m in piece]), shuffles, table, watched)


def outcomes(
    piece: list[Member], fit: bp.Fit, splits: Callable, classes: int, target: float
) -> Iterator[tuple[int, Result]]:
    case, own = piece[0].case, [splits(member) for member in piece]
    table, samples = codes(case["code"], classes, case["activation"]), len(own[0].train)
    X_test, y_test = stacked(own, "X_test"), stacked(own, "y_test")

    def test_error(net: bp.Network) -> np.ndarray:
        return 100 * (predict(net, X_test, table) != y_test).sum(axis=-1) / X_test.shape[-2]

    right = np.round(fit.accuracy.astype(float) * samples)
    accuracy, errors = 100 * right / samples, test_error(fit.network)
    reached = accuracy >= target
    to_target = np.where(reached.any(axis=1), reached.argmax(axis=1), np.inf)
    watched = {epoch: test_error(net) for epoch, net in fit.snapshots.items()}
    for i, (member, w) in enumerate(zip(piece, fit.network.vector(), strict=True)):
        row = member.shown | {
            "run": member.run,
            "train_error": 100 * (samples - right[i, -1]) / samples,
            "test_error": errors[i],
            "epochs": fit.epochs[i],
            "stopped": str(fit.stopped[i]),
            "final_loss": float(fit.loss[i, -1]),
            "reached": to_target[i] < np.inf,
            "to_target": to_target[i],
        }
        curves = {"loss": fit.loss[i], "accuracy": accuracy[i], "current_rate": fit.rate[i]}
        seen = {epoch: values[i] for epoch, values in watched.items()}
        yield member.order, Result(row, fit.network.with_vector(w), curves, seen)
