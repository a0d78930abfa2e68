"""Python source as its top-level statements, and the names that each reads and writes."""

import ast
import textwrap
from dataclasses import dataclass
from functools import cached_property

from IPython.core.inputtransformer2 import TransformerManager


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    text: str  # with its decorators, and a comment on its last line

    @cached_property
    def code(self) -> str:
        """Equal for statements that differ only in layout and comments."""
        return ast.dump(self.node)

    @property
    def name(self) -> str:
        if isinstance(self.node, ast.Assign):
            return ast.unparse(self.node.targets[0])
        return getattr(self.node, "name", None) or ast.unparse(self.node)

    @cached_property
    def writes(self) -> set[str]:
        """The names that it binds, or whose contents it changes."""
        if isinstance(self.node, ast.FunctionDef | ast.ClassDef):
            return {self.node.name}
        names = set()
        for node in ast.walk(self.node):
            if isinstance(node, ast.alias):
                names.add((node.asname or node.name).partition(".")[0])
            stored = isinstance(getattr(node, "ctx", None), ast.Store)
            if stored or isinstance(node, ast.Attribute) and node.attr == "append":
                names.add(ast.unparse(node).partition("[")[0].partition(".")[0])
        return names - self.local

    @cached_property
    def reads(self) -> set[str]:
        nodes = ast.walk(self.node)
        loaded = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        return loaded - self.local

    @cached_property
    def local(self) -> set[str]:
        """Parameters, and the variables of comprehensions."""
        nodes = list(ast.walk(self.node))
        targets = [node.target for node in nodes if isinstance(node, ast.comprehension)]
        looped = {n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)}
        return looped | {node.arg for node in nodes if isinstance(node, ast.arg)}

    def quoted(self) -> str:
        return textwrap.indent(self.text.replace("\n\n", "\n"), "    ")


def statements(source: str) -> list[Statement]:
    """Raises SyntaxError if the source is not Python, even with IPython's magics."""
    source = TransformerManager().transform_cell(source)
    lines, found = source.split("\n"), []
    for node in ast.parse(source).body:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        found.append(Statement(node, "\n".join(lines[first - 1 : node.end_lineno])))
    return found


def without(these: list[Statement], those: list[Statement]) -> list[Statement]:
    codes = {statement.code for statement in those}
    return [statement for statement in these if statement.code not in codes]


def unbound(block: list[Statement]) -> set[str]:
    """The names that these statements need from earlier ones."""
    needed: set[str] = set()
    for statement in reversed(block):
        looped = statement.writes if isinstance(statement.node, ast.For) else set()
        needed = (needed - statement.writes) | (statement.reads - looped)
    return needed


def sources_of(needed: set[str], earlier: list[Statement]) -> list[Statement]:
    """Those of the earlier statements that give these names their values, in order."""
    found: list[Statement] = []
    for statement in reversed(earlier):
        if statement.writes & needed:
            found.insert(0, statement)
            needed = (needed - statement.writes) | statement.reads
    return found
