"""The claims of Tang and Tang (2011) and one of the assignment's, a comparison each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from bp_lab.experiments import stats
from bp_lab.experiments.stats import Estimate
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms, families, twin
from bp_lab.findings.finding import Finding, change, series, tell
from bp_lab.findings.momentum import control
from bp_lab.language import _

FAR_FASTER = 2  # times
BEST_SIZE = 30  # hidden units, says the paper


class Claim(NamedTuple):
    text: str
    evidence: str
    found: Estimate | None  # the claim puts it above its null value; None: not measured
    one_split: bool = False  # a test accuracy, of runs that differ only in their weights


def to_goal(arm: Arm) -> pd.Series:
    """A run that never converges is infinite, and no measurement."""
    return arm.runs.epochs.astype(float).where(arm.runs.stopped == "goal", np.inf)


def solved(arm: Arm) -> pd.Series:
    return np.isfinite(to_goal(arm))


def slower(a: Arm, b: Arm, times: float = 1) -> Claim:
    """That a needs more than so many times b's epochs."""
    text = _("Slower with {} than with {}").format(a.beside(b), b.beside(a))
    if not (solved(a).all() or solved(b).all()):
        return Claim(text, "–", None)
    first, second = (np.minimum(to_goal(arm), arm["epochs"]) for arm in (a, b))
    found = stats.ratio(first, times * second)
    medians = (f"{to_goal(arm).median():,.0f}".replace("inf", "∞") for arm in (a, b))
    bound = int(solved(b).all()) - int(solved(a).all())
    return Claim(text, _("{} against {} epochs").format(*medians), replace(found, bound=bound))


def better(a: Arm, b: Arm) -> Claim:
    text = _("More accurate with {} than with {}").format(a.beside(b), b.beside(a))
    evidence = _("{:.2f}% against {:.2f}%").format(100 - a.test, 100 - b.test)
    found = stats.compare(b.runs.test_error, a.runs.test_error)
    return Claim(text, evidence, found, one_split=bool(rules.no_verdict(a, b)))


def peak(study: Study) -> Finding:
    """Which arm has the highest test accuracy, and which the lowest."""
    every = arms(study)
    errors = {arm.among(every): arm.test for arm in every}
    best, worst = rules.lowest(errors), rules.lowest({k: -v for k, v in errors.items()})
    facts = {"best": _(" or ").join(best), "worst": _(" or ").join(worst), "differ": best != worst}
    *_others, (words, last) = errors.items()
    inside = {words, next(iter(errors))}.isdisjoint(best)
    facts |= {"fell": inside and words not in worst, "words": words}
    told = tell(
        "peak", **facts, last=100 - last, high=100 - errors[best[0]], low=100 - errors[worst[0]]
    )
    return rules.opening(study) + told


def dynamic(study: Study) -> Finding:
    """What each change does alone to the first arm's epochs to the threshold."""
    static, *others = every = arms(study)
    alone = {min(own): arm for arm in others if len(own := static.differences(arm)) == 1}
    told, before = [], to_goal(static).median()
    for arm in every:
        after, lost = to_goal(arm).median(), (arm.runs.stopped == "diverged").sum()
        facts = {"before": before, "after": after, "changed": change(before, after, ".0f")}
        facts |= {"alone": arm in alone.values(), "timed": max(before, after) < np.inf}
        facts["decisive"] = False
        if arm is alone.get("hidden_rate") and "schedule" in alone and after < before:
            gap = slower(alone["schedule"], arm, FAR_FASTER).found
            facts["decisive"] = gap and gap.sign > 0
        told += arm.tell("dynamic", **facts, words=arm.among(every), lost=lost)
    return told


def xor(study: Study) -> Finding:
    """How often each arm solves XOR."""
    every = arms(study)
    counts = (_("{} runs with {}").format(solved(arm).sum(), arm.among(every)) for arm in every)
    one_layer = every[0]["size"].count("-") == 2 and any(solved(arm).any() for arm in every)
    return every[0].tell("xor", counts=series(counts, "，"), solved=one_layer)


def paper_claims(thresholds: Study, units: Study, rates: Study, sizes: Study) -> Iterator[Claim]:
    lowest, *higher = families(thresholds, "goal")[0]
    for high in higher[-1:]:
        yield slower(lowest, high)
    for high in dict.fromkeys(higher[-1:] + higher[:1]):
        yield better(lowest, high)
    for tanh in [arm for arm in arms(units) if arm["activation"] == "tanh"][:1]:
        if sigmoid := twin(tanh, arms(units), activation="sigmoid"):
            yield better(sigmoid, tanh)
    first = {arm["schedule"]: arm for arm in reversed(arms(rates))}
    if (static := first.get("constant")) and (free := first.get("dynamic")):
        yield slower(static, free, FAR_FASTER)._replace(
            text=_("Far slower without {}").format(free.beside(static))
        )
        alone = twin(static, arms(rates), schedule="dynamic")
        if alone and alone.differences(free):
            text = _("Far slower without the schedule alone")
            yield slower(static, alone, FAR_FASTER)._replace(text=text)
        yield better(free, static)._replace(text=_("More accurate with the paper's dynamic rule"))
    family = families(sizes, "hidden")[0]
    for middle in (arm for arm in family if arm["hidden"] == BEST_SIZE):
        if middle is not family[0]:
            yield better(middle, family[0])
        if middle is not family[-1]:
            yield from (better(middle, family[-1]), slower(family[-1], middle))


def xor_claims(study: Study) -> Iterator[Claim]:
    every = arms(study)
    count = ((study.runs.stopped == "goal") & (study.runs.train_error == 0)).sum()
    refuted = Estimate(-1, -1, -1, p=float(not count))  # one run is enough
    evidence = _("{} of {} runs solved XOR").format(count, len(study.runs))
    yield Claim(_("Only separable problems are solved"), evidence, refuted)
    for heavy in [arm for arm in every if arm["momentum"]][:1]:
        if matched := control(heavy, every):
            evidence = _("{} against {} runs").format(solved(heavy).sum(), solved(matched).sum())
            gap = stats.compare(solved(heavy), solved(matched))
            yield Claim(_("Momentum solves XOR more often than the matched rate"), evidence, gap)


def claims(
    thresholds: Study, activations: Study, rates: Study, sizes: Study, xor: Study
) -> tuple[pd.DataFrame, Finding]:
    """The table of claims. A claim whose comparison is not among the studies is left out."""
    found = [*paper_claims(thresholds, activations, rates, sizes), *xor_claims(xor)]
    corrected = iter(stats.holm([claim.found for claim in found if claim.found]))
    sides = [next(corrected).sign if claim.found else None for claim in found]
    words = {1: _("supported"), 0: _("not clear"), -1: _("contradicted"), None: _("not measured")}
    rows = [
        (claim.text, claim.evidence, words[side] + "†" * claim.one_split)
        for claim, side in zip(found, sides, strict=True)
    ]
    table = pd.DataFrame(rows, columns=[_("Claim"), _("Evidence"), _("Verdict")])
    facts = {"count": len(found), "yes": sides.count(1), "no": sides.count(-1)}
    facts["open"] = len(found) - facts["yes"] - facts["no"]
    return table, tell("claims", **facts, narrow=any(claim.one_split for claim in found))
