"""Small tools for the HTML tree that every format is made from."""

import re
from typing import Any

import jinja2
from bs4 import BeautifulSoup, Tag
from bs4.element import PreformattedString

from bp_lab.report.document.pandoc import ASSETS

FACTORY = BeautifulSoup("", "html.parser")
# XML cannot hold these.
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A run that cannot be broken, and so long that a justified line before it would be stretched.
LONG_RUN = re.compile(r"(?:(?![-/])[!-~]){24}")
HEADINGS = [f"h{level}" for level in range(1, 7)]
TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(ASSETS), autoescape=True)


class Verbatim(PreformattedString):
    """Markup of our own. It is written out as it stands, which is far quicker than parsing it."""


def element(name: str, *children: Any, **attributes: Any) -> Tag:
    """As in element("div", text, class_="cell", data_place=place). A string child is text."""
    named = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items()}
    tag = FACTORY.new_tag(name, attrs={k: v for k, v in named.items() if v is not None})
    tag.extend([CONTROL.sub("", child) if type(child) is str else child for child in children])
    return tag


def parse(html: str) -> Tag:
    """A div that holds this HTML. An unclosed tag ends with it."""
    return element("div", *BeautifulSoup(CONTROL.sub("", html), "html.parser").contents)


def place_of(node: Any) -> str:
    """The notebook and the cell that a part of the document comes from."""
    cell = node.find_parent(attrs={"data-place": True})
    return cell["data-place"] if cell else "lab.toml"


def with_long_runs(tree: Tag) -> list[Tag]:
    """The paragraphs and lists that are better not justified."""
    return [block for block in tree.select("p, ul, ol") if LONG_RUN.search(block.get_text())]


def page_break() -> Tag:
    return element("span", class_="page-break")


def mark(text: str) -> Tag:
    """What stands in place of something that cannot be shown."""
    return element("span", f"[{text}]", class_="mark", style="color: #cc0000")
