"""lab.tune beside scikit-learn's default MLP and LDA, on the same stratified halves."""

import warnings

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bp_lab as lab

SPLITS = 100


def errors(X, y):
    splitter = StratifiedShuffleSplit(SPLITS, test_size=0.5, random_state=0)
    for seed, (train, test) in enumerate(splitter.split(X, y)):
        mlp = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
        with warnings.catch_warnings(action="ignore"):
            peers = [peer.fit(X[train], y[train]) for peer in (mlp, LinearDiscriminantAnalysis())]
        models = [lab.tune(X[train], y[train], random_state=seed), *peers]
        yield [100 - 100 * model.score(X[test], y[test]) for model in models]


def rows():
    yield ["Data", "`lab.tune`", "MLP", "LDA", "Tuned − MLP [95% interval]", "Target"]
    for name in "iris", "wine", "breast_cancer", "digits":
        data = lab.load(name)
        tuned, mlp, lda = np.array(list(errors(data.features.to_numpy(), data.y))).T
        bound = 0.75 * mlp.mean() if name == "iris" else mlp.mean() + 0.5
        verdict = f"at most {bound:.2f}, {'met' if tuned.mean() <= bound else 'missed'}"
        means = [f"{values.mean():.2f}" for values in (tuned, mlp, lda)]
        yield [name, *means, lab.compare(tuned, mlp).short, verdict]
