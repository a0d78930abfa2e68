"""Training and test halves, and the random streams behind each run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer

from bp_lab.config import Settings, settings
from bp_lab.data import Data
from bp_lab.errors import LabError
from bp_lab.loading import is_iris
from bp_lab.scaling import preprocessor

PURPOSES = "weights", "shuffle", "split", "fixed split"
CHUNK = 10_000  # rows encoded at a time, which bounds the memory in double precision


def stream(seed: int, run: int, purpose: str) -> np.random.SeedSequence:
    """A run's own seed for one purpose. It is the same under every setting, so runs pair up."""
    return np.random.SeedSequence(seed, spawn_key=(run, PURPOSES.index(purpose)))


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    rule: str  # "given" (two files), "first" or "random"
    train: np.ndarray  # row numbers in the data
    test: np.ndarray
    X_train: np.ndarray  # encoded and scaled
    X_test: np.ndarray
    y_train: np.ndarray  # positions in data.classes
    y_test: np.ndarray
    preprocessor: ColumnTransformer

    @property
    def inputs(self) -> list[str]:
        """A name for each column of X: the numeric features, then one for each text value."""
        (_, _, numbers), (_, encoder, words) = self.preprocessor.transformers_[:2]
        values = zip(words, encoder.categories_, strict=True) if words else ()
        return [*numbers, *(f"{word} = {value}" for word, seen in values for value in seen)]

    def __repr__(self) -> str:
        return f"Split({self.rule}: {len(self.train)} training and {len(self.test)} test samples)"


def split(
    data: Data,
    run: int | None = None,
    *,
    scaling: str | None = None,
    defaults: Settings | None = None,
    dtype: str = "float32",
) -> Split:
    """The lab's fixed split or, given a run's number, a random one with the same class counts."""
    s = defaults or settings()
    return prepare(data, s, s.seed, run, scaling or s.scaling, dtype)


def prepare(data: Data, s: Settings, seed: int, run: int | None, scaling: str, dtype: str) -> Split:
    rule, trains = choose(data, s, seed, run)
    train, test = np.flatnonzero(trains), np.flatnonzero(~trains)
    if not len(test):
        raise LabError(f"{data.name} has too few rows to leave any for testing.")
    fitted = preprocessor(scaling).fit(data.features.iloc[train], data.y[train])
    chunks = (data.features.iloc[i : i + CHUNK] for i in range(0, len(trains), CHUNK))
    X = np.concatenate([fitted.transform(chunk).astype(dtype) for chunk in chunks])
    return Split(rule, train, test, X[train], X[test], data.y[train], data.y[test], fitted)


def choose(data: Data, s: Settings, seed: int, run: int | None) -> tuple[str, np.ndarray]:
    """The rule that applies, and for each row whether it trains."""
    rows = np.arange(len(data.y))
    if data.train_rows:
        rule, quota = "given", np.bincount(data.y[: data.train_rows], minlength=len(data.classes))
    else:
        rule = s.split if s.split != "auto" else "first" if is_iris(data) else "random"
        counts = np.bincount(data.y)
        quota = np.maximum(np.minimum(np.floor(counts * s.train_fraction + 0.5), counts - 1), 1)
    if run is not None or rule == "random":
        source = stream(seed, 0, "fixed split") if run is None else stream(seed, run, "split")
        rule, rows = "random", np.random.default_rng(source).permutation(rows)
    y = pd.Series(data.y[rows], index=rows)
    return rule, y.groupby(y).cumcount().sort_index().to_numpy() < quota[data.y]
