"""Where a lab's files are."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
EXERCISE = "EXERCISE.md"  # marks an exercise, so that a teacher may replace lab.toml
VARIABLE = "BP_LAB_FOLDER"  # how a build tells its kernels which lab they work for


def current() -> Path:
    """The lab folder: the working directory, or the one above it when run from notebooks/."""
    here = Path(os.environ.get(VARIABLE) or Path.cwd())
    return here.parent if here.name == "notebooks" and not is_lab(here) else here


def is_lab(folder: Path) -> bool:
    return (folder / "lab.toml").is_file() and (folder / "notebooks").is_dir()


def is_exercise(folder: Path) -> bool:
    return (folder / EXERCISE).is_file()


def notebooks(folder: Path) -> Path:
    """The folder's own notebooks; for a folder that is no lab, the ones that come with bp-lab."""
    return folder / "notebooks" if is_lab(folder) else shipped("notebooks")


def shipped(name: str) -> Path:
    """A file that comes with bp-lab. A wheel has some inside the package, a checkout beside it."""
    return PACKAGE / name if (PACKAGE / name).exists() else PACKAGE.parent / name


def replace(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    spare = path.with_name(f".{path.name}.part")
    spare.write_text(text, "utf-8", newline="\n")
    spare.replace(path)
