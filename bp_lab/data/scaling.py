"""From a table to numbers a network can take. Every step is fitted on training samples alone."""

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.covariance import ledoit_wolf
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler

from bp_lab.errors import LabError
from bp_lab.project.config import SCALINGS


class Whitener(TransformerMixin, BaseEstimator):
    """Turns and stretches the features until each class is, on average, a round cloud.

    Weight decay then favours the directions in which classes differ by much and vary by little.
    """

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Whitener":
        self.standard_ = StandardScaler().fit(X)
        Z = self.standard_.transform(X)
        within = Z.copy()
        for label in np.unique(y):
            within[y == label] -= Z[y == label].mean(axis=0)
        spread = np.maximum(within.std(axis=0), 0.1)  # a feature may be constant in every class
        variances, axes = np.linalg.eigh(ledoit_wolf(within / spread, assume_centered=True)[0])
        self.matrix_ = (axes / np.sqrt(np.maximum(variances, 0.01))) @ axes.T / spread[:, None]
        self.matrix_ /= np.sqrt((Z @ self.matrix_).var(axis=0).mean()) or 1
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.standard_.transform(X) @ self.matrix_


class CommonScaler(TransformerMixin, BaseEstimator):
    """Centres the features and divides all by one number, which suits features in one unit."""

    def fit(self, X: np.ndarray, y: object = None) -> "CommonScaler":
        self.mean_, self.scale_ = X.mean(axis=0), np.sqrt(X.var(axis=0).mean()) or 1
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) / self.scale_


def scaler(scaling: str) -> TransformerMixin:
    if scaling not in SCALINGS:
        raise LabError("scaling must be one of {}, not {!r}.", ", ".join(SCALINGS), scaling)
    return {
        "zscore": StandardScaler(),
        "minmax": MinMaxScaler(),
        "centre": StandardScaler(with_std=False),
        "common": CommonScaler(),
        "whiten": Whitener(),
        "none": FunctionTransformer(),
    }[scaling]


def preprocessor(scaling: str = "none") -> ColumnTransformer:
    """Numbers are filled in with the median and scaled; text becomes one-hot columns."""
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), scaler(scaling)
    )
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    return ColumnTransformer(
        [
            ("numbers", numbers, make_column_selector(dtype_include="number")),
            ("words", words, make_column_selector(dtype_exclude="number")),
        ]
    )
