"""A student's own methods, each against the first."""

from bp_lab.experiments import stats
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms
from bp_lab.findings.finding import Finding, tell
from bp_lab.language import _


def ideas(study: Study) -> Finding:
    """Speed and test error. Each idea is a question of its own, and gets its own interval."""
    first, *others = every = arms(study)
    unjudged = rules.no_verdict(*every)
    told = rules.opening(study) + first.tell("yardstick")
    for arm in others:
        told += against(arm, first, can_judge=not unjudged)
    return rules.caveats(study, told + tell("no_verdict", unjudged=unjudged), "resplit")


def against(arm: Arm, first: Arm, can_judge: bool) -> Finding:
    judged = can_judge and rules.beats_guessing(arm.study, min(arm.test, first.test))
    gap = stats.compare(arm.runs.test_error, first.runs.test_error) if judged else None
    return arm.tell(
        "idea",
        words=arm.beside(first) or _("the same settings"),
        first=first,
        first_timed=first.timed,
        judged=judged,
        gap=str(gap),
        better=gap and gap.sign < 0,
        worse=gap and gap.sign > 0,
    )
