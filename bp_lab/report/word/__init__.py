"""The document as Word: pandoc writes it, python-docx styles it, and it may go into a form."""

import io
import zipfile
from pathlib import Path

import docx

from bp_lab.report import pandoc
from bp_lab.report.archive import write_zip
from bp_lab.report.document import Document
from bp_lab.report.word import form, layout, styling


def write_word(document: Document, work: Path, template: str = "") -> None:
    path = work / "report.docx"
    pandoc.convert(str(layout.laid_out(document, work, bool(template))), "docx", path.name, work)
    report = docx.Document(str(path))
    styling.restyle_all(report, document.language, document.cover)
    if template and document.cover:
        report = form.filled(Path(template), document.cover.fields, report)
    report.save(file := io.BytesIO())
    with zipfile.ZipFile(file) as saved:  # written again, without the time of day
        write_zip(path, {name: saved.read(name) for name in saved.namelist()})
