"""From a full set of settings to what a job needs: the code, and each run's numbers."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from bp_lab.experiments.cases import TRAINING, Case
from bp_lab.experiments.jobs import Code, Recipe
from bp_lab.experiments.stacks import loop, plain
from bp_lab.experiments.stacks.epoch import functions_of
from bp_lab.project import authorship, copies, core, releases

# The settings that can name a function, each with the values that the core knows by itself.
BUILT_IN = {"schedule": ["constant"], "optimizer": ["sgd", "adam"], "init": ["uniform", "normal"]}


def recipe(case: Case) -> Recipe:
    bp = core.loaded()
    functions = named_functions(bp, case)
    if functions.keys() & {"optimizer", "init"}:
        releases.require_own_rules(authorship.release_of(bp.__source__))

    kinds = {"activation": case["activation"], "output": case["output"]}
    config = Code(bp, functions).config(run_settings(case))
    new_layer = functions.get("init")
    return Recipe(
        copies.pack(functions),
        obstacle(bp, kinds, config, new_layer),
        case["hidden"],
        kinds,
        starts_normal=case["init"] == "normal" and not new_layer,
    )


def named_functions(bp: ModuleType, case: Case) -> dict[str, Callable]:
    functions = {}
    for setting, built_in in BUILT_IN.items():
        choice = case[setting]
        if callable(choice):
            functions[setting] = choice
        elif choice not in built_in or (choice == "normal" and hasattr(bp, "normal")):
            functions[setting] = getattr(bp, choice)
    return functions


def run_settings(case: Case) -> dict[str, Any]:
    """The arguments of bp.Config that are not functions. What is not set has the core's default."""
    settings = {name: case[name] for name in TRAINING if case.get(name)}
    del settings["schedule"]
    if settings["optimizer"] not in BUILT_IN["optimizer"]:
        del settings["optimizer"]
    return settings | {"epochs": case["epochs"]}


def obstacle(bp: ModuleType, kinds: dict[str, str], config: Any, new_layer: Callable | None) -> str:
    """The code that keeps these networks off a stack. Empty if there is none."""
    changed = loop.changed_part(bp)
    if changed:
        return changed
    in_an_epoch = functions_of(bp, kinds, config)
    return plain.obstacle((new_layer or bp.random_layer, config.schedule, in_an_epoch))
