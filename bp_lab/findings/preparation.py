"""The gradient check, the baseline and the data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bp_lab.data.splitting import Split
from bp_lab.data.table import Data
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import arms
from bp_lab.findings.finding import Finding, phrase, series, tell
from bp_lab.language.prose import joined
from bp_lab.project.config import SCALINGS


def gradient(numerical: list[float], analytic: list[float]) -> Finding:
    """How closely BP's derivatives match those found by nudging each weight."""
    gap = np.abs(np.subtract(numerical, analytic)).max() / (np.abs(numerical).max() or 1)
    return tell("gradient", count=len(analytic), gap=gap, right=gap < 1e-5)


def baseline(study: Study, changed: Sequence[str] = ()) -> Finding:
    """The settings that the report starts from. With 0 epochs, those of lab.toml are meant.

    `changed` names the parts of the core that are not as they were supplied.
    """
    arm = arms(study)[0]
    ran = arm.settings | {"epochs": arm["epochs"] or study.baseline["epochs"]}
    words = {name: phrase(name, value) for name, value in ran.items() if name != "size"}
    used = ["rate", "batch_size"] + ["momentum"] * (ran["optimizer"] != "adam")
    used += ["schedule"] * (ran["schedule"] != "constant")
    used += ["weight_decay"] * bool(ran["weight_decay"])
    used += ["init"] * (ran["init"] != "uniform")
    extras = series(words[name] for name in used)
    facts = {"size": arm["size"], "target": arm.target, "used": extras}
    return tell("baseline", "", words, **facts, changed=[*changed, *study.patched])


def samples(data: Data, explained: pd.Series) -> Finding:
    """The data. `explained` is the share of each input's variance that is due to the class."""
    (rows, width), notes, most = data.features.shape, joined(data.notes), explained.max()
    best = most > explained.min() + 0.01 and explained.idxmax()
    return tell("samples", data=data, rows=rows, width=width, notes=notes, best=best, most=most)


def split(split: Split) -> Finding:
    """How the samples were divided, and what one of them is worth."""
    as_worked = all(np.bincount(y).tolist() == [25] * 3 for y in (split.y_train, split.y_test))
    step, guess = 100 / len(split.test), rules.guess(split, split.y_test)
    rule = {name: name == split.rule for name in ("first", "random", "given", "folds")}
    return tell("split", **rule, as_worked=as_worked, step=step, guess=guess)


def scaling(data: Data, split: Split) -> Finding:
    """How the features became inputs."""
    gaps = data.features.select_dtypes("number").isna().any(axis=None)
    words = data.features.select_dtypes(exclude="number").size
    other = split.scaling != split.usual_scaling and phrase("scaling", split.usual_scaling)
    scaling = {name: name == split.scaling for name in SCALINGS}
    return tell("scaling", **scaling, other=other, gaps=gaps, words=words)
