"""A teacher's Word file: its fields are filled in as text, and the report goes into it."""

import re
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import docx
from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.shared import Cm, Pt
from lxml import etree

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.report.document import sections
from bp_lab.report.formats.word import joining

FIELD = re.compile(r"[{｛]{2}\s*(.*?)\s*[}｝]{2}")
REPORT, HERE = "report", "\ue000"  # the field, and what marks its place once it is filled
PARTS = REPORT, *sections.KEYS  # the fields that place a part of the report
MARGINS = "/header", "/footer"
# What keeps a table's row from growing with the report.
FIXED = "ancestor::w:tr/w:trPr/w:cantSplit | ancestor::w:tr/w:trPr/w:trHeight[@w:hRule='exact']"
# Word keeps a text box twice, for new and for old readers.
OLD_COPY = "ancestor::*[local-name()='Choice']/following-sibling::*//w:p"


def opened(path: Path, fields: dict[str, str]) -> Document:
    """The form, once it is known that it can be filled in."""
    if not path.is_file():
        raise LabError("lab.toml: there is no file {name}.", name=path)
    try:
        form = docx.Document(str(path))
    except Exception:  # zip, XML and package errors have no common base
        said = _("{} is an old .doc file, has a password or is damaged. In Word, save it as .docx.")
        raise LabError(said.format(path.name)) from None
    for name in asked(form) - {*PARTS, *fields}:
        said = _("{} has the unknown field {}. Add it to cover in lab.toml, or use one of: {}.")
        known = ", ".join(dict.fromkeys([*fields, *PARTS]))
        raise LabError(said.format(path.name, "{{" + name + "}}", known))
    return form


class Form:
    def __init__(self, path: Path, fields: dict[str, str], present: set[str]) -> None:
        """`present` has the keys of the report's sections. A cover's label wins over a key."""
        self.file, self.fields = opened(path, fields), fields
        student = {"name", "student_number", _("Name"), _("Student number")}
        self.names_student = bool(asked(self.file) & student)
        if not self.find(REPORT):
            self.file.add_paragraph("{{report}}")
        names = REPORT, *sorted(present - {"", *fields})
        self.places = {name: found for name in names if (found := self.find(name))}

    def find(self, name: str) -> list[Any]:
        """The first paragraph of the body that has this field, and its copy if it has one."""
        found = [p for p in self.file.element.iter(qn("w:p")) if name in FIELD.findall(text_of(p))]
        return [p for p in found if p is found[0] or p in found[0].xpath(OLD_COPY)]

    def field_for(self, section: str) -> str:
        return section if section in self.places else REPORT

    def filled(self, written: Callable[[str, int], Document]) -> Document:
        """`written` gives the part of the report that a field stands for, at a width."""
        parts = {name: written(name, min(map(room, found))) for name, found in self.places.items()}
        for paragraph in reversed(paragraphs(self.file)):  # a text box before what holds it
            names = FIELD.findall(text_of(paragraph))
            placed = [name for name in names if paragraph in self.places.get(name, [])]
            fill(paragraph, dict.fromkeys(PARTS, "") | self.fields | dict.fromkeys(placed, HERE))
            for count, name in enumerate(placed):
                split(paragraph)
                if name not in placed[:count]:
                    self.insert(parts[name], paragraph)
        return self.file

    def insert(self, part: Document, place: Any) -> None:
        body = self.file.element.body
        count = len(body)
        joining.insert_at_top(self.file, part)
        for block in body[: len(body) - count]:
            place.addprevious(block)
        for rule in place.xpath(FIXED):
            rule.getparent().remove(rule)

    def properties(self, parts: dict[str, bytes]) -> dict[str, bytes]:
        """The file's properties, filled in. Word copies them over the text bound to them."""
        filled = {}
        for name in filter(re.compile(r"(docProps|customXml)/\w+\.xml").fullmatch, parts):
            root = parse_xml(parts[name])
            for node in root.xpath("//*[text()]"):
                node.text = FIELD.sub(lambda m: self.fields.get(m[1], m[0]), node.text or "")
            filled[name] = etree.tostring(root, encoding="UTF-8", standalone=True)
        return filled


def paragraphs(form: Document) -> list[Any]:
    """Those of the body, with its tables and text boxes, and of the headers and footers."""
    links = [link for link in form.part.rels.values() if link.reltype.endswith(MARGINS)]
    parts = form.part, *(link.target_part for link in links)
    return [paragraph for part in parts for paragraph in part.element.iter(qn("w:p"))]


def asked(form: Document) -> set[str]:
    return {name for paragraph in paragraphs(form) for name in FIELD.findall(text_of(paragraph))}


def pieces(paragraph: Any) -> list[Any]:
    """The paragraph's own runs of text. Word splits a word into several as it pleases."""
    return [t for t in paragraph.iter(qn("w:t")) if next(t.iterancestors(qn("w:p"))) is paragraph]


def text_of(paragraph: Any) -> str:
    return "".join(piece.text or "" for piece in pieces(paragraph))


def fill(paragraph: Any, fields: dict[str, str]) -> None:
    """A value takes the look of the run in which its field begins."""
    owners = [piece for piece in pieces(paragraph) for _letter in piece.text or ""]
    for match in reversed(list(FIELD.finditer(text_of(paragraph)))):
        value = fields[match[1]]
        for piece in dict.fromkeys(owners[match.start() : match.end()]):
            start, end = (max(edge - owners.index(piece), 0) for edge in match.span())
            piece.text, value = piece.text[:start] + value + piece.text[end:], ""
            piece.set(qn("xml:space"), "preserve")


def split(paragraph: Any) -> None:
    """Move what precedes the first marked place into a paragraph of its own.

    The rest stays even if it is empty: a cell must end with a paragraph, which may end a section.
    """
    label = deepcopy(paragraph)
    for half, is_rest in (label, False), (paragraph, True):
        node = next(piece for piece in pieces(half) if HERE in (piece.text or ""))
        node.text = node.text.split(HERE, 1)[-1 if is_rest else 0]
        while node is not half:
            for other in list(node.itersiblings(preceding=is_rest)):
                if not other.tag.endswith("Pr"):  # a look belongs to both halves
                    other.getparent().remove(other)
            node = node.getparent()
    starts = paragraph.xpath("w:pPr/w:numPr | w:pPr/w:pageBreakBefore")
    for once in *starts, *label.xpath("w:pPr/w:sectPr"):
        once.getparent().remove(once)
    if starts or label.xpath(".//w:t[normalize-space()] | .//w:br | .//w:drawing | .//w:pict"):
        paragraph.addprevious(label)


def room(place: Any) -> int:
    """The width, in EMU, that the section, the cells and the text box round a paragraph leave."""
    section = place.xpath("ancestor-or-self::w:p/w:pPr/w:sectPr | following::w:sectPr")[0]
    margins = (section.left_margin or 0) + (section.right_margin or 0)
    width = (section.page_width or Cm(21)) - margins
    columns = int(section.xpath("string(w:cols/@w:num)") or 1)
    width = (width - Pt(36) * (columns - 1)) // columns
    for cell in place.xpath("ancestor::w:tc"):
        width = min(cell.width or width // len(cell.getparent().tc_lst), width) - Pt(12)
    boxes = [int(emu) for emu in place.xpath("ancestor::*/wp:extent/@cx")]
    for size, unit in re.findall(
        r"\bwidth:([\d.]+)(pt|in)", str(place.xpath("ancestor::*/@style"))
    ):
        boxes.append(Pt(float(size) * (72 if unit == "in" else 1)))
    return min([width, *(box - Pt(15) for box in boxes)])
