"""Which notebooks make up the report, and in what order."""

import re
from pathlib import Path

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project import authorship, folder
from bp_lab.project.config import ASSIGNMENT, Settings

FIRST, LAST = 0, 9  # the introduction and the conclusions; experiments go between them
EXTRAS = 6, 7, 8
UNNUMBERED = 10**9  # such a notebook is a chapter only if `chapters` names it


def number_of(path: Path) -> int:
    match = re.match(r"\d+", path.stem)
    return int(match[0]) if match else UNNUMBERED


def place(path: Path, cell: int) -> str:
    """A cell's name in a message. Cells count from 1, as they stand in Jupyter."""
    return _("{notebook}, cell {cell}").format(notebook=path.name, cell=cell)


def is_extra(path: Path) -> bool:
    """Whether it is a supplied chapter that goes beyond the assignment."""
    return number_of(path) in EXTRAS and path.name in authorship.supplied()["notebooks"]


def chosen(root: Path, s: Settings) -> list[Path]:
    """The notebooks that `chapters` names, or all the numbered ones."""
    every = sorted(folder.notebooks(root).glob("*.ipynb"))
    found = [path for path in every if number_of(path) != UNNUMBERED]
    if not found:
        raise LabError("notebooks/ has no notebook whose name starts with a number.")
    if s.chapters == ASSIGNMENT:
        return sorted((path for path in found if not is_extra(path)), key=place_in_report)

    wanted = set()
    for name in map(str, s.chapters):
        key = int(name) if name.isdecimal() else None
        named = [p for p in every if number_of(p) == key or name in (p.stem, p.name)]
        if not named:
            there = ", ".join(dict.fromkeys(str(number_of(path)) for path in found))
            raise LabError("lab.toml: chapters has {}, but the notebooks are {}.", name, there)
        wanted.update(named)
    return sorted(wanted or found, key=place_in_report)


def place_in_report(path: Path) -> tuple[bool, int, Path]:
    return number_of(path) == LAST, number_of(path), path
