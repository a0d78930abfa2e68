"""The document as one HTML file that needs nothing else."""

import base64
import re
from pathlib import Path

import jinja2
import pygments
from bs4 import Tag
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from bp_lab.language import _
from bp_lab.report import fonts
from bp_lab.report.document import Document
from bp_lab.report.markup import element
from bp_lab.report.maths.mathml import markup
from bp_lab.report.pandoc import ASSETS

PIXELS = 120  # to an inch of the printed page


def write_html(document: Document, work: Path) -> None:
    tree = document.tree()
    inserts: list[str] = []

    def insert(tag: Tag, html: str) -> None:
        """Markup of our own goes in as text at the end, which is far quicker than parsing it."""
        tag.replace_with(f"\ue000{len(inserts)}\ue001")
        inserts.append(html)

    contents = [(entry.level, entry.id, entry.heading.get_text()) for entry in document.contents]
    for figure in tree.select("figure.figure"):
        figure.select("img")[0]["alt"] = figure.select("figcaption")[0].get_text()
    for span in tree.find_all("span", class_="tex"):
        insert(span, markup(document.formula(span)))
    for image in tree.find_all("img"):
        insert(image, picture(image, document))
    for code in tree.select("pre > code[class^=language-]"):
        insert(code, f"<code>{highlighted(code)}</code>")
    for table in tree.find_all("table"):
        table.wrap(element("div", class_="scroll", tabindex="0"))
    body = re.sub(
        "\ue000(\\d+)\ue001", lambda match: inserts[int(match[1])], tree.decode_contents()
    )
    template = jinja2.Template((ASSETS / "report.html").read_text("utf-8"), autoescape=True)
    logo = document.cover and document.cover.logo and next(iter(document.cover.logo.forms.items()))
    page = template.render(
        document=document,
        cover=document.cover,
        logo=logo and address(*logo),
        contents=contents,
        contents_title=_("Contents"),
        highlighting=HtmlFormatter().get_token_style_defs("pre"),
        body=body,
    )
    faces = "\n".join(
        fonts.embedded(family, page)
        for family in ("Noto Sans SC", "Noto Serif SC", "STIX Two Math")
    )
    (work / "report.html").write_text(page.replace("/* fonts */", faces, 1), "utf-8", newline="\n")


def address(ending: str, content: bytes) -> str:
    kind = {"svg": "svg+xml", "jpg": "jpeg"}.get(ending, ending)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode('ascii')}"


def picture(image: Tag, document: Document) -> str:
    name = str(image.get("data-svg") or image["src"])
    content, width = document.materials.files[name], round(PIXELS * float(str(image["width"])[:-2]))
    if image.find_parent("figure", class_="figure") and name.endswith(".svg"):
        # Our own drawing goes inline, so that its lettering is set in the page's fonts.
        svg = re.sub(
            "(?s)<metadata>.*?</metadata>", "", content[content.index(b"<svg") :].decode("utf-8")
        )
        sizes = f"width: {width}px; min-width: {round(0.75 * width)}px"
        frame = element("div", "\ue002", role="img", aria_label=image["alt"], style=sizes)
        return f'<div class="scroll" tabindex="0">{str(frame).replace(chr(0xE002), svg)}</div>'
    return str(
        element(
            "img",
            src=address(name.rpartition(".")[2], content),
            width=str(width),
            alt=image.get("alt", ""),
        )
    )


def highlighted(code: Tag) -> str:
    try:
        lexer = get_lexer_by_name(code.get_attribute_list("class")[0].removeprefix("language-"))
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    return pygments.highlight(code.get_text(), lexer, HtmlFormatter(nowrap=True))
