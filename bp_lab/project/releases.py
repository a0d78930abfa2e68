"""Which release a lab's files come from. bp_lab/releases/ has the fingerprints of each."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from bp_lab.errors import LabError
from bp_lab.language import releases
from bp_lab.project import authorship, core, folder

OLDEST_THAT_RUNS = 2  # format
FIRST_WITH_TEN_FUNCTIONS = 3  # release
FIRST_WITH_OWN_RULES = 4


def of_notebook(name: str, texts: Iterable[str], todays: Collection[str]) -> Any:
    """The release that supplied most of these cells or paragraphs. None if today's has as many."""
    marks = set(map(authorship.fingerprint, texts))

    def shared(release: Any) -> int:
        known = release["notebooks"].get(name, "").split() if release else todays
        return len(marks.intersection(known))

    return max([None, *releases()], key=shared)


def of_core(root: Path) -> dict[str, Any]:
    """Today's release stands in for a core that is missing or cannot be read."""
    with suppress(OSError, SyntaxError):
        return authorship.release_of((root / core.FILE).read_bytes())
    return authorship.supplied()


def seeds_by_student_number(root: Path) -> bool:
    """Whether the lab is an exercise whose seed, unless it is set, is the student number."""
    return folder.is_exercise(root) and of_core(root)["number"] >= FIRST_WITH_TEN_FUNCTIONS


def require_own_rules(release: dict[str, Any]) -> None:
    if release["number"] < FIRST_WITH_OWN_RULES:
        raise LabError(
            "This bp_core.py is from an earlier bp-lab, and takes no optimiser or initialiser of"
            " your own. Run bp-lab upgrade, or copy your functions into the core of a new lab."
        )


def require_current(root: Path, notebooks: bool = True) -> None:
    found = [of_core(root)]
    for name, todays in authorship.supplied()["notebooks"].items() if notebooks else ():
        with suppress(OSError, ValueError, KeyError, TypeError):  # a build tells of a damaged one
            cells = json.loads((root / "notebooks" / name).read_bytes())["cells"]
            found.append(of_notebook(name, ("".join(c["source"]) for c in cells), todays.split()))
    if any(release and release["format"] < OLDEST_THAT_RUNS for release in found):
        raise LabError(
            "This lab folder was made by an earlier bp-lab. In it, run: bp-lab upgrade\n"
            "That keeps your work, and a copy of every file as it is now."
        )
