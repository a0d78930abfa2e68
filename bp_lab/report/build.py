"""The steps from a lab folder to its report."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from bp_lab import language
from bp_lab.checking import checker
from bp_lab.data.table import Data
from bp_lab.language import _, editions
from bp_lab.project import folder
from bp_lab.project.chapters import chosen, number
from bp_lab.project.config import Settings
from bp_lab.report import answers
from bp_lab.report.archive import contents, write_zip
from bp_lab.report.credit import credit
from bp_lab.report.document import assemble
from bp_lab.report.execute import Kernels
from bp_lab.report.formats import write_html, write_pdf
from bp_lab.report.publish import publish, workspace
from bp_lab.report.word import write_word
from bp_lab.show import summary

REPORTS = "report.pdf", "report.html", "report.docx"
LARGE_FILE = 5e6  # bytes; beyond this, chapters run one at a time to bound the memory


def build(root: Path, s: Settings, out: Path) -> None:
    began, paths = time.perf_counter(), chosen(root, s)
    language.use(s.language)
    with workspace(out) as work:
        with Kernels(root, s, kernel_count(s, len(paths))) as kernels:
            list(checker.lines())  # no report is written from a wrong core
            from bp_lab.data import loading  # a slow import, while the kernels start

            data = loading.load_named(s)
            notebooks = prepare(paths, s.language, loading.is_iris(data))
            kernels.run(notebooks)
        summary.complete(notebooks, paths)
        empty = empty_answers(notebooks)
        print("Writing PDF, HTML, Word and zip", flush=True)
        names = write(work, root, s, data, notebooks)
        for path in publish(work, names, out):
            print(f"A file of that name was yours, or had your edits. It is kept as {path}")
    if empty:
        print(
            _("These answers are still empty, so the report leaves them out:"), *empty, sep="\n  "
        )
    print(f"Wrote {out / REPORTS[0]}, .html, .docx and .zip in {time.perf_counter() - began:.0f} s")


def empty_answers(notebooks: dict[Path, NotebookNode]) -> list[str]:
    found = [
        (path, nb.cells[i]) for path, nb in notebooks.items() for i in answers.unanswered(nb.cells)
    ]
    where = _("{notebook}, cell {cell}")
    return [
        where.format(notebook=path.name, cell=cell.metadata.place)
        + _(" (reflections)") * ("reflections" in editions.tags(cell))
        for path, cell in found
    ]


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
    return {path: notebook for path, notebook in notebooks.items() if notebook.cells}


def mark_places(notebook: NotebookNode) -> None:
    """Note where each cell stands in Jupyter, for error messages."""
    for place, cell in enumerate(notebook.cells, 1):
        cell.metadata["place"] = place


def write(
    work: Path, root: Path, s: Settings, data: Data, notebooks: dict[Path, NotebookNode]
) -> list[str]:
    """Write every file of the export into `work`, and name them."""
    document, files = assemble(notebooks, s, credit(root))
    for name, content in files.items():
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_bytes(content)
    (work / "document.json").write_text(json.dumps(document, ensure_ascii=False), "utf-8")
    place = folder.notebooks(root)
    with ThreadPoolExecutor() as threads:
        tasks = [
            threads.submit(write_pdf, work, place),
            threads.submit(write_html, work, place),
            threads.submit(write_word, work, place, s.language, document["words"]["draft"]),
        ]
    for task in tasks:
        task.result()
    results = files | {name: (work / name).read_bytes() for name in REPORTS}
    write_zip(work / "report.zip", results | contents(root, s, data, notebooks))
    return [*results, "report.zip"]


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
