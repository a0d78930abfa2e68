"""Experiments: every combination of some settings, several runs each, trained in stacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bp_core as bp
from bp_lab.data.coding import codes
from bp_lab.data.loading import described
from bp_lab.data.splitting import Cut, Split, prepare, stream
from bp_lab.data.table import Data
from bp_lab.errors import LabError
from bp_lab.experiments.cases import Case, baseline, combinations, config
from bp_lab.experiments.scores import error_and_loss
from bp_lab.experiments.stacks import Job, Samples, Trained
from bp_lab.experiments.study import Study
from bp_lab.experiments.workers import Load, refuse_if_huge, train_all
from bp_lab.project.config import Settings, settings

SPLIT_MEMORY = 2e8  # bytes of prepared splits kept for reuse
WORTH_A_STACK = 5000  # runs times samples; with fewer, an epoch's fixed cost is most of its time


class Member(NamedTuple):
    order: int
    shown: Case  # the varied settings
    case: Case
    run: int
    cut: Cut


def sweep(
    data: Data,
    runs: int | None = None,
    *,
    methods: Mapping[str, Case] | None = None,
    defaults: Settings | None = None,
    watch: bool = False,
    folds: int = 0,
    validation: float = 0,
    dtype: str = "float32",
    **changes: Any,
) -> Study:
    """Train `runs` networks for each combination of the settings that are given as lists.

    Other settings are those of `defaults` or lab.toml, without momentum. `methods` names sets of
    settings that change together. With `watch`, the history also follows the test error. With
    `folds`, run i is tested on fold i. `validation` is a share of the training samples to hold out.
    """
    s = defaults or settings()
    runs = folds or (s.runs if runs is None else runs)
    check(data, runs, folds, validation, dtype)
    cases = list(combinations(baseline(s), methods, changes))
    members: list[Member] = []
    for (shown, case), run in product(cases, range(1, runs + 1)):
        own = run if case["resplit"] or folds else None
        cut = Cut(case["seed"], own, case["scaling"], folds, validation)
        members.append(Member(len(members), shown, case, run, cut))
    splits = splitter(data, s, dtype)
    pieces, plan = zip(*stacks(members, splits, len(data.classes)), strict=True)
    if not any(case["goal"] or case["tolerance"] for _shown, case in cases):
        refuse_if_huge(plan)
    longest = max(case["epochs"] for _shown, case in cases)
    epochs = np.unique(np.geomspace(1, max(longest, 1), 80).round().astype(int)).tolist()
    watched = [0, *epochs] if watch or validation else []
    shapes: dict[int, bp.Network] = {}
    results: dict[int, Trained] = {}

    def jobs() -> Iterator[Job]:
        for piece in pieces:
            made = job(piece, splits, len(data.classes), watched)
            shapes.update({member.order: made.shape for member in piece})
            yield made

    for piece, found in zip(pieces, train_all(jobs(), plan), strict=True):
        results.update(zip((member.order for member in piece), found, strict=True))
    keys = pd.DataFrame([m.shown | {"run": m.run} for m in members])
    extra = {"folds": folds, "validation": validation, "data": data.source or data.name}
    ran = [as_run(m.case, shapes[m.order]) | extra for m in members]
    trained, kinds = [results[m.order] for m in members], [shapes[m.order] for m in members]
    first = splits(members[0].cut)
    usual = plain(baseline(s)) | {"data": described(s.data, s.drop)}
    return Study(data, first, s.target, keys, pd.DataFrame(ran), trained, usual, kinds, watched)


def check(data: Data, runs: int, folds: int, validation: float, dtype: str) -> None:
    if not isinstance(data, Data):
        raise LabError("data must be what lab.load returns.")
    if folds and not (bp.is_count(folds, 2) and folds <= len(data.y)):
        raise LabError("folds must be a whole number from 2 to {}, not {!r}.", len(data.y), folds)
    if not bp.is_count(runs, 1):
        raise LabError("runs must be a whole number, at least 1, not {!r}.", runs)
    if not (isinstance(validation, int | float) and 0 <= validation < 1):
        raise LabError("validation must be a share from 0 to below 1, not {!r}.", validation)
    if dtype not in ("float32", "float64"):
        raise LabError('dtype must be "float32" or "float64", not {!r}.', dtype)


def plain(case: Case) -> Case:
    """The settings in plain values: a schedule by its name, and 0 for what is not set."""
    schedule = case["schedule"]
    if not isinstance(schedule, str):
        schedule = getattr(schedule, "__name__", type(schedule).__name__)
    known = {name: value for name, value in case.items() if (name, value) != ("output", "auto")}
    return {k: 0 if v is None else v for k, v in known.items()} | {"schedule": schedule}


def as_run(case: Case, shape: bp.Network) -> Case:
    return plain(case) | {"output": shape.output, "size": "-".join(map(str, shape.sizes))}


def splitter(data: Data, s: Settings, dtype: str) -> Callable[[Cut], Split]:
    text = data.features.select_dtypes(exclude="number")
    size = 8 * len(data.y) * (data.features.shape[1] + text.nunique().sum())
    return lru_cache(max(int(SPLIT_MEMORY // size), 1))(lambda cut: prepare(data, s, cut, dtype))


def stacks(
    members: list[Member], splits: Callable[[Cut], Split], classes: int
) -> Iterator[tuple[list[Member], tuple[Load, int]]]:
    """The runs that can train together, each stack with its size."""
    # Splits can differ in width: a rare text value gets an input only where it is in training.
    shapes = {cut: splits(cut).shape for cut in dict.fromkeys(m.cut for m in members)}
    runs, groups = members[-1].run, defaultdict(list)
    for m in members:
        # A stack runs until its last network stops, so settings that stop apart train apart.
        stops = m.case["goal"] or m.case["tolerance"]
        apart = stops and runs * shapes[m.cut][0] >= WORTH_A_STACK
        shared = [v for k, v in m.case.items() if apart or k not in (*bp.PER_RUN, "seed")]
        groups[shapes[m.cut], *shared].append(m)
    for group in groups.values():
        case, (samples, inputs, *_held_out) = group[0].case, shapes[group[0].cut]
        network(case, 1, 1)  # a wrong size or name is refused before anything trains
        units = int(np.sum(case["hidden"])) + classes
        load = Load(samples, inputs, units, case["epochs"], case["batch_size"])
        for rows in load.pieces(len(group), own_data=len({m.cut for m in group}) > 1):
            yield [group[row] for row in rows], (load, len(rows))


def network(case: Case, inputs: int, outputs: int, seed: Any = 0) -> bp.Network:
    net = bp.Network.random(
        inputs, case["hidden"], outputs, seed, case["activation"], case["output"]
    )
    if case["init"] == "normal":
        return net.with_vector(np.random.default_rng(seed).normal(0, 0.01, net.vector().size))
    return net


def job(piece: list[Member], splits: Callable, classes: int, watched: list[int]) -> Job:
    case, own = piece[0].case, [splits(member.cut) for member in piece]
    table = codes(case["code"], classes, network(case, 1, 1).output)
    sizes = own[0].X_train.shape[1], table.shape[1]

    @cache
    def first_weights(seed: int, run: int) -> np.ndarray:
        return network(case, *sizes, stream(seed, run, "weights")).vector()

    def samples(part: str) -> Samples:
        tables = [(getattr(split, f"X_{part}"), getattr(split, f"y_{part}")) for split in own]
        shared = all(split is own[0] for split in own)
        return Samples(*(tables[0] if shared else map(np.stack, zip(*tables, strict=True))))

    batches = case["batch_size"] is not None
    return Job(
        train=bp.train,
        shape=network(case, *sizes),
        w=np.array([first_weights(m.case["seed"], m.run) for m in piece]),
        config=config([m.case for m in piece]),
        seeds=[stream(m.case["seed"], m.run, "shuffle") if batches else 0 for m in piece],
        table=table,
        samples=samples("train"),
        held_out=[samples(part) for part in ("test", "validation") if len(getattr(own[0], part))],
        score=error_and_loss,
        snapshots=watched,
    )
