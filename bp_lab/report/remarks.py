"""What a build tells the student at its end, about things that it left out or could not know."""

from pathlib import Path

from nbformat import NotebookNode

from bp_lab.language import _, editions
from bp_lab.project import authorship
from bp_lab.project.chapters import chosen, place
from bp_lab.project.config import Settings, behind_results, spelt
from bp_lab.report.document import answers
from bp_lab.show import summary

Notebooks = dict[Path, NotebookNode]


def unchosen(root: Path, paths: list[Path]) -> list[str]:
    """A student who adds a chapter may forget that `chapters` is set."""
    ours = authorship.supplied()["notebooks"]
    names = [p.name for p in chosen(root, Settings()) if p not in paths and p.name not in ours]
    if not names:
        return []
    return [_("Left out by chapters in lab.toml: {}").format(", ".join(names))]


def open_questions(notebooks: Notebooks) -> list[str]:
    unanswered, doubtful = [], []
    for path, notebook in notebooks.items():
        for cell in answers.unanswered(notebook.cells):
            kind = _(" (reflections)") if "reflections" in editions.tags(cell) else ""
            unanswered.append(f"  {place(path, cell.metadata.place)}{kind}")
        for cell in answers.in_doubt(notebook.cells):
            doubtful.append(f"  {place(path, cell.metadata.place)}")

    lines = []
    if unanswered:
        lines += [_("These questions have no answer yet:"), *unanswered]
    if doubtful:
        doubt = _(
            "No answer follows these questions. If yours is in the question's own cell, it is"
            ' printed; begin it on a new line with "Answer:" to have it marked as one:'
        )
        lines += [doubt, *doubtful]
    return lines


def answered_under_other_settings(saved: Notebooks, s: Settings) -> list[str]:
    """The answers were written beside the saved outputs, and the report prints new ones."""
    now = behind_results(s)
    lines = []
    for path, notebook in saved.items():
        if not any(answers.is_answered(due) for _asked, due in answers.questions(notebook.cells)):
            continue
        changed = {
            name: value
            for finding in summary.marked(notebook, "finding")
            for name, value in finding.metadata.bp_lab.get("settings", {}).items()
            if value != now.get(name, value)
        }
        if changed:
            told = _(
                "{notebook} was last run with {then}, but this report has {now}. Run it again, and"
                " see that your answers still fit its numbers."
            )
            then = ", ".join(f"{name} = {spelt(value)}" for name, value in changed.items())
            present = ", ".join(f"{name} = {spelt(now[name])}" for name in changed)
            lines.append(told.format(notebook=path.name, then=then, now=present))
    return lines
