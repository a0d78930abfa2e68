"""Bringing a lab folder of an earlier format up to date.

format1.zip holds the two folders that `bp-lab init` made at commit 82e2511. Whatever a folder has
that they do not is the student's. Each file shows its own format, so an upgrade that was
interrupted can simply be run again.
"""

import json
import re
from pathlib import Path

from bp_lab.errors import LabError
from bp_lab.project import core

RELEASED = Path(__file__).with_name("format1.zip")
OLD_CALLS = re.compile(r"lab\.setup\(language=|lab\.say\(")


def has_old_core(root: Path) -> bool:
    file = root / core.FILE
    source = file.read_bytes() if file.is_file() else b""
    return (
        b"class Network" in source and b"def layers(w" in source and b"def matrices(" not in source
    )


def is_old_notebook(path: Path) -> bool:
    """Today's have a mark. Some editors drop it, so the calls in our cells are asked too."""
    content = path.read_bytes()
    try:
        notebook = json.loads(content)
        if "bp_lab" in notebook["metadata"] or b"lab.discuss." in content:
            return False
        ours = [c for c in notebook["cells"] if "bp-lab" in c["metadata"].get("tags", [])]
    except (ValueError, KeyError, TypeError):
        return False  # a build says what is wrong with it
    released = [cell for cell in ours if re.fullmatch(r"(\d\d|pl)-\d\d", cell.get("id", ""))]
    return any(OLD_CALLS.search("".join(cell["source"])) for cell in released)


def require_current(root: Path, notebooks: bool = True) -> None:
    paths = sorted(root.glob("notebooks/*.ipynb")) if notebooks else []
    if has_old_core(root) or any(map(is_old_notebook, paths)):
        raise LabError(
            "This lab folder was made by an earlier bp-lab. In it, run: bp-lab upgrade\n"
            "That keeps your work, and a copy of every file as it is now."
        )
