"""The network as a scikit-learn estimator, and choosing its settings by cross-validation."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_X_y
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bp_lab.data.coding import codes, lowest, shares
from bp_lab.data.scaling import scaler
from bp_lab.errors import LabError
from bp_lab.experiments.cases import settled
from bp_lab.experiments.jobs import Job, Run, Samples, alone, error_and_brier, network
from bp_lab.experiments.planning import Group, Load
from bp_lab.experiments.recipes import recipe, run_settings
from bp_lab.experiments.running import train_all
from bp_lab.language import _

SCALINGS = "whiten", "zscore"
PENALTIES = 3, 1, 0.2  # weight decay times the number of samples
LENGTHS = 50, 100, 200
FEWEST_UNITS, MOST_UNITS = 48, 128
FOLDS = 5
ENOUGH = 350  # held-out rows; once the folds tried hold this many, the others are skipped
MOST_ROWS = 2000  # the search uses a sample of larger data; the final fit uses all of it


def require_numbers(X: Any) -> None:
    columns = X.items() if isinstance(X, pd.DataFrame) else ()
    text = [name for name, values in columns if pd.api.types.infer_dtype(values) == "string"]
    if text:
        told = _('X has text in the column "{}". Encode it: lab.preprocessor().fit_transform(X).')
        raise LabError(told.format(text[0]))


def number_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, and each sample's position among them."""
    check_classification_targets(y)
    classes, positions = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise LabError("y has only one class; there must be at least two.")
    return classes, positions


@dataclass(eq=False, repr=False)
class BPClassifier(ClassifierMixin, BaseEstimator):
    """A network behind a scaler. The settings are those of `bp.Config`.

    After `fit` it has `network_`, `loss_curve_` and `accuracy_curve_`; entry e of a curve is the
    value after e epochs.
    """

    hidden: int | tuple[int, ...] = 10
    _: KW_ONLY
    rate: float = 0.5
    momentum: float = 0.9
    epochs: int = 300
    activation: str = "sigmoid"
    output: str | None = None
    init: str | Callable = "uniform"
    optimizer: str | Callable = "sgd"
    loss: str = "squared"
    batch_size: int | None = None
    schedule: str | Callable = "constant"
    weight_decay: float = 0.0
    scaling: str = "zscore"
    random_state: Any = 0

    def case(self) -> dict[str, Any]:
        return settled({k: v for k, v in self.get_params().items() if k != "random_state"})

    def fit(self, X: Any, y: Any) -> Self:
        require_numbers(X)
        X, y = validate_data(self, X, y, dtype=(np.float64, np.float32))
        self.classes_, y = number_classes(y)
        case = self.case()
        self.scaler_, self.low_ = scaler(self.scaling).fit(X, y), lowest(case["output"])
        weights, shuffle = check_random_state(self.random_state).randint(2**31 - 1, size=2)
        run = Run(weights, shuffle, run_settings(case))
        table = codes("one_hot", len(self.classes_), case["output"])
        samples = Samples(self.scaler_.transform(X)[np.newaxis], y[np.newaxis])
        job = Job(recipe(case), [run], table, samples)
        result = alone(job, 0)

        self.network_ = network(result.layers, job.recipe.kinds)
        self.loss_curve_, self.accuracy_curve_ = result.loss, result.accuracy
        self.n_iter_, self.stopped_ = len(result.loss) - 1, result.stopped
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The outputs, scaled to sum to 1."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        outputs = self.network_.outputs(self.scaler_.transform(X))
        return shares(outputs, self.low_)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def tune(X: Any, y: Any, random_state: int = 0) -> BPClassifier:
    """A fitted BPClassifier whose settings are chosen on X and y alone.

    Of the candidates within one standard error of the lowest cross-validated error, this takes the
    one with the strongest decay, and then the best Brier score. `cv_results_` has them all.
    """
    require_numbers(X)
    numbers, labels = check_X_y(X, y, dtype=np.float64, ensure_min_samples=4)
    classes, labels = number_classes(labels)
    model = BPClassifier(
        int(np.clip(3 * np.sqrt(numbers.shape[1] * len(classes)), FEWEST_UNITS, MOST_UNITS)),
        activation="relu",
        output="softmax",
        loss="cross_entropy",
        optimizer="adam",
        rate=0.02,
        random_state=random_state,
    )
    kept, held_out = folds(labels, random_state)
    results = search(model, numbers, labels, kept, held_out)
    best = choose(results, held_out.size)
    decay = float(best.penalty) / len(labels)
    model.set_params(scaling=best.scaling, weight_decay=decay, epochs=int(best.epochs)).fit(X, y)
    model.cv_results_ = results
    return model


def choose(results: pd.DataFrame, samples: int) -> pd.Series:
    lowest = results.error.min()
    close = results[results.error <= lowest + np.sqrt(lowest * (1 - lowest) / samples)]
    return close.sort_values(["penalty", "brier"], ascending=[False, True]).iloc[0]


def folds(y: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's training and held-out rows. They are stratified, and equal so as to stack."""
    count = min(FOLDS, len(y))
    used = min(len(y), MOST_ROWS) // count * count
    rows = np.random.default_rng(seed).permutation(len(y))[:used]
    parts = rows[np.argsort(y[rows], kind="stable")].reshape(-1, count).T
    held_out = parts[: -(-ENOUGH // parts.shape[1])]
    return np.array([np.delete(parts, k, axis=0).ravel() for k in range(len(held_out))]), held_out


def search(
    model: BPClassifier, X: np.ndarray, y: np.ndarray, kept: np.ndarray, held_out: np.ndarray
) -> pd.DataFrame:
    """Each candidate's error and Brier score on the held-out folds."""
    table, count = np.eye(y.max() + 1, dtype=np.float32), len(kept)
    scaled = {}
    for scaling, k in product(SCALINGS, range(count)):
        fitted = scaler(scaling).fit(X[kept[k]], y[kept[k]])
        scaled[scaling, k] = fitted.transform(X[np.r_[kept[k], held_out[k]]]).astype(np.float32)
    grid, size = list(product(SCALINGS, PENALTIES, range(count))), kept.shape[1]
    case = model.case() | {"epochs": max(LENGTHS)}
    shared = recipe(case)

    def job(rows: np.ndarray) -> Job:
        scalings, penalties, ks = map(list, zip(*(grid[row] for row in rows), strict=True))
        inputs = np.stack([scaled[key] for key in zip(scalings, ks, strict=True)])
        settings = [run_settings(case | {"weight_decay": penalty / size}) for penalty in penalties]
        return Job(
            recipe=shared,
            runs=[Run(model.random_state, shuffle=0, settings=own) for own in settings],
            table=table,
            samples=Samples(inputs[:, :size], y[kept[ks]]),
            held_out=[Samples(inputs[:, size:], y[held_out[ks]])],
            score=error_and_brier,
            snapshots=LENGTHS,
        )

    units = case["hidden"] + len(table)
    load = Load(size, X.shape[1], units, max(LENGTHS), has_own_data=True)
    (results,) = train_all([Group(shared, load, len(grid), job)])
    scores = np.array([result.scores[:-1, 0] for result in results])
    error, brier = scores.reshape(-1, count, len(LENGTHS), 2).mean(axis=1).reshape(-1, 2).T
    candidates = product(SCALINGS, PENALTIES, LENGTHS)
    listed = pd.DataFrame(candidates, columns=["scaling", "penalty", "epochs"])
    return listed.assign(error=error, brier=brier)
