"""What can be read off a function without calling it: its syntax tree, and the names it uses."""

import ast
import dis
import linecache
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

Definition = ast.FunctionDef | ast.Lambda


def with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner_code(constant)


@lru_cache(maxsize=256)
def global_names(code: CodeType) -> frozenset[str]:
    """The names that this code looks up in its module, or among Python's own."""
    return frozenset(
        instruction.argval
        for part in with_inner_code(code)
        for instruction in dis.get_instructions(part)
        if instruction.opname == "LOAD_GLOBAL"
    )


def definitions(function: FunctionType) -> list[Definition]:
    """The function's own, and any round it on its line. None, if the text is lost or changed."""
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    by_line, outlines = parsed(text)
    if outline(code) not in outlines:
        return []
    return [node for node in by_line.get(code.co_firstlineno, []) if holds(node, code)]


def holds(node: Definition, code: CodeType) -> bool:
    """Whether some of this code stands in the node. One line may have several lambdas."""
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    places = [(line, column) for line, _, column, _ in code.co_positions() if line and column]
    return any(start <= place < end for place in places)


def outline(code: CodeType) -> tuple:
    """Enough to notice that a file was edited after Python had run it."""
    return code.co_firstlineno, code.co_names, code.co_varnames


@lru_cache(maxsize=16)
def parsed(text: str) -> tuple[dict[int, list[Definition]], set[tuple]]:
    """The functions of a file or a cell by their first lines, and the outlines of them all."""
    try:
        tree = ast.parse(text)
        code = compile(tree, "<source>", "exec")
    except SyntaxError:
        return {}, set()

    by_line: dict[int, list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            by_line.setdefault(node.lineno, []).append(node)
    return by_line, set(map(outline, with_inner_code(code)))


def line_at(file: str, number: int) -> str:
    return linecache.getline(file, number).strip()
