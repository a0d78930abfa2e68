"""Whether a function is plain arithmetic: its result follows from its arguments, and that is all.

Only plain functions run on a stack. This file lists what is allowed, so whatever nobody thought
of trains one network at a time. It is decided before the function runs.
"""

import ast
import builtins
import math
from collections.abc import Iterator
from functools import lru_cache, partial
from numbers import Number
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import NamedTuple

import numpy as np

from bp_lab.experiments.stacks import many, source, stand_ins
from bp_lab.project import core

# Among those left out are global, nonlocal, import, try, match, del and yield.
STATEMENTS = (
    *(ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return, ast.FunctionDef, ast.With),
    *(ast.If, ast.For, ast.While, ast.Break, ast.Continue, ast.Pass, ast.Assert, ast.Raise),
)
EXPRESSIONS = (
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.NamedExpr, ast.Lambda),
    *(ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.Call, ast.Starred),
    *(ast.Tuple, ast.List, ast.Dict, ast.ListComp, ast.DictComp, ast.GeneratorExp),
)
WITHOUT_EFFECT = {"annotation", "returns", "exc", "msg"}  # type hints, and the words of an error

ATTRIBUTES = {
    *("T", "dtype", "ndim", "shape", "size", "astype", "copy", "item"),  # of arrays
    *("flatten", "ravel", "reshape", "transpose"),
    *("argmax", "clip", "dot", "max", "mean", "min", "std", "sum"),
    *("append", "extend", "insert", "pop", "reverse", "get"),  # of lists and dicts
    *("value", "slope", "low"),  # of an activation
    *("number", "first_rate", "rate", "before", "after"),  # of an epoch
    *("choice", "integers", "normal", "random", "standard_normal", "uniform"),  # of an rng
}
FUNCTIONS = (
    *(abs, all, any, bool, dict, enumerate, int, len, list, map, pow, range, reversed, round),
    *(sum, tuple, zip),
    *(np.arange, np.eye, np.float32, np.float64, np.full, np.linspace, np.std),
    *(np.linalg.qr, np.linalg.svd),
    *many.FUNCTIONS,
    *stand_ins.STAND_INS,
)
UNDEFINED = object()


def obstacle(value: object) -> str:
    """The line or the name that keeps a value from being plain. Empty if it is plain."""
    return Inspection().obstacle(value)


class Inspection:
    def __init__(self) -> None:
        self.seen: set[FunctionType] = set()

    def obstacle(self, value: object) -> str:
        if core.is_own_function(value):
            return self.obstacle_in(value)
        if isinstance(value, partial):
            return self.obstacle((value.func, *value.args, *value.keywords.values()))
        if isinstance(value, tuple):
            return next(filter(None, map(self.obstacle, value)), "")
        if is_constant(value) or is_pure_library_function(value):
            return ""
        return name_of(value)

    def obstacle_in(self, function: FunctionType) -> str:
        if function in self.seen:
            return ""
        self.seen.add(function)

        code = function.__code__
        definitions = source.definitions(function)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        has_memory = vars(function) or self.obstacle(defaults)
        if has_memory or not definitions:
            return source.line_at(code.co_filename, code.co_firstlineno) or function.__name__

        outer = outer_values(function)
        for definition in definitions:
            for use in uses(definition, frozenset(outer)):
                value = looked_up(use.path, outer)
                if found := self.obstacle(value):
                    is_further_in = core.is_own_function(value)
                    return found if is_further_in else source.line_at(code.co_filename, use.line)
        return ""


def is_constant(value: object) -> bool:
    """A list, a dict or an array is not, since it could serve as a memory."""
    return value is None or isinstance(value, Number | str)


def is_pure_library_function(value: object) -> bool:
    if isinstance(value, np.ufunc):
        made_from_python = all("O" in types for types in value.types)  # by np.frompyfunc
        return not made_from_python
    if isinstance(value, BuiltinFunctionType) and value.__self__ is math:
        return True
    return any(value is function for function in FUNCTIONS)


def name_of(value: object) -> str:
    return getattr(value, "__name__", type(value).__name__)


def outer_values(function: FunctionType) -> dict[str, object]:
    """What the function gets from its module, from Python, and from a function round it."""
    visible = vars(builtins) | function.__globals__
    values = {name: visible.get(name, UNDEFINED) for name in source.global_names(function.__code__)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:
            values[name] = UNDEFINED
    return values


class Use(NamedTuple):
    """A place where a function needs something from outside itself."""

    line: int
    path: tuple[str, ...]  # such as ("np", "linalg", "norm"); empty for syntax that is not allowed


def looked_up(path: tuple[str, ...], outer: dict[str, object]) -> object:
    """The value that a dotted name leads to or, once it leaves the modules, that it is part of."""
    if not path:
        return UNDEFINED
    value = outer[path[0]]
    for name in path[1:]:
        if isinstance(value, ModuleType):
            value = getattr(value, name, UNDEFINED)
        elif name not in ATTRIBUTES:
            return UNDEFINED
    return value


@lru_cache(maxsize=256)
def uses(definition: source.Definition, outer_names: frozenset[str]) -> list[Use]:
    body = definition.body if isinstance(definition.body, list) else [definition.body]
    return [use for node in body for use in uses_under(node, outer_names)]


def uses_under(node: ast.AST, outer_names: frozenset[str]) -> Iterator[Use]:
    if isinstance(node, ast.stmt | ast.expr):
        path = dotted_name(node)
        if path and path[0] in outer_names:
            yield Use(node.lineno, path)
            return
        if not is_allowed(node):
            yield Use(node.lineno, ())
            return

    for field, content in ast.iter_fields(node):
        children = content if isinstance(content, list) else [content]
        for child in children:
            if isinstance(child, ast.AST) and field not in WITHOUT_EFFECT:
                yield from uses_under(child, outer_names)


def dotted_name(node: ast.AST) -> tuple[str, ...]:
    """The parts of a name that is read, such as np.exp. Empty for anything else."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            return (name,)
        case ast.Attribute(value=inner, attr=name, ctx=ast.Load()) if dotted_name(inner):
            return (*dotted_name(inner), name)
    return ()


def is_allowed(node: ast.stmt | ast.expr) -> bool:
    match node:
        case ast.Attribute(attr=name, ctx=context):
            return name in ATTRIBUTES and isinstance(context, ast.Load)
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[ast.Constant(value=None)]):
            return True
        case ast.Compare(ops=operators):
            return not any(isinstance(operator, ast.Is | ast.IsNot) for operator in operators)
    return isinstance(node, STATEMENTS + EXPRESSIONS)
