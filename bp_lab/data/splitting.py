"""Training and test halves, and the random streams behind each run."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bp_lab.data.loading import is_iris
from bp_lab.data.scaling import Preprocessor
from bp_lab.data.table import Data
from bp_lab.errors import LabError
from bp_lab.project.config import Settings, settings

PURPOSES = "weights", "shuffle", "split", "fixed split", "folds", "validation"
CHUNK = 10_000  # rows encoded at a time, which bounds the memory in double precision


def stream(seed: int, run: int, purpose: str) -> np.random.SeedSequence:
    """A run's own seed for one purpose. It is the same under every setting, so runs pair up."""
    return np.random.SeedSequence(seed, spawn_key=(run, PURPOSES.index(purpose)))


class Cut(NamedTuple):
    """Which split of the data is meant."""

    seed: int
    run: int | None  # None: the lab's fixed split
    scaling: str
    folds: int = 0  # if so, the run's number is the fold that tests
    validation: float = 0  # the share of the training samples that is held out


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    rule: str  # "given" (two files), "first", "random" or "folds"
    scaling: str
    usual_scaling: str  # the baseline's
    train: np.ndarray  # row numbers in the data
    test: np.ndarray
    validation: np.ndarray
    X_train: np.ndarray  # encoded and scaled
    X_test: np.ndarray
    X_validation: np.ndarray
    y_train: np.ndarray  # positions in data.classes
    y_test: np.ndarray
    y_validation: np.ndarray
    preprocessor: Preprocessor

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.X_train.shape, len(self.test), len(self.validation)

    @property
    def inputs(self) -> list[str]:
        """A name for each column of X: the numeric features, then one for each text value."""
        return list(self.preprocessor.get_feature_names_out())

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
    return prepare(data, s, Cut(s.seed, run, scaling or s.scaling), dtype)


def prepare(data: Data, s: Settings, cut: Cut, dtype: str) -> Split:
    rule, trains = fold(data, cut) if cut.folds else choose(data, s, cut.seed, cut.run)
    train, test = np.flatnonzero(trains), np.flatnonzero(~trains)
    if not len(test):
        raise LabError("{} has too few rows to leave any for testing.", data.name)
    validation = hold_out(data, train, cut) if cut.validation else train[:0]
    train = np.setdiff1d(train, validation)
    fitted = Preprocessor(cut.scaling).fit(data.features.iloc[train], data.y[train])
    chunks = (data.features.iloc[i : i + CHUNK] for i in range(0, len(trains), CHUNK))
    X, y = np.concatenate([fitted.transform(chunk).astype(dtype) for chunk in chunks]), data.y
    inputs, classes = (X[train], X[test], X[validation]), (y[train], y[test], y[validation])
    return Split(rule, cut.scaling, s.scaling, train, test, validation, *inputs, *classes, fitted)


def by_class(data: Data, rows: np.ndarray, seed: np.random.SeedSequence) -> np.ndarray:
    """The rows, class after class and shuffled within each, so that every nth is a fair sample."""
    rows = np.random.default_rng(seed).permutation(rows)
    return rows[np.argsort(data.y[rows], kind="stable")]


def fold(data: Data, cut: Cut) -> tuple[str, np.ndarray]:
    rows = np.arange(len(data.y))
    dealt = by_class(data, rows, stream(cut.seed, 0, "folds"))
    return "folds", ~np.isin(rows, dealt[(cut.run or 1) - 1 :: cut.folds])


def hold_out(data: Data, train: np.ndarray, cut: Cut) -> np.ndarray:
    count = int(np.clip(round(cut.validation * len(train)), 1, len(train) - 1))
    places = ((np.arange(count) + 0.5) * len(train) / count).astype(int)
    return np.sort(by_class(data, train, stream(cut.seed, cut.run or 0, "validation"))[places])


def choose(data: Data, s: Settings, seed: int, run: int | None) -> tuple[str, np.ndarray]:
    """The rule that applies, and for each row whether it trains."""
    rows, counts = np.arange(len(data.y)), np.bincount(data.y)
    if data.train_rows:
        quota = np.bincount(data.y[: data.train_rows], minlength=len(counts))
    else:
        quota = np.maximum(np.minimum(np.floor(counts * s.train_fraction + 0.5), counts - 1), 1)
    rule = fixed_rule(data, s) if run is None else "random"
    if rule == "random":
        source = stream(seed, 0, "fixed split") if run is None else stream(seed, run, "split")
        dealt = by_class(data, rows, source)
    else:
        dealt = np.argsort(data.y, kind="stable")
    starts = np.cumsum(counts) - counts
    return rule, np.argsort(dealt) < (starts + quota)[data.y]


def fixed_rule(data: Data, s: Settings) -> str:
    if data.train_rows:
        return "given"
    if s.split == "auto":
        return "first" if is_iris(data) else "random"
    return s.split
