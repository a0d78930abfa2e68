"""From a sweep's arguments to a full set of settings for each combination."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import bp_core as bp
from bp_lab.errors import LabError, suggestion
from bp_lab.experiments.estimator import schedule_named
from bp_lab.project.config import Settings

Case = dict[str, Any]  # a value for every setting
SEQUENCE = list | tuple | range | np.ndarray | pd.Series | pd.Index


def baseline(s: Settings) -> Case:
    own = {"code": "one_hot", "init": "uniform", "resplit": False}
    training = "optimizer", "rate", "epochs", "batch_size", "loss", "schedule", "weight_decay"
    from_file = *training, "hidden", "activation", "output", "scaling", "seed"
    return vars(bp.Config()) | own | {name: getattr(s, name) for name in from_file}


def combinations(
    base: Case, methods: Mapping[str, Case] | None, changes: Case
) -> Iterator[tuple[Case, Case]]:
    """For each combination, the varied settings as a table shows them, and all the settings."""
    lists = {name: distinct(name, value) for name, value in changes.items() if varies(name, value)}
    for method, own in (methods or {}).items():
        for name, value in own.items():
            if name in lists:
                raise LabError('The method "{}" sets {}, which is also varied.', method, name)
            if varies(name, value):
                raise LabError(
                    'The method "{}" has a list for {}. It takes one value.', method, name
                )
    deep = any(isinstance(size, tuple) for size in lists.get("hidden", []))
    for (method, own), *values in product((methods or {"": {}}).items(), *lists.values()):
        varied = dict(zip(lists, values, strict=True))
        case = checked(base | changes | varied | own, base)
        shown = {"method": method} if methods else {}
        for name, value in varied.items():
            value = "-".join(map(str, np.ravel(value))) if deep and name == "hidden" else value
            value = getattr(value, "__name__", value)
            shown["max_epochs" if name == "epochs" else name] = 0 if value is None else value
        yield shown, case


def varies(name: str, value: Any) -> bool:
    return isinstance(value, SEQUENCE) and not (name == "hidden" and isinstance(value, tuple))


def distinct(name: str, values: Any) -> list:
    """A value that stands twice would give the same runs twice, so it counts once."""
    if not len(values):
        raise LabError("{} is an empty list.", name)
    return list(dict.fromkeys(tuple(v) if isinstance(v, list) else v for v in values))


def checked(case: Case, known: Case) -> Case:
    for name in case.keys() - known.keys():
        raise LabError(
            'Unknown setting "{}".{} A sweep takes {}.',
            name,
            suggestion(name, known),
            ", ".join(known),
        )
    case["schedule"] = schedule_named(case["schedule"])
    case["batch_size"] = case["batch_size"] or None
    case["output"] = None if case["output"] == "auto" else case["output"]
    if case["hidden_rate"] is None:
        case["hidden_rate"] = case["rate"]
    if not bp.is_count(case["seed"], 0):
        raise LabError("seed must be a whole number, at least 0, not {!r}.", case["seed"])
    if case["init"] not in ("uniform", "normal"):
        raise LabError('init must be "uniform" or "normal", not {!r}.', case["init"])
    config([case])
    return case


def config(cases: list[Case]) -> bp.Config:
    """One Config for a stack. The cases differ at most in the settings that may vary by run."""
    values = {field.name: cases[0][field.name] for field in fields(bp.Config)}
    for name in bp.PER_RUN:
        if any(case[name] is not None for case in cases):
            values[name] = np.array([case[name] or 0 for case in cases])
    return bp.Config(**values)
