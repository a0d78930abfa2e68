"""The tree as pandoc needs it for Word: with styles by name, fields, a cover and the contents."""

from pathlib import Path
from typing import Any

from bs4 import Tag

from bp_lab.language import _
from bp_lab.report.cover import Cover
from bp_lab.report.document import Document
from bp_lab.report.markup import element
from bp_lab.report.paper import on_paper
from bp_lab.report.styles import style_of
from bp_lab.report.word.formulas import for_word

BOOKMARKS = 900_000  # ids above those that pandoc gives
PAGE_BREAK = '<w:r><w:br w:type="page"/></w:r>'
CELL = '<w:tc><w:tcPr><w:tcW w:w="{}" w:type="pct"/><w:vAlign w:val="center"/></w:tcPr>'
# A borderless row is how Word sets a number beside a displayed formula.
EQUATION = (
    '<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/></w:tblPr>'
    '<w:tblGrid><w:gridCol w:w="8170"/><w:gridCol w:w="900"/></w:tblGrid><w:tr>'
    + CELL.format(4500),
    "</w:tc>" + CELL.format(500),
    "</w:tc></w:tr></w:tbl>",
)


def styled(style: str, *children: Any) -> Tag:
    return element("div", element("p", *children), data_custom_style=style)


def raw(xml: str) -> Tag:
    return element("span", data_before=xml)


def field(code: str, *shown: Any, closed: bool = True) -> Tag:
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    instruction = f'<w:r><w:instrText xml:space="preserve"> {code} </w:instrText></w:r>'
    return element(
        "span",
        *shown,
        data_before=begin + instruction + separate,
        data_after=end if closed else None,
    )


def laid_out(document: Document, work: Path, in_form: bool) -> Tag:
    tree = on_paper(document)
    colours(tree)
    for span in tree.find_all("span", class_="tex"):
        span["data-tex"] = for_word(document.formula(span).tex)
    for block in tree.find_all("div", class_="equation"):
        formula, tag = (
            styled("Equation", part.extract()) for part in block.find_all("span", recursive=False)
        )
        block.append(element("div", formula, data_before=EQUATION[0], data_after=EQUATION[1]))
        block.append(element("div", tag, data_after=EQUATION[2]))
    for number in tree.find_all("span", class_="number"):
        number.replace_with(field(f"SEQ {number['data-kind']} \\* ARABIC", number.get_text()))
    for title in tree.find_all("div", class_="table-title"):
        title["data-custom-style"] = "Table Caption"
    for figure in tree.find_all("figure"):
        captions = (
            "Table Caption" if "table" in figure.get_attribute_list("class") else "Image Caption"
        )
        for part in figure.find_all(["img", "figcaption"], recursive=False):
            own = styled("Picture") if part.name == "img" else styled(captions)
            part.replace_with(own)
            own.select("p")[0].extend([part] if part.name == "img" else list(part.contents))
        figure.name = "div"
    if cover := document.cover:
        front = (
            [styled("Form Credit", cover.draft, " ", cover.credit)]
            if in_form
            else [*title_page(cover, work), *contents(document, tree)]
        )
        tree.insert(0, element("div", *front))
    else:
        tree.insert(0, element("p", "\u00a0"))  # LibreOffice loses a formula that opens a document
    return tree


def colours(tree: Tag) -> None:
    """A colour travels in a style's name, and `styling` gives the style that colour."""
    for tag in tree.find_all(style=True):
        style = style_of(tag)
        ink, paper = (style.get(name, "auto").lstrip("#") for name in ("color", "background-color"))
        if (ink, paper) != ("auto", "auto"):
            for text in tag.find_all(string=True):
                if text.strip() and not text.find_parent("pre"):
                    text.wrap(element("span", data_custom_style=f"Colour {ink} {paper}"))
        if style.get("text-align") == "center" and tag.name in ("div", "p"):
            if tag.name == "div" and not tag.find(["p", "div", "table", "ul", "ol"]):
                tag.name = "p"
            tag.wrap(element("div", data_custom_style="Centred"))


def title_page(cover: Cover, work: Path) -> list[Tag]:
    top = []
    if cover.logo:
        ending = next(iter(cover.logo.forms))
        (work / f"word-logo.{ending}").write_bytes(cover.logo.forms[ending])
        top.append(styled("Cover School", element("img", src=f"word-logo.{ending}", height="1in")))
    if cover.school:
        top.append(styled("Cover School", cover.school))
    rows = [
        styled("Cover Line", element("strong", label), "\u2003", value)
        for label, value in cover.rows
    ]
    draft = [styled("Cover Line", cover.draft)] if cover.draft else []
    return [
        *top,
        styled("Cover Kind", cover.kind),
        styled("Cover Title", cover.title),
        *rows,
        *draft,
        styled("Cover Credit", cover.credit),
    ]


def contents(document: Document, tree: Tag) -> list[Tag]:
    lines: list[Tag] = []
    headings = {tag["id"]: tag for tag in tree.find_all(["h1", "h2"])}
    for number, entry in enumerate(document.contents, BOOKMARKS):
        heading, name = headings[entry.id], f"_Toc{number}"
        page = raw("<w:r><w:tab/></w:r>"), field(f"PAGEREF {name} \\h")
        link = element(
            "span",
            heading.get_text(),
            *page,
            data_before=f'<w:hyperlink w:anchor="{name}">',
            data_after="</w:hyperlink>",
        )
        opening = [] if lines else [field('TOC \\o "1-2" \\h', closed=False)]
        lines.append(styled(f"Contents {entry.level}", *opening, link))
        heading.insert(0, raw(f'<w:bookmarkStart w:id="{number}" w:name="{name}"/>'))
        heading.append(raw(f'<w:bookmarkEnd w:id="{number}"/>'))
    closing = '<w:r><w:fldChar w:fldCharType="end"/></w:r>' * bool(lines)
    return [
        styled("Contents Title", _("Contents")),
        *lines,
        element("p", raw(closing + PAGE_BREAK)),
    ]
