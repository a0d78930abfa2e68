"""A student's own methods, each against the first."""

from bp_lab.experiments import stats
from bp_lab.experiments.stats import Estimate
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms
from bp_lab.findings.finding import Finding, tell
from bp_lab.language import _


def ideas(study: Study) -> Finding:
    """Speed and test error. Each idea is a question of its own, and gets its own interval."""
    first, *others = every = arms(study)
    unjudged = rules.no_verdict(*every)
    gaps = {
        arm: stats.compare(arm.runs.test_error, first.runs.test_error)
        for arm in others
        if not unjudged and rules.beats_guessing(study, min(arm.test, first.test))
    }

    told = rules.opening(study) + first.tell("yardstick", unjudged=unjudged, label=label(first))
    for arm in every:
        told += about(arm, first, gaps.get(arm))

    def with_sign(sign: int) -> list[str]:
        return [f"{label(arm)} ({arm.test:.2f}%)" for arm in gaps if gaps[arm].sign == sign]

    medians = {label(arm): arm.median for arm in every if arm.timed}
    quickest = rules.lowest(medians, decimals=0)
    told += tell(
        "ideas",
        better=with_sign(-1),
        unclear=with_sign(0),
        worse=with_sign(1),
        quickest=len(quickest) < len(every) and quickest,
        median=min(medians.values(), default=0),
    )
    return rules.caveats(study, told, "resplit")


def label(arm: Arm) -> str:
    """The method's name, or else what sets it apart."""
    name = arm.runs.iloc[0].get("method")
    is_enough = name is not None and arm.study.varied == ["method"]
    return _(str(name)) if is_enough else arm.among(arms(arm.study))


def about(arm: Arm, first: Arm, gap: Estimate | None) -> Finding:
    return arm.tell(
        "idea",
        label=label(arm),
        words=arm.beside(first),
        first=label(first),
        judged=gap is not None,
        gap=str(gap),
        better=gap and gap.sign < 0,
        worse=gap and gap.sign > 0,
    )
