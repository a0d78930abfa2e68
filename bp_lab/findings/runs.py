"""One run in detail, and independent runs."""

import numpy as np

from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms, rises
from bp_lab.findings.finding import Finding, phrase, series, span, tell
from bp_lab.language import _

PLAIN = {"optimizer": "sgd", "batch_size": 0, "schedule": "constant", "weight_decay": 0}
PLAIN |= {"init": "uniform"}


def introduction(arm: Arm) -> Finding:
    split, usual = arm.study.split, arm.study.baseline
    extras = series(phrase(key, arm[key]) for key in PLAIN if arm[key] == usual[key] != PLAIN[key])
    return arm.tell("introduction", sizes=(len(split.train), len(split.test)), extras=extras)


def curve(study: Study) -> Finding:
    """The learning curve of the study's first run."""
    run, loss = study.runs.iloc[0], study.results[0].loss.astype(float)
    half = np.argmax(loss <= (loss[0] + loss[-1]) / 2)
    facts = {"target": study.target, "start": loss[0], "end": loss[-1], "half": half}
    facts["first"], facts["last"] = 100 * study.results[0].accuracy[[0, -1]]
    facts["steady"] = loss[-1] < loss[0] and not rises(loss).any()
    is_falling = loss[-1] < 0.99 * loss[int(0.9 * run.epochs)] and run.stopped == "epochs"
    facts["unfinished"] = is_falling and run.train_error > 0
    facts["early"] = half < run.epochs / 5 and loss[-1] < loss[0] / 2
    told = tell("curve", "", run.to_dict(), **facts)
    return rules.caveats(study, introduction(arms(study)[0]) + told)


def rounding(study: Study, in_sweeps: Study) -> Finding:
    """Whether one call of bp.train ends as the same run does in a sweep, which rounds otherwise."""
    here, there = study.runs.iloc[0], in_sweeps.runs.iloc[0]
    same_start = np.isclose(study.results[0].loss[0], in_sweeps.results[0].loss[0], rtol=1e-4)
    same_run = same_start and not arms(study)[0].differences(arms(in_sweeps)[0])
    errors = ["train_error", "test_error"]
    ends_apart = not np.allclose(here[errors].tolist(), there[errors].tolist(), atol=0.005)
    return tell("rounding", chaotic=same_run and ends_apart, here=here, there=there)


def mistakes(study: Study, predicted: np.ndarray) -> Finding:
    """Which test samples the study's first network gets wrong."""
    y, names = study.split.y_test, study.data.classes
    wrong = predicted != y
    involved = [names[k] for k in np.union1d(y[wrong], predicted[wrong])]
    recall = {names[k]: 100 * np.mean(~wrong[y == k]) for k in np.unique(y)}
    worst = rules.lowest(recall, 1)
    facts = {"wrong": wrong.sum(), "count": len(y), "error": 100 * wrong.mean()}
    facts["pair"] = len(involved) == 2 < len(names) and involved
    facts["worst"], facts["recall"] = len(worst) < len(recall) and worst, recall[worst[0]]
    return rules.guessing(study, facts["error"]) + tell("mistakes", **facts) + rules.unequal(study)


def spread(study: Study, *others: Study) -> Finding:
    """The mean and SD of independent runs. The main result is the first on the fixed split."""
    main, *rest = sorted(arms(study), key=lambda arm: bool(arm["resplit"]))
    compared = [arm for arm in sum(map(arms, others), rest) if arm.beside(main)]
    fresh = [arm.runs.test_error.std() for arm in rest if arm.differences(main) == {"resplit"}]
    errors = main.runs.test_error
    told = main.tell(
        "spread",
        split=phrase("resplit", bool(main["resplit"])),
        own=main.beside(*rest, ignoring="resplit"),
        varied=errors.nunique() > 1,
        all=span(errors),
        repeated=rules.repeated(study),
        others=series([_("{}% with {}").format(a.tests, a.beside(main)) for a in compared], "，"),
        wider=main.count >= 5 and max(fresh, default=0) > 1.25 * errors.std() + 1e-9,
    )
    poor = rules.guessing(study, main.test, where=rules.QUOTED)
    return rules.caveats(study, introduction(main) + poor + told, "resplit")
