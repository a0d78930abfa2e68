"""Carrying a student's code into today's cells, and into today's names."""

import ast
import re
from difflib import SequenceMatcher

from nbformat import NotebookNode

from bp_lab.project.upgrading.statements import Statement, statements

RENAMED = {
    "draw_neuron": "draw.neuron",
    "draw_network": "draw.network",
    "pair_plot": "draw.pairs",
    "confusion": "draw.confusion",
    "sample_strip": "draw.samples",
    "regions": "draw.regions",
    "dot_plot": "draw.dots",
}
MOVED = {
    "COLOURS": "bp_lab.show.theme",
    "interval": "bp_lab.experiments.stats",
    "is_iris": "bp_lab.data.loading",
    "joined": "bp_lab.language.prose",
    "listed": "bp_lab.language.prose",
    "mean_sd": "bp_lab.language.prose",
}
GONE = re.compile(
    r"\blab\.(?:share|included|versions|settings_table)\b|\.verdict\(|:change\}|(?<=, )limit=s\."
    r"|\bbp\.(?:gradient|decode|layers|forward|backward)\("
)


def renamed(source: str) -> str:
    """The same code, with the helpers that it calls under their present names."""
    source = re.sub(rf"\blab\.({'|'.join(RENAMED)})\b", lambda m: f"lab.{RENAMED[m[1]]}", source)
    for name, module in MOVED.items():
        source, count = re.subn(rf"\blab\.{name}\b", name, source)
        source = f"from {module} import {name}\n" * bool(count) + source
    return source


def in_english(source: str, names: dict[str, str]) -> str:
    """A Chinese lab's code once had Chinese names for methods and columns."""
    return re.sub(r"""(["'])([^"'\n]+)\1""", lambda m: m[1] + names.get(m[2], m[2]) + m[1], source)


def carry(
    theirs: Statement, released: Statement, only_one: bool, cells: list[NotebookNode]
) -> bool:
    """Make the same edit in today's cells, if it is an edit of values. Says whether it was."""
    ours = [
        (cell, s) for cell in cells if cell.cell_type == "code" for s in statements(cell.source)
    ]
    literal = all(
        isinstance(getattr(s.node, "value", None), ast.List | ast.Dict) for s in (theirs, released)
    )
    same = [(cell, s) for cell, s in ours if s.code == released.code]
    named = [(cell, s) for cell, s in ours if s.name == released.name and literal and only_one]
    for places in same, named:
        if len(places) == 1:
            cell, statement = places[0]
            cell.source = cell.source.replace(statement.text, renamed(theirs.text))
            return True
    return carry_arguments(theirs, released, ours)


def sweep_in(statement: Statement) -> ast.Call | None:
    calls = (node for node in ast.walk(statement.node) if isinstance(node, ast.Call))
    return next((call for call in calls if ast.unparse(call.func) == "lab.sweep"), None)


def carry_arguments(
    theirs: Statement, released: Statement, ours: list[tuple[NotebookNode, Statement]]
) -> bool:
    """Settings that were given to a sweep, such as runs=20, go to the sweep most like it."""
    mine, old = sweep_in(theirs), sweep_in(released)
    sweeps = [(cell, s, call) for cell, s in ours if (call := sweep_in(s))]
    if not (mine and old and sweeps):
        return False
    given, before = ({k.arg: ast.unparse(k.value) for k in call.keywords} for call in (mine, old))
    changed = [k for k in mine.keywords if given[k.arg] != before.get(k.arg)]
    names = {keyword.arg for keyword in changed}
    plain = not any(
        isinstance(n, ast.Name) and n.id != "s" for k in changed for n in ast.walk(k.value)
    )
    rest_alike = before.keys() <= given.keys() and len(mine.args) == len(old.args)

    def likeness(found: tuple) -> float:
        return SequenceMatcher(None, ast.unparse(old), ast.unparse(found[2])).ratio()

    cell, statement, call = best = max(sweeps, key=likeness)
    spread = any(keyword.arg is None for keyword in call.keywords) and names != {"runs"}
    if not (changed and plain and rest_alike) or spread or likeness(best) < 0.7:
        return False
    call.keywords = [keyword for keyword in call.keywords if keyword.arg not in names] + changed
    cell.source = cell.source.replace(statement.text, ast.unparse(statement.node))
    return True
