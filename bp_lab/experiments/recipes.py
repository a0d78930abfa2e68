"""From a full set of settings to what a job needs: the code, and each run's numbers."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from bp_lab.experiments.cases import TRAINING, Case
from bp_lab.experiments.jobs import Recipe
from bp_lab.experiments.stacks import loop, plain
from bp_lab.experiments.stacks.epoch import functions_of
from bp_lab.project import copies, core


def recipe(case: Case) -> Recipe:
    bp = core.loaded()
    kinds = {"activation": case["activation"], "output": case["output"]}
    functions = named_functions(bp, case)
    config = bp.Config(**run_settings(case) | functions)
    return Recipe(
        copies.pack(functions),
        obstacle(bp, kinds, config),
        case["hidden"],
        kinds,
        case.get("init", "uniform"),
    )


def named_functions(bp: ModuleType, case: Case) -> dict[str, Callable]:
    schedule = case["schedule"]
    if schedule == "constant":
        return {}
    return {"schedule": getattr(bp, schedule) if isinstance(schedule, str) else schedule}


def run_settings(case: Case) -> dict[str, Any]:
    """The arguments of bp.Config that are not functions. What is not set has the core's default."""
    settings = {name: case[name] for name in TRAINING if case.get(name)}
    del settings["schedule"]
    return settings | {"epochs": case["epochs"]}


def obstacle(bp: ModuleType, kinds: dict[str, str], config: Any) -> str:
    """The code that keeps these networks off a stack. Empty if there is none."""
    changed = loop.changed_part(bp)
    if changed:
        return changed
    return plain.obstacle((bp.random_layer, config.schedule, functions_of(bp, kinds, config)))
