"""The steps of `bp-lab upgrade`."""

import itertools
import re
import shutil
import zipfile
from pathlib import Path

import nbformat

from bp_lab.errors import LabError
from bp_lab.language import _, editions
from bp_lab.project import config, core, folder, starter
from bp_lab.project.decoding import NOTEPAD, decode
from bp_lab.project.upgrading import RELEASED, has_old_core, is_old_notebook
from bp_lab.project.upgrading.cores import merge_core
from bp_lab.project.upgrading.notebooks import merge_notebook, renew_own

NOTES = "not-carried-over.txt"


def upgrade(root: Path) -> list[str]:
    """Upgrade the folder, and give the lines to tell the user."""
    if not (root / "lab.toml").is_file():
        raise LabError("This is not a lab folder: it has no lab.toml.")
    files, notes = planned(root)
    if not files:
        return [_("This lab folder is up to date.")]
    copy = keep_originals(root, files, notes)
    for path, text in files.items():
        folder.replace(path, text)
    told = [_("Upgraded. The files as they were are in {}/.").format(copy.name)]
    earlier = sorted(root.glob(f"before-upgrade*/{NOTES}"))  # of a run that was interrupted, too
    notes = list(dict.fromkeys(n for p in earlier for n in p.read_text("utf-8").split("\n\n")))
    return [*told, *notes] if notes else [*told, _("All of your changes were carried over.")]


def planned(root: Path) -> tuple[dict[Path, str], list[str]]:
    """The new text of each file that changes, and what could not be carried over."""
    files, notes = {}, []
    notebook: nbformat.NotebookNode | None
    with zipfile.ZipFile(RELEASED) as archive:
        released = {name: archive.read(name).decode("utf-8") for name in archive.namelist()}
    settings = decode((root / "lab.toml").read_bytes(), "lab.toml", usual=NOTEPAD)[0]
    unmarked = not re.search(r"(?m)^\s*format\s*=", settings)
    for path in sorted(root.glob("notebooks/*.ipynb")):
        if is_old_notebook(path):
            notebook, lost = merge_notebook(editions.load(path), released)
        elif unmarked:
            notebook, lost = renew_own(editions.load(path))
        else:
            continue
        notes += [f"{path.name}: {note}" for note in lost]
        if notebook:
            files[path] = nbformat.writes(notebook) + "\n"
    if has_old_core(root):
        source = decode((root / core.FILE).read_bytes(), core.FILE, usual=NOTEPAD)[0]
        today = starter.core_in(config.language_of(root))
        files[root / core.FILE], lost = merge_core(source, released[f"en/{core.FILE}"], today)
        notes += [f"{core.FILE}: {note}" for note in lost]
    if unmarked:  # last, so that the mark means that all is done
        files[root / "lab.toml"] = f"format = {config.FORMAT}\n\n" + settings.replace("\r\n", "\n")
    return files, notes


def keep_originals(root: Path, files: dict[Path, str], notes: list[str]) -> Path:
    """Copy the files aside. The copy gets its name only once it is whole."""
    part = root / ".before-upgrade.part"
    shutil.rmtree(part, ignore_errors=True)
    for path in files:
        (part / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, part / path.relative_to(root))
    if notes:
        (part / NOTES).write_text("\n\n".join(notes), "utf-8")
    names = (f"before-upgrade{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    return part.rename(next(root / name for name in names if not (root / name).exists()))
