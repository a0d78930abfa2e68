"""Whose bp_core.py runs. Nothing else in bp-lab decides that.

In this process, an import hook reads the lab folder's file and the helpers that it imports, and
reads them again once they change. Sweeps train with `copies` of the code that this process has.
"""

import importlib
import linecache
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, TypeGuard

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project import authorship, folder

if TYPE_CHECKING:
    from bp_lab.project.changes import Watch

NAME, FILE = "bp_core", "bp_core.py"
LIBRARIES = sysconfig.get_path("stdlib"), f"{folder.PACKAGE}{os.sep}", "<"  # as in <string>
MAY_MEND_THE_CORE = re.compile(r"%%writefile|!|lab\.hint\(.*\)$")  # cells that run without it
LOADED: dict[str, tuple[Path, bytes]] = {}  # the core and the helpers by name: file and source
watch: "Watch"  # of the core and the helpers that it imports, once it is loaded


def path(root: Path) -> Path:
    """The folder's own core, or outside a lab the one that comes with bp-lab."""
    if folder.pinned(root / FILE).is_file():
        return root / FILE
    if folder.is_lab(root) or folder.is_exercise(root):
        raise LabError(
            "This lab folder has no bp_core.py. Put it back, or copy one from a new lab."
        )
    return folder.shipped(FILE)


def is_own(file: str) -> bool:
    """Whether this code is the student's, and not Python's or a package's."""
    installed = file.startswith(LIBRARIES) or f"-packages{os.sep}" in file
    return file.endswith(FILE) or not installed


def is_own_function(value: object) -> TypeGuard[FunctionType]:
    if not isinstance(value, FunctionType):
        return False
    return value.__module__ == "__main__" or is_own(value.__code__.co_filename)


class Loader(SourceFileLoader):
    """Runs the source itself. Cached bytecode would miss a second save within one second."""

    def get_code(self, name: str) -> CodeType:
        source = folder.pin(Path(self.path)).read_bytes()
        LOADED[name] = Path(self.path), source
        code = compile(source, self.path, "exec")
        lines = decode_source(source).splitlines(keepends=True)
        linecache.cache[self.path] = len(source), None, lines, self.path  # listings show what ran
        return code


class CoreLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        names = vars(module)
        for name in defined(module):
            del names[name]
        for name in LOADED.keys() - {NAME}:
            sys.modules.pop(name, None)
        LOADED.clear()
        if (home := str(Path(self.path).parent)) not in sys.path:
            sys.path.insert(0, home)
        names["__source__"] = None  # if this fails, `refresh` tries again
        super().exec_module(module)
        names["__source__"] = LOADED[NAME][1]

        start_watching(module)


def start_watching(core: ModuleType) -> None:
    from bp_lab.project.changes import Watch  # not above: it needs NumPy

    global watch
    watch = Watch({name: sys.modules[name] for name in LOADED if name in sys.modules})
    if callable(getattr(core, "train", None)):
        watch.follow_train(core)


def patched_parts() -> list[str]:
    """The core's own functions for which a cell has put others."""
    supplied = authorship.release_of(loaded().__source__)["core"]
    edits = [edit for edit in watch.made_by_cells() if edit.place[0] == NAME and edit.value]
    # A function that has been put back is no patch.
    edits = [e for e in edits if watch.places.get(id(e.value[0])) != (*e.place, *e.key)]
    paths = [".".join(map(str, (*edit.place[1:], *edit.key))) for edit in edits]
    return [path for path in paths if path in supplied]


class Importer:
    def find_spec(self, name: str, places: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == NAME:
            again = isinstance(getattr(target, "__loader__", None), CoreLoader)  # after a chdir too
            file = target.__file__ if again else str(path(folder.current()))
            return spec_from_file_location(name, file, loader=CoreLoader(name, file))
        by_core = getattr(sys.modules.get(NAME), "__source__", True) is None
        if not (by_core or folder.STATE in os.environ):
            return None
        own = [place for place in places or sys.path if is_own(f"{place}{os.sep}")]
        spec = PathFinder.find_spec(name, own) and PathFinder.find_spec(name, places)
        if not (spec and isinstance(spec.loader, SourceFileLoader) and is_own(spec.loader.path)):
            return None
        spec.loader = Loader(name, spec.loader.path)
        return spec


IMPORTER = Importer()


def install() -> None:
    """Make `bp_core` mean the lab folder's copy, even if another was imported first."""
    if IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, IMPORTER)
    refresh()


def refresh(always: bool = False) -> None:
    """Run the core again if it or a helper has changed. The module stays the same object."""
    if NAME in sys.modules and (always or not is_as_saved()):
        importlib.reload(sys.modules[NAME])


def is_as_saved() -> bool:
    """Whether the core is loaded, and neither it nor a helper has changed since."""
    if getattr(sys.modules.get(NAME), "__source__", None) is None:
        return False
    path(root())  # in a lab that has lost its core, this raises
    files = [(folder.pinned(file), source) for file, source in LOADED.values()]
    return all(file.is_file() and file.read_bytes() == source for file, source in files)


def root() -> Path:
    """The folder of the core that is loaded, or else of the one that would be."""
    module = sys.modules.get(NAME)
    is_ours = isinstance(getattr(module, "__loader__", None), CoreLoader)
    return Path(str(module.__file__)).parent if module and is_ours else folder.current()


def helpers() -> dict[str, str]:
    """The student's other modules that are loaded, and their files."""
    return {name: str(file) for name, (file, _source) in LOADED.items() if name != NAME}


def current() -> ModuleType:
    """The core, as it is saved now."""
    refresh()
    return loaded()


def loaded() -> ModuleType:
    return importlib.import_module(NAME)


def follow_edits(shell: Any, reload: Callable) -> None:
    """In Jupyter, refresh before each cell. A core that cannot run then stops the cell."""

    def before_cell(lines: list[str]) -> list[str]:
        if MAY_MEND_THE_CORE.match("".join(lines).strip()):
            return lines
        reload()
        for name, value in list(shell.user_ns.items()):  # from bp_core import train
            if isinstance(value, FunctionType | type) and value.__module__ == NAME:
                shell.user_ns[name] = getattr(sys.modules[NAME], value.__name__, value)
        return lines

    before_cell.has_side_effects = True  # type: ignore[attr-defined]
    hooks = shell.input_transformers_post
    hooks[:] = [*(hook for hook in hooks if hook.__module__ != __name__), before_cell]


def environment(root: Path) -> dict[str, str]:
    """For a Jupyter that works on this lab, also in notebooks that never import bp_lab."""
    paths = [str(path(root).parent), str(folder.PACKAGE.parent), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def defined(module: ModuleType) -> list[str]:
    return [name for name in vars(module) if not name.startswith("__")]


def still_blank(name: str) -> LabError:
    return LabError("{} in bp_core.py is still blank. Run lab.check(), as in notebook 00.", name)


def frames_in_core(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if Path(frame.filename).name == FILE]


@contextmanager
def explained() -> Iterator[None]:
    """Turns an exception inside the core into an error with the file, the line and its text."""
    try:
        yield
    except LabError:
        raise
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_own(f.filename)]
        if not frames or Path(frames[-1].filename).name != FILE or frames[-1].name == "require":
            raise  # the fault of a cell's schedule, or an argument that the core refuses
        last = frames[-1]
        if isinstance(error, NotImplementedError):
            raise still_blank(last.name) from None
        place = _("bp_core.py, line {}, in {}").format(last.lineno, last.name)
        said = f"{place}: {type(error).__name__}: {error}\n    {last.line}"
        raise LabError(said) from None
