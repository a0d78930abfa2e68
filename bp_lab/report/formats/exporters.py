"""nbconvert's exporters: any one notebook, with its stored outputs, in our formats."""

import re
import tempfile
from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from nbconvert.exporters.exporter import FilenameExtension
from nbformat import NotebookNode
from traitlets.config import Config

from bp_lab import language
from bp_lab.language import _
from bp_lab.language.editions import tags
from bp_lab.project import chapters
from bp_lab.project.config import Settings
from bp_lab.report.document.assembly import assemble
from bp_lab.report.document.chapter import SHOW_CODE
from bp_lab.report.formats.page import write_html
from bp_lab.report.formats.pdf import write_pdf
from bp_lab.report.formats.word import write_word
from bp_lab.report.running import outputs

WRITERS = {".pdf": write_pdf, ".docx": write_word, ".html": write_html}


class NotebookExporter(Exporter):
    @property
    def default_config(self) -> Config:
        removers = "TagRemovePreprocessor", "RegexRemovePreprocessor"
        return Config({name: {"enabled": True} for name in removers})

    def from_notebook_node(self, nb: Any, resources: Any = None, **kw: Any) -> tuple[Any, Any]:
        nb, resources = super().from_notebook_node(nb, resources, **kw)
        if self.config.get("TemplateExporter", {}).get("exclude_input"):  # --no-input
            for cell in nb.cells:
                if cell.cell_type == "code" and SHOW_CODE not in tags(cell):
                    cell.metadata["transient"] = {"remove_source": True}
        about = resources["metadata"]
        path = Path(about.get("path", ""), f"{about['name']}.ipynb")
        prose = "".join(cell.source for cell in nb.cells if cell.cell_type == "markdown")
        s = Settings(language="zh" if re.search("[\u4e00-\u9fff]", prose) else "en")
        language.use(s.language)
        outputs.still(nb)
        self.warn_of_long_outputs(nb, path)
        document = assemble({path: nb}, s, None, "listed")
        with tempfile.TemporaryDirectory() as name:
            document.write_files(Path(name))
            WRITERS[self.file_extension](document, Path(name))
            content = Path(name, f"report{self.file_extension}").read_bytes()
        for note in dict.fromkeys(document.materials.notes):
            self.log.warning(note)
        return content, resources

    def warn_of_long_outputs(self, notebook: NotebookNode, path: Path) -> None:
        warning = _("this output is long, so its middle is left out")
        for number, cell in enumerate(notebook.cells, 1):
            if any(map(outputs.is_cut, cell.get("outputs", []))):
                self.log.warning("%s: %s", chapters.place(path, number), warning)


class PDFExporter(NotebookExporter):
    file_extension, export_from_notebook = FilenameExtension(".pdf"), "PDF (bp-lab)"
    output_mimetype = "application/pdf"


class WordExporter(NotebookExporter):
    file_extension, export_from_notebook = FilenameExtension(".docx"), "Word (bp-lab)"
    output_mimetype = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


class PageExporter(NotebookExporter):
    file_extension, export_from_notebook = FilenameExtension(".html"), "HTML (bp-lab)"
    output_mimetype = "text/html"
