"""What a sweep ran and what it found, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bp_lab.data.splitting import Split
from bp_lab.data.table import Data
from bp_lab.experiments.jobs import Trained, network

RECORDED = 1000  # a longer run's history is thinned to about this many epochs
TEST, VALIDATION = 0, 1  # the held-out sets in a result's scores
ERROR, LOSS = 0, 1  # and their figures


@dataclass(eq=False, repr=False)
class Study:
    data: Data
    split: Split  # of the first run
    target: float  # training accuracy, in percent
    keys: pd.DataFrame  # a row a run: the varied settings, and the run's number
    cases: pd.DataFrame  # likewise: every setting that it ran with
    results: Sequence[Trained]
    baseline: dict[str, Any]  # what the settings would have been, had the sweep changed none
    watched: Sequence[int] = ()  # the epochs at which the held-out samples were scored
    patched: Sequence[str] = ()  # the core's functions that a cell had replaced

    def __repr__(self) -> str:
        return f"Study({len(self.results)} runs, varying {', '.join(self.varied) or 'nothing'})"

    @property
    def varied(self) -> list[str]:
        return list(self.keys.columns.drop("run"))

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Each setting's value, or the list of its values, with `runs` and `target`."""
        found = {name: list(dict.fromkeys(values)) for name, values in self.cases.items()}
        single = {name: values[0] if len(values) == 1 else values for name, values in found.items()}
        return single | {"runs": int(self.keys.run.max()), "target": self.target}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run. Errors are in percent."""
        to_target = np.array([self.arrival(result) for result in self.results])
        runs = self.keys.assign(
            train_error=percent(1 - np.array([result.accuracy[-1] for result in self.results])),
            test_error=percent(
                np.array([result.scores[-1, TEST, ERROR] for result in self.results])
            ),
            epochs=[len(result.loss) - 1 for result in self.results],
            stopped=[result.stopped for result in self.results],
            final_loss=[float(result.loss[-1]) for result in self.results],
            reached=to_target < np.inf,
            to_target=to_target,
        )
        if len(self.split.validation):
            wrong = np.array([result.scores[-1, VALIDATION, ERROR] for result in self.results])
            runs["validation_error"] = percent(wrong)
        return runs

    def arrival(self, result: Trained) -> float:
        """The epoch from which the run stays on target."""
        below = np.flatnonzero(result.accuracy < self.target / 100 - 1e-9)
        epoch = below[-1] + 1 if len(below) else 0
        never = epoch == len(result.accuracy) or result.stopped == "diverged"
        return np.inf if never else float(epoch)

    @cached_property
    def networks(self) -> list[Any]:
        """The trained network of each row of `runs`."""
        kinds = self.cases[["activation", "output"]].to_dict("records")
        return [network(r.layers, own) for r, own in zip(self.results, kinds, strict=True)]

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row a run and recorded epoch. A run that stopped early repeats its last values."""
        last = max(len(result.loss) for result in self.results) - 1
        thinned = np.union1d(np.arange(0, last, max(last // RECORDED, 1)), [last])
        epochs = np.array(self.watched) if self.watched else thinned
        keys = self.keys.rename(columns={"loss": "loss_function"})
        columns = {name: values.array.repeat(len(epochs)) for name, values in keys.items()}

        def curve(name: str) -> np.ndarray:
            curves = (getattr(result, name) for result in self.results)
            return np.concatenate([own.take(epochs, mode="clip") for own in curves])

        columns["epoch"] = np.tile(epochs, len(keys))
        columns["loss"] = curve("loss")
        columns["accuracy"] = percent(curve("accuracy"))
        columns["current_rate"] = curve("rate")
        if self.watched:
            columns["train_error"] = 100 - columns["accuracy"]
            scores = np.concatenate([result.scores[:-1] for result in self.results])
            columns["test_error"] = percent(scores[:, TEST, ERROR])
            columns["test_loss"] = scores[:, TEST, LOSS]
            if scores.shape[1] > 1:
                columns["validation_loss"] = scores[:, VALIDATION, LOSS]
        return pd.DataFrame(columns, copy=False)


def percent(fraction: Any) -> Any:
    """Rounded, so that equal counts are equal numbers."""
    return np.round(100 * fraction, 10)
