"""What a sweep found, as tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import bp_core as bp

RECORDED = 1000  # a longer run's history is thinned to about this many epochs


class Result(NamedTuple):
    row: dict[str, Any]
    network: bp.Network
    curves: dict[str, np.ndarray]  # by epoch
    watched: dict[int, float]  # test error at some epochs


@dataclass(eq=False, repr=False)
class Study:
    varied: list[str]
    results: list[Result]

    def __repr__(self) -> str:
        return f"Study({len(self.results)} runs, varying {', '.join(self.varied) or 'nothing'})"

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run. Errors are in percent."""
        return pd.DataFrame([result.row for result in self.results])

    @property
    def networks(self) -> list[bp.Network]:
        """The trained network of each row of `runs`."""
        return [result.network for result in self.results]

    @cached_property
    def history(self) -> pd.DataFrame:
        """A row a run and recorded epoch. A run that stopped early repeats its last values."""
        last, watched = int(self.runs.epochs.max()), self.results[0].watched
        epochs = np.union1d(np.arange(0, last, max(last // RECORDED, 1)), [last])
        epochs = np.array(list(watched)) if watched else epochs
        keys = self.runs[[*self.varied, "run"]].rename(columns={"loss": "loss_function"})
        frame = keys.take(np.repeat(keys.index, len(epochs))).reset_index(drop=True)
        frame["epoch"] = np.tile(epochs, len(keys))
        for name in self.results[0].curves:
            curves = [result.curves[name].take(epochs, mode="clip") for result in self.results]
            frame[name] = np.concatenate(curves)
        if watched:
            frame["train_error"] = 100 - frame["accuracy"]
            frame["test_error"] = [e for result in self.results for e in result.watched.values()]
        return frame
