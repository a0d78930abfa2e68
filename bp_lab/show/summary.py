"""The abstract and the conclusions: the lines that the chapters' findings left in their outputs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from bp_lab.language import _
from bp_lab.language.prose import escape, joined, listed
from bp_lab.project.chapters import FIRST, LAST, chosen, number_of
from bp_lab.project.config import Settings

if TYPE_CHECKING:  # every kernel imports this file, and nbformat takes a second
    from nbformat import NotebookNode


def marked(notebook: NotebookNode, kind: str) -> Iterator[NotebookNode]:
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return (o for o in outputs if o.get("metadata", {}).get("bp_lab", {}).get("kind") == kind)


def gather(kind: str, notebooks: dict[Path, NotebookNode]) -> str:
    found = [out.metadata.bp_lab for nb in notebooks.values() for out in marked(nb, "finding")]
    lines = [about[kind] for about in found if about[kind]]
    if kind == "abstract":
        opening = next((about["opening"] for about in found if about.get("opening")), "")
        return joined([_("**Abstract.**"), opening, *dict.fromkeys(lines)]) if lines else ""
    middle = [path for path in notebooks if number_of(path) not in (FIRST, LAST)]
    links = listed(f"[{escape(path.stem)}]({quote(path.name)})" for path in middle)
    pointer = _("The results are in {}.").format(links) if links else _("No experiment was run.")
    paragraphs = [text for notebook in notebooks.values() for text in conclusions_of(notebook)]
    return "\n\n".join(paragraphs) or pointer


def conclusions_of(notebook: NotebookNode) -> list[str]:
    """A line that has no bold heading goes on with the paragraph before it."""
    paragraphs: list[str] = []
    for output in marked(notebook, "finding"):
        line = output.metadata.bp_lab["conclusions"]
        if paragraphs and not line.startswith("**"):
            paragraphs[-1] = joined([paragraphs[-1], line])
        elif line:
            paragraphs.append(line)
    return paragraphs


def complete(notebooks: dict[Path, NotebookNode], chapters: list[Path]) -> None:
    """Write what these chapters found into the places that the executed notebooks left for it."""
    found = {path: notebooks[path] for path in chapters if path in notebooks}
    for kind in "abstract", "conclusions":
        for output in (o for notebook in notebooks.values() for o in marked(notebook, kind)):
            output.data["text/markdown"] = gather(kind, found)


def from_saved(kind: str, root: Path, s: Settings) -> str:
    """For Jupyter: from the notebooks as they were last saved."""
    from bp_lab.language import editions

    notebooks = {path: editions.load(path) for path in chosen(root, s)}
    middle = (path for path in notebooks if number_of(path) not in (FIRST, LAST))
    unrun = (p for p in middle if not any(cell.get("outputs") for cell in notebooks[p].cells))
    waiting = [escape(path.stem) for path in unrun]
    note = _("*This comes from the notebooks as last saved; a build runs them afresh.*")
    if waiting:
        note = joined([note, _("*Not yet run and saved: {names}.*").format(names=listed(waiting))])
    return f"{gather(kind, notebooks)}\n\n{note}"
