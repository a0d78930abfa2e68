"""Experiments: every combination of some settings, several runs each, trained in stacks."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from bp_lab.data.coding import codes, predict
from bp_lab.data.loading import described
from bp_lab.data.splitting import Cut, Split, prepare, stream
from bp_lab.data.table import Data
from bp_lab.errors import LabError
from bp_lab.experiments.cases import (
    TRAINING,
    Case,
    baseline,
    combinations,
    function_names,
    hashable,
)
from bp_lab.experiments.jobs import Job, Recipe, Run, Samples, Trained, sizes_of
from bp_lab.experiments.planning import Group, Load, refuse_if_huge
from bp_lab.experiments.recipes import recipe, run_settings
from bp_lab.experiments.running import train_all
from bp_lab.experiments.study import Study
from bp_lab.project.config import IN_CODE, Settings, check, settings, whole
from bp_lab.project.core import patched_parts

SPLIT_MEMORY = 2e8  # bytes of prepared splits kept for reuse
WATCHED_EPOCHS = 80
MAY_DIFFER_IN_A_STACK = {
    "rate",
    "hidden_rate",
    "momentum",
    "weight_decay",
    "goal",
    "tolerance",
    "seed",
}


@dataclass(eq=False)
class Member:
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
    if not isinstance(data, Data):
        raise LabError("data must be what lab.load returns.")
    checks = IN_CODE | {"folds": whole(2 * bool(folds), len(data.y))}
    check({"folds": folds, "runs": runs, "validation": validation, "dtype": dtype}, checks)
    cases = list(combinations(baseline(s), methods, changes))
    members: list[Member] = []
    for (shown, case), run in product(cases, range(1, runs + 1)):
        own = run if case["resplit"] or folds else None
        cut = Cut(case["seed"], own, case["scaling"], folds, validation)
        members.append(Member(shown, case, run, cut))

    longest = max(case["epochs"] for _shown, case in cases)
    watched = watched_epochs(longest) if watch or validation else []
    splits = splitter(data, s, dtype)
    teams = alike(members, splits)
    groups = [group_of(team, splits, len(data.classes), watched) for team in teams]
    if not any(case["goal"] or case["tolerance"] for _shown, case in cases):
        refuse_if_huge(groups)

    found = dict(zip(chain(*teams), chain(*train_all(groups)), strict=True))
    results = [found[member] for member in members]
    keys = pd.DataFrame([m.shown | {"run": m.run} for m in members])
    names = function_names(changes, *(methods or {}).values())
    ran = pd.DataFrame(
        [as_run(plain(m.case, names), found[m], data, folds, validation) for m in members]
    )
    first_split, usual = splits(members[0].cut), described_baseline(s)
    return Study(data, first_split, s.target, keys, ran, results, usual, watched, patched_parts())


def study_of(data: Data, split: Split, config: Any, fit: Any) -> Study:
    """One call of bp.train on this split, in the form that the findings read."""
    s, net = settings(), fit.network
    sizes, usual = sizes_of(net.layers), baseline(s)
    case = usual | {name: getattr(config, name) or 0 for name in TRAINING}
    case |= {name: getattr(net, name, usual[name]) for name in ("activation", "output")}
    case["hidden"] = sizes[1] if len(sizes) == 3 else tuple(sizes[1:-1])
    case["scaling"] = split.scaling
    wrong = np.mean(predict(net, split.X_test) != split.y_test)
    scores = np.array([[[wrong]]])
    result = Trained(net.layers, fit.loss, fit.accuracy, fit.rate, fit.stopped, scores)
    keys = pd.DataFrame({"run": [1]})
    ran = pd.DataFrame(
        [as_run(plain(case, function_names(case)), result, data, folds=0, validation=0)]
    )
    return Study(
        data, split, s.target, keys, ran, [result], described_baseline(s), (), patched_parts()
    )


def described_baseline(s: Settings) -> Case:
    return plain(baseline(s), {}) | {"data": described(s.data, s.drop)}


def plain(case: Case, names: dict[int, str]) -> Case:
    """The settings in plain values: a function by its name."""
    known = {name: value for name, value in case.items() if (name, value) != ("output", "auto")}
    return {name: names[id(value)] if callable(value) else value for name, value in known.items()}


def as_run(case: Case, result: Trained, data: Data, folds: int, validation: float) -> Case:
    return case | {
        "hidden_rate": case["hidden_rate"] or case["rate"],
        "size": "-".join(map(str, sizes_of(result.layers))),
        "folds": folds,
        "validation": validation,
        "data": data.source or data.name,
    }


def splitter(data: Data, s: Settings, dtype: str) -> Callable[[Cut], Split]:
    text = data.features.select_dtypes(exclude="number")
    size = 8 * len(data.y) * (data.features.shape[1] + text.nunique().sum())
    return lru_cache(max(int(SPLIT_MEMORY // size), 1))(lambda cut: prepare(data, s, cut, dtype))


def watched_epochs(longest: int) -> list[int]:
    spaced = np.geomspace(1, max(longest, 1), WATCHED_EPOCHS)
    return [0, *np.unique(spaced.round().astype(int)).tolist()]


def alike(members: list[Member], splits: Callable[[Cut], Split]) -> list[list[Member]]:
    """The runs, gathered into those that could share a stack."""
    # Splits can differ in width: a rare text value gets an input only where it is in training.
    shapes = {cut: splits(cut).shape for cut in dict.fromkeys(m.cut for m in members)}
    teams = defaultdict(list)
    for member in members:
        case = member.case
        shared = [value for name, value in case.items() if name not in MAY_DIFFER_IN_A_STACK]
        teams[shapes[member.cut], *map(hashable, shared)].append(member)
    return list(teams.values())


def group_of(
    team: list[Member], splits: Callable[[Cut], Split], classes: int, watched: list[int]
) -> Group:
    case = team[0].case
    samples, inputs = splits(team[0].cut).X_train.shape
    units = int(np.sum(case["hidden"])) + classes
    has_own_data = len({member.cut for member in team}) > 1
    load = Load(samples, inputs, units, case["epochs"], case["batch_size"], has_own_data)

    shared = recipe(case)
    table = codes(case["code"], classes, case["output"])
    return Group(shared, load, len(team), partial(job, team, shared, table, splits, watched))


def job(
    team: list[Member],
    shared: Recipe,
    table: np.ndarray,
    splits: Callable[[Cut], Split],
    watched: list[int],
    rows: np.ndarray,
) -> Job:
    members = [team[row] for row in rows]
    seed_for = cache(stream)  # a stack draws the weights only once for each seed
    runs = [
        Run(
            weights=seed_for(member.case["seed"], member.run, "weights"),
            shuffle=seed_for(member.case["seed"], member.run, "shuffle"),
            settings=run_settings(member.case),
        )
        for member in members
    ]

    cuts = [member.cut for member in members]
    own_splits = [splits(cut) for cut in (cuts if len(set(cuts)) > 1 else cuts[:1])]

    def samples(part: str) -> Samples:
        X = np.stack([getattr(split, f"X_{part}") for split in own_splits])
        y = np.stack([getattr(split, f"y_{part}") for split in own_splits])
        return Samples(X, y)

    held_out = [samples("test")]
    if len(own_splits[0].validation):
        held_out.append(samples("validation"))
    return Job(shared, runs, table, samples("train"), held_out, snapshots=watched)
