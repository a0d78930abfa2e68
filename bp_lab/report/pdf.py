"""The document as PDF: pandoc writes Typst, and Typst sets it."""

import json
import re
import unicodedata
from pathlib import Path
from typing import Any

import typst
from bs4 import Tag

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.report import fonts, pandoc
from bp_lab.report.document import Document
from bp_lab.report.markup import element, place_of
from bp_lab.report.maths.typst import row
from bp_lab.report.paper import on_paper
from bp_lab.report.styles import style_of


def write_pdf(document: Document, work: Path) -> None:
    tree = on_paper(document)
    for text in tree.find_all(string=re.compile("[^\\x00-\\x7f]")):
        text.replace_with(printable(str(text), place_of(text), document))
    for step in formulas, figures, colours:
        step(tree, document)
    template = (pandoc.ASSETS / "report.typ").read_text("utf-8")
    source = work / "report.typ"
    source.write_text(template + pandoc.convert(str(tree), "typst", "-", work), "utf-8")
    try:
        pdf = typst.compile(
            source, sys_inputs={"front": front(document, work)}, **fonts.for_typst()
        )
    except typst.TypstError as error:
        raise LabError("The PDF could not be typeset: {}", error.diagnostic) from None
    (work / "report.pdf").write_bytes(pdf)


def printable(text: str, place: str, document: Document) -> str:
    """The text, with a mark for each character that no font has."""
    lacking = [letter for letter in dict.fromkeys(text) if letter not in fonts.characters()]
    # Joiners and variation selectors have no shape of their own.
    marks = {
        c: "" if unicodedata.category(c) in ("Cf", "Mn") else f"[U+{ord(c):04X}]" for c in lacking
    }
    if names := " ".join(filter(None, marks.values())):
        note = _("{place}: no font in the PDF has the character shown there as {names}")
        document.materials.notes.append(note.format(place=place, names=names))
    return text.translate(str.maketrans(marks))


def front(document: Document, work: Path) -> str:
    """What the template needs to know, as JSON."""
    values: dict[str, Any] = {
        "zh": document.language == "zh",
        "title": document.title,
        "cover": None,
    }
    if cover := document.cover:
        words = {
            name: getattr(cover, name) for name in ("kind", "school", "rows", "draft", "credit")
        }
        values["cover"] = words | {"contents": _("Contents"), "logo": None}
        for ending, content in cover.logo.forms.items() if cover.logo else ():
            (work / f"logo.{ending}").write_bytes(content)
            values["cover"]["logo"] = f"logo.{ending}"
    return printable(json.dumps(values, ensure_ascii=False), "lab.toml", document)


def surround(tag: Tag, before: str, after: str = "]") -> None:
    tag.name = "span" if tag.name == "span" else "div"
    tag.attrs = {"data-before": before, "data-after": after}


def formulas(tree: Tag, document: Document) -> None:
    for span in tree.find_all("span", class_="tex"):
        formula = document.formula(span)
        for node in formula.tree.iter() if formula.tree is not None else ():
            printable(node.text or "", formula.place, document)
        space = " " * formula.display
        surround(span, f"${space}{row(formula.tree)}{space}$", "")
    for block in tree.find_all("div", class_="equation"):
        formula_span, tag = block.find_all("span", recursive=False)
        formula_span["data-after"] = "]["
        lead_in = block.find_previous_sibling()
        if lead_in and lead_in.name == "p":  # it stays on the equation's page
            lead_in.wrap(
                element("div", data_before="#block(sticky: true, width: 100%)[", data_after="]")
            )
        surround(block, "#lab-equation[", f"]<{block['id']}>")
    for paragraph in tree.find_all("p", class_="continued"):
        paragraph.wrap(
            element("div", data_before="#[#set par(first-line-indent: 0pt)", data_after="]")
        )


def figures(tree: Tag, document: Document) -> None:
    for image in tree.find_all("img", attrs={"data-svg": True}):
        drawing = document.materials.files[str(image["data-svg"])].decode("utf-8", "replace")
        if set(drawing) <= fonts.characters() | {"\r"}:
            image["src"] = image["data-svg"]
    for title in tree.find_all("div", class_="table-title"):
        surround(title, "#lab-caption[")
    for figure in tree.find_all("figure"):
        kind, label = figure.get_attribute_list("class")[0], figure.get("id")
        for part in figure.find_all(recursive=False):
            part = part if part.name == "figcaption" else part.wrap(element("div"))
            anchor = f"#metadata(none)<{label}>" if label and part is figure.contents[0] else ""
            surround(part, f"[{anchor}", "],")
        surround(figure, f"#lab-{kind}(", ")")


def colours(tree: Tag, document: Document) -> None:
    """pandoc passes attributes that begin with typst: on to Typst."""
    for tag in tree.find_all(style=True):
        style = style_of(tag)
        ink, paper = (
            f'rgb("{style[name]}")' if name in style else ""
            for name in ("color", "background-color")
        )
        if tag.name in ("td", "th"):
            tag.attrs |= {
                name: value
                for name, value in [("typst:text:fill", ink), ("typst:fill", paper)]
                if value
            }
            continue
        holder = "div" if tag.name in ("div", "blockquote") else "span"
        for wanted, command in (ink, "text"), (paper, "highlight"):
            if wanted and tag.name not in (
                "table",
                "thead",
                "tbody",
                "tr",
                "ul",
                "ol",
                "img",
                "pre",
                "code",
            ):
                tag.append(
                    element(
                        holder,
                        *list(tag.contents),
                        data_before=f"#{command}(fill: {wanted})[",
                        data_after="];",
                    )
                )
        if style.get("text-align") in ("center", "right") and tag.name in ("div", "p"):
            tag.wrap(element("div", data_before=f"#align({style['text-align']})[", data_after="]"))
