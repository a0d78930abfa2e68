"""The document as one HTML file that needs nothing else."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pygments
from bs4 import Tag
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import Text
from pygments.util import ClassNotFound

from bp_lab.language import _
from bp_lab.report.document import fonts
from bp_lab.report.document.assembly import Document, contents
from bp_lab.report.document.markup import TEMPLATES, Verbatim, element, with_long_runs
from bp_lab.report.document.maths.mathml import letters, markup
from bp_lab.report.document.pictures import data_address
from bp_lab.report.formats import paper

FAMILIES = "Noto Sans SC", "Noto Serif SC", "STIX Two Math"
PIXELS = 120  # to an inch of the printed page
PRINTED = 0.85  # how much of a table that fits the PDF fits a page that a browser prints
LONG_FORMULA = 16  # letters; a longer one may not fit a line on a phone
SIGN = re.compile(r"(?a)(?!\w)[!-~]")


def write_html(document: Document, work: Path) -> None:
    tree = in_html(document)
    page = rendered("report.html", **vars(document) | {"body": tree}, contents=contents(tree))
    (work / "report.html").write_text(page, "utf-8", newline="\n")


def rendered(template: str, **values: Any) -> str:
    highlighting = HtmlFormatter().get_token_style_defs("pre")
    page = TEMPLATES.get_template(template).render(values, highlighting=highlighting, _=_)
    faces = "\n".join(fonts.embedded(family, page) for family in FAMILIES)
    return page.replace("/* fonts */", faces, 1)


def in_html(document: Document, as_picture: Callable[[Tag, Document], str] | None = None) -> Tag:
    """Unless `as_picture` gives other markup for them, the pictures go into the page itself."""
    tree = document.tree()
    for table in tree.find_all("table"):
        scrolling = table.wrap(element("div", class_="scroll", tabindex="0"))
        if parts := paper.parts(table, PRINTED):
            title = element("figcaption", table.caption.get_text()) if table.caption else ""
            scrolling.insert_after(element("div", title, *parts, class_="printed"))
    for text in with_long_runs(tree):
        text["data-ragged"] = ""
    for figure in tree.select("figure.figure"):
        figure.select("img")[0]["alt"] = figure.select("figcaption")[0].get_text()
    for span in tree.find_all("span", class_="tex"):
        formula = document.formula(span)
        length = letters(formula.tree)
        if block := span.find_parent(class_="equation"):
            block["style"] = f"--letters: {length}"
        elif length > LONG_FORMULA and not span.find_parent("table"):
            span.wrap(element("span", class_="scroll", style=f"--letters: {length}"))
        span.replace_with(Verbatim(markup(formula)))
    for image in tree.find_all("img"):
        image.replace_with(Verbatim((as_picture or picture)(image, document)))
    for code in tree.select("pre > code"):
        language = "".join(code.get("class") or []).removeprefix("language-")
        code.replace_with(Verbatim(f"<code>{listing(code.get_text(), language)}</code>"))
    return tree


def picture(image: Tag, document: Document) -> str:
    name = str(image.get("data-svg") or image["src"])
    content, width = document.materials.files[name], round(PIXELS * float(str(image["width"])[:-2]))
    if image.find_parent("figure", class_="figure") and name.endswith(".svg"):
        # Our own drawing goes inline, so that its lettering is set in the page's fonts.
        svg = re.sub("(?s)^.*?(?=<svg)|<metadata>.*?</metadata>", "", content.decode("utf-8"))
        frame = element("div", role="img", aria_label=image["alt"], style=f"width: {width}px")
        return f"{str(frame).removesuffix('</div>')}{svg}</div>"
    source = data_address(name.rpartition(".")[2], content)
    return str(element("img", src=source, width=str(width), alt=image.get("alt", "")))


def listing(code: str, language: str) -> str:
    """Each line in a box, and a joiner after each sign, where a browser would break, as in 1e-5."""
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    tokens = [
        (Text if part.isspace() else kind, SIGN.sub("\\g<0>\0", part))
        for kind, text in lexer.get_tokens(code)
        for part in re.findall(r"\s+|\S+", text)
    ]
    html = pygments.format(tokens, HtmlFormatter(nowrap=True))
    html = html.replace("\0", "<span></span>")
    return re.sub(
        r"( *).*\n", lambda m: f'<span style="--indent:{len(m[1])}ch">{m[0]}</span>', html
    )
