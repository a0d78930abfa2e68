"""What cells have changed in the core since it was loaded, as in `bp.update = mine`.

A sweep's runs start from the code as it was loaded, and then get these changes. They do not get
what training has left behind, such as a counter. The core's source tells which is which.
"""

import ast
from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from bp_lab.project import authorship, core

TABLES = {"ACTIVATIONS", "LOSSES"}  # the manual invites a cell to add to them
READING_METHODS = {"get", "items", "keys", "values"}


class Change(NamedTuple):
    module: str
    holder: str  # the name of a dict, a class or another object; empty for the module itself
    key: Any
    value: object

    def apply_to(self, module: ModuleType) -> None:
        holder = getattr(module, self.holder) if self.holder else module
        if isinstance(holder, dict):
            holder[self.key] = self.value
        else:
            setattr(holder, self.key, self.value)


class Uses(NamedTuple):
    """What the functions of a module do with its global names."""

    assigned: set[str]  # declared `global`
    written_into: set[str]  # as in NAME[key] = … or NAME.count += 1
    handed_on: set[str]  # as in next(NAME) or NAME.append(…), which may change it too
    looked_up: set[str]  # as in NAME[key]


def made_by_cells(chosen: Iterable[object]) -> list[Change]:
    """`chosen` are the functions that the settings name. They take part in training too."""
    chosen_ids = set(map(id, chosen))
    changes: list[Change] = []
    for name, loaded in core.AS_LOADED.items():
        entries = {key for key, value in loaded.names.items() if id(value) in chosen_ids}
        supplied = authorship.release_of(loaded.source)["core"]
        called = frozenset({*supplied, *entries} if name == core.NAME else loaded.names)
        uses = uses_in(loaded.source, called)
        changes += changes_in(loaded, uses._replace(handed_on=uses.handed_on | entries))
    return changes


def patched_parts() -> list[str]:
    """The core's own functions for which a cell has put others."""
    supplied = authorship.release_of(core.loaded().__source__)["core"]
    paths = [f"{c.holder}.{c.key}".lstrip(".") for c in made_by_cells([]) if c.module == core.NAME]
    return [path for path in paths if path in supplied]


def changes_in(loaded: core.AsLoaded, uses: Uses) -> Iterator[Change]:
    module = loaded.module.__name__
    for name, value in core.defined(loaded.module).items():
        if name in uses.assigned:
            continue
        if name not in loaded.names or value is not loaded.names[name]:
            yield Change(module, "", name, value)
        elif is_memory(name, value, uses):
            continue
        elif isinstance(value, list | np.ndarray) and name in uses.looked_up:
            yield Change(module, "", name, copy(value))
        elif name in uses.looked_up | TABLES or callable(value):
            before = loaded.contents[name]
            for key, part in core.contents(value).items():
                if key not in before or part is not before[key]:
                    yield Change(module, name, key, part)


def is_memory(name: str, value: object, uses: Uses) -> bool:
    """Whether training itself can change what this value holds."""
    if name in TABLES:
        return False
    if isinstance(value, FunctionType | type):
        return name in uses.written_into
    return name in uses.written_into or name in uses.handed_on


@lru_cache(maxsize=16)
def uses_in(source: bytes, called: frozenset[str]) -> Uses:
    """A function that nothing calls is for cells, as `set_rate` might be, and does not count."""
    tree = ast.parse(source)
    called |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    called |= {str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    for_cells = [
        node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name not in called
    ]
    parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    uses = Uses(set(), set(), set(), set())
    for function in ast.walk(tree):
        if not isinstance(function, ast.FunctionDef | ast.Lambda) or function in for_cells:
            continue
        for node in ast.walk(function):
            if isinstance(node, ast.Global):
                uses.assigned.update(node.names)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                kind_of_use(node, parents, uses).add(node.id)
    return uses


def kind_of_use(name: ast.Name, parents: dict[ast.AST, ast.AST], uses: Uses) -> set[str]:
    whole: ast.Name | ast.Attribute | ast.Subscript = name  # grows, as to NAME[key].append
    parent = parents[whole]
    while isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is whole:
        whole, parent = parent, parents[parent]

    if not isinstance(whole.ctx, ast.Load):
        return uses.written_into
    is_called = isinstance(parent, ast.Call) and parent.func is whole
    if whole is name or (is_called and getattr(whole, "attr", "") not in READING_METHODS):
        return uses.handed_on
    return uses.looked_up
