"""What the styles in assets/reference.docx cannot say, since it depends on the report."""

from typing import Any

from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from bp_lab.report.document.cover import Cover
from bp_lab.report.document.markup import LONG_RUN
from bp_lab.report.document.maths.tex import CLOSE, OPEN
from bp_lab.report.formats.paper import WRAP

TEXT_WIDTH = Cm(16)  # between the margins of reference.docx


def restyle_all(document: Any, language: str, cover: Cover | None, width: int) -> None:
    if language == "zh":
        for name in "Body Text", "First Paragraph":
            document.styles[name].paragraph_format.first_line_indent = Pt(22)
    body = document.element.body
    for table in body.xpath("w:tbl[w:tblPr/w:tblStyle]"):  # those that hold equations have no style
        three_lines(table)
        fit_columns(table, width)
    for numbered in body.xpath("w:tbl[not(w:tblPr/w:tblStyle)]//w:numPr"):
        numbered.getparent().remove(numbered)  # in a list, an equation would be indented
    for run in body.xpath(f".//w:r[contains(w:t, '{WRAP}')]"):
        run.text = run.text.replace(WRAP, "\n")
    for paragraph in body.xpath("w:p[.//w:drawing or .//w:br]"):
        if paragraph.style in ("BodyText", "FirstParagraph"):  # a short line would be stretched
            paragraph.style = "Compact"
    for paragraph in body.xpath("w:p"):
        words = "".join(paragraph.xpath(".//w:t/text()"))
        if paragraph.style in ("BodyText", "FirstParagraph") and LONG_RUN.search(words):
            paragraph.get_or_add_pPr().jc_val = WD_ALIGN_PARAGRAPH.LEFT
    for picture in body.xpath(".//wp:inline"):
        picture.attrib.update({"distL": "0", "distR": "0"})  # or LibreOffice moves it to the right
    colour_text(document)
    colour_formulas(document)
    if cover:
        document.sections[0].different_first_page_header_footer = True
        if cover.draft:
            document.sections[0].header.paragraphs[0].text = cover.draft
        # Word then offers to fill in the page numbers of the contents.
        following = document.settings.element.find(qn("w:rsids"))
        following.addprevious(element('<w:updateFields w:val="true"/>'))


def element(xml: str) -> Any:
    return parse_xml(f"<w:wrapper {nsdecls('w')}>{xml}</w:wrapper>")[0]


def three_lines(table: Any) -> None:
    """Heavy rules above and below. pandoc's table style has the light one under the head."""
    table.tblPr.alignment = WD_TABLE_ALIGNMENT.CENTER
    rules = "".join(f'<w:{side} w:val="single" w:sz="10"/>' for side in ("top", "bottom"))
    table.tblPr.find(qn("w:jc")).addnext(element(f"<w:tblBorders>{rules}</w:tblBorders>"))
    rows = table.tr_lst
    for row in rows:
        for paragraph in row.iter(qn("w:p")):
            paragraph.style = "TableText"
            paragraph.get_or_add_pPr().keepNext_val = row is not rows[-1] and len(rows) < 25


def fit_columns(table: Any, width: int) -> None:
    """Widths by the text. Word would find them itself, but LibreOffice makes all columns equal."""
    letters = [4] * table.col_count
    for row in table.tr_lst:
        for column, cell in enumerate(row.tc_lst if len(row.tc_lst) == len(letters) else []):
            text = "".join(cell.xpath(".//w:t/text()"))
            letters[column] = max(letters[column], min(len(text.encode("gbk", "replace")), 36) + 4)
    unit = min(Pt(5.4), width // sum(letters))
    for column, count in zip(table.tblGrid.gridCol_lst, letters, strict=True):
        column.w = unit * count


def colour_text(document: Any) -> None:
    for style in (style for style in document.styles if style.name.startswith("Colour ")):
        _word, ink, paper = style.name.split()
        if ink != "auto":
            style.font.color.rgb = RGBColor.from_string(ink)
        if paper != "auto":
            shading = element(f'<w:shd w:val="clear" w:fill="{paper}"/>')
            style.element.get_or_add_rPr().append(shading)


def colour_formulas(document: Any) -> None:
    """Colour what stands between a colour's two marks, and take the marks out."""
    inks: list[str] = []
    for run in list(document.element.body.iter(qn("m:r"))):
        text = run.find(qn("m:t"))
        if (text.text or "").startswith((OPEN, CLOSE)):
            inks = inks[:-1] if text.text == CLOSE else [*inks, text.text.removeprefix(OPEN)]
            run.getparent().remove(run)
        elif inks:
            text.addprevious(element(f'<w:rPr><w:color w:val="{inks[-1]}"/></w:rPr>'))
