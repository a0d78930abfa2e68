"""Momentum: its speed beside a control, its test error, and how it trades against the rate."""

from itertools import pairwise
from typing import Any

import numpy as np

from bp_lab.experiments import stats
from bp_lab.experiments.stats import Estimate
from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms, families, twin
from bp_lab.findings.finding import Finding, change, phrase, series, tell
from bp_lab.findings.rates import good, good_rates, learnt
from bp_lab.language import _


def pairs(every: list[Arm]) -> dict[Arm, Arm]:
    """For each arm with momentum, the arm that differs from it only in having none."""
    heavy = [arm for arm in every if arm["momentum"] and arm["optimizer"] != "adam"]
    return {arm: plain for arm in heavy if (plain := twin(arm, every, momentum=0))}


def control(heavy: Arm, every: list[Arm]) -> Arm | None:
    return twin(heavy, every, momentum=0, rate=heavy["rate"] / (1 - heavy["momentum"]))


def errors(plain: Arm, heavy: Arm) -> dict[str, Any]:
    where = _("Over {} random splits") if heavy["resplit"] else _("On the fixed split")
    changed = change(plain.test, heavy.test)
    return {"where": where.format(heavy.count), "changed": changed, "plain": plain}


def speed_up(fast: Arm, slow: Arm) -> Estimate | None:
    """Run for run. A run that never arrives is no measurement, so all must."""
    if not fast.arrived == slow.arrived == fast.count > 1:
        return None
    return stats.ratio(slow.runs.to_target, fast.runs.to_target)


def is_faster(a: Arm, b: Arm) -> bool:
    ratio = speed_up(a, b)
    return rules.sooner(a, b) and (ratio is None or ratio.sign > 0)


def momentum(study: Study) -> Finding:
    """Speed and error with momentum, against plain descent and against the matched rate."""
    every = arms(study)
    told, found = rules.opening(study), pairs(every)
    for heavy, plain in found.items():
        matched = control(heavy, every)
        is_controlled = matched is not None and matched.timed
        gain, beside_control = speed_up(heavy, plain), matched and speed_up(matched, heavy)
        is_clearly_behind = beside_control and beside_control.sign < 0
        told += rules.lead(heavy, list(found), "momentum", rules.QUOTED)
        told += heavy.tell(
            "momentum",
            **errors(plain, heavy),
            any=plain.arrived + heavy.arrived,
            timed=plain.timed and heavy.timed,
            quickened=change(plain.median, heavy.median, ".0f"),
            faster=is_faster(heavy, plain),
            gain=gain and str(gain),
            matched=matched,
            controlled=is_controlled,
            beside_control=beside_control and str(beside_control),
            ahead=matched and is_faster(heavy, matched),
            as_quick=matched and matched.median <= heavy.median and not is_clearly_behind,
            fitted=f"{plain.train:.2f}" != f"{heavy.train:.2f}",
        )
    return rules.caveats(study, told if found else told + tell("no_pair"), "resplit")


def momenta(study: Study) -> Finding:
    """Speed against the momentum, at one rate."""
    told = []
    for family in families(study, "momentum"):
        medians = {arm["momentum"]: arm.median for arm in family if arm.timed}
        fastest = rules.lowest(medians, 0)
        printed = [round(median) for median in medians.values()]
        falls = len(printed) == len(family) > 2 and all(a > b for a, b in pairwise(printed))
        told += rules.lead(family[0], arms(study), "momentum")
        told += tell(
            "momenta",
            rate=family[0]["rate"],
            none=not medians,
            falls=falls,
            first=family[0],
            last=family[-1],
            fastest=len(fastest) < len(family) and fastest,
            epochs=min(medians.values(), default=0),
            worsens=falls and family[-1].wrong - family[0].wrong >= 1,
            overshoots=medians and family[-1]["momentum"] not in fastest,
        )
    return rules.caveats(study, told)


def momentum_on_splits(study: Study, fixed: Study | None = None) -> Finding:
    """Whether momentum gives the better classifier. `fixed` is the same study on one split."""
    every = arms(study)
    found = pairs(every)
    if not found:
        return tell("no_pair")
    if rules.repeated(study):
        return tell("no_verdict", unjudged=rules.repeated(study))
    gaps = stats.holm([stats.compare(a.runs.test_error, found[a].runs.test_error) for a in found])
    earlier = pairs(arms(fixed)).items() if fixed else ()
    before = {a["momentum"]: round(a.test - b.test, 2) for a, b in earlier if not a["resplit"]}
    told = rules.opening(study)
    for (heavy, plain), gap in zip(found.items(), gaps, strict=True):
        unjudged, matched = rules.no_verdict(plain, heavy), control(heavy, every)
        judged = not unjudged and rules.beats_guessing(study, min(plain.test, heavy.test))
        side, gain = gap.sign * judged, plain.test - heavy.test
        each = heavy.runs.test_error.to_numpy() - plain.runs.test_error.to_numpy()
        facts = errors(plain, heavy) | {"unjudged": unjudged, "judged": judged, "clear": side}
        facts["won"], facts["tied"], facts["lost"] = np.sum([each < 0, each == 0, each > 0], axis=1)
        facts["gap"] = judged and len(found) == 1 and str(gap)  # an interval is not corrected
        facts["opposite"] = side * before.get(heavy["momentum"], 0) < 0
        facts["equalled"] = side < 0 and matched and matched.test - heavy.test < gain / 4
        told += rules.lead(heavy, list(found), "momentum", rules.QUOTED)
        told += heavy.tell("momentum_on_splits", **facts, matched=matched, better=side < 0)
    return rules.caveats(study, told, "resplit")


def rate_and_momentum(study: Study) -> Finding:
    """The range of good rates for each momentum."""
    groups, ranges = sorted(families(study, "rate"), key=lambda family: family[0]["momentum"]), []
    for family in groups:
        words = family[0].beside(*arms(study), ignoring="rate")
        words = words or phrase("momentum", family[0]["momentum"])
        ranges.append(_("{} with {}").format(good_rates(family), words))
    light, heavy = good(groups[0]), good(groups[-1])
    shifted = groups[0][0].differences(groups[-1][0]) == {"momentum"} and learnt(heavy)
    shifted &= all(heavy[end]["rate"] < light[end]["rate"] for end in (0, -1))
    facts = {"learnt": any(map(learnt, groups)), "ranges": series(ranges, "；"), "shifted": shifted}
    longest, limit = (own[-1]["rate"] / (1 - own[-1]["momentum"]) for own in (heavy, light))
    beyond = [a for a in groups[0] if limit < a["rate"] <= 1.001 * longest]  # tried, and not good
    steadier = shifted and beyond and not light[0]["momentum"]
    facts |= {"longest": longest, "limit": limit, "steadier": steadier}
    return rules.caveats(study, tell("rate_and_momentum", **facts))
