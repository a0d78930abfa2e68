"""A study's arms: the runs of one combination of settings.

Findings know an arm by the settings that it ran with, never by its name or its place in a list.
"""

from typing import Any

import numpy as np
import pandas as pd

from bp_lab.experiments.study import Study
from bp_lab.findings.finding import Finding, phrase, series, tell

DERIVED = {"hidden_rate": "rate", "size": "hidden"}  # each follows another


class Arm:
    def __init__(self, study: Study, rows: np.ndarray) -> None:
        self.study, self.rows, self.runs = study, rows, study.runs.loc[rows]
        self.settings: dict[str, Any] = study.cases.iloc[rows[0]].to_dict()
        self.train, self.test = self.runs.train_error.mean(), self.runs.test_error.mean()
        self.trains, self.tests = mean_sd(self.runs.train_error), mean_sd(self.runs.test_error)
        self.count, self.arrived, self.target = len(rows), self.runs.reached.sum(), study.target
        median = self.runs.to_target.median()  # infinite unless most runs arrive
        self.median = 1.0 if 0 < median < 1 else median
        self.timed, self.wrong = self.median < np.inf, self.test * len(study.split.test) / 100
        self.alike = self.count > 1 and self.runs.test_error.nunique() == 1

    def __getitem__(self, setting: str) -> Any:
        return self.settings[setting]

    def tell(self, name: str, /, **more: Any) -> Finding:
        """The arm's settings and figures are among the facts."""
        return tell(name, "", self.settings | vars(self), **more)

    def differences(self, other: "Arm") -> set[str]:
        different = {name for name, value in self.settings.items() if value != other[name]}
        if (self["output"], other["output"]) == (self["activation"], other["activation"]):
            different.discard("output")
        return {name for name in different if DERIVED.get(name) not in different}

    def beside(self, *others: "Arm", ignoring: str = "") -> str:
        """What sets it apart from these, as in "ReLU units and a rate of 0.1"."""
        different = {name for other in others for name in self.differences(other)} - {ignoring}
        own = {name: value for name, value in self.settings.items() if name in different}
        if own.get("goal"):  # in the paper's units, as a threshold on the summed error
            own["threshold"] = own.pop("goal") * len(self.study.split.train)
        return series(phrase(*item) for item in own.items())

    def among(self, every: list["Arm"]) -> str:
        """What sets it apart from the first arm, or the first from the second."""
        words = self.beside(*every[:2]) if self is every[0] else self.beside(every[0])
        return words or phrase("rate", self["rate"])


def mean_sd(errors: pd.Series) -> str:
    return f"{errors.mean():.2f}" + f"\u00a0±\u00a0{errors.std():.2f}" * (len(errors) > 1)


def rises(loss: np.ndarray) -> np.ndarray:
    """For each epoch, whether the loss rose by more than rounding."""
    return np.diff(loss) > 1e-5 * loss[:-1] + 1e-7


def arms(study: Study) -> list[Arm]:
    starts = np.flatnonzero(study.keys.run == 1)
    return [Arm(study, rows) for rows in np.split(np.arange(len(study.keys)), starts[1:])]


def twin(arm: Arm, among: list[Arm], **wanted: Any) -> Arm | None:
    """The arm that has the wanted values, and is otherwise the same as this one."""

    def has(other: Arm, name: str, value: Any) -> bool:
        if isinstance(value, str):
            return other[name] == value
        return np.isclose(other[name], value, atol=0)

    for other in among:
        alike = other is not arm and arm.differences(other) <= wanted.keys()
        if alike and all(has(other, name, value) for name, value in wanted.items()):
            return other
    return None


def families(study: Study, along: str) -> list[list[Arm]]:
    """The arms that differ in this setting alone, from its lowest value."""
    found: list[list[Arm]] = []
    for arm in arms(study):
        family = next((f for f in found if arm.differences(f[0]) == {along}), None)
        if family is None:
            found.append([arm])
        else:
            family.append(arm)
    return [sorted(family, key=lambda arm: np.sum(arm[along])) for family in found]
