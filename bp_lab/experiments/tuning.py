"""Choosing the kind of network, its scaling, weight decay and length by cross-validation."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_X_y

import bp_core as bp
from bp_lab.data.scaling import scaler
from bp_lab.experiments.estimator import BPClassifier, number_classes, require_numbers
from bp_lab.experiments.rules import cautious, error_and_brier
from bp_lab.experiments.stacks import Job, Samples
from bp_lab.experiments.workers import Load, train_all


class Family(NamedTuple):
    """A kind of network, and the values to try for it."""

    settings: dict[str, Any]
    fewest_units: int
    scalings: tuple[str, ...]
    penalties: tuple[float, ...]  # weight decay times the number of samples
    lengths: tuple[int, ...]


FAMILIES = {
    "sigmoid": Family(
        {"rate": 1.0, "schedule": cautious},
        fewest_units=16,
        scalings=("whiten", "zscore", "common"),
        penalties=(1, 0.2, 0.04),
        lengths=(100, 200, 400),
    ),
    "relu": Family(
        {"output": "softmax", "optimizer": "adam", "rate": 0.02, "momentum": 0.0},
        fewest_units=48,
        scalings=("zscore",),
        penalties=(3, 1, 0.2),
        lengths=(200,),
    ),
}
MOST_UNITS = 128
FOLDS = 5
ENOUGH = 350  # held-out rows; once the folds tried hold this many, the others are skipped
MOST_ROWS = 2000  # the search uses a sample of larger data; the final fit uses all of it


def tune(X: Any, y: Any, random_state: int = 0) -> BPClassifier:
    """A fitted BPClassifier whose settings are chosen on X and y alone.

    The family with the best cross-validated Brier score wins. Of its candidates within one standard
    error of the lowest error, this takes the one with the strongest decay, and then the best Brier
    score. `cv_results_` has them all.
    """
    require_numbers(X)
    numbers, labels = check_X_y(X, y, dtype=np.float64, ensure_min_samples=4)
    classes, labels = number_classes(labels)
    units = min(int(3 * np.sqrt(numbers.shape[1] * len(classes))), MOST_UNITS)
    kept, held_out = folds(labels, random_state)
    models, tables = {}, []
    for name, family in FAMILIES.items():
        common = {"activation": name, "loss": "cross_entropy", "random_state": random_state}
        models[name] = BPClassifier(max(units, family.fewest_units))
        models[name].set_params(**common, **family.settings)
        tables.append(search(models[name], family, numbers, labels, kept, held_out))
    results = pd.concat(tables, ignore_index=True)
    best = choose(results, held_out.size)
    model, decay = models[best.activation], float(best.penalty) / len(labels)
    model.set_params(scaling=best.scaling, weight_decay=decay, epochs=int(best.epochs)).fit(X, y)
    model.cv_results_ = results
    return model


def choose(results: pd.DataFrame, samples: int) -> pd.Series:
    family = results[results.activation == results.activation[results.brier.idxmin()]]
    lowest = family.error.min()
    close = family[family.error <= lowest + np.sqrt(lowest * (1 - lowest) / samples)]
    return close.sort_values(["penalty", "brier"], ascending=[False, True]).iloc[0]


def folds(y: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's training and held-out rows. They are stratified, and equal so as to stack."""
    count = min(FOLDS, len(y))
    rows = np.random.default_rng(seed).permutation(len(y))[
        : min(len(y), MOST_ROWS) // count * count
    ]
    parts = rows[np.argsort(y[rows], kind="stable")].reshape(-1, count).T
    held_out = parts[: -(-ENOUGH // parts.shape[1])]
    return np.array([np.delete(parts, k, axis=0).ravel() for k in range(len(held_out))]), held_out


def search(
    model: BPClassifier,
    family: Family,
    X: np.ndarray,
    y: np.ndarray,
    kept: np.ndarray,
    held_out: np.ndarray,
) -> pd.DataFrame:
    """Each candidate's error and Brier score on the held-out folds."""
    table = np.eye(y.max() + 1, dtype=np.float32)
    scaled = {}
    for scaling in family.scalings:
        for k, rows in enumerate(kept):
            fitted = scaler(scaling).fit(X[rows], y[rows])
            scaled[scaling, k] = [fitted.transform(X[r]).astype("f4") for r in (rows, held_out[k])]
    values = {"scaling": family.scalings, "penalty": family.penalties, "fold": range(len(kept))}
    grid = pd.DataFrame(product(*values.values()), columns=list(values))
    training = replace(model.config(), epochs=max(family.lengths))
    load = Load(kept.shape[1], X.shape[1], int(np.sum(model.hidden)) + len(table), training.epochs)
    pieces = [grid.iloc[rows] for rows in load.pieces(len(grid), True)]

    def inputs(piece: pd.DataFrame, part: int) -> np.ndarray:
        return np.stack([scaled[key][part] for key in zip(piece.scaling, piece.fold, strict=True)])

    sizes = X.shape[1], model.hidden, len(table)
    net = bp.Network.random(*sizes, model.random_state, model.activation, model.output)

    def job(piece: pd.DataFrame) -> Job:
        config = replace(training, weight_decay=piece.penalty.to_numpy() / kept.shape[1])
        w, seeds = np.tile(net.vector(), (len(piece), 1)), [0] * len(piece)
        samples = Samples(inputs(piece, 0), y[kept[piece.fold]])
        held = Samples(inputs(piece, 1), y[held_out[piece.fold]])
        return Job(
            bp.train, net, w, config, seeds, table, samples, [held], error_and_brier, family.lengths
        )

    scores = []
    found = train_all(map(job, pieces), [(load, len(piece)) for piece in pieces])
    for piece, results in zip(pieces, found, strict=True):
        for snapshot, epochs in enumerate(family.lengths):
            error, brier = np.array([result.scores[snapshot, 0] for result in results]).T
            scores.append(piece.assign(epochs=epochs, error=error, brier=brier))
    by_candidate = pd.concat(scores).sort_index().groupby(["scaling", "penalty", "epochs"])
    return by_candidate[["error", "brier"]].mean().reset_index().assign(activation=model.activation)
