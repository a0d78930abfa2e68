"""A new lab folder."""

import re
from pathlib import Path

import nbformat

from bp_lab import language
from bp_lab.checking import exercise
from bp_lab.errors import LabError
from bp_lab.language import _, editions
from bp_lab.project import authorship, folder
from bp_lab.project.config import ASSIGNMENT, Settings


def notebook_in(tongue: str, name: str) -> nbformat.NotebookNode:
    """A supplied notebook. In a clone, its owner's paragraphs and added cells are left behind."""
    notebook = editions.read(folder.shipped("notebooks") / name, "en")
    ours = authorship.supplied()["notebooks"][name]
    notebook.cells = [cell for cell in notebook.cells if editions.OURS in editions.tags(cell)]
    for cell in (cell for cell in notebook.cells if cell.cell_type == "markdown"):
        kept = [text for text in editions.paragraphs(cell) if authorship.fingerprint(text) in ours]
        if "answer" in editions.tags(cell):
            kept = [editions.HINTS["reflections" in editions.tags(cell)]]
        cell.source = "\n\n".join(kept)
        cell.pop("attachments", None)
    return editions.translated(notebook, tongue)


def files(tongue: str, blanks: bool) -> dict[str, str]:
    """Those of a new lab, by name."""
    language.use(tongue)
    source = exercise.translated(folder.shipped("bp_core.py").read_text("utf-8"), tongue)
    made = {
        "lab.toml": Settings(language=tongue, chapters=ASSIGNMENT).to_toml(),
        "bp_core.py": exercise.skeleton(source) if blanks else source,
        "Makefile": Path(__file__).with_name("Makefile").read_text("utf-8"),
    }
    if blanks:
        made[folder.EXERCISE] = _(exercise.INSTRUCTIONS.read_text("utf-8"))
        unset = _("# seed = 1                # unless it is set, the student number is the seed")
        made["lab.toml"] = re.sub("(?m)^seed = .*", unset, made["lab.toml"])
    for name in authorship.supplied()["notebooks"]:
        notebook = notebook_in(tongue, name)
        if blanks:
            exercise.lead_through(notebook)
        made[f"notebooks/{name}"] = nbformat.writes(notebook) + "\n"
    return made


def create(root: Path, tongue: str, blanks: bool = False) -> None:
    made = files(tongue, blanks)
    if taken := [name for name in made if (root / name).exists()]:
        raise LabError("{} already exists, so nothing was written.", root / taken[0])
    (root / "notebooks").mkdir(parents=True, exist_ok=True)
    for name, text in made.items():
        (root / name).write_text(text, "utf-8", newline="\n")
