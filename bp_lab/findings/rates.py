"""The learning rate. A family is the arms that differ in it alone, from the lowest."""

from itertools import groupby, takewhile

import numpy as np

from bp_lab.experiments.study import Study
from bp_lab.findings import rules
from bp_lab.findings.arms import Arm, arms, families, rises
from bp_lab.findings.finding import Finding, series, span, tell
from bp_lab.language import _
from bp_lab.language.prose import typeset

CLOSE = 1  # points; a training error this near the lowest counts as good
STEADY = 0.005  # a loss that rises in a smaller share of the epochs falls steadily
DEAD = 0.01  # an output that never exceeds this


def good(family: list[Arm]) -> list[Arm]:
    least = min(arm.train for arm in family)
    return [arm for arm in family if arm.train <= least + CLOSE + 1e-9]


def good_rates(family: list[Arm]) -> str:
    """A run of three or more neighbours is a range."""
    parts = []
    for is_good, group in groupby(family, good(family).__contains__):
        rates = [typeset(float(arm["rate"]), "g") for arm in group if is_good]
        parts += [_("{} to {}").format(rates[0], rates[-1])] if len(rates) > 2 else rates
    return _(" or ").join(parts)


def learnt(family: list[Arm]) -> bool:
    split = family[0].study.split
    bar = rules.guess(split, split.y_train) - rules.few(split.train)
    return min(arm.train for arm in family) < bar


def failing(family: list[Arm]) -> list[Arm]:
    """Those in which most runs miss the target, and are more than a few samples from the best."""
    bar = min(arm.train for arm in family) + max(CLOSE, rules.few(family[0].study.split.train))
    return [
        arm
        for arm in family
        if min(arm.train, arm.runs.train_error.median()) > bar and not arm.timed
    ]


def too_small_and_large(family: list[Arm]) -> tuple[list[Arm], list[Arm]]:
    """The failures at either end, from the outside in. A small rate's loss falls steadily."""
    failed = failing(family)
    small = takewhile(lambda arm: arm in failed and rising(arm) < STEADY, family)
    large = takewhile(lambda arm: arm in failed, reversed(family))
    return list(small), list(large)


def example_rates(study: Study) -> list[float]:
    """Of the study's rates: one that is too small, a good one, and the first that is too large."""
    family = families(study, "rate")[0]
    small, large = too_small_and_large(family)
    best = good(family)
    examples = [*small[len(small) // 2 :][:1], best[(len(best) - 1) // 2], *large[-1:]]
    return [arm["rate"] for arm in examples]


def rates(study: Study) -> Finding:
    """Training error and speed against the rate."""
    told = []
    for family in families(study, "rate"):
        told += rules.lead(family[0], arms(study), "rate", rules.QUOTED)
        flat = family[0].tell("no_rate" if family[1:] else "one_rate")
        told += valley(family) if family[1:] and learnt(family) else flat
    return rules.caveats(study, told)


def valley(family: list[Arm]) -> Finding:
    best = good(family)
    low, high = best[0], best[-1]
    small, large = too_small_and_large(family)
    ends = [_("rates up to {:g} were too small").format(arm["rate"]) for arm in small[-1:]]
    ends += [_("rates from {:g} were too large").format(arm["rate"]) for arm in large[-1:]]

    medians = {arm["rate"]: arm.median for arm in family if arm.timed}
    fastest = rules.lowest(medians, 0)
    are_equal = len({f"{arm.train:.2f}" for arm in best}) == 1
    are_neighbours = best == family[family.index(low) :][: len(best)]
    low_loss, high_loss = low.runs.final_loss.mean(), high.runs.final_loss.mean()
    one_sample = 100 / len(low.study.split.test)
    return tell(
        "rates",
        good=good_rates(family),
        lowest=_("the lowest") if are_equal else _("about the lowest"),
        ends=series(ends, "，"),
        valley=small and large and are_neighbours,
        wide=high["rate"] >= 9 * low["rate"],
        train=span(arm.train for arm in best),
        test=span(arm.test for arm in best),
        worsens=high.test - low.test >= one_sample,
        low=low,
        high=high,
        low_loss=low_loss,
        high_loss=high_loss,
        closer=high_loss < 0.9 * low_loss,
        rates=len(fastest) < len(medians) and fastest,
        epochs=min(medians.values(), default=0),
    )


def steps(study: Study) -> Finding:
    """Why a rate fails, as far as the course of the loss shows it."""
    told = []
    for family in families(study, "rate"):
        told += rules.lead(family[0], arms(study), "rate")
        told += [sentence for arm in family for sentence in course(arm, family)]
    return rules.caveats(study, told)


def course(arm: Arm, family: list[Arm]) -> Finding:
    best, fails = min(family, key=lambda other: other.train), arm in failing(family)
    failed = arm.runs.index[arm.runs.train_error > best.train + rules.few(arm.study.split.train)]
    stuck, share = sum(is_stuck(arm.study.results[row].loss) for row in failed), rising(arm)
    has_diverged = "diverged" in {*arm.runs.stopped}
    is_large = fails and arm["rate"] > best["rate"] and not has_diverged

    dead = dead_units(arm) > 0
    is_cause = is_large and dead.sum() > len(failed) / 2 and not dead_units(best).any()
    return arm.tell(
        "steps",
        fine=arm.timed,
        slow=fails and arm["rate"] < best["rate"] and share < STEADY,
        large=is_large,
        dead=is_cause and dead.sum(),
        best=best,
        levels=is_cause and lies_on_levels(arm),
        parts=2 * len(arm.study.data.classes),
        stuck=stuck,
        stalled=stuck > len(failed) / 2,
        share=share,
        ragged=share > 2 * rising(best) + 0.01,
    )


def dead_units(arm: Arm) -> np.ndarray:
    """For each run, how many sigmoid outputs are near 0 for every training sample.

    Only under the squared error does that stop them from learning.
    """
    study, first = arm.study, arms(arm.study)[0]
    can_die = (arm["output"], arm["loss"], arm["code"]) == ("sigmoid", "squared", "one_hot")
    has_first_split = all(arm[name] == first[name] for name in ("scaling", "seed"))
    if not (can_die and has_first_split) or arm["resplit"] or arm["folds"]:
        return np.zeros(arm.count, int)
    outputs = (study.networks[row].outputs(study.split.X_train) for row in arm.rows)
    return np.array([np.sum(own.max(axis=0) < DEAD) for own in outputs])


def lies_on_levels(arm: Arm) -> bool:
    """Whether the loss of most runs with dead units is just what those units cost."""
    sizes = np.bincount(arm.study.split.y_train, minlength=len(arm.study.data.classes))
    cost, dead = 1 / (2 * len(sizes)), dead_units(arm)
    rest = arm.runs.final_loss.to_numpy() - cost * dead
    return np.ptp(sizes) == 0 and bool(np.mean(abs(rest[dead > 0]) < cost / 10) > 0.5)


def rising(arm: Arm) -> float:
    """The share of all its epochs in which the loss rose."""
    rose = np.concatenate([rises(arm.study.results[row].loss) for row in arm.rows])
    return rose.mean() if len(rose) else 0.0


def is_stuck(loss: np.ndarray) -> bool:
    late = loss[len(loss) // 2 :]
    return len(late) > 10 and bool(np.ptp(late) < 0.01 * late[-1])
