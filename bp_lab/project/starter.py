"""A new lab folder."""

from pathlib import Path

import nbformat

from bp_lab import language
from bp_lab.checking import exercise
from bp_lab.errors import LabError
from bp_lab.language import editions
from bp_lab.project import authorship, folder
from bp_lab.project.config import Settings

MAKEFILE = """\
BP_LAB ?= bp-lab
.PHONY: report report-zh notebooks

report:
\t$(BP_LAB) report

report-zh:
\t$(BP_LAB) report --language zh --out exported/zh

notebooks:
\t$(BP_LAB) notebooks
"""


def core_in(tongue: str) -> str:
    """The supplied core, with its comments in this language."""
    source = folder.shipped("bp_core.py").read_text("utf-8")
    return exercise.translated(source, tongue)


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


def create(root: Path, tongue: str, blanks: bool = False) -> None:
    language.use(tongue)
    source = core_in(tongue)
    files = {
        "lab.toml": Settings(language=tongue).to_toml(),
        "bp_core.py": exercise.skeleton(source) if blanks else source,
        "Makefile": MAKEFILE,
    }
    if blanks:
        files[folder.EXERCISE] = exercise.instructions()
    for name in authorship.supplied()["notebooks"]:
        notebook = notebook_in(tongue, name)
        if blanks:
            exercise.lead_through(notebook)
        files[f"notebooks/{name}"] = nbformat.writes(notebook) + "\n"
    if taken := [name for name in files if (root / name).exists()]:
        raise LabError("{} already exists, so nothing was written.", root / taken[0])
    (root / "notebooks").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).write_text(text, "utf-8", newline="\n")
