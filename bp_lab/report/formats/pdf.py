"""The document as PDF: pandoc writes Typst, and Typst sets it."""

import json
import re
from pathlib import Path
from typing import Any
from unicodedata import category

import typst
from bs4 import Tag

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.report.document import fonts, pandoc
from bp_lab.report.document.assembly import Document
from bp_lab.report.document.markup import element, place_of, with_long_runs
from bp_lab.report.document.maths.typst import row
from bp_lab.report.document.styles import style_of
from bp_lab.report.formats.paper import on_paper

SHAPELESS = "Cf", "Mn"  # joiners and variation selectors
NO_TEXT = "table", "thead", "tbody", "tr", "ul", "ol", "img", "pre", "code"  # to wrap in a colour
HANGING = "#[#set par(first-line-indent: 0pt, hanging-indent: 2em)"


def write_pdf(document: Document, work: Path) -> None:
    tree = on_paper(document)
    for text in tree.find_all(string=re.compile("[^\\x00-\\x7f]")):
        text.replace_with(printable(str(text), place_of(text), document))
    for step in formulas, figures, places, colours:
        step(tree, document)
    template = (pandoc.ASSETS / "report.typ").read_text("utf-8")
    source, inputs = work / "report.typ", {"front": front(document, work)}
    source.write_text(template + pandoc.convert(str(tree), work, "--to=typst"), "utf-8")
    try:
        pdf = typst.compile(source, sys_inputs=inputs, **fonts.for_typst())
    except typst.TypstError as error:
        raise LabError("The PDF could not be typeset: {}", error.diagnostic) from None
    (work / "report.pdf").write_bytes(pdf)


def printable(text: str, place: str, document: Document) -> str:
    """The text, with a mark for each character that no font has."""
    lacking = [c for c in dict.fromkeys(text) if not c.isascii() and c not in fonts.characters()]
    marks = {c: "" if category(c) in SHAPELESS else f"[U+{ord(c):04X}]" for c in lacking}
    if names := " ".join(filter(None, marks.values())):
        note = _("{place}: no font in the PDF has the character shown there as {names}")
        document.materials.notes.append(note.format(place=place, names=names))
    return text.translate(str.maketrans(marks))


def front(document: Document, work: Path) -> str:
    """What the template needs to know, as JSON."""
    values: dict[str, Any] = {"zh": document.language == "zh", "title": document.title}
    values["cover"] = None
    if cover := document.cover:
        values["cover"] = vars(cover) | {"contents": _("Contents"), "logo": None, "fields": None}
        for ending, content in cover.logo.forms.items() if cover.logo else ():
            (work / f"logo.{ending}").write_bytes(content)
            values["cover"]["logo"] = f"logo.{ending}"
    return printable(json.dumps(values, ensure_ascii=False), "lab.toml", document)


def surround(tag: Tag, before: str, after: str = "]") -> None:
    tag.name = "span" if tag.name == "span" else "div"
    tag.attrs = {"data-before": before, "data-after": after}


def typeset(command: str, *children: Any, holder: str = "div") -> Tag:
    """An element whose contents become the last argument of this Typst function."""
    return element(holder, *children, data_before=f"#{command}[", data_after="];")


def formulas(tree: Tag, document: Document) -> None:
    for span in tree.find_all("span", class_="tex"):
        formula = document.formula(span)
        for node in formula.tree.iter():
            printable(node.text or "", formula.place, document)
        space = " " * formula.display
        surround(span, f"${space}{row(formula.tree)}{space}$", "")
    for block in tree.find_all("div", class_="equation"):
        formula_span, tag = block.find_all("span", recursive=False)
        formula_span["data-after"] = "]["
        lead_in = block.find_previous_sibling()
        if lead_in and lead_in.name == "p":  # it stays on the equation's page
            lead_in.wrap(typeset("block(sticky: true, width: 100%)"))
        surround(block, "#lab-equation[", f"]<{block['id']}>")
    for paragraph in tree.find_all("p", class_="continued"):
        paragraph.wrap(typeset("unindented"))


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


def places(tree: Tag, document: Document) -> None:
    for anchor in tree.select("span.anchor"):
        surround(anchor, f"#metadata(none)<{anchor['id']}>", "")
    for span in tree.select("span.page-break"):  # Typst refuses a pagebreak in a list or a box
        surround(span, "#colbreak(weak: true);", "")
    for paragraph in tree.select("p.reference"):
        paragraph.wrap(element("div", data_before=HANGING, data_after="]"))
    for block in with_long_runs(tree):
        block.wrap(typeset("ragged"))


def colours(tree: Tag, document: Document) -> None:
    """pandoc passes a cell's attributes that begin with typst: on to Typst."""
    uses = ("color", "text", "typst:text:fill"), ("background-color", "highlight", "typst:fill")
    for tag in tree.find_all(style=True):
        style = style_of(tag)
        holder = "div" if tag.name in ("div", "blockquote") else "span"
        for name, command, attribute in uses:
            if name in style and tag.name in ("td", "th"):
                tag[attribute] = f'rgb("{style[name]}")'
            elif name in style and tag.name not in NO_TEXT:
                call = f'{command}(fill: rgb("{style[name]}"))'
                tag.append(typeset(call, *tag.contents, holder=holder))
        if style.get("text-align") in ("center", "right") and tag.name in ("div", "p"):
            tag.wrap(typeset(f"align({style['text-align']})"))
