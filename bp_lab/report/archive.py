"""report.zip: the report, and all that it used and no more, to make it again somewhere else."""

import sys
import zipfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from bp_lab.language import _
from bp_lab.project import core, folder, upgrading
from bp_lab.project.config import BUNDLED, FILE_KEYS, Settings
from bp_lab.report import usage
from bp_lab.report.pandoc import ASSETS

REBUILD = "report:\n\tpython3 rebuild.py\n"
NUMERICAL = "numpy", "scipy", "scikit-learn", "pandas"  # pinned, since the numbers rest on them
Files = dict[str, bytes | str]


def own_files(
    root: Path, s: Settings, notebooks: dict[Path, NotebookNode], opened: set[Path]
) -> dict[str, Path]:
    """The student's files that the cells used, by their names in the zip."""
    root = root.resolve()
    named = {
        file for path, nb in notebooks.items() for file in usage.named_in(nb.cells, path.parent)
    }
    data = {Path(name).resolve() for name in (s.data, s.test_data)}  # packed as the report read it
    used = ({path.resolve() for path in opened} - data) | named
    ours = {root / name for name in ("lab.toml", core.FILE)} | {
        path.resolve() for path in notebooks
    }
    packable = (path for path in sorted(used - ours) if usage.worth_packing(path, root))
    return {path.relative_to(root).as_posix(): path for path in packable}


def contents(
    root: Path, s: Settings, data: dict[str, str], notebooks: dict[Path, NotebookNode]
) -> Files:
    """The files of a lab that stands alone, by name."""
    files: Files = {f"notebooks/{path.name}": nbformat.writes(nb) for path, nb in notebooks.items()}
    for path in sorted(folder.PACKAGE.rglob("*")):
        name = path.relative_to(folder.PACKAGE.parent).as_posix()
        if path.is_file() and path != upgrading.RELEASED and path.suffix not in (".pyc", ".ipynb"):
            files[name] = path.read_bytes()
    moved: dict[str, Any] = {"chapters": ()}  # only those chosen are here
    files |= data
    if s.data not in BUNDLED:
        moved |= {key: getattr(Settings, key) for key in FILE_KEYS}
        moved["data"] = next(name for name in data if name.endswith(".json"))
    for key in "logo", "template":
        if path := getattr(s, key) and Path(getattr(s, key)):
            moved[key] = f"{key}/{path.name}"
            files[moved[key]] = path.read_bytes()
    if folder.is_exercise(root):
        files[folder.EXERCISE] = (root / folder.EXERCISE).read_bytes()
    how = _("To make this report again, run: python rebuild.py (Python 3.11 or later).")
    return files | {
        "lab.toml": replace(s, **moved).to_toml(),
        "bp_core.py": core.path(root).read_bytes(),
        "requirements.txt": requirements(),
        "rebuild.py": (ASSETS / "rebuild.py").read_bytes(),
        "Makefile": REBUILD,
        "README.txt": how + "\n",
    }


def requirements() -> str:
    """The pins hold for this Python only, since an older one may have no such release."""
    python = "{}.{}".format(*sys.version_info)
    pins = [f'{name}=={version(name)}; python_version == "{python}"\n' for name in NUMERICAL]
    return folder.shipped("requirements.txt").read_text("utf-8") + "\n" + "".join(pins)


def write_zip(path: Path, files: Files) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            stored = name.endswith((".png", ".jpg", ".pdf", ".docx"))  # packed already
            method = zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED
            entry = zipfile.ZipInfo(name)  # with no date, so that equal files give equal bytes
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, method, compresslevel=1)
