"""What a sentence may claim. docs/findings.md gives the reasons."""

import numpy as np

from bp_lab.data.splitting import Split
from bp_lab.experiments.study import Study
from bp_lab.findings.arms import Arm, arms
from bp_lab.findings.finding import Finding, phrase, series, tell
from bp_lab.language import _

ENOUGH_SPLITS = 30  # for a claim about test error in general
FEW = 2  # samples; a difference of no more than this shows no cause
ALIKE = 1.1  # medians within this factor are as good as equal
QUOTED = "abstract conclusion"


def caveats(study: Study, finding: Finding, *told: str) -> Finding:
    """Adds, wherever the finding is quoted, how its settings depart from the baseline's."""
    shared = {k: v for k, v in study.settings.items() if not isinstance(v, list)}
    own = series(
        phrase(name, shared[name])
        for name, usual in study.baseline.items()
        if shared.get(name, usual) != usual and name not in (*study.varied, "hidden_rate", *told)
    )
    quoted = [place for place in QUOTED.split() if any(place in s.places for s in finding)]
    patched = list(study.patched)
    lost = (study.runs.stopped == "diverged").sum()
    return finding + tell("caveats", " ".join(quoted), own=own, lost=lost, patched=patched)


def few(samples: np.ndarray) -> float:
    """That many of these samples in points of error, and at most 5 in a tiny set."""
    return min(100 * FEW / len(samples), 5) + 1e-9


def guess(split: Split, y: np.ndarray) -> float:
    """The error on these samples of always answering with the commonest training class."""
    return 100 * float(np.mean(y != np.bincount(split.y_train).argmax()))


def beats_guessing(study: Study, error: float) -> bool:
    bar = guess(study.split, study.split.y_test)
    return error < bar - max(few(study.split.test), bar / 10)


def guessing(
    study: Study, error: float, where: str = "", own: str = "", several: int = 0
) -> Finding:
    """Says that a classifier does not beat the commonest class. That comes before all else."""
    bar = guess(study.split, study.split.y_test)
    if beats_guessing(study, error):
        return []
    return tell("guessing", where, bar=bar, own=own, several=several)


def opening(study: Study) -> Finding:
    """What must be said before any comparison of a study's arms."""
    every = arms(study)
    several = sum(not beats_guessing(study, arm.test) for arm in every)
    worst = max(every, key=lambda arm: arm.test)
    own = worst.beside(*every) if several == 1 else ""
    return guessing(study, worst.test, own=own, several=several * (several > 1))


def lead(arm: Arm, others: list[Arm], along: str, where: str = "") -> Finding:
    """Begins the paragraph of one family of arms, and tells it from the others."""
    return tell("family", where, shared=arm.beside(*others, ignoring=along))


def sooner(a: Arm, b: Arm) -> bool:
    """Whether a's median run is on target clearly before b's."""
    return a.median * ALIKE < b.median


def repeated(study: Study) -> str:
    rows = study.data.train_rows
    told = _("The test file repeats the training file, so new splits show nothing.")
    return told if rows and study.data.features.duplicated()[rows:].all() else ""


def no_verdict(*compared: Arm) -> str:
    """Why these arms' test errors cannot be ranked in general, or nothing if they can."""
    one = _("One split cannot show which is the better classifier in general.")
    shared = compared[0].count if len({arm["seed"] for arm in compared}) == 1 else 0
    resplit = all(arm["resplit"] for arm in compared)
    return repeated(compared[0].study) or (too_few_splits(shared) if resplit else one)


def too_few_splits(count: int) -> str:
    told = _("To rank test errors would take {least} shared splits.").format(least=ENOUGH_SPLITS)
    return told if count < ENOUGH_SPLITS else ""


def lowest(values: dict, decimals: int = 2) -> list:
    """Every key that has the lowest value as it is printed, so that no tie in a table is missed."""
    printed = {key: float(f"{round(value, 9):.{decimals}f}") for key, value in values.items()}
    return [key for key, value in printed.items() if value == min(printed.values())]


def unequal(study: Study) -> Finding:
    counts = np.bincount(study.data.y)
    return tell("unequal", uneven=counts.max() >= 2 * counts.min())
