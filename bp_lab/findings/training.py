"""Other ways to train: an adaptive rate, smaller batches, and the worked answer's recipes."""

import numpy as np

from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import arms, twin
from bp_lab.findings.finding import Finding, change, phrase, tell


def schedules(study: Study) -> Finding:
    """A schedule against a constant rate, from the starting rate at which it matters most."""
    every = arms(study)
    changing = sorted((a for a in every if a["schedule"] != "constant"), key=lambda a: a["rate"])
    found = [(fixed, arm) for arm in changing if (fixed := twin(arm, every, schedule="constant"))]
    if not found:
        return tell("no_schedule")
    fixed, free = max(found, key=lambda pair: abs(pair[0].train - pair[1].train))
    peak = float(np.median([study.results[row].rate.max() for row in free.rows]))
    told = free.tell(
        "schedules",
        fixed=fixed,
        heavy=phrase("momentum", free["momentum"]),
        rule=phrase("schedule", free["schedule"]),
        fitted=change(fixed.train, free.train),
        tested=change(fixed.test, free.test),
        rescued=fixed.train - free.train > rules.few(study.split.train) and free.test < fixed.test,
        peak=peak,
        huge=peak >= max(1e4, 10 * free["rate"]),
        all_fitted=free["schedule"] == "adaptive" and free.train == 0,
    )
    return rules.caveats(study, rules.opening(study) + told)


def batches(study: Study) -> Finding:
    """The largest batch against the smallest, by epochs and by updates."""
    samples, told = len(study.split.train), rules.opening(study)
    updates = {arm: -(-samples // (arm["batch_size"] or samples)) for arm in arms(study)}
    whole, small = min(updates, key=updates.__getitem__), max(updates, key=updates.__getitem__)
    for arm in dict.fromkeys([small, whole]):
        words = phrase("batch_size", arm["batch_size"] * (updates[arm] > 1))
        told += arm.tell("batch", words=words, steps=np.round(arm.median) * updates[arm])
    alike = whole.differences(small) <= {"batch_size", "epochs"} and whole.timed
    lead = whole.median / max(small.median, 1) if alike else 0
    more_steps = lead > rules.ALIKE and lead * updates[whole] / updates[small] < np.sqrt(lead)
    return rules.caveats(study, told + tell("batches", more_steps=more_steps))


def single_runs(study: Study, published: dict[str, float]) -> Finding:
    """How far single runs scatter around published accuracies, which are given by method."""
    told = []
    for method, accuracy in published.items():
        own = [arm for arm in arms(study) if arm.runs.iloc[0].get("method") == method]
        for arm in sorted(own, key=lambda arm: abs(100 - arm.test - accuracy))[:1]:
            words, ends = phrase("momentum", arm["momentum"]), 100 - arm.runs.test_error
            told += arm.tell(
                "single_runs", words=words, accuracy=accuracy, ends=(min(ends), max(ends))
            )
    return rules.caveats(study, told)


def binary(study: Study, auc: float) -> Finding:
    """The first run of a study of two classes, with the area under its ROC curve."""
    run, loss, tiny = study.runs.iloc[0], study.results[0].loss, study.cases.init[0] == "normal"
    flat = int(np.argmax(np.append(abs(loss - loss[0]) > 0.05 * loss[0], True))) - 1
    told = tell("binary", "", run.to_dict(), auc=auc, flat=flat, late=flat >= 50, tiny=tiny)
    return rules.guessing(study, run.test_error) + told
