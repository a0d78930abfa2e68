"""One set of notebooks, in either language.

In a cell tagged "bp-lab", each paragraph or string that the catalogue knows is replaced. Anything
else, such as a cell or a sentence that a student wrote, stays as written. The one exception keeps
a student's code working: a name that our cells define, such as "Momentum", changes there too.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from bp_lab.errors import LabError
from bp_lab.language import translations
from bp_lab.project.decoding import decode

OURS = "bp-lab"
# File and column names in lab.load(...), and strings with a prefix, are matched only to skip them.
STRING = re.compile(r"""lab\.load\([^)]*\)|(\w*)("(?:[^"\\\n]|\\["\\n])*"|'[^'"\\\n]*')""")
KEY = re.compile(r'"([^"\n]+)"[:\]]')
LANGUAGE = re.compile(r'(?<=lab\.setup\(language=")\w+')


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def rewrite(cell: NotebookNode, change: Callable[[str], str]) -> str:
    """The cell's source, with each paragraph or plain string passed through `change`."""
    if cell.cell_type != "code":
        return "\n\n".join(map(change, cell.source.strip().split("\n\n")))

    def literal(match: re.Match) -> str:
        if match[1] != "":
            return match[0]
        text = json.loads(f'"{match[2][1:-1]}"', strict=False)
        return match[0] if change(text) == text else json.dumps(change(text), ensure_ascii=False)

    return STRING.sub(literal, cell.source)


def read(path: Path, language: str) -> NotebookNode:
    """The notebook in this language, without outputs."""
    try:
        notebook = nbformat.reads(decode(path.read_bytes(), path.name)[0], as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise LabError(f"{path.name} is not a readable notebook: {error}") from None
    known = translations(language)
    ours = "\n".join(cell.source for cell in notebook.cells if OURS in tags(cell))
    names = {name: known[name] for name in KEY.findall(ours) if name in known}
    for cell in notebook.cells:
        if OURS in tags(cell):
            cell.source = LANGUAGE.sub(language, rewrite(cell, lambda text: known.get(text, text)))
        elif cell.cell_type == "code":
            cell.source = rewrite(cell, lambda text: names.get(text, text))
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
