"""Carrying a student's changes from the core of format 1 into today's."""

import ast
import re

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.project import core
from bp_lab.project.upgrading.statements import Statement, sources_of, statements, unbound, without

# These take the same arguments and mean the same as they did.
UNCHANGED = "sigmoid", "sigmoid_slope", "tanh_slope", "update", "constant", "adaptive", "dynamic"
LOSS = '''\
def {key}_loss(Z, O, T, g):
    """`{function}` gives the error summed over the samples; a loss now gives the mean."""
    total, delta = {function}(O, T, g)
    return total / T.shape[-1], delta


LOSSES["{name}"] = {key}_loss'''


def merge_core(source: str, released: str, merged: str) -> tuple[str, list[str]]:
    """Today's core with the student's additions, and what could not be carried over."""
    try:
        theirs = statements(source.replace("\r\n", "\n"))
    except SyntaxError as error:
        raise LabError(
            "{}, line {}: {}. Mend it first.", core.FILE, error.lineno, error.msg
        ) from None
    old, new = ({s.name: s for s in statements(text)} for text in (released, merged))
    added, swapped, lost = [], [], []
    for changed in without(theirs, list(old.values())):
        if changed.name in UNCHANGED:
            swapped += statements(changed.text.replace("PerRun", "Value"))
            merged = merged.replace(new[changed.name].text, swapped[-1].text)
        elif changed.name in ("ACTIVATIONS", "LOSSES"):
            added += entries(changed, old[changed.name])
        elif changed.name in old:
            lost.append(
                _("your changes to {} were not carried over, as it was rewritten.").format(
                    changed.name
                )
            )
        elif not isinstance(changed.node, ast.Expr) or not isinstance(
            changed.node.value, ast.Constant
        ):
            added += as_loss(changed) or [changed]
    if comments(source) - comments(released) - comments(merged + "\n".join(s.text for s in added)):
        lost.append(_("your comments were not carried over."))
    gone = [statement for name, statement in old.items() if name not in new]
    added[:0] = sources_of(
        unbound(added + swapped) - {n for s in new.values() for n in s.writes}, gone
    )
    if not added:
        return merged, lost
    text = "\n\n\n".join(statement.text for statement in added)
    for name in {s.name for s in added if isinstance(s.node, ast.FunctionDef)} & new.keys():
        text = re.sub(rf"(?<![\w.\"']){name}\b", f"own_{name}", text)  # the core has that name now
    return f"{merged}\n\n# ---- Your additions ----\n\n\n{text}\n", lost


def comments(source: str) -> set[str]:
    return set(re.findall(r"#[^\r\n]*", source))


def entries(table: Statement, released: Statement) -> list[Statement]:
    """What was added to a table, as statements that add it to today's."""

    def items(statement: Statement) -> set[str]:
        literal = next(node for node in ast.walk(statement.node) if isinstance(node, ast.Dict))
        pairs = zip(literal.keys, literal.values, strict=True)
        return {
            f'{table.name}["{k.value!s}"] = {ast.unparse(v)}'
            for k, v in pairs
            if isinstance(k, ast.Constant)
        }

    found = statements("\n".join(sorted(items(table) - items(released))))
    return [part for entry in found for part in as_loss(entry) or [entry]]


def as_loss(statement: Statement) -> list[Statement]:
    entry = re.fullmatch(r"LOSSES\['(.+)'\] = (\w+)", ast.unparse(statement.node))
    if not entry:
        return []
    return statements(
        LOSS.format(name=entry[1], key=re.sub(r"\W", "_", entry[2]) + "_mean", function=entry[2])
    )
