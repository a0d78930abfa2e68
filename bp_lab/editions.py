"""One set of notebooks, in either language.

In a cell tagged "bp-lab", each paragraph or string that the catalogue knows is replaced. Anything
else, such as a cell or a sentence that a student wrote, stays as written.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from bp_lab.decoding import decode
from bp_lab.errors import LabError
from bp_lab.language import translations

OURS = "bp-lab"
STRING = re.compile(r'(\w*)("(?:[^"\\\n]|\\["\\n])*")')
LANGUAGE = re.compile(r'(?<=lab\.setup\(language=")\w+')


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def rewrite(cell: NotebookNode, change: Callable[[str], str]) -> str:
    """The cell's source, with each paragraph or plain string passed through `change`."""
    if cell.cell_type != "code":
        return "\n\n".join(map(change, cell.source.strip().split("\n\n")))

    def literal(match: re.Match) -> str:
        text = json.loads(match[2], strict=False)
        return match[0] if match[1] else json.dumps(change(text), ensure_ascii=False)

    return STRING.sub(literal, cell.source)


def read(path: Path, language: str) -> NotebookNode:
    """The notebook in this language, without outputs."""
    try:
        notebook = nbformat.reads(decode(path.read_bytes(), path.name)[0], as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise LabError(f"{path.name} is not a readable notebook: {error}") from None
    known = translations(language)
    for cell in notebook.cells:
        if OURS in tags(cell):
            cell.source = LANGUAGE.sub(language, rewrite(cell, lambda text: known.get(text, text)))
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
