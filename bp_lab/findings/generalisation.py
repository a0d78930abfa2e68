"""Test error over many splits: comparing methods, stopping early, and weight decay."""

from typing import Any

import numpy as np
import pandas as pd

from bp_lab.experiments import stats
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import arms, families
from bp_lab.findings.finding import Finding, change, tell
from bp_lab.language import _


def ranking(study: Study, first: Any, others: dict[Any, Any]) -> list[list]:
    """Those whose paired test errors are clearly lower than the first's, unclear, and higher."""
    gaps = stats.holm([stats.compare(errors, first) for errors in others.values()])
    sides = {
        key: gap.sign
        for key, gap in zip(others, gaps, strict=True)
        if all(rules.beats_guessing(study, np.mean(errors)) for errors in (first, others[key]))
    }
    return [[key for key in sides if sides[key] == sign] for sign in (-1, 0, 1)]


def variants(study: Study) -> Finding:
    """Several methods on the same splits, each against the first."""
    first, *others = every = arms(study)
    unjudged = rules.no_verdict(*every)
    judged = others and not unjudged and rules.beats_guessing(study, first.test)
    errors = {arm: arm.runs.test_error for arm in others if judged}
    lower, _unclear, higher = ranking(study, first.runs.test_error, errors)
    told = rules.opening(study) + tell("variants", unjudged=unjudged, judged=judged, lower=lower)
    for arm in lower + higher:
        facts = {"words": arm.beside(first), "changed": change(first.test, arm.test)}
        undertrained = arm in higher and arm.train - first.train > (arm.test - first.test) / 2
        told += arm.tell("variant", **facts, first=first, undertrained=undertrained)
    best = min(every, key=lambda arm: arm.median)
    told += best.tell("quickest", words=best.beside(first), quickest=rules.sooner(best, first))
    return rules.caveats(study, told)


def contest(study: Study, errors: pd.DataFrame) -> Finding:
    """Test errors with a row a random split and a column a method; the first is the tuned one."""
    errors = errors.rename(columns=lambda name: _(str(name)))
    (first, *others), means = errors.columns, errors.mean()
    named = {_("the {} ({:.2f}%)").format(name, means[name]): errors[name] for name in others}
    facts = {"splits": len(errors), "first": first, "error": means[first]}
    facts["poor"] = [name for name in errors if not rules.beats_guessing(study, means[name])]
    facts["lower"], facts["unclear"], facts["higher"] = ranking(study, errors[first], named)
    told = tell("contest", **facts, unjudged=rules.too_few_splits(len(errors)))
    one_methods = study.baseline.keys() - {"data"}
    return rules.caveats(study, told, *one_methods) + rules.unequal(study)


def stopping(study: Study) -> Finding:
    """Stopping at the lowest validation loss, against training to the end."""
    history, every = study.history, arms(study)
    if "validation_loss" not in history:
        return tell("no_validation")
    row = history.index // len(study.watched)
    best = history.loc[history.groupby(row).validation_loss.idxmin()].reset_index(drop=True)
    stops = {arm: best.iloc[arm.rows] for arm in every}
    gaps = stats.holm([stats.compare(arm.runs.test_error, stops[arm].test_error) for arm in every])
    told, unjudged = rules.opening(study), rules.no_verdict(*every)
    for (arm, stop), gap in zip(stops.items(), gaps, strict=True):
        test, train = stop.test_error.mean(), stop.train_error.mean()
        judged = not unjudged and rules.beats_guessing(study, min(arm.test, test))
        overfits = train - arm.train > rules.few(study.split.train)
        overfits &= arm.test - test > rules.few(study.split.test)
        facts = {"words": arm.among(every), "changed": change(arm.test, test), "early": test}
        facts |= {"judged": judged, "unclear": judged and not gap.sign, "overfits": overfits}
        told += arm.tell("stopping", **facts)
    return rules.caveats(study, told + tell("no_verdict", unjudged=unjudged))


def decay(study: Study) -> Finding:
    """Errors against the weight decay."""
    told = []
    for family in families(study, "weight_decay"):
        weakest, strongest = family[0], family[-1]
        tests = {arm["weight_decay"]: arm.test for arm in family}
        best, error = rules.lowest(tests), min(tests.values())
        underfits = strongest.train - weakest.train > rules.few(study.split.train)
        underfits &= strongest.test - weakest.test > rules.few(study.split.test)
        told += rules.lead(weakest, arms(study), "weight_decay") + rules.guessing(study, error)
        told += strongest.tell("decay", best=best, error=error, underfits=underfits)
    return rules.caveats(study, told)


def luck(chosen: list[float], other: list[float]) -> Finding:
    """A winner's error on the samples that chose it, and on others; a pair for each split."""
    clear = len(chosen) >= rules.ENOUGH_SPLITS and stats.compare(other, chosen).sign > 0
    return tell("luck", chosen=np.mean(chosen), other=np.mean(other), clear=clear)
