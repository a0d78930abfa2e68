"""Putting a part of our report into a teacher's Word file, whose styles and lists it must join."""

from copy import deepcopy

from docx.document import Document
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docxcompose.composer import Composer

STYLE_USES = "//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val"
STYLE_LINKS = "w:basedOn | w:next | w:link"


class ListComposer(Composer):
    """docxcompose would give all the lists in one table the same id."""

    def add_numberings(self, doc: Document, element: BaseOxmlElement) -> None:
        for numbering in list(element.iter(qn("w:numPr"))):
            super().add_numberings(doc, numbering)


def insert_at_top(form: Document, part: Document) -> None:
    for style_id in dict.fromkeys(part.element.xpath(STYLE_USES)):
        adopt_style(form, part, style_id)
    without_automatic_numbers(part)

    composer = ListComposer(form)
    composer.restart_numbering = False  # each of our lists starts afresh already
    composer.insert(0, part)


def adopt_style(form: Document, part: Document, style_id: str) -> str | None:
    """The id in the form of one of our styles, which is copied there if the form lacks it.

    Styles are matched by name, since Word makes up their ids: in Chinese, Normal's is "a".
    """
    ours = part.styles.element.get_by_id(style_id)
    if ours is None:
        return None
    styles = form.styles.element
    for theirs in styles.style_lst:
        if (theirs.name_val or "").casefold() == ours.name_val.casefold():
            return theirs.styleId

    copy = deepcopy(ours)
    while styles.get_by_id(copy.styleId) is not None:
        copy.styleId += "X"
    styles.append(copy)
    leave_font_to_form(copy, part)
    for link in copy.xpath(STYLE_LINKS):
        target = adopt_style(form, part, link.get(qn("w:val")))
        if target:
            link.set(qn("w:val"), target)
        else:
            copy.remove(link)
    return copy.styleId


def leave_font_to_form(style: BaseOxmlElement, part: Document) -> None:
    """A style in our ordinary font gets the form's ordinary font instead."""
    ordinary = [dict(fonts.attrib) for fonts in part.styles["Normal"].element.xpath(".//w:rFonts")]
    for fonts in style.xpath("w:rPr/w:rFonts"):
        if dict(fonts.attrib) in ordinary:
            fonts.getparent().remove(fonts)


def without_automatic_numbers(part: Document) -> None:
    """Our headings have the PDF's numbers in their text, and the form's may add their own."""
    for heading in part.element.xpath("//w:p[starts-with(w:pPr/w:pStyle/@w:val, 'Heading')]"):
        heading.pPr.get_or_add_numPr().get_or_add_numId().val = 0
