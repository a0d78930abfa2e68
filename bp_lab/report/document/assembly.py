"""The report as one HTML tree, from which each format is written."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bs4 import Tag
from nbformat import NotebookNode

from bp_lab.language import _
from bp_lab.project.chapters import FIRST, LAST, number_of
from bp_lab.project.config import Settings
from bp_lab.report.document import sections
from bp_lab.report.document.chapter import ChapterExporter, Materials
from bp_lab.report.document.cover import Cover
from bp_lab.report.document.markup import element
from bp_lab.report.document.maths import mathml
from bp_lab.report.document.maths.mathml import Formula
from bp_lab.report.document.numbering import Numbering


@dataclass
class Document:
    language: str
    title: str
    cover: Cover | None  # None for a notebook on its own, which has no contents or heading numbers
    body: Tag
    formulas: list[Formula]  # a span of the class "tex" has its formula's place here
    materials: Materials

    def tree(self) -> Tag:
        """A copy of the body, for a format to change."""
        return copy.copy(self.body)

    def formula(self, span: Tag) -> Formula:
        return self.formulas[int(str(span["data-number"]))]

    def write_files(self, work: Path) -> None:
        for name, content in self.materials.files.items():
            (work / name).parent.mkdir(exist_ok=True)
            (work / name).write_bytes(content)


def contents(tree: Tag) -> Iterator[tuple[Tag, Tag]]:
    """Each heading in the contents, with a copy of its words that can stand inside a link."""
    for heading in tree.find_all(["h1", "h2"], id=True):
        words = copy.copy(heading)
        for link in words.find_all("a"):
            link.unwrap()
        yield heading, words


def assemble(
    notebooks: dict[Path, NotebookNode],
    s: Settings,
    cover: Cover | None,
    code: str = "folded",
    exporter: ChapterExporter | None = None,
) -> Document:
    document = arranged(notebooks, s, cover, code, exporter)
    mathml.convert(document.formulas)
    fault = _("{place}: this mathematics cannot be typeset, and is shown in red: {tex}")
    wrong = [formula for formula in document.formulas if formula.fault]
    document.materials.notes += [fault.format(place=f.place, tex=f.fault[:60]) for f in wrong]
    return document


def arranged(
    notebooks: dict[Path, NotebookNode],
    s: Settings,
    cover: Cover | None,
    code: str = "folded",
    exporter: ChapterExporter | None = None,
) -> Document:
    """In order and numbered, but with its formulas not yet typeset."""
    body, materials, exporter = element("div"), Materials(), exporter or ChapterExporter()
    for path, notebook in notebooks.items():
        resources = {"path": path, "materials": materials, "code": code}
        resources["exercise"] = cover and cover.exercise
        chapter = exporter.from_notebook_node(notebook, resources)[0]
        if cover and number_of(path) not in (FIRST, LAST):
            if not body.find("section", attrs={"data-shift": True}):
                heading = element("div", element("h1", sections.title("experiments")))
                body.append(element("section", heading, data_name=""))
            chapter["data-shift"] = "1"
        body.append(chapter)
    sections.recognise(body, s.headings)
    numbering = Numbering(body, s.headings, numbers_headings=cover is not None)
    lost = _("{}: the link to {} leads nowhere in this report, so it is plain text")
    materials.notes += [lost.format(*link) for link in numbering.lost]
    title = cover.title if cover else next(iter(notebooks)).stem
    return Document(s.language, title, cover, body, numbering.formulas, materials)
