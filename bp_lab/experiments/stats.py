"""Estimates with 95% intervals, and the verdicts that follow from them."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from bp_lab.language import _

T = TypeVar("T")


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    null: float = 0  # the value that would mean "no difference"
    spec: str = ".2f"

    @property
    def sign(self) -> int:
        """1 if the whole interval is above `null`, -1 if it is below, and otherwise 0."""
        return int(self.low > self.null + 1e-9) - int(self.high < self.null - 1e-9)

    def pick(self, below: T, unclear: T, above: T) -> T:
        """The one of three things that the interval supports."""
        return (below, unclear, above)[self.sign + 1]

    def verdict(self, claimed: int) -> str:
        """The verdict on a claim that the true value is above (1) or below (-1) `null`."""
        if self.sign == claimed:
            return _("supported")
        return _("not supported") if self.sign or self.low == self.high else _("inconclusive")

    def numbers(self) -> dict[str, str]:
        parts = {"value": self.value, "low": self.low, "high": self.high}
        return {k: f"{round(v, 9) + 0.0:{self.spec}}".replace("-", "−") for k, v in parts.items()}

    @property
    def short(self) -> str:
        return "{value} [{low},\u00a0{high}]".format(**self.numbers())

    def __format__(self, unit: str) -> str:
        """For a sentence: as "points", as "times", or as a "change" with its verb."""
        verb = _("rises by {value} points") if self.value > 0 else _("falls by {value} points")
        if unit == "change" and self.low == self.high and not round(self.value, 2):
            return _("stays the same in every run")
        verb = verb if round(self.value, 2) else _("changes by {value} points")
        units = {
            "points": _("{value} points"),
            "times": _("{value} times"),
            "change": verb,
            "": "{value}",
        }
        shown = replace(self, spec=".2f") if unit == "change" else self
        if unit == "change" and round(self.value, 2) < 0:
            shown = replace(shown, value=-self.value, low=-self.high, high=-self.low)
        numbers = shown.numbers()
        numbers["value"] = units[unit].format(**numbers)
        if self.low == self.high:
            return _("{value} (the same in every run)").format(**numbers)
        return _("{value} (95% interval {low} to {high})").format(**numbers)

    def __str__(self) -> str:
        return format(self)


def interval(values: ArrayLike, null: float = 0) -> Estimate:
    """The mean, with Student's t interval."""
    sample = np.asarray(values, float)
    mean = float(sample.mean())
    if np.ptp(sample) < 1e-9:
        return Estimate(mean, mean, mean, null)
    low, high = stats.ttest_1samp(sample, null).confidence_interval()
    return Estimate(mean, float(low), float(high), null)


def compare(a: ArrayLike, b: ArrayLike) -> Estimate:
    """The mean of a - b over paired runs."""
    return replace(interval(np.asarray(a, float) - np.asarray(b, float)), spec="+.2f")


def ratio(a: ArrayLike, b: ArrayLike, limit: float = np.inf, null: float = 1) -> Estimate:
    """The geometric mean of a / b over paired counts. One that was never reached counts `limit`."""
    logs = np.log(np.clip(np.asarray([a, b], float), 1, limit))
    found = interval(logs[0] - logs[1])
    value, low, high = np.exp([found.value, found.low, found.high]).tolist()
    return Estimate(value, low, high, null, ".2f" if value < 5 else ".1f")


def share(successes: ArrayLike) -> Estimate:
    """The percentage of successes, with its exact binomial interval."""
    sample = np.asarray(successes, bool)
    low, high = stats.binomtest(int(sample.sum()), sample.size).proportion_ci()
    return Estimate(100 * float(sample.mean()), 100 * float(low), 100 * float(high), spec=".0f")
