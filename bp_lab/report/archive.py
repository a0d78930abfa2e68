"""report.zip: the report, and all that is needed to make it again somewhere else."""

import sys
import zipfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from bp_lab.data.table import Data
from bp_lab.language import _
from bp_lab.project import core, folder
from bp_lab.project.config import BUNDLED, Settings
from bp_lab.report.formats import ASSETS
from bp_lab.show.tables import inert

REBUILD = "report:\n\tpython3 rebuild.py\n"
NUMERICAL = "numpy", "scipy", "scikit-learn", "pandas"  # pinned, since the numbers rest on them


def contents(root: Path, s: Settings, data: Data, notebooks: dict[Path, NotebookNode]) -> dict:
    """The files of a lab that stands alone, by name."""
    files: dict[str, bytes | str] = {}
    for name, place in ("bp_lab", folder.PACKAGE), ("notebooks", folder.notebooks(root)):
        for path in sorted(place.rglob("*")):
            parts = path.relative_to(place).parts
            hidden = any(part.startswith((".", "__pycache__")) for part in parts)
            if path.is_file() and not hidden and path.suffix != ".ipynb":
                files["/".join([name, *parts])] = path.read_bytes()
    files |= {f"notebooks/{path.name}": nbformat.writes(nb) for path, nb in notebooks.items()}
    moved: dict[str, Any] = {}
    for key, inside in ("data", "data"), ("test_data", "data/test"):
        if getattr(s, key) not in ("", *BUNDLED):
            moved[key] = f"{inside}/{Path(getattr(s, key)).name}"
            files[moved[key]] = Path(getattr(s, key)).read_bytes()
    if s.data in BUNDLED:
        table = data.features.assign(**{str(data.labels.name): data.labels.map(inert)})
        files[f"data/{s.data}.csv"] = table.to_csv(index=False).encode("utf-8-sig")
    if folder.is_exercise(root):
        files[folder.EXERCISE] = (root / folder.EXERCISE).read_bytes()
    how = _("To make this report again, run: python rebuild.py (Python 3.11 or later).")
    return files | {
        "lab.toml": replace(s, chapters=(), **moved).to_toml(),  # only those chosen are here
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


def write_zip(path: Path, files: dict[str, bytes | str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
