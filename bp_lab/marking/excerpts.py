"""A student's answers, figures and tables as HTML, cut from their whole report.

So numbers, links and macros come out as in their PDF. Pictures come from the hand-in alone.
"""

import copy
import hashlib
import posixpath
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from bs4 import Tag
from nbformat import NotebookNode, v4

from bp_lab.language import _
from bp_lab.language.editions import tags
from bp_lab.marking.collecting import Files
from bp_lab.marking.handout import Question
from bp_lab.marking.reading import Lab
from bp_lab.marking.work import Answer, Exhibit, Work
from bp_lab.project import chapters
from bp_lab.project.config import Settings
from bp_lab.report.document import answers, pictures
from bp_lab.report.document.assembly import Document, arranged, assemble
from bp_lab.report.document.chapter import ChapterExporter
from bp_lab.report.document.cover import Cover
from bp_lab.report.document.markup import HEADINGS, element, mark
from bp_lab.report.document.maths import mathml
from bp_lab.report.formats import page
from bp_lab.report.running import outputs

PICTURES = "pictures"  # their folder, in the output folder
HARMLESS = "PNG", "JPEG", "GIF", "BMP", "WEBP"  # SVG can hold scripts, and EPS is a program
MOST_LINES = 2000  # of a cell
EXTRA = "extra"  # stands for the key of a question that the handout does not have
NO_COVER = Cover("", "", "", None, [], "", "", {}, exercise=True)


class Sealed(ChapterExporter):
    """It fetches nothing, and marks the cells of each answer."""

    files: Files
    read_picture = staticmethod(partial(pictures.from_bitmap, formats=HARMLESS))

    def content(self, source: str, attachments: dict) -> bytes:
        if source.startswith(("attachment:", "data:")):
            return super().content(source, attachments)
        return self.files[posixpath.normpath(f"notebooks/{unquote(source)}")].read()

    def figure(self, output: NotebookNode, about: dict) -> Tag:
        output.data.pop("image/svg+xml", None)
        return super().figure(output, about)

    def parts(self, cell: NotebookNode, shown: str) -> list[Tag | None]:
        cell.stands_out = False
        cell.source = outputs.shortened(cell.source, MOST_LINES)
        try:
            parts = super().parts(cell, "listed")
        except Exception:  # one odd cell must not cost the others their place
            parts = [element("p", mark(_("This cannot be shown here. See the PDF.")))]
        return [element("div", *filter(None, parts), data_answer=cell.get("answer_to"))]


def add_excerpts(work: Work, lab: Lab, questions: list[Question], out: Path) -> None:
    notebooks = in_report_order(lab)
    words: dict[str, list[str]] = {}
    for notebook in notebooks.values():
        for key, typed in mark_answers(notebook, questions):
            words.setdefault(key, []).append(typed)

    exporter = Sealed()
    exporter.files = lab.files
    document = arranged(notebooks, Settings(), NO_COVER, exporter=exporter)

    pieces: dict[str, list[Tag]] = {}
    for question in questions:
        cells = document.body.find_all("div", attrs={"data-answer": question.key})
        if question.key in words and cells:
            figures = exhibits_for(question, cells[0])
            pieces[question.key] = list(cells)
            pieces |= {key: [figure] for key, figure in figures.items()}
            work.answers[question.key] = Answer("", "\n\n".join(words[question.key]), list(figures))
    pieces[EXTRA] = list(document.body.find_all("div", attrs={"data-answer": EXTRA}))

    html = as_html(pieces, document, out)
    for key, answer in work.answers.items():
        answer.html = html[key]
        for exhibit in answer.exhibits:
            title = pieces[exhibit][0].select("figcaption strong")[0].get_text()
            work.exhibits[exhibit] = Exhibit(title, html[exhibit])
    work.extras = html[EXTRA]


def in_report_order(lab: Lab) -> dict[Path, NotebookNode]:
    paths = sorted(map(Path, lab.notebooks), key=chapters.place_in_report)
    notebooks = {path: copy.deepcopy(lab.notebooks[path.name]) for path in paths}
    for path, notebook in notebooks.items():
        with lab.reading(path.name):
            outputs.still(notebook)
    return notebooks


def mark_answers(notebook: NotebookNode, questions: list[Question]) -> list[tuple[str, str]]:
    """Note in each cell which question it answers. Gives the questions' keys, with the words."""
    notebook.cells = [part for cell in notebook.cells for part in divided(cell, questions)]
    notebook.cells = list(answers.apart(notebook.cells))

    typed = []
    for asked, following in answers.groups(notebook.cells):
        question = recognised(asked, questions)
        given = question.given if question else []
        due = [cell for cell in following if cell.source.strip() not in given]
        if not answers.is_answered(due):
            continue
        for cell in due if question else [asked, *due]:
            cell.answer_to = question.key if question else EXTRA
        if question:
            prose = [answers.written(cell) for cell in due if cell.cell_type != "code"]
            typed.append((question.key, "\n\n".join(prose)))
    return typed


def recognised(cell: NotebookNode, questions: list[Question]) -> Question | None:
    by_id = [question for question in questions if question.key == cell.get("id")]
    by_text = [question for question in questions if cell.source.strip() in question.wordings]
    return next(iter(by_id + by_text), None)


def divided(cell: NotebookNode, questions: list[Question]) -> list[NotebookNode]:
    """The handout tells where a question ends, so what else its cell holds is the answer."""
    question = recognised(cell, questions) if cell.cell_type == "markdown" else None
    if question is None:
        return [cell]

    cell.metadata.tags = [*tags(cell), "question"]
    for wording in question.wordings:
        before, found, after = cell.source.partition(wording)
        if found:
            cell.source = wording
            rest = NotebookNode(cell, source=f"{before}\n\n{after.strip()}".strip(), id="")
            rest.metadata = NotebookNode(tags=["answer"])
            return [cell, rest]
    return [cell]


def exhibits_for(question: Question, answer: Tag) -> dict[str, Tag]:
    """Those that the question names, or else all of its chapter's."""
    chapter = answer.find_parents("section")[0]
    within = chapter.find_parents("div")[-1] if question.about else chapter
    figures = {
        f"{figure.get_attribute_list('class')[0]}-{figure['data-key']}": figure
        for figure in within.find_all("figure", attrs={"data-key": True})
        if not figure.find_parent(attrs={"data-answer": True})
    }
    return {key: figures[key] for key in question.about or figures if key in figures}


def as_html(pieces: dict[str, list[Tag]], document: Document, out: Path) -> dict[str, str]:
    bodies = {key: element("div", *map(copy.copy, parts)) for key, parts in pieces.items()}
    spans = [span for body in bodies.values() for span in body.find_all("span", class_="tex")]
    mathml.convert(list(map(document.formula, spans)))

    html = {}
    for key, body in bodies.items():
        without_anchors(body)
        excerpt = Document(document.language, "", None, body, document.formulas, document.materials)
        tree = page.in_html(excerpt, lambda image, _document: linked(image, document, out))
        for for_printing in tree.select("div.printed"):
            for_printing.extract()
        html[key] = tree.decode_contents()
    return html


def without_anchors(body: Tag) -> None:
    """On a page of the whole class, a link to "Figure 3" would lead to someone else's."""
    for link in body.select("a[href^='#']"):
        link.unwrap()
    for tag in body.select("[id]"):
        del tag["id"]
    for heading in body.find_all(HEADINGS):
        heading.name = "h5"


def linked(image: Tag, document: Document, out: Path) -> str:
    """The pictures lie beside the page, and are loaded only when they are scrolled to."""
    content = document.materials.files[str(image["src"])]
    name = f"{PICTURES}/{hashlib.sha256(content).hexdigest()[:16]}{Path(str(image['src'])).suffix}"
    (out / PICTURES).mkdir(exist_ok=True)
    (out / name).write_bytes(content)
    width = round(page.PIXELS * float(str(image["width"]).removesuffix("in")))
    return str(element("img", src=name, width=str(width), alt=image.get("alt", ""), loading="lazy"))


def question_as_html(question: Question, out: Path) -> str:
    exporter = Sealed()
    exporter.files = {}
    cell = v4.new_markdown_cell(answers.in_our_words(question.text))
    notebook = NotebookNode(cells=[cell], metadata={})
    document = assemble({Path("-"): notebook}, Settings(), None, exporter=exporter)
    for heading in document.body.find_all(HEADINGS):
        heading.string = heading.get_text().partition("\u2002")[2] or heading.get_text()
    return as_html({"": [document.body]}, document, out)[""]
