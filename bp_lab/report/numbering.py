"""Numbers for sections, figures, tables and equations, and the links to them."""

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import unquote

from bs4 import Tag

from bp_lab.language import _, later
from bp_lab.report.markup import HEADINGS, element, place_of
from bp_lab.report.maths.mathml import Formula
from bp_lab.report.maths.tex import Macro, Reader

NAMES = {
    "figure": later("Figure {number}"),
    "table": later("Table {number}"),
    "equation": later("Equation ({number})"),
    "section": later("Section {number}"),
}
HOLDS_BLOCKS = "div", "li", "blockquote", "dd", "details"


class Entry(NamedTuple):
    level: int
    id: str
    heading: Tag


class Numbering:
    def __init__(self, body: Tag, renamed: dict[str, str]) -> None:
        self.counts: Counter[str] = Counter()
        self.links: dict[str, tuple[str, str]] = {}  # an address, with the id and the words it gets
        self.lost: list[tuple[str, str]] = []  # the place and address of links that lead nowhere
        self.contents: list[Entry] = []
        self.formulas: list[Formula] = []
        self.numbers: list[int] = []
        for chapter in body.find_all("section"):
            self.headings(chapter, renamed)
            self.mathematics(chapter)
        for figure in body.find_all("figure", attrs={"data-key": True}):
            self.caption(figure)
        self.resolve(body)

    def name(self, kind: str, number: object, id: str, address: str) -> None:
        words = _(NAMES[kind]).format(number=number).replace(" ", "\u00a0")
        self.links.setdefault(address, (id, words))

    def headings(self, chapter: Tag, renamed: dict[str, str]) -> None:
        """A heading is one level below the nearest higher one, however many # it has more."""
        shift = chapter.has_attr("data-shift")
        above: list[str] = []
        for heading in chapter.find_all(HEADINGS):
            above = [*(name for name in above if name < heading.name), heading.name]
            # A chapter that begins with ## goes on from the last one.
            level = min(len(above) + shift + (above[0] > "h1"), len(self.numbers) + 1, 6)
            self.numbers = [*self.numbers[: level - 1], [*self.numbers, 0][level - 1] + 1]
            number, words = ".".join(map(str, self.numbers)), heading.get_text().strip()
            heading.name, heading["id"] = f"h{level}", f"section-{number.replace('.', '-')}"
            if level == 1 and words in renamed:
                heading.string = renamed[words]
            heading.insert(0, f"{number}\u2002")
            self.name("section", number, str(heading["id"]), str(chapter["data-name"]))
            self.links.setdefault("#" + words.replace(" ", "-"), (str(heading["id"]), ""))
            if level <= 2:
                self.contents.append(Entry(level, str(heading["id"]), heading))

    def caption(self, figure: Tag) -> None:
        kind = figure.get_attribute_list("class")[0]
        self.counts[kind] += 1
        number = self.counts[kind]
        figure["id"] = f"{kind}-{number}"
        self.name(kind, number, f"{kind}-{number}", f"#{kind}-{figure['data-key']}")
        before, after = _(NAMES[kind]).split("{number}")
        digits = element("span", str(number), class_="number", data_kind=kind)
        for caption in figure.find_all("figcaption"):
            caption.insert(0, "\u2002")
            caption.insert(0, element("strong", before, digits, after))

    def mathematics(self, chapter: Tag) -> None:
        macros: dict[str, Macro] = {}
        labels, first = {}, len(self.formulas)
        for span in chapter.find_all("span", class_="tex"):
            reader = Reader(span.get_text(), macros)
            formula = Formula(
                span.get_text(), reader.formula(), span.has_attr("data-display"), place_of(span)
            )
            if not formula.tex:  # it only defines macros
                span.extract()
                continue
            span.clear()
            span["data-number"] = str(len(self.formulas))
            self.formulas.append(formula)
            tag = self.equation(span, reader) if formula.display else ""
            for label, _before in reader.labels:
                labels[label] = (
                    tag or reader.tags[min(_before, len(reader.tags) - 1)]
                    if tag or reader.tags
                    else "?"
                )
        for formula in self.formulas[first:]:
            formula.tex = re.sub(
                r"\\(eq)?ref *\{([^{}]*)\}", lambda m: reference(labels, m), formula.tex
            )

    def equation(self, span: Tag, reader: Reader) -> str:
        """Set a displayed formula on a line of its own, and give its tag. The author's own wins."""
        paragraph = span.parent if span.parent and span.parent.name == "p" else None
        holder = (paragraph or span).parent
        if not holder or holder.name not in HOLDS_BLOCKS:
            return ""
        self.counts["equation"] += 1
        id = f"equation-{self.counts['equation']}"
        tag = "" if reader.tags_inside else [*reader.tags, f"({self.counts['equation']})"][0]
        anchor = span.find_previous_sibling("span", id=re.compile("^equation-"))
        if anchor:
            self.name(
                "equation", (tag or reader.tags[0]).strip("()"), id, f"#{anchor.extract()['id']}"
            )
        block = element("div", class_="equation", id=id)
        if paragraph:
            rest = element("p", *list(span.next_siblings), class_="continued")
            paragraph.insert_after(block, rest)
            block.append(span.extract())
            for part in paragraph, rest:
                if not part.get_text().strip() and not part.find(["span", "img"]):
                    part.extract()
        else:
            span.wrap(block)
        block.append(element("span", tag, class_="tag"))
        return tag

    def resolve(self, body: Tag) -> None:
        """A link to something that is not in this report keeps its words and loses the link."""
        for tag in body.find_all(id=True):
            if tag.name not in (*HEADINGS, "figure") and "equation" not in tag.get_attribute_list(
                "class"
            ):
                del tag["id"]
        for link in body.find_all("a"):
            address = unquote(str(link.get("href", "")))
            file, _hash, anchor = address.partition("#")
            if re.match("(?i)https?:|mailto:", address):
                continue
            if found := self.links.get(f"#{anchor}" if anchor else file):
                link["href"] = f"#{found[0]}"
                link.string = found[1] or link.get_text()
            else:
                if anchor.startswith(("figure-", "table-")):
                    self.lost.append((place_of(link), f"#{anchor}"))
                link.unwrap()


def reference(labels: dict[str, str], match: re.Match) -> str:
    tag = labels.get(match[2], "(?)")
    return rf"\text{{{tag if match[1] else tag.strip('()')}}}"
