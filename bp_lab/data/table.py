"""A labelled table, as read."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Data:
    """Features and labels, a row a sample. Nothing is imputed, encoded or scaled yet."""

    name: str
    features: pd.DataFrame  # float columns and text columns; a missing value is NaN
    labels: pd.Series  # text
    notes: tuple[str, ...] = ()  # how the file was read, in plain sentences
    train_rows: int | None = None  # with a test file: the first so many rows are the training file
    source: str = ""  # what `load` was asked for, so that a study can tell it from the lab's data

    @cached_property
    def classes(self) -> list[str]:
        """The distinct labels in natural order, so that 2 comes before 10."""
        distinct = self.labels.unique()
        padded = {name: re.sub(r"\d+", lambda m: m[0].zfill(20), name) for name in distinct}
        names = pd.Series(sorted(padded, key=lambda name: (padded[name], name)))
        order = pd.to_numeric(names, errors="coerce").sort_values(kind="stable").index
        return names[order].tolist()

    @cached_property
    def y(self) -> np.ndarray:
        """Each sample's class, as a position in `classes`."""
        return pd.Index(self.classes).get_indexer(self.labels)

    def only(self, classes: list[str]) -> "Data":
        """The samples of these classes."""
        keep = self.labels.isin(classes).to_numpy()
        features, labels = (x[keep].reset_index(drop=True) for x in (self.features, self.labels))
        train_rows = self.train_rows and int(keep[: self.train_rows].sum())
        return replace(self, features=features, labels=labels, train_rows=train_rows)

    def rows(self, numbers: np.ndarray) -> "Data":
        """These samples alone, such as `split.train`."""
        features = self.features.iloc[numbers].reset_index(drop=True)
        labels = self.labels.iloc[numbers].reset_index(drop=True)
        return replace(self, features=features, labels=labels, train_rows=None)

    def __repr__(self) -> str:
        rows, columns = self.features.shape
        return f"Data({self.name!r}: {rows} rows, {columns} features, {len(self.classes)} classes)"


def inert(value: Any) -> Any:
    """A cell for a spreadsheet. Text that would run as a formula gets a leading apostrophe."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky and not re.fullmatch(r"-[0-9]+(\.[0-9]+)?", value) else value
