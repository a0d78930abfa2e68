"""Moving a student's functions from an earlier release's core into today's."""

import ast
import re
from collections.abc import Collection

from bp_lab.project import authorship

# The inner names of release 3 that are gone today, or mean something else.
CHANGED_NAMES = {"State", "checked", "depth", "descend", "judge", "measure", "namedtuple"}


def own_functions(source: str, release: dict) -> list[ast.FunctionDef]:
    """The exercise's functions, and those that the student added."""
    return [
        node
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef)
        and (node.name in release["blanks"] or node.name not in release["core"])
    ]


def text_of(function: ast.FunctionDef, source: str) -> str:
    return "\n".join(source.split("\n")[function.lineno - 1 : function.end_lineno])


def surroundings(source: str, functions: Collection[ast.FunctionDef]) -> str:
    """A fingerprint of all but these functions, comments included."""
    lines = [line.rstrip() for line in source.split("\n")]
    for function in functions:
        for place in range(function.lineno - 1, function.end_lineno or 0):
            lines[place] = ""
    return authorship.fingerprint("\n".join(filter(None, lines)))


def transplanted(source: str, release: dict, todays: str) -> str | None:
    """Today's core with the student's functions in it. None if that could lose anything."""
    functions = own_functions(source, release)
    if surroundings(source, functions) not in release["surroundings"]:
        return None

    texts = {function.name: text_of(function, source) for function in functions}
    added = [name for name in texts if name not in release["blanks"]]
    used = {node.id for f in functions for node in ast.walk(f) if isinstance(node, ast.Name)}
    clashes = authorship.names(ast.parse(todays).body).intersection(added)
    if used & CHANGED_NAMES or clashes or len(texts) != len(functions):
        return None

    lines = todays.split("\n")
    for node in reversed(ast.parse(todays).body):
        if isinstance(node, ast.FunctionDef) and node.name in texts:
            lines[node.lineno - 1 : node.end_lineno] = [texts[node.name]]
    core = "\n".join(lines) + "".join(f"\n\n{texts[name]}\n" for name in added)
    if "Any" in used:  # it stood in the signatures that were handed out
        core = re.sub("(?m)^from typing import ", r"\g<0>Any, ", core)
    return core
