"""What the two paged formats, PDF and Word, both need of the tree."""

from bs4 import Tag

from bp_lab.report.document import Document
from bp_lab.report.markup import element
from bp_lab.report.styles import style_of
from bp_lab.report.wide import split_wide

COLUMNS = 104  # of code, across the page
EMPHASIS = {
    "font-weight": ("bold", "b"),
    "font-style": ("italic", "i"),
    "text-decoration": ("underline", "u"),
}


def on_paper(document: Document) -> Tag:
    tree = document.tree()
    for folded in tree.find_all("details", class_="folded"):
        folded.extract()
    for tag in tree.find_all(["details", "section", "summary"]):
        tag.name, tag.attrs = "p" if tag.name == "summary" else "div", {}
    for table in tree.select("table:has(> caption)"):
        words = table.select("caption")[0].extract()
        table.insert_before(element("div", element("p", *words.contents), class_="table-title"))
    for code in tree.select("pre"):
        inner = code.find("code") or code
        inner.string = "\n".join(
            part for line in inner.get_text().rstrip().split("\n") for part in cut(line)
        )
    for tag in tree.find_all(style=True):
        for name, (value, wrapper) in EMPHASIS.items():
            if value in style_of(tag).get(name, "") and tag.name in ("span", "td", "th", "p"):
                tag.append(element(wrapper, *list(tag.contents)))
    split_wide(tree)
    return tree


def cut(line: str) -> list[str]:
    """A line of code or output in pieces that fit. Spaces count, since they may be indentation."""
    return [line[start : start + COLUMNS] for start in range(0, len(line) or 1, COLUMNS)]
