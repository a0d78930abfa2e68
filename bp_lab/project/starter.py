"""A new lab folder."""

from pathlib import Path

import nbformat

from bp_lab import language
from bp_lab.checking import exercise
from bp_lab.errors import LabError
from bp_lab.language import editions
from bp_lab.project import folder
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
    language.use(tongue)
    return exercise.translated(folder.shipped("bp_core.py").read_text("utf-8"))


def create(root: Path, tongue: str, blanks: bool = False) -> None:
    source = core_in(tongue)
    files = {
        "lab.toml": Settings(language=tongue).to_toml(),
        "bp_core.py": exercise.skeleton(source) if blanks else source,
        "Makefile": MAKEFILE,
    }
    if blanks:
        files[folder.EXERCISE] = exercise.instructions()
    for path in sorted(folder.shipped("notebooks").glob("*.ipynb")):
        notebook = editions.read(path, tongue)
        if blanks:
            exercise.lead_through(notebook)
        files[f"notebooks/{path.name}"] = nbformat.writes(notebook) + "\n"
    if taken := [name for name in files if (root / name).exists()]:
        raise LabError(f"{root / taken[0]} already exists, so nothing was written.")
    (root / "notebooks").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (root / name).write_text(text, "utf-8", newline="\n")
