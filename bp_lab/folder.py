"""Where a lab's files are, and whose bp_core.py runs."""

import importlib
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def current() -> Path:
    """The lab folder: the working directory, or the one above it when run from notebooks/."""
    here = Path.cwd()
    return here.parent if here.name == "notebooks" else here


def notebooks(folder: Path) -> Path:
    """The folder's own notebooks; for a folder that is no lab, the ones that come with bp-lab."""
    own = folder / "notebooks"
    return own if (folder / "lab.toml").is_file() and own.is_dir() else shipped("notebooks")


def shipped(name: str) -> Path:
    """A file that comes with bp-lab. A wheel has some inside the package, a checkout beside it."""
    return PACKAGE / name if (PACKAGE / name).exists() else PACKAGE.parent / name


def core(folder: Path) -> Path:
    """The folder's own bp_core.py, or else the one that comes with bp-lab."""
    own = folder / "bp_core.py"
    return own if own.is_file() else shipped("bp_core.py")


def prefer_own_core() -> None:
    """Make `import bp_core` mean the lab folder's copy, even if another was imported first."""
    folder = current()
    if not ((folder / "lab.toml").is_file() and (folder / "bp_core.py").is_file()):
        return
    if sys.path[0] != str(folder):
        sys.path.insert(0, str(folder))
    loaded = sys.modules.get("bp_core")
    if loaded and Path(str(loaded.__file__)).resolve().parent != folder.resolve():
        importlib.reload(loaded)
