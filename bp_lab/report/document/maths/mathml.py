"""Formulas as MathML, which pandoc writes. One that it refuses is marked, and the rest go on."""

import json
import re
from dataclasses import dataclass
from typing import Any

from lxml import etree

from bp_lab.language import width
from bp_lab.report.document import pandoc
from bp_lab.report.document.maths.tex import CLOSE, OPEN, coloured

Node = Any  # an element of lxml, which has no public name for their type
APPLY = "\u2061"  # stands unseen between a function and its argument
# A row that ends with a node, or a script that has it as its base.
CARRIER = "self::*[not(following-sibling::*)]/parent::mrow | self::*[not(preceding-sibling::*)]"
CARRIER += "/parent::*[self::msub or self::msup or self::msubsup or self::munder]"
UNKNOWN = re.compile(r"control sequence \\*(\\(?!(?:left|right|begin|end)\b)[a-zA-Z]+)")
MOST_ROUNDS = 4  # of marking one more unknown command in each formula
SPECIAL = {"\\": r"\text{\textbackslash}", "~": r"\sim ", "^": r"\wedge "}
SPECIAL |= {sign: f"\\{sign}" for sign in "{}#$%&_"}


@dataclass
class Formula:
    source: str  # as it was typed
    tex: str  # as pandoc reads it
    display: bool
    place: str
    tree: Node = None  # its MathML
    fault: str = ""  # what could not be typeset


def literal(text: str) -> str:
    """TeX that shows this text in red, as MathJax shows what it cannot read."""
    parts = re.findall(r"[^\\~^{}#$%&_]+|.", " ".join(text.split()))
    return coloured("red", "".join(SPECIAL.get(part, rf"\text{{{part}}}") for part in parts))


def convert(formulas: list[Formula]) -> None:
    """Give each formula its tree."""
    for attempt in range(MOST_ROUNDS + 2):
        waiting = [formula for formula in formulas if formula.tree is None]
        if not waiting:
            return
        given = json.dumps([{"tex": f.tex, "display": f.display} for f in waiting])
        answers = json.loads(pandoc.run("lua", str(pandoc.ASSETS / "formulas.lua"), given=given))
        for formula, answer in zip(waiting, answers, strict=True):
            unknown = UNKNOWN.search(answer["complaint"])
            if found := re.search("(?s)<math.*</math>", answer["html"]):
                formula.tree = tidied(etree.fromstring(re.sub(' xmlns="[^"]*"', "", found[0])))
            elif unknown and attempt < MOST_ROUNDS:
                formula.fault = f"{formula.fault} {unknown[1]}".strip()
                command = re.compile(re.escape(unknown[1]) + "(?![a-zA-Z])")
                formula.tex = command.sub(lambda match: literal(match[0]), formula.tex)
            else:
                formula.fault = " ".join(formula.source.split())
                formula.tex = literal(formula.source if attempt < MOST_ROUNDS or unknown else "?")


def tidied(math: Node) -> Node:
    """The MathML as browsers and our Typst writer need it."""
    etree.strip_elements(math, "annotation")
    etree.strip_tags(math, "semantics")
    for text in reversed(list(math.iter("mtext"))):
        if (text.text or "").startswith(OPEN):
            paint(text)
    for name in list(math.iter("mi")):
        if re.fullmatch("[A-Za-z]{2,}", name.text or ""):
            space_after(name)
    for box in math.iterfind(".//menclose[@notation='box']"):
        box.tag = "mrow"  # Chromium has no menclose
    for table in math.iter("mtable"):
        if is_displayed(table):
            table.set("displaystyle", "true")
    for sign in math.iter("mo"):
        if sign.text == "*":  # the text's asterisk is raised, and has no space round it
            sign.text = "∗"
        if sign.text in ("′", "″", "‴"):
            sign.set("class", "prime")
        if sign.text in ("|", "∣", "∥", "‖") and sign.get("form"):
            sign.text = sign.text.replace("∥", "‖").replace("∣", "|")
            if sign.get("stretchy") != "true":  # no space round it, and its scripts go beside it
                sign.tag = "mi"
                sign.attrib.clear()
                sign.set("mathvariant", "normal")
    return math


def space_after(name: Node) -> None:
    """Browsers would run a function's name into its argument, as in tanhx."""
    while name.xpath(CARRIER):
        name = name.getparent()
    following = "".join(name.xpath("following-sibling::*//text()")).lstrip(APPLY)
    if following[:1].isalnum() and name.getparent().tag in ("mrow", "math", "mtd"):
        name.addnext(etree.Element("mspace", width="0.17em", gap="true"))


def is_aligned(table: Node) -> bool:
    return any("padding-right: 0" in cell.get("style", "") for cell in table.iter("mtd"))


def is_displayed(table: Node) -> bool:
    """Whether it holds lines of a formula, which are set at full size, and not a matrix."""
    one_column = all(len(row) == 1 for row in table)
    return is_aligned(table) or one_column and table.getparent().tag == "math"


def paint(opening: Node) -> None:
    """Turn a colour's two marks into a row that holds what stood between them."""
    opening.attrib.clear()
    opening.set("style", f"color: #{opening.text.removeprefix(OPEN)}")
    opening.tag, opening.text = "mrow", None
    for sibling in list(opening.itersiblings()):
        if sibling.text == CLOSE:
            sibling.getparent().remove(sibling)
            return
        opening.append(sibling)


def letters(node: Node) -> int:
    """About how wide a formula is."""
    widths = [letters(child) for child in node] or [width(node.text or " ")]
    return max(widths) if node.tag in ("mfrac", "mtable", "munderover") else sum(widths)


def markup(formula: Formula) -> str:
    text = etree.tostring(formula.tree, encoding="unicode", method="html")
    # Chromium aligns mathematics only by the prefixed value.
    return re.sub("text-align: (center|right)", r"\g<0>; text-align: -webkit-\1", text)
