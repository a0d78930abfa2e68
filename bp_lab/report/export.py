"""From executed notebooks to every file of the export."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from nbformat import NotebookNode, v4

from bp_lab.language import _
from bp_lab.language.editions import tags
from bp_lab.project import authorship, core, folder, trials
from bp_lab.project.config import Settings
from bp_lab.report.document import answers, pandoc
from bp_lab.report.document.assembly import assemble
from bp_lab.report.document.cover import Cover, cover
from bp_lab.report.formats import archive
from bp_lab.report.formats.archive import Contents, Notebooks
from bp_lab.report.formats.page import write_html
from bp_lab.report.formats.pdf import write_pdf
from bp_lab.report.formats.word import form, write_word
from bp_lab.report.publish import publish, workspace

REPORTS = "report.pdf", "report.html", "report.docx"
INCOMPLETE = "incomplete"  # in the export, so that it never replaces a complete report


def checked_cover(root: Path, s: Settings, warning: str) -> Cover:
    """The cover. Whatever else would stop the export is found now too, before any training."""
    found = cover(root, s, warning)
    pandoc.program()
    if s.template:
        form.opened(folder.pinned(Path(s.template)), found.fields)
    return found


def write(work: Path, front: Cover, lab: Contents, shown: Notebooks) -> tuple[list[str], list[str]]:
    """Write the files into `work`. Gives their names, and what the student should be told."""
    document = assemble(shown, lab.s, front)
    document.write_files(work)
    template = lab.s.template and str(folder.pinned(Path(lab.s.template)))
    writers: list = [write_pdf, partial(write_word, template=template), write_html]
    with ThreadPoolExecutor() as threads:
        tasks = [threads.submit(writer, document, work) for writer in writers]
    for task in tasks:
        task.result()
    results = document.materials.files | {name: (work / name).read_bytes() for name in REPORTS}
    own, told = archive.own_files(lab, document.materials.used)
    archive.write_zip(work / "report.zip", {**results, **archive.standalone(lab), **own})
    return [*results, "report.zip"], [*dict.fromkeys(document.materials.notes), *told]


def write_incomplete(
    root: Path, s: Settings, notebooks: Notebooks, verdicts: dict, out: Path
) -> str:
    """An exercise whose core is blank or wrong hands in no result, but all that was done."""
    source = folder.pinned(core.path(root)).read_text("utf-8-sig", "replace")
    if core.FILE not in verdicts:
        trials.load()  # so that the zip gets the helpers that it imports
    rows = [f"| `{name}` | {_(verdict)} |" for name, verdict in verdicts.items()]
    texts = [
        _("# The check"),
        _("The core does not pass the check yet, so no experiment was run."),
        "\n".join([_("| Function | Result |"), "|---|---|", *rows]),
        _("# The code"),
        "``````python\n" + "\n\n".join(authorship.written(source).values()) + "\n``````",
        _("# The answers"),
    ]
    cells = list(map(v4.new_markdown_cell, texts))
    for notebook in notebooks.values():
        for question, due in answers.questions(notebook.cells):
            cells += [question, *due]
    for cell in (cell for cell in cells if cell.cell_type == "code"):  # listed, as it cannot run
        cell.metadata.tags = [*tags(cell), "show-code"]
    shown = {root / "notebooks/00.ipynb": NotebookNode(cells=cells, metadata={})}
    lab = Contents(root, replace(s, template=""), notebooks, {}, [], verdicts)
    with workspace(out / INCOMPLETE) as work:
        publish(work, write(work, cover(root, s, _("Incomplete")), lab, shown)[0], out / INCOMPLETE)
    told = _("If you cannot finish it, hand in what is in {}. It is marked incomplete.")
    return told.format(out / INCOMPLETE)
