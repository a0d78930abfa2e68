"""The steps from a lab folder to its report."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat import NotebookNode, v4

from bp_lab import language
from bp_lab.checking import checker, exercise
from bp_lab.errors import LabError
from bp_lab.language import _, editions
from bp_lab.project import authorship, core, folder
from bp_lab.project.chapters import chosen, number_of
from bp_lab.project.config import Settings
from bp_lab.report import listing, remarks
from bp_lab.report.publish import publish, workspace
from bp_lab.report.running import reuse
from bp_lab.report.running.execute import Kernels
from bp_lab.show import summary

Notebooks = dict[Path, NotebookNode]
LARGE_FILE = 5e6  # bytes; beyond this, chapters run one at a time to bound the memory


def build(root: Path, s: Settings, out: Path, fresh: bool = False, solution: bool = False) -> None:
    began, paths = time.perf_counter(), chosen(root, s)
    language.use(s.language)
    with one_state(root, s), workspace(out) as work:
        saved = {path: numbered(editions.load(path)) for path in paths}
        outdated = remarks.answered_under_other_settings(saved, s)
        notebooks = {path: editions.translated(saved[path], s.language) for path in paths}
        with supplied_core(root, notebooks) if solution else nullcontext():
            check = checker.checked()
            verdicts, fault = check.verdicts, check.first_fault
            if fault and folder.is_exercise(root):
                from bp_lab.report.export import write_incomplete

                fault.add_note(write_incomplete(root, s, notebooks, verdicts, out))
            if fault:  # no result is printed from a wrong core
                raise fault
            if check.slowness:
                print(check.slowness, flush=True)
            warning = _("Preview for the teacher, made with the supplied solution") * solution
            cache = reuse.Cache(root, s, fresh, solution)
            cover, data, used = run(root, s, notebooks, cache, warning)
        from bp_lab.report import export

        omitted = [*remarks.unchosen(root, paths), *remarks.open_questions(notebooks), *outdated]
        print(_("Writing PDF, HTML, Word and zip"), flush=True)
        lab = export.Contents(root, s, notebooks, data, used, {} if solution else verdicts)
        names, notes = export.write(work, cover, lab, notebooks)
        kept = _("A file of that name was yours, or had your edits. It is kept as {path}")
        notes += [kept.format(path=path) for path in publish(work, names, out)]
        if (out / export.INCOMPLETE).is_dir() and not solution:
            publish(work, [], out / export.INCOMPLETE)
    done = _("Wrote {path}, .html, .docx and .zip in {seconds:.0f} s")
    seconds = time.perf_counter() - began
    print(*notes, *omitted, done.format(path=out / "report.pdf", seconds=seconds), sep="\n")


def run(root: Path, s: Settings, notebooks: Notebooks, cache: reuse.Cache, warning: str) -> tuple:
    """Fill in the outputs. Gives the cover, the data's files, and what the student's code used."""
    with closing(Kernels(root, s)) as kernels:
        if not (data := cache.get("data")):  # then no chapter is known either
            kernels.start(kernel_count(s, len(notebooks)))
            cache.put("data", data := read_data(s))
        prepare(notebooks, data["iris"])
        waiting = {path: nb for path, nb in notebooks.items() if not cache.restore(path, nb)}
        kernels.start(kernel_count(s, len(waiting)))
        from bp_lab.report import export  # a slow import, while the kernels start

        cover = export.checked_cover(root, s, warning)
        if reused := [path.stem for path in notebooks if path not in waiting]:
            print(_("Unchanged, and so reused: {}").format(", ".join(reused)))
        usages = kernels.run(waiting, cache.store)
    summary.complete(notebooks, list(notebooks))
    source = folder.pinned(core.path(root)).read_text("utf-8-sig", "replace")
    listing.complete(notebooks, source, s)
    used = [usage for path, usage in usages.items() if not cache.key(path, notebooks[path])]
    return cover, data["files"], used


@contextmanager
def supplied_core(root: Path, notebooks: Notebooks) -> Iterator[None]:
    """The export lies in the folder that is handed out, so the code that ran is not left in it."""
    copy = folder.pinned(core.path(root))
    own = copy.read_bytes()
    copy.write_text(exercise.solved(copy.read_text("utf-8-sig", "replace")), "utf-8")
    yield
    copy.write_bytes(own)
    for cell in (cell for notebook in notebooks.values() for cell in reuse.code_cells(notebook)):
        if "lab.source(" in cell.source:
            cell.outputs = [v4.new_output("stream", text=_("The student's code is listed here."))]


@contextmanager
def one_state(root: Path, s: Settings) -> Iterator[None]:
    """Within this, every process of the build sees the lab's code and data as they are now."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as copies:
        os.environ[folder.STATE] = copies
        try:
            for path in *reuse.inputs(root, s), Path(s.logo), Path(s.template):
                folder.pin(path)
            yield
        finally:
            del os.environ[folder.STATE]


def read_data(s: Settings) -> dict[str, Any]:
    """All that the build itself needs of the data, so that a rebuild need not read it again."""
    from bp_lab.data import loading, packed

    data = loading.load_named(s)
    return {"iris": loading.is_iris(data), "files": packed.files(data, s.data)}


def kernel_count(s: Settings, chapters: int) -> int:
    files = [Path(name) for name in (s.data, s.test_data) if Path(name).is_file()]
    large = sum(path.stat().st_size for path in files) > LARGE_FILE
    return min(1 if large else 2, os.cpu_count() or 1, chapters)


def prepare(notebooks: Notebooks, iris: bool) -> None:
    """Leave out the cells that their tags say to, and refuse a spare copy of a chapter."""
    absent = {f"with-{n}" for n in range(10)} - {f"with-{number_of(path)}" for path in notebooks}
    if all(number_of(path) not in range(1, 9) for path in notebooks):
        absent.add("with-classes")
    absent |= set() if iris else {"iris"}
    for path, notebook in list(notebooks.items()):
        notebook.cells = [c for c in notebook.cells if not absent & set(editions.tags(c))]
        if not notebook.cells:
            del notebooks[path]
    owners: dict[tuple[str, str], Path] = {}  # Jupyter's Duplicate gives a copy the longer name
    for path in sorted(notebooks, key=lambda path: (number_of(path), len(path.name))):
        code = "\n".join(cell.source for cell in reuse.code_cells(notebooks[path]))
        for key in authorship.KEY.findall(code):
            if (first := owners.setdefault(key, path)) != path:
                told = _('{} has the key "{}", as {} does. Rename the key, or unnumber the file.')
                raise LabError(told.format(path.name, key[1], first.name))


def numbered(notebook: NotebookNode) -> NotebookNode:
    """Note where each cell stands in Jupyter, for error messages."""
    for count, cell in enumerate(notebook.cells, 1):
        cell.metadata["place"] = count
    return notebook


def refresh(root: Path, s: Settings) -> None:
    """Run the folder's notebooks as Jupyter would, and store their outputs in them."""
    language.use(s.language)
    paths = sorted((root / "notebooks").glob("*.ipynb"))
    paths = [path for path in paths if not path.name.startswith("old-")]  # left by an upgrade
    notebooks = {path: numbered(editions.load(path)) for path in paths}
    for notebook in notebooks.values():
        editions.clear_outputs(notebook)  # a cell that is skipped would keep its old ones
    with closing(Kernels(root, s, for_report=False)) as kernels:
        kernels.start(kernel_count(s, len(paths)))
        kernels.run(notebooks)
    summary.complete(notebooks, chosen(root, s))
    for path, notebook in notebooks.items():
        for cell in notebook.cells:
            del cell.metadata["place"]
        folder.replace(path, nbformat.writes(notebook) + "\n")
