"""The document as Word: pandoc writes it, and the styles here make it a report."""

from pathlib import Path
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from bp_lab.report.formats import pandoc

SERIF, SANS, MONO = ("Times New Roman", "宋体"), ("Arial", "黑体"), ("Consolas", "宋体")
LEFT, CENTRE, BOTH = WD_ALIGN_PARAGRAPH.LEFT, WD_ALIGN_PARAGRAPH.CENTER, WD_ALIGN_PARAGRAPH.JUSTIFY
TEXT_WIDTH = Cm(16)
# Fonts, size, alignment, and the space before and after, in points.
STYLES = {
    "Normal": (SERIF, 11, LEFT, 0, 0),
    "Body Text": (SERIF, 11, BOTH, 7, 4),
    "First Paragraph": (SERIF, 11, BOTH, 7, 4),
    "Compact": (SERIF, 11, LEFT, 2, 2),
    "Heading 1": (SANS, 16, LEFT, 20, 8),
    "Heading 2": (SANS, 13, LEFT, 14, 6),
    "Heading 3": (SANS, 11, LEFT, 10, 4),
    "Heading 4": (SANS, 11, LEFT, 8, 4),
    "Cover Kind": (SANS, 16, CENTRE, 130, 18),
    "Cover Title": (SANS, 24, CENTRE, 0, 90),
    "Cover Line": (SERIF, 13, CENTRE, 4, 4),
    "Cover Credit": (SERIF, 9.5, CENTRE, 60, 0),
    "Contents Title": (SANS, 16, LEFT, 0, 12),
    "Contents 1": (SANS, 11, LEFT, 8, 2),
    "Contents 2": (SERIF, 11, LEFT, 2, 2),
    "Equation": (SERIF, 11, CENTRE, 3, 3),
    "Picture": (SERIF, 11, CENTRE, 8, 2),
    "Image Caption": (SERIF, 9.5, CENTRE, 2, 10),
    "Table Caption": (SERIF, 9.5, CENTRE, 10, 4),
    "Table Text": (SERIF, 9.5, LEFT, 2, 2),
    "Source Code": (MONO, 7.5, LEFT, 6, 6),
}


def write_word(work: Path, notebooks: Path, language: str, draft: str) -> None:
    path = pandoc(work, notebooks, "docx", "report.docx")
    document = docx.Document(str(path))
    document.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH)
    styles = {style.name: style for style in document.styles}
    for name in STYLES.keys() & styles.keys():
        restyle(styles[name], *STYLES[name])
    special_styles(styles, language)
    for table in document.tables:
        if table._tbl.tblStyle_val:  # the rows that hold equations have no style
            three_lines(table, styles["Table Text"])
    page(document.sections[0], draft)
    # Word then offers to fill in the page numbers of the contents.
    following = document.settings.element.find(qn("w:rsids"))
    following.addprevious(element('<w:updateFields w:val="true"/>'))
    document.save(str(path))


def element(xml: str) -> Any:
    return parse_xml(f"<w:wrapper {nsdecls('w')}>{xml}</w:wrapper>")[0]


def restyle(style: Any, face: tuple[str, str], size: float, side: Any, *space: int) -> None:
    set_font(style, face, size)
    style.font.color.rgb, style.font.italic = RGBColor(0, 0, 0), False
    style.font.bold = face == SANS
    form = style.paragraph_format
    form.alignment, form.space_before, form.space_after = side, *map(Pt, space)


def set_font(style: Any, face: tuple[str, str], size: float) -> None:
    fonts = style.element.get_or_add_rPr().get_or_add_rFonts()
    fonts.attrib.clear()
    fonts.set(qn("w:eastAsia"), face[1])
    style.font.name, style.font.size = face[0], Pt(size)


def special_styles(styles: dict[str, Any], language: str) -> None:
    forms = {name: styles[name].paragraph_format for name in STYLES.keys() & styles.keys()}
    set_font(styles["Verbatim Char"], MONO, 7.5)  # a hundred columns of code fit the page
    forms["Contents Title"].page_break_before = True
    for name, form in forms.items():
        if name in ("Picture", "Table Caption"):
            form.keep_with_next = True
        if name in ("Body Text", "First Paragraph", "Compact"):
            form.line_spacing = 1.15
            form.first_line_indent = Pt(22 * (language == "zh" and name != "Compact"))
        if name in ("Contents 1", "Contents 2"):  # under the names that Word's own update uses
            form.tab_stops.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT, WD_TAB_LEADER.DOTS)
            form.left_indent = Pt(14 * name.endswith("2"))
            styles[name].name = f"toc {name[-1]}"
        if name in ("Picture", "Equation", "Table Text") or name.startswith(("Cover", "Contents")):
            styles[name].base_style = styles["Normal"]


def three_lines(table: Any, text_style: Any) -> None:
    """Heavy rules above and below. pandoc's table style has the light one under the head."""
    table.alignment = CENTRE
    rules = "".join(f'<w:{side} w:val="single" w:sz="10"/>' for side in ("top", "bottom"))
    table._tbl.tblPr.find(qn("w:jc")).addnext(element(f"<w:tblBorders>{rules}</w:tblBorders>"))
    rows = table._tbl.tr_lst
    for row in rows:
        for paragraph in row.iter(qn("w:p")):
            paragraph.style = text_style.style_id
            paragraph.get_or_add_pPr().keepNext_val = row is not rows[-1] and len(rows) < 25


def page(section: Any, draft: str) -> None:
    section.page_width, section.page_height = Cm(21), Cm(29.7)
    section.left_margin = section.right_margin = (Cm(21) - TEXT_WIDTH) // 2
    section.top_margin = section.bottom_margin = Cm(2.5)
    section.header_distance = section.footer_distance = Cm(1.3)
    section.different_first_page_header_footer = True
    footer = section.footer.paragraphs[0]
    footer.alignment = CENTRE
    footer._p.append(element('<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))
    if draft:
        section.header.paragraphs[0].text = draft
