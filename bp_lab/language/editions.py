"""One set of notebooks, in either language.

In a Markdown cell tagged "bp-lab", each paragraph that the catalogue knows is replaced. A paragraph
that a student wrote or changed stays as written, and so does all code.
"""

from pathlib import Path

import nbformat
from nbformat import NotebookNode

from bp_lab.errors import LabError
from bp_lab.language import later, translations
from bp_lab.language.decoding import decode

OURS = "bp-lab"
HINTS = (
    later("*Write your answer here.*"),
    later("*Write your own thoughts here. The report leaves this out until you do.*"),
)


def tags(cell: NotebookNode) -> list[str]:
    return cell.metadata.get("tags", [])


def paragraphs(cell: NotebookNode) -> list[str]:
    return [text.strip("\n") for text in cell.source.split("\n\n") if text.strip()]


def load(path: Path) -> NotebookNode:
    try:
        return nbformat.reads(decode(path.read_bytes(), path.name)[0], as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise LabError("{} is not a readable notebook: {}", path.name, error) from None


def read(path: Path, language: str) -> NotebookNode:
    """The notebook in this language, without outputs."""
    return translated(load(path), language)


def clear_outputs(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None


def translated(notebook: NotebookNode, language: str) -> NotebookNode:
    known = translations(language)
    clear_outputs(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            continue
        if OURS in tags(cell) and "answer" in tags(cell):  # its other words are the student's
            for hint in HINTS:
                foreign = hint if language == "zh" else translations("zh")[hint]
                cell.source = cell.source.replace(foreign, known[foreign])
        elif OURS in tags(cell):
            cell.source = "\n\n".join(known.get(text, text) for text in cell.source.split("\n\n"))
    return notebook
