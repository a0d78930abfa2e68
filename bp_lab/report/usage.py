"""Which of a lab's files its notebooks used, so that the zip holds those and no others."""

import ast
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

MAGIC = re.compile(r"(?m)^( *)[%!]+[a-z].*")  # a line that only IPython reads
OPENED: set[str] = set()  # in a kernel: the files read since its last reset


def note(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook."""
    if (
        event == "open"
        and isinstance(arguments[0], str | Path)
        and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
    ):
        OPENED.add(os.path.abspath(arguments[0]))  # noqa: PTH100 - it must not touch the disk


def own_modules(root: Path) -> dict[str, Path]:
    """The student's helper modules and packages that are loaded, by name."""
    found, places = {}, (str(root), str(root / "notebooks"))
    for name, module in list(sys.modules.items()):
        file, top = str(getattr(module, "__dict__", {}).get("__file__")), name.partition(".")[0]
        homes = tuple(f"{place}{os.sep}{top}{end}" for place in places for end in (".py", os.sep))
        if file.startswith(homes) and top not in ("bp_core", "bp_lab"):
            found[name] = Path(file)
    return found


def seen(root: Path) -> list[str]:
    """In a kernel: the student's files that were read or imported."""
    paths = [*map(Path, OPENED), *own_modules(root).values()]
    return sorted({str(path) for path in paths if worth_packing(path.resolve(), root.resolve())})


def named_in(cells: list[Any], directory: Path) -> set[Path]:
    """Files whose names stand in the code. A library written in C reads them unseen."""
    found = set()
    for source in (cell.source for cell in cells if cell.cell_type == "code"):
        with suppress(SyntaxError):
            nodes = ast.walk(ast.parse(MAGIC.sub(r"\1pass", source)))
            texts = {
                n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)
            }
            paths = {
                place / text
                for text in texts
                if "." in text
                for place in (directory, directory.parent)
            }
            found |= {path.resolve() for path in paths if os.path.isfile(path)}  # noqa: PTH113 - it never raises
    return found


def worth_packing(path: Path, root: Path) -> bool:
    """In the lab folder, and not part of an environment, of bp-lab, or of an export."""
    if not (path.is_relative_to(root) and path.is_file()):
        return False
    parts = path.relative_to(root).parts
    tools = {"site-packages", "__pycache__", "bp_lab", "exported"} & set(parts)
    hidden = any(part.startswith(".") for part in parts)
    return not (tools or hidden)
