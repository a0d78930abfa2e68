"""Copies of the student's code, so that no run sees another's counter, cache or generator.

A copy of the core is made by running its source again. Functions from cells are pickled, each
with the notebook's values that it uses. All that travels in a parcel, to a worker too.
"""

import importlib
import io
import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import lru_cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from bp_lab.errors import LabError
from bp_lab.project import changes, core

Functions = dict[str, Callable]
ONE_AT_A_TIME = threading.RLock()  # while a copy is in use, it stands in sys.modules
HANDLES = type(threading.Lock()), type(threading.RLock()), io.TextIOWrapper, io.BufferedIOBase
CACHED_FUNCTION = type(lru_cache(len))


class Source(NamedTuple):
    module: str
    file: str
    text: bytes


class Parcel(NamedTuple):
    sources: tuple[Source, ...]  # the core, and the helpers that it imports
    own_modules: tuple[str, ...]  # all of the student's that are loaded
    pickled: bytes  # the functions, the cells' changes, and the global generators' states
    handles: tuple  # locks and open files, which the copies share

    @property
    def can_travel(self) -> bool:
        return not self.handles


def pack(functions: Functions) -> Parcel:
    """The core as this process has loaded it, and these functions as they are now."""
    core.loaded()
    watched = core.watch.modules
    sources = tuple(
        Source(name, str(core.LOADED[name][0]), core.LOADED[name][1]) for name in watched
    )
    own_modules = own_module_names()
    generators = np.random.get_state(), random.getstate()

    file = io.BytesIO()
    packer = Packer(file)
    with ExitStack() as afterwards:
        for name in set(own_modules) - watched.keys():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            afterwards.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        try:
            pickle.dump(generators, file)
            packer.dump((functions, core.watch.made_by_cells()))
        except (TypeError, pickle.PicklingError) as error:
            raise LabError(
                "Each run needs its own copy of all that your functions use, but there is"
                " something that cannot be copied ({}). Make it in bp_core.py, not in a cell.",
                error,
            ) from None
    return Parcel(sources, own_modules, file.getvalue(), tuple(packer.handles))


def own_module_names(among: Sequence[str] | None = None) -> tuple[str, ...]:
    names = []
    for name in list(sys.modules) if among is None else among:
        about = getattr(sys.modules.get(name), "__dict__", {})
        file = about.get("__file__")
        is_own = isinstance(file, str) and file.endswith(".py") and core.is_own(file)
        if is_own and about.get("__name__") == name and name != "__main__":
            names.append(name)
    return tuple(names)


class Packer(cloudpickle.Pickler):
    """What belongs to the core is packed as its place there, and so means the copy's own."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.handles: list[object] = []

    def persistent_id(self, value: object) -> changes.Place | int | None:
        if id(value) in core.watch.places:
            return core.watch.places[id(value)]
        if isinstance(value, HANDLES) and not isinstance(value, io.BytesIO):
            self.handles.append(value)
            return len(self.handles) - 1
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CACHED_FUNCTION) and core.is_own_function(value.__wrapped__):
            return with_empty_cache, (value.__wrapped__, value.cache_parameters())

        if isinstance(value, FunctionType):  # one that a function of the core has made
            for module in core.watch.modules.values():
                if value.__globals__ is vars(module):
                    defaults = value.__defaults__, value.__kwdefaults__
                    made_of = value.__code__, module, value.__closure__, *defaults
                    return function_in, made_of, vars(value)

        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
            # cloudpickle gives a class a tag, by which it would hand back the original itself.
            make, arguments, *state = reduced
            return make, (*arguments[:-2], None, arguments[-1]), *state
        return reduced


def function_in(
    code: CodeType, module: ModuleType, closure: tuple, defaults: tuple, named_defaults: dict
) -> FunctionType:
    function = FunctionType(code, vars(module), argdefs=defaults, closure=closure)
    function.__kwdefaults__ = named_defaults
    return function


def with_empty_cache(function: Callable, parameters: dict[str, Any]) -> Callable:
    return lru_cache(**parameters)(function)


class Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, handles: tuple) -> None:
        super().__init__(file)
        self.handles = handles

    def persistent_load(self, place: Any) -> object:
        if isinstance(place, int):
            return self.handles[place]
        return changes.found_at(place, sys.modules)


class ParcelLoader(SourceFileLoader):
    def __init__(self, source: Source) -> None:
        super().__init__(source.module, source.file)
        self.source = source

    def get_code(self, _name: str) -> CodeType:
        return compiled(self.source)


@lru_cache(maxsize=16)
def compiled(source: Source) -> CodeType:
    return compile(source.text, source.file, "exec")


class ParcelFinder:
    """While a copy is in use, an import finds the parcel's source and not the file's."""

    def __init__(self, parcel: Parcel) -> None:
        self.sources = {source.module: source for source in parcel.sources}

    def find_spec(self, name: str, *_where: object) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        source = self.sources[name]
        return spec_from_file_location(name, source.file, loader=ParcelLoader(source))


@contextmanager
def fresh(parcel: Parcel) -> Iterator[tuple[ModuleType, Functions]]:
    """A new core and new functions. Nothing that they do is left in the originals."""
    file = io.BytesIO(parcel.pickled)
    with ONE_AT_A_TIME, own_imports(parcel), generators_at(*pickle.load(file)):
        with redirect_stdout(io.StringIO()):  # a trial at the end of the file has spoken already
            for source in parcel.sources:
                importlib.import_module(source.module)

        functions, edits = Unpacker(file, parcel.handles).load()
        holders = [changes.found_at(edit.place, sys.modules) for edit in edits]
        for edit, holder in zip(edits, holders, strict=True):
            edit.apply_to(holder)
        yield sys.modules[core.NAME], functions


@lru_cache(maxsize=16)
def lasting(parcel: Parcel) -> tuple[ModuleType, Functions]:
    """One copy to use again and again, for code that remembers nothing."""
    with fresh(parcel) as copy:
        return copy


@contextmanager
def own_imports(parcel: Parcel) -> Iterator[None]:
    """Within this, each of the student's modules is imported anew."""
    originals = {name: sys.modules.pop(name) for name in parcel.own_modules if name in sys.modules}
    others = set(sys.modules)
    finder = ParcelFinder(parcel)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        for name in own_module_names(list(sys.modules.keys() - others)):
            del sys.modules[name]
        sys.modules.update(originals)


@contextmanager
def generators_at(numpy_state: Any, python_state: tuple) -> Iterator[None]:
    """The generators behind `np.random.rand` and `random.random` are a memory too."""
    numpy_before, python_before = np.random.get_state(), random.getstate()
    np.random.set_state(numpy_state)
    random.setstate(python_state)
    try:
        yield
    finally:
        np.random.set_state(numpy_before)
        random.setstate(python_before)
