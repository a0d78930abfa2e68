"""Studies whose answer is known, made without training."""

from functools import cache

import numpy as np
import pandas as pd

import bp_lab as lab
from bp_lab.experiments.jobs import Trained
from bp_lab.experiments.study import Study
from bp_lab.findings.finding import worded

NEVER = np.inf
OUTCOMES = {"arrives": NEVER, "train": 0.0, "test": 4.0, "stopped": "epochs", "rising": False}


@cache
def real():
    return lab.sweep(lab.load("iris"), 1, defaults=lab.Settings(epochs=1))


def result(epochs, arrives, train, test, stopped, rising):
    accuracy = np.where(np.arange(epochs + 1) >= arrives, 1.0, 0.5)
    accuracy[-1] = 1 - (train if arrives <= epochs else max(train, 6)) / 100
    loss = np.linspace(1, 0.5, epochs + 1) + 0.1 * rising * (np.arange(epochs + 1) % 2)
    length = int(arrives) + 1 if stopped == "goal" else None
    curves = loss[:length], accuracy[:length], np.ones(epochs + 1)[:length]
    return Trained(real().results[0].layers, *curves, stopped, np.array([[[test / 100, 0]]]))


def study(*arms, runs=10, **shared):
    """An arm has its settings and its outcomes. An outcome is one value, or a list to cycle."""
    base, keys, cases, results = real().cases.iloc[0].to_dict() | {"epochs": 1000}, [], [], []
    varied = [name for name in arms[0] if name not in OUTCOMES]
    for arm in arms:
        case = base | shared | {k: v for k, v in arm.items() if k not in (*OUTCOMES, "method")}
        case["hidden_rate"] = arm.get("hidden_rate", case["rate"])
        outcomes = {k: np.resize(arm.get(k, v), runs) for k, v in OUTCOMES.items()}
        for run in range(runs):
            shown = ["method"] if "method" in arm else varied
            keys.append({name: arm[name] for name in shown} | {"run": run + 1})
            cases.append(case)
            results.append(result(case["epochs"], **{k: v[run] for k, v in outcomes.items()}))
    baseline = real().baseline | {"epochs": 1000}
    return Study(
        real().data, real().split, 95, pd.DataFrame(keys), pd.DataFrame(cases), results, baseline
    )


def text(finding, *places):
    said = " ".join(worded(finding, place) for place in places or ["text"])
    return said.replace("\\", "").replace("\u00a0", " ")
