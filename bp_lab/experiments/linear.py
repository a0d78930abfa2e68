"""Classifiers with flat boundaries, to set beside the network."""

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from bp_lab.data.splitting import Split

SHRINKAGE = 1e-6  # so that a constant or a repeated feature does no harm


def linear_answers(split: Split) -> np.ndarray:
    """The class that linear discriminant analysis (LDA) gives to each test sample."""
    X, y = split.X_train.astype(float), split.y_train
    if len(y) == len(np.unique(y)):  # LDA wants more samples than classes, and copies do no harm
        X, y = np.tile(X, (2, 1)), np.tile(y, 2)
    model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE)
    with np.errstate(all="ignore"):
        return model.fit(X, y).predict(split.X_test)


def flat_accuracy(split: Split, classes: list[str]) -> pd.Series:
    """For each class, the training accuracy of a least-squares boundary between it and the rest."""
    X = split.X_train.astype(float)
    is_member = split.y_train[:, np.newaxis] == np.arange(len(classes))
    fitted = Ridge(alpha=1e-3).fit(X, is_member.astype(float)).predict(X)
    is_right = (fitted > 0.5) == is_member
    return pd.Series(100 * is_right.mean(axis=0), index=classes)
