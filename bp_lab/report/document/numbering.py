"""Numbers for sections, figures, tables and equations, and the links to them."""

import re
from collections import Counter
from urllib.parse import unquote

from bs4 import Tag

from bp_lab.language import _, later
from bp_lab.report.document.markup import HEADINGS, element, place_of
from bp_lab.report.document.maths.mathml import Formula
from bp_lab.report.document.maths.tex import Reader, built_in

NAMES = {
    "figure": later("Figure {number}"),
    "table": later("Table {number}"),
    "equation": later("Equation ({number})"),
    "section": later("Section {number}"),
}
REFERENCE = re.compile(r"\\(eq)?ref *\{([^{}]*)\}")
HOLDS_BLOCKS = "div", "li", "blockquote", "dd", "details"
# A heading may begin with a number that its form gives away, as in "2." or "一、", or a plain one.
NUMERAL = r"(\d+(\.\d+)*|[一二三四五六七八九十]+|[IVX]+|[A-H])"
ENDING = r"([、)）]|[.．:：](?!\d)|(?<=[一-龥])\s)"
MARKED = re.compile(rf"[(（]?{NUMERAL}{ENDING}|第 ?{NUMERAL} ?[章节部步题]|[①-⑳]")
PLAIN = re.compile(r"((?:[1-9]\d?\.)*)(\d\d?)(?![!-~]) *([a-z个次层倍轮种类组折维])?")


class Numbering:
    def __init__(self, body: Tag, renamed: dict[str, str], numbers_headings: bool) -> None:
        self.numbers_headings = numbers_headings
        self.counts: Counter[str] = Counter()
        self.links: dict[str, tuple[str, str]] = {}  # an address, with the id and the words it gets
        self.lost: list[tuple[str, str]] = []  # the place and address of links that lead nowhere
        self.formulas: list[Formula] = []
        self.numbers: list[int] = []
        wanted = {address_of(link).partition("#")[2] for link in body.find_all("a")}
        for chapter in body.find_all("section"):
            self.anchors(chapter, wanted)
            self.headings(chapter, renamed)
            self.mathematics(chapter)
        for figure in body.find_all("figure", attrs={"data-key": True}):
            self.caption(figure)
        self.resolve(body)

    def name(self, kind: str, number: object, id: str, address: str) -> None:
        words = _(NAMES[kind]).format(number=number).replace(" ", "\u00a0")
        self.links.setdefault(address, (id, words))

    def target(self, chapter: Tag, anchor: str, id: str) -> None:
        for file in chapter["data-name"], "":
            self.links.setdefault(f"{file}#{anchor}", (id, ""))

    def anchors(self, chapter: Tag, wanted: set[str]) -> None:
        """Replace the author's ids by ours, which stand where every format can hold one."""
        for tag in chapter.select("[id]:not(span[id^=equation-])"):
            if (anchor := str(tag.attrs.pop("id"))) in wanted:
                self.counts["anchor"] += 1
                id = f"anchor-{self.counts['anchor']}"
                holder = [tag, *tag.find_parents(["table", "pre", "code", *HEADINGS])][-1]
                holder.insert_before(marker := element("span", id=id, class_="anchor"))
                if holder.name in ("li", "dt", "dd"):
                    holder.insert(0, marker)
                self.target(chapter, anchor, id)

    def headings(self, chapter: Tag, renamed: dict[str, str]) -> None:
        """A heading is one level below the nearest higher one, however many # it has more."""
        shift, reached = chapter.has_attr("data-shift"), len(self.numbers)
        headings = chapter.find_all(HEADINGS)
        titles = [heading.get_text().strip() for heading in headings]
        above: list[str] = []
        for heading, words in zip(headings, titles, strict=True):
            above = [*(name for name in above if name < heading.name), heading.name]
            # A chapter that begins with ## goes on from the last one, if there is one.
            level = min(len(above) + min(shift + (above[0] > "h1"), reached), 6)
            self.numbers = [*self.numbers[: level - 1], [*self.numbers, 0][level - 1] + 1]
            number = ".".join(map(str, self.numbers))
            id = f"section-{number.replace('.', '-')}"
            heading.name, heading["id"] = f"h{level}", id
            if level == 1 and (key := str(heading["data-section"])) in renamed:
                heading.string = renamed[key]
            if self.numbers_headings and not is_numbered(heading.get_text().strip(), titles):
                heading.insert(0, f"{number}\u2002")
                self.name("section", number, id, str(chapter["data-name"]))
            self.links.setdefault(str(chapter["data-name"]), (id, ""))
            self.target(chapter, words.replace(" ", "-") or id, id)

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
        macros = built_in().copy()
        labels: dict[str, str] = {}
        first = len(self.formulas)
        for span in chapter.find_all("span", class_="tex"):
            reader = Reader(span.get_text(), macros)
            displayed = span.has_attr("data-display")
            formula = Formula(span.get_text(), reader.formula(), displayed, place_of(span))
            if not formula.tex:  # it only defines macros
                span.extract()
                continue
            span.clear()
            span["data-number"] = str(len(self.formulas))
            self.formulas.append(formula)
            tag = self.equation(span, reader) if formula.display else ""
            tags = [tag] if tag else reader.tags or ["?"]
            labels |= {label: tags[min(row, len(tags) - 1)] for label, row in reader.labels}
        for unused in chapter.select("span[id^=equation-]"):
            del unused["id"]
        for formula in self.formulas[first:]:
            formula.tex = REFERENCE.sub(lambda match: reference(labels, match), formula.tex)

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
            number = (tag or reader.tags[0]).strip("()")
            self.name("equation", number, id, f"#{anchor.extract()['id']}")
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
        for link in body.find_all("a"):
            address = address_of(link)
            if re.match("(?i)https?:|mailto:", address):
                continue
            file, _hash, anchor = address.removeprefix("./").partition("#")
            chapter = file or link.find_parents("section")[0]["data-name"]
            choices = [f"{chapter}#{anchor}", f"#{anchor}"] if anchor or not file else [file]
            if found := next(filter(None, map(self.links.get, choices)), None):
                link["href"] = f"#{found[0]}"
                if found[1]:
                    link.string = found[1]
            else:
                if anchor.startswith(("figure-", "table-")):
                    self.lost.append((place_of(link), f"#{anchor}"))
                link.unwrap()


def address_of(link: Tag) -> str:
    return unquote(str(link.get("href", "")))


def is_numbered(title: str, titles: list[str]) -> bool:
    """Whether the author numbered this heading. "2 Method" may be, but "10 runs" is not.

    A plain number needs two of three signs: it has parts, it counts no noun, and the chapter has
    the numbers that lead up to it.
    """
    plain = PLAIN.match(title)
    if not plain or MARKED.match(title):
        return bool(MARKED.match(title))
    parent, last, noun = plain.groups()
    unmarked = (re.sub(ENDING, " ", other, count=1) for other in titles)
    seen = {int(found[2]) for found in map(PLAIN.match, unmarked) if found and found[1] == parent}
    in_turn = seen >= {1, *range(1, int(last))}
    return bool(parent) + (not noun) + in_turn >= 2


def reference(labels: dict[str, str], match: re.Match) -> str:
    tag = labels.get(match[2], "(?)")
    return rf"\text{{{tag if match[1] else tag.strip('()')}}}"
