"""Whether a core's training loop is the supplied one, which `training` follows step by step."""

import builtins
from operator import attrgetter
from types import FunctionType, ModuleType

from bp_lab.experiments.stacks.source import global_names
from bp_lab.project import authorship, core
from bp_lab.project.releases import FIRST_WITH_TEN_FUNCTIONS

# A stack calls these, and the exercise's functions, so they may be anything that is plain.
CHOICES = {"softmax", "cross_entropy", "adam", "adaptive", "dynamic"}


def changed_part(bp: ModuleType) -> str:
    """The first part of the loop that the file or a cell has changed. Empty if there is none."""
    release = authorship.release_of(bp.__source__)
    if release["number"] < FIRST_WITH_TEN_FUNCTIONS:
        return "train"

    in_the_file = authorship.fingerprints(bp.__source__)
    free = {*release["blanks"], *CHOICES, authorship.REST}
    for name, supplied in release["core"].items():
        if name in free:
            continue
        if in_the_file.get(name) != supplied or not is_as_in_the_file(bp, name):
            return name
    return ""


def is_as_in_the_file(bp: ModuleType, name: str) -> bool:
    """It may have been decorated or replaced, or a name such as `sum` may mean something else."""
    try:
        part = attrgetter(name)(bp)
    except AttributeError:
        return False
    if isinstance(part, type):
        return (part.__module__, part.__qualname__) == (bp.__name__, name)

    function = part.fget if isinstance(part, property) else part
    if isinstance(function, FunctionType):
        function = core.watch.stand_ins.get(function, function)
    code = getattr(function, "__code__", None)
    if code is None or (code.co_filename, code.co_qualname) != (bp.__file__, name):
        return False
    shadowed = global_names(code) & vars(builtins).keys() & vars(bp).keys()
    return not shadowed and bp.np.__name__ == "numpy"
