"""A folder of the package imports only from those before it in docs/architecture.md."""

import ast
import re
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = re.findall(r"(?m)^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text("utf-8"))


def imports(path: Path) -> Iterator[str]:
    """The full name of all that the file imports, also inside its functions."""
    package = ".".join(path.parent.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_table_has_every_folder() -> None:
    assert set(LAYERS) == {path.parent.name for path in ROOT.glob("bp_lab/*/*.py")}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer: str) -> None:
    later = tuple(f"bp_lab.{name}." for name in LAYERS[LAYERS.index(layer) + 1 :])
    backwards = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / "bp_lab" / layer).rglob("*.py")
        for name in imports(path)
        if f"{name}.".startswith(later)
    ]
    assert not backwards
