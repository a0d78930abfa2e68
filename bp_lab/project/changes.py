"""What cells have changed in the core since it was loaded, as in `bp.update = mine`.

A sweep's runs start from the code as it was loaded, and then get these changes. They do not get
what training has left behind, such as a counter. The two are told apart by when they happen: what
changes during a call of `bp.train` is training's, and all else is a cell's.
"""

import pickle
import random
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from functools import wraps
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

Place = tuple  # a module's name, and then the keys that lead from it to a value
GENERATORS = np.random.RandomState, random.Random
CHANGED_AS_A_WHOLE = list, set, deque, np.ndarray, *GENERATORS
OF_A_FUNCTION = "__code__", "__defaults__", "__kwdefaults__", "__closure__"
KEPT_BY_PYTHON = {"__slotnames__", "__annotations__", "__builtins__", "__warningregistry__"}


class Edit(NamedTuple):
    """A key of the value in this place has been set or deleted. With no key, all of it is new."""

    place: Place
    key: tuple  # holds the key, or is empty
    value: tuple  # likewise

    def apply_to(self, holder: Any) -> None:
        if not self.key:
            refill(holder, *self.value)
        elif isinstance(holder, dict):
            holder.pop(self.key[0], None)
            holder.update(zip(self.key, self.value, strict=False))
        elif self.value:
            may_be_frozen = not isinstance(holder, type)
            (object.__setattr__ if may_be_frozen else setattr)(holder, *self.key, *self.value)
        elif hasattr(holder, *self.key):
            delattr(holder, *self.key)


def refill(holder: Any, new: Any) -> None:
    if isinstance(holder, np.ndarray):
        holder[...] = new
    elif isinstance(holder, np.random.RandomState):
        holder.set_state(new.get_state())
    elif isinstance(holder, random.Random):
        holder.setstate(new.getstate())
    else:
        holder.clear()
        (holder.update if isinstance(holder, set) else holder.extend)(new)


def parts(holder: Any) -> dict:
    """What a value holds, by key, position or attribute."""
    if isinstance(holder, dict):
        return dict(holder)
    if isinstance(holder, list | tuple | deque):
        return dict(enumerate(holder))
    if isinstance(holder, ModuleType):
        return {name: value for name, value in vars(holder).items() if not name.startswith("__")}

    attributes = dict(getattr(holder, "__dict__", {}))
    more: Any = getattr(type(holder), "__slots__", ())
    if isinstance(holder, FunctionType):
        more = OF_A_FUNCTION
    for name in more:
        if hasattr(holder, name):
            attributes[name] = getattr(holder, name)
    if isinstance(holder, CellType):
        with suppress(ValueError):  # it is empty
            attributes["cell_contents"] = holder.cell_contents
    return {name: value for name, value in attributes.items() if name not in KEPT_BY_PYTHON}


def found_at(place: Place, modules: dict[str, ModuleType]) -> Any:
    value = modules[place[0]]
    for key in place[1:]:
        value = parts(value)[key]
    return value


def glimpse(holder: Any) -> dict:
    """Enough of a value to tell later, by `is` or for numbers by `==`, whether it has changed."""
    if isinstance(holder, np.ndarray):
        return {"checksum": zlib.crc32(holder.tobytes())}
    if isinstance(holder, GENERATORS):
        return {"checksum": zlib.crc32(pickle.dumps(holder))}
    return dict.fromkeys(holder) if isinstance(holder, set) else parts(holder)


def is_same(before: object, now: object) -> bool:
    return before is now or (type(before) is type(now) is int and before == now)


class Watch:
    """Follows every value that the student's modules held when they had been loaded."""

    def __init__(self, modules: dict[str, ModuleType]) -> None:
        self.modules = modules
        self.places: dict[int, Place] = {id(own): (name,) for name, own in modules.items()}
        self.holders: list[Any] = list(modules.values())
        for holder in self.holders:  # the list grows as it is read
            for key, part in parts(holder).items():
                if id(part) not in self.places and self.can_hold(part):
                    self.places[id(part)] = (*self.places[id(holder)], key)
                    self.holders.append(part)

        self.edits: dict[tuple, Edit] = {}
        self.stand_ins: dict[Callable, Callable] = {}  # for each, the function that it stands for
        self.is_training = False
        self.look()

    def can_hold(self, value: object) -> bool:
        if isinstance(value, (dict, tuple, CellType, SimpleNamespace, *CHANGED_AS_A_WHOLE)):
            return not isinstance(value, tuple) or any(map(self.can_hold, value))
        made_by = value if callable(value) and hasattr(value, "__qualname__") else type(value)
        return getattr(made_by, "__module__", None) in self.modules

    def look(self) -> None:
        self.seen = [glimpse(holder) for holder in self.holders]

    def made_by_cells(self) -> list[Edit]:
        """All that has changed outside training, so far."""
        if not self.is_training:
            for holder, before in zip(self.holders, self.seen, strict=True):
                for edit in self.edits_of(holder, before):
                    self.edits[edit.place, edit.key] = edit
            self.look()
        return list(self.edits.values())

    def edits_of(self, holder: Any, before: dict) -> Iterator[Edit]:
        place, now = self.places[id(holder)], glimpse(holder)
        changed = [key for key in now if key not in before or not is_same(before[key], now[key])]
        deleted = [key for key in before if key not in now]
        if isinstance(holder, CHANGED_AS_A_WHOLE):
            if changed or deleted:
                yield Edit(place, key=(), value=(copy(holder),))
            return
        yield from (Edit(place, (key,), (now[key],)) for key in changed)
        yield from (Edit(place, (key,), ()) for key in deleted)

    def follow_train(self, core: ModuleType) -> None:
        """Put in place of the core's `train` one that looks before and after each call."""
        train = core.train

        @wraps(train)
        def watched(*arguments: Any, **named: Any) -> Any:
            self.made_by_cells()
            was_training, self.is_training = self.is_training, True
            try:
                return train(*arguments, **named)
            finally:
                self.is_training = was_training
                self.look()

        self.stand_ins[watched] = train
        self.places[id(watched)] = core.__name__, "train"
        vars(core)["train"] = watched
        self.look()
