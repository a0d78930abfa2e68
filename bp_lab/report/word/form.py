"""A teacher's Word file: its fields are filled in as text, and the report goes into it."""

import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import docx
from docx.document import Document
from docx.oxml.ns import qn
from docx.shared import Emu
from docxcompose.composer import Composer

from bp_lab.errors import LabError

FIELD = re.compile(r"[{｛]{2}\s*(.*?)\s*[}｝]{2}")
REPORT = "report"
OLD_WORD = b"\xd0\xcf\x11\xe0"


def opened(path: Path, fields: dict[str, str]) -> Document:
    """The form, once it is known that it can be filled in."""
    if not path.is_file():
        raise LabError("lab.toml: there is no file {name}.", name=path)
    if path.read_bytes().startswith(OLD_WORD):
        raise LabError(
            "{name} is an old .doc file, or has a password. In Word, save it as .docx.",
            name=path.name,
        )
    try:
        form = docx.Document(str(path))
    except Exception:  # zip, XML and package errors have no common base
        raise LabError(
            "{name} is damaged, or is not a Word document. In Word, save it as .docx.",
            name=path.name,
        ) from None
    for paragraph in paragraphs(form):
        for name in set(FIELD.findall(text_of(paragraph))) - {REPORT, *fields}:
            raise LabError(
                "{file} has the unknown field {field}. Add it to lab.toml, as in"
                ' cover = {{ "{name}" = "..." }}, or use one of: {known}.',
                file=path.name,
                field="{{" + name + "}}",
                name=name,
                known=", ".join([*fields, REPORT]),
            )
    return form


def paragraphs(form: Document) -> Iterator[Any]:
    """Those of the body, with its tables and text boxes, and of the headers and footers."""
    margins = [
        r.target_part for r in form.part.rels.values() if r.reltype.endswith(("/header", "/footer"))
    ]
    for part in form.part, *margins:
        yield from list(part.element.iter(qn("w:p")))


def pieces(paragraph: Any) -> list[Any]:
    """The paragraph's own runs of text. Word splits a word into several as it pleases."""
    return [t for t in paragraph.iter(qn("w:t")) if next(t.iterancestors(qn("w:p"))) is paragraph]


def text_of(paragraph: Any) -> str:
    return "".join(piece.text or "" for piece in pieces(paragraph))


def fill(paragraph: Any, fields: dict[str, str]) -> None:
    """A value takes the look of the run in which its field begins."""
    found = list(FIELD.finditer(text_of(paragraph)))
    letters = (
        [[piece, letter] for piece in pieces(paragraph) for letter in piece.text or ""]
        if found
        else []
    )
    for match in found:
        for place in range(*match.span()):
            letters[place][1] = fields[match[1]] if place == match.start() else ""
    for piece in pieces(paragraph) if found else []:
        piece.text = "".join(letter for owner, letter in letters if owner is piece)
        piece.set(qn("xml:space"), "preserve")


def filled(path: Path, fields: dict[str, str], report: Document) -> Document:
    form = opened(path, fields)
    places = [p for p in form.element.body.iter(qn("w:p")) if REPORT in FIELD.findall(text_of(p))]
    for paragraph in paragraphs(form):
        fill(paragraph, fields | {REPORT: ""})
    fit_pictures(report, room(form, places[0] if places else None))
    body, composer = form.element.body, Composer(form)
    end, before = composer.append_index(), len(body)
    composer.insert(end, report)
    if places:
        # The paragraph stays, after the report: a cell must end with one, or it may end a section.
        if text_of(places[0]).strip():
            places[0].addprevious(label_of(places[0]))
        for part in body[end : end + len(body) - before]:
            places[0].addprevious(part)
        for row in places[0].iterancestors(qn("w:tr")):
            let_grow(row)
    return form


def label_of(paragraph: Any) -> Any:
    """Moves the words that share a paragraph with the field into a paragraph of their own."""
    label = deepcopy(paragraph)
    for section in label.findall(f".//{qn('w:sectPr')}"):
        section.getparent().remove(section)
    paragraph.clear_content()
    return label


def let_grow(row: Any) -> None:
    for rule in row.xpath("w:trPr/w:cantSplit | w:trPr/w:trHeight[@w:hRule='exact']"):
        rule.getparent().remove(rule)


def room(form: Document, place: Any) -> int:
    """The width that the report has, in EMU."""
    section = form.sections[-1]
    width = (
        (section.page_width or Emu(7_560_000))
        - (section.left_margin or 0)
        - (section.right_margin or 0)
    )
    cell = next(place.iterancestors(qn("w:tc")), None) if place is not None else None
    return width if cell is None else min(cell.width or width, width) - 150_000


def fit_pictures(report: Document, width: int) -> None:
    for shape in report.inline_shapes:
        if shape.width > width:
            shape.width, shape.height = width, shape.height * width // shape.width
