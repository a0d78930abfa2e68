"""What lies behind the curves: the class that lags, the samples that stay wrong, a linear rival."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bp_lab.data.coding import codes, predict
from bp_lab.experiments import stats
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import arms, mean_sd
from bp_lab.findings.finding import Finding, phrase, tell
from bp_lab.language import _
from bp_lab.language.prose import listed

LAG = 30  # points of accuracy, by which one class must trail all the others
HARDER = 10  # points, by which a flat boundary must do worse on that class
MOST_NAMED = 6  # samples


def classes(by_class: pd.DataFrame, flat: pd.Series) -> Finding:
    """Whether one class is learnt last.

    `by_class` has the training accuracy, with a row an epoch and a column a class. `flat` has, for
    each class, the accuracy of one flat boundary between it and all the others.
    """
    if by_class.shape[1] < 3:  # two classes share their one boundary
        return []
    last = by_class.mean().idxmin()
    own, others = by_class[last], by_class.drop(columns=last).min(axis=1)
    epoch = (others - own).idxmax()
    lag = others[epoch] - own[epoch]
    if lag < LAG:
        return []

    flat_for_others = flat.drop(last).min()
    return tell(
        "classes",
        last=last,
        epoch=epoch,
        own=own[epoch],
        others=np.floor(others[epoch]),
        final=own.iloc[-1],
        recovered=own.iloc[-1] - own[epoch] >= LAG,
        flat=flat[last],
        flat_for_others=np.floor(flat_for_others),
        harder=flat_for_others - flat[last] >= HARDER,
    )


def hard_samples(study: Study, linear_answers: np.ndarray) -> Finding:
    """The test samples that the first method's runs get wrong, beside a linear classifier's."""
    arm, split = arms(study)[0], study.split
    if arm["resplit"] or arm["folds"] or not rules.beats_guessing(study, arm.test):
        return []

    table = codes(arm["code"], len(study.data.classes), arm["output"])
    answers = [predict(study.networks[row], split.X_test, table) for row in arm.rows]
    wrong = np.array(answers) != split.y_test
    always, ever = wrong.all(axis=0), wrong.any(axis=0)
    linear = linear_answers != split.y_test

    def numbers(samples: np.ndarray) -> str:
        """Empty if there are none, or too many to name."""
        if not 0 < samples.sum() <= MOST_NAMED:
            return ""
        words = _("sample {}") if samples.sum() == 1 else _("samples {}")
        return words.format(listed(split.test[samples] + 1))

    return tell(
        "hard_samples",
        ever=ever.sum(),
        always=always.sum(),
        which=numbers(always),
        linear=linear.sum(),
        linear_which=numbers(linear),
        shared=(always & linear).sum(),
        all_shared=always.any() and linear[always].all(),
    )


def linear(study: Study, errors: Sequence[float]) -> Finding:
    """A linear classifier's test errors, one for each of the study's splits, against the network.

    The network is the first method that has momentum, or else the first.
    """
    every = arms(study)
    arm = next((arm for arm in every if arm["momentum"]), every[0])
    if rules.repeated(study):
        return []

    error = float(np.mean(errors))
    can_judge = not rules.no_verdict(arm) and rules.beats_guessing(study, error)
    gap = stats.compare(arm.runs.test_error, errors) if can_judge else None
    return tell(
        "linear",
        errors=mean_sd(pd.Series(errors)),
        error=error,
        words=phrase("momentum", arm["momentum"]),
        gap=gap and str(gap),
        better=gap and gap.sign > 0,
        worse=gap and gap.sign < 0,
    )
