"""lab.discuss: each function shows what a study's numbers allow one to say."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from IPython.display import Markdown, display

from bp_lab.experiments.study import Study
from bp_lab.findings import causes, generalisation, preparation, runs, training
from bp_lab.findings import choice as choosing
from bp_lab.findings import claims as published
from bp_lab.findings import ideas as own_ideas
from bp_lab.findings import momentum as with_momentum
from bp_lab.findings import rates as by_rate
from bp_lab.findings.finding import Finding, worded
from bp_lab.language import _
from bp_lab.project import authorship, config, core, folder
from bp_lab.show import notebook, summary


def show(finding: Finding) -> None:
    """In an exercise it has the numbers, and leaves the why to the student."""
    explain = not folder.is_exercise(folder.current())
    lines: dict[str, Any] = {
        place: worded(finding, place, explain) for place in ("abstract", "opening")
    }
    lines |= {"kind": "finding", "conclusions": worded(finding, "conclusion", explain)}
    if not notebook.for_report():  # so that a build can tell whether these are its numbers
        lines["settings"] = config.behind_results(config.settings())
    display(Markdown(worded(finding, "text", explain) or " "), metadata={"bp_lab": lines})


def shown(find: Callable[..., Finding]) -> Callable[..., None]:
    return wraps(find)(lambda *arguments, **named: show(find(*arguments, **named)))


@wraps(published.claims)
def claims(*studies: Any, **named: Any) -> None:
    table, finding = published.claims(*studies, **named)
    caption = _("The claims against our median epochs and mean test accuracy. † On one split.")
    notebook.table("claims", caption, table)
    show(finding)


def baseline(study: Study) -> None:
    """The settings that the report starts from, and any supplied code that was changed."""
    is_exercise = folder.is_exercise(folder.current())
    show(preparation.baseline(study, authorship.rewritten(core.loaded().__source__, is_exercise)))


gradient = shown(preparation.gradient)
samples = shown(preparation.samples)
split = shown(preparation.split)
scaling = shown(preparation.scaling)
curve = shown(runs.curve)
rounding = shown(runs.rounding)
classes = shown(causes.classes)
hard_samples = shown(causes.hard_samples)
linear = shown(causes.linear)
choice = shown(choosing.choice)
mistakes = shown(runs.mistakes)
spread = shown(runs.spread)
rates = shown(by_rate.rates)
steps = shown(by_rate.steps)
momentum = shown(with_momentum.momentum)
momentum_on_splits = shown(with_momentum.momentum_on_splits)
momenta = shown(with_momentum.momenta)
rate_and_momentum = shown(with_momentum.rate_and_momentum)
schedules = shown(training.schedules)
batches = shown(training.batches)
single_runs = shown(training.single_runs)
binary = shown(training.binary)
peak = shown(published.peak)
dynamic = shown(published.dynamic)
xor = shown(published.xor)
variants = shown(generalisation.variants)
stopping = shown(generalisation.stopping)
decay = shown(generalisation.decay)
luck = shown(generalisation.luck)
contest = shown(generalisation.contest)
ideas = shown(own_ideas.ideas)


def gathered(kind: str) -> None:
    """In a build this only marks the place, which is filled once every chapter has run."""
    saved = not notebook.for_report()
    text = saved and summary.from_saved(kind, folder.current(), config.settings())
    display(Markdown(text or " "), metadata={"bp_lab": {"kind": kind}})


def abstract() -> None:
    """The main results, from the findings of the other notebooks."""
    gathered("abstract")


def conclusions() -> None:
    """Each chapter's line for the conclusions."""
    gathered("conclusions")
