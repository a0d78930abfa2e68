"""From executed notebooks to every file of the export."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nbformat import NotebookNode

from bp_lab.language import _
from bp_lab.project.config import Settings
from bp_lab.report import archive, pandoc
from bp_lab.report.cover import Cover, cover
from bp_lab.report.document import assemble
from bp_lab.report.page import write_html
from bp_lab.report.pdf import write_pdf
from bp_lab.report.word import form, write_word

REPORTS = "report.pdf", "report.html", "report.docx"


def checked_cover(root: Path, s: Settings) -> Cover:
    """The cover. Whatever else would stop the export is found now too, before any training."""
    found = cover(root, s)
    pandoc.program()
    if s.template:
        form.opened(Path(s.template), found.fields)
    return found


def write(
    work: Path,
    root: Path,
    s: Settings,
    front: Cover,
    data: dict[str, str],
    notebooks: dict[Path, NotebookNode],
    opened: set[Path],
) -> tuple[list[str], list[str]]:
    """Write the files into `work`. Gives their names, and what the student should be told."""
    document = assemble(notebooks, s, front)
    document.write_files(work)
    with ThreadPoolExecutor() as threads:
        tasks = [
            threads.submit(write_pdf, document, work),
            threads.submit(write_word, document, work, s.template),
            threads.submit(write_html, document, work),
        ]
    for task in tasks:
        task.result()
    results = document.materials.files | {name: (work / name).read_bytes() for name in REPORTS}
    own = archive.own_files(root, s, notebooks, opened | document.materials.used)
    files = archive.contents(root, s, data, notebooks) | {
        n: path.read_bytes() for n, path in own.items()
    }
    archive.write_zip(work / "report.zip", {**results, **files})
    notes = list(dict.fromkeys(document.materials.notes))
    if own:
        notes.append(
            _("Your notebooks use these files, so report.zip has them: {names}").format(
                names=", ".join(own)
            )
        )
    return [*results, "report.zip"], notes
