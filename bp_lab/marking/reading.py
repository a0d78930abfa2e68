"""A lab that was handed in, read as data. Whatever is damaged is named, and the rest is read."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from zipfile import BadZipFile

from nbformat import NotebookNode, v4

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.marking.collecting import File, Files, cause_of, inside, unpacked
from bp_lab.project import authorship, config, core

# Of a lab folder. The last one that exists counts.
EXPORTS = "exported/incomplete/", "exported/full/", "exported/zh/", "exported/"
NOTEBOOK = re.compile(r"notebooks/([^/]+\.ipynb)")
MOST_CODE = 200_000  # characters
STRAIGHT_QUOTES = str.maketrans("“”‘’＂＝", '""\'\'"=')


@dataclass
class Lab:
    files: Files  # under the names that they have in report.zip
    settings: dict[str, Any] = field(default_factory=dict)  # unchecked
    notebooks: dict[str, NotebookNode] = field(default_factory=dict)  # by file name
    source: str = ""  # of the core
    verdicts: dict[str, str] = field(default_factory=dict)
    damage: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """Whatever goes wrong with this file is noted, and costs nothing else."""
        try:
            yield
        except Exception as fault:
            self.damage.append(_("{} cannot be read: {}.").format(name, cause_of(fault).strip(".")))


@contextmanager
def opened_lab(file: File, exercise: bool) -> Iterator[Lab | None]:
    """None if the zip holds no lab."""
    with ExitStack() as zips:
        files = zips.enter_context(unpacked(file))
        if "lab.toml" not in files:
            yield None
            return

        lab = Lab(as_built(files, zips))
        lab.settings = vars(config.Settings()) | settings_in(lab, exercise)
        read_notebooks(lab)
        with lab.reading(core.FILE):
            lab.source = lab.files[core.FILE].text()[:MOST_CODE]
        if "check.json" in lab.files:  # not from bp-lab 0.2, or a lab that was never built
            with lab.reading("check.json"):
                stored = json.loads(lab.files["check.json"].read())
                lab.verdicts = {str(name): str(verdict) for name, verdict in stored.items()}
        yield lab


def as_built(folder: Files, zips: ExitStack) -> Files:
    """A lab folder's own zip has the settings that ran, and the outputs. Later work counts too."""
    files = folder
    for export in (inside(folder, place) for place in EXPORTS):
        with suppress(KeyError, BadZipFile, LabError):
            built = zips.enter_context(unpacked(export["report.zip"]))
            when = export["report.zip"].saved
            later = {name: file for name, file in folder.items() if file.saved > when}
            files = folder | built | later | export | {"lab.toml": built["lab.toml"]}
    return files | inside(folder, EXPORTS[-1])


def settings_in(lab: Lab, exercise: bool) -> dict[str, Any]:
    text = ""
    with lab.reading("lab.toml"):
        text = lab.files["lab.toml"].text()
        return config.values_in(text, exercise)

    readable = {}
    for line in text.translate(STRAIGHT_QUOTES).splitlines():
        with suppress(LabError):
            readable |= config.values_in(line)
    if exercise:
        readable.setdefault("seed", config.seed_of(str(readable.get("student_number", ""))))
    return readable


def read_notebooks(lab: Lab) -> None:
    for path in sorted(lab.files):
        found = NOTEBOOK.fullmatch(path)
        if found:
            with lab.reading(found[1]):
                stored = json.loads(lab.files[path].text())
                cells = [cell for cell in stored["cells"] if is_whole(cell)]
                if len(cells) < len(stored["cells"]):
                    lab.damage.append(_("{} has a damaged cell.").format(found[1]))
                lab.notebooks[found[1]] = v4.to_notebook({"cells": cells, "metadata": {}})


def is_whole(cell: Any) -> bool:
    match cell:
        case {"cell_type": "code", "source": str() | list(), "metadata": dict(), "outputs": list()}:
            return isinstance(cell["metadata"].get("tags", []), list)
        case {"cell_type": "markdown" | "raw", "source": str() | list(), "metadata": dict()}:
            return isinstance(cell["metadata"].get("tags", []), list)
    return False


def own_functions(source: str, exercise: bool) -> dict[str, str]:
    """Those that were blank or were changed. If Python cannot read the file, they go by `def`."""
    try:
        functions = authorship.written(source, exercise)
    except (ValueError, RecursionError, MemoryError):
        functions = {core.FILE: source}
    if core.FILE not in functions:
        return functions

    blocks = re.findall(r"(?ms)^(def (\w+).*?)(?=^(?:def |class |# ----)|\Z)", source)
    blanks = authorship.supplied()["blanks"]
    return {name: authorship.undocumented(text).strip() for text, name in blocks if name in blanks}
