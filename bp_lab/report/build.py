"""The steps from a lab folder to its report."""

import os
import re
import time
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from bp_lab import language
from bp_lab.checking import checker
from bp_lab.errors import LabError
from bp_lab.language import _, editions
from bp_lab.project import folder
from bp_lab.project.chapters import chosen, number
from bp_lab.project.config import Settings
from bp_lab.report import answers
from bp_lab.report.execute import Kernels
from bp_lab.report.publish import publish, workspace
from bp_lab.show import summary

KEY = re.compile(r"""(?m)^ *lab\.(figure|table)\(\s*["']([\w-]+)""")
LARGE_FILE = 5e6  # bytes; beyond this, chapters run one at a time to bound the memory


def build(root: Path, s: Settings, out: Path) -> None:
    began, paths = time.perf_counter(), chosen(root, s)
    language.use(s.language)
    with workspace(out) as work:
        with Kernels(root, s, kernel_count(s, len(paths))) as kernels:
            list(checker.lines())  # no report is written from a wrong core
            from bp_lab.data import loading  # slow imports, while the kernels start
            from bp_lab.report import export

            cover, data = export.checked_cover(root, s), loading.load_named(s)
            notebooks = prepare(paths, s.language, loading.is_iris(data))
            opened = kernels.run(notebooks)
        summary.complete(notebooks, paths)
        empty = empty_answers(notebooks)
        print(_("Writing PDF, HTML, Word and zip"), flush=True)
        names, notes = export.write(work, root, s, cover, data, notebooks, opened)
        for path in publish(work, names, out):
            notes.append(
                _("A file of that name was yours, or had your edits. It is kept as {path}").format(
                    path=path
                )
            )
    print(*notes, *empty, sep="\n", end="\n" * bool(notes or empty))
    done = _("Wrote {path}, .html, .docx and .zip in {seconds:.0f} s")
    print(done.format(path=out / "report.pdf", seconds=time.perf_counter() - began))


def empty_answers(notebooks: dict[Path, NotebookNode]) -> list[str]:
    lines = []
    for path, notebook in notebooks.items():
        for cell in (notebook.cells[i] for i in answers.unanswered(notebook.cells)):
            place = _("{notebook}, cell {cell}").format(
                notebook=path.name, cell=cell.metadata.place
            )
            lines.append(
                f"  {place}" + _(" (reflections)") * ("reflections" in editions.tags(cell))
            )
    return lines and [_("These answers are still empty, so the report leaves them out:"), *lines]


def kernel_count(s: Settings, chapters: int) -> int:
    files = [Path(name) for name in (s.data, s.test_data) if Path(name).is_file()]
    large = sum(path.stat().st_size for path in files) > LARGE_FILE
    return 1 if large else min(os.cpu_count() or 1, 2, chapters)


def prepare(paths: list[Path], tongue: str, iris: bool) -> dict[Path, NotebookNode]:
    """The notebooks in the report's language. Tags say which cells this report leaves out."""
    notebooks = {path: editions.read(path, tongue) for path in paths}
    absent = {f"with-{n}" for n in range(10)} - {f"with-{number(path)}" for path in paths}
    absent |= set() if iris else {"iris"}
    for notebook in notebooks.values():
        mark_places(notebook)
        notebook.cells = [c for c in notebook.cells if not absent & set(editions.tags(c))]
    refuse_copies(notebooks)
    return {path: notebook for path, notebook in notebooks.items() if notebook.cells}


def refuse_copies(notebooks: dict[Path, NotebookNode]) -> None:
    """Jupyter's Duplicate makes a chapter with the same keys. A copy has the longer name."""
    owners: dict[tuple[str, str], Path] = {}
    for path in sorted(notebooks, key=lambda path: (number(path), len(path.name))):
        code = "\n".join(cell.source for cell in notebooks[path].cells if cell.cell_type == "code")
        for kind, key in KEY.findall(code):
            if (first := owners.setdefault((kind, key), path)) != path:
                said = _(
                    '{copy} has the key "{key}", as {first} does. If it is'
                    " a spare copy, take the number off the start of its name;"
                    " otherwise give it keys of its own."
                )
                raise LabError(said.format(copy=path.name, key=key, first=first.name))


def mark_places(notebook: NotebookNode) -> None:
    """Note where each cell stands in Jupyter, for error messages."""
    for place, cell in enumerate(notebook.cells, 1):
        cell.metadata["place"] = place


def refresh(root: Path, s: Settings) -> None:
    """Run the folder's notebooks as Jupyter would, and store their outputs in them."""
    language.use(s.language)
    paths = sorted((root / "notebooks").glob("*.ipynb"))
    notebooks = {path: nbformat.read(path, as_version=4) for path in paths}
    for notebook in notebooks.values():
        mark_places(notebook)
    with Kernels(root, s, kernel_count(s, len(paths)), for_report=False) as kernels:
        kernels.run(notebooks)
    summary.complete(notebooks, chosen(root, s))
    for path, notebook in notebooks.items():
        for cell in notebook.cells:
            del cell.metadata["place"]
        folder.replace(path, nbformat.writes(notebook) + "\n")
