"""Choosing a rate, a momentum and a length of training, by cross-validation alone."""

from typing import Any

from bp_lab.errors import LabError
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms
from bp_lab.findings.finding import Finding, tell

DECIMALS = 1  # as the map prints the errors


def best_of(tried: Study) -> list[Arm]:
    """Those with the lowest held-out error: the shortest training first, then the shortest step."""
    best = rules.lowest({arm: arm.test for arm in arms(tried)}, DECIMALS)
    return sorted(best, key=lambda arm: (arm["epochs"], step_of(arm), arm["momentum"]))


def step_of(arm: Arm) -> float:
    return round(arm["rate"] / (1 - arm["momentum"]), 9)


def choose(tried: Study) -> dict[str, Any]:
    """The best rate, momentum and epochs of a sweep with `folds`, as `sweep` takes them."""
    best = best_of(tried)[0]
    if not best["folds"]:
        raise LabError("Choose from a sweep with folds, since the test error must not decide.")
    return {name: best[name] for name in ("rate", "momentum", "epochs")}


def choice(tried: Study, final: Study) -> Finding:
    """`final` has two methods: the baseline, and the settings that `choose` gave."""
    best = best_of(tried)
    baseline, chosen = arms(final)[0], arms(final)[-1]
    if not rules.beats_guessing(tried, best[0].test):
        return tell("no_choice")

    gap = abs(chosen.wrong - baseline.wrong)
    one_more = best[0].test + 100 / len(tried.data.y) + 1e-6
    near = sum(arm.test <= one_more for arm in arms(tried)) - 1
    told = chosen.tell(
        "choice",
        tried=len(arms(tried)),
        ties=len(best) > 1 and len(best),
        held_out=best[0].test,
        baseline=baseline,
        near=near > 1 and near,
        gap=gap,
        close=gap <= 1 + 1e-9,
        shorter=chosen["epochs"] < baseline["epochs"],
    )
    return rules.caveats(final, told, "epochs")
