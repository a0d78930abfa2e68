"""An nbconvert exporter that turns one executed notebook into a part of the document's tree.

Each cell is read alone, so that a slip in one, such as an unclosed fence, cannot swallow the next.
"""

import base64
import re
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from urllib.request import urlopen

from bs4 import Tag
from nbconvert.exporters import Exporter
from nbformat import NotebookNode

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.language.editions import tags
from bp_lab.project import chapters
from bp_lab.report.document import answers, pictures
from bp_lab.report.document.markdown import NEW_PAGE, from_html, from_markdown
from bp_lab.report.document.markup import element, mark, page_break
from bp_lab.report.document.pictures import Picture
from bp_lab.report.running import asides, outputs
from bp_lab.show.measures import PIXELS, WIDTH

SHOW_CODE = "show-code"  # a cell tag
ANSWER = "color: #006644"
PATIENCE = 10  # seconds, for a picture on the web
LARGEST_DRAWING = 1_000_000  # bytes of SVG; beyond this its PNG is used
# What a plotting call returns. Any other value that ends a cell is printed.
PLOT_OBJECT = re.compile(r"<(matplotlib|seaborn|Axes|Figure|\w+Container|a list of)|\bText\(-?\d")


@dataclass
class Materials:
    """What the chapters gather besides their text."""

    files: dict[str, bytes] = field(default_factory=dict)  # figures and tables, by path
    used: set[Path] = field(default_factory=set)  # picture files that cells refer to
    notes: list[str] = field(default_factory=list)  # what could not be shown, and where

    def add(self, path: str, content: bytes, place: str) -> None:
        if path.casefold() in map(str.casefold, self.files):
            raise LabError('{}: the key "{}" is used twice. Rename one.', place, Path(path).stem)
        self.files[path] = content


class ChapterExporter(Exporter):
    """Needs the notebook's `path` and the `materials` to add to, in its resources.

    With "code": "listed" there, all code is printed; otherwise only the HTML has it, folded.
    """

    read_picture = staticmethod(pictures.read)

    def from_notebook_node(self, nb: Any, resources: Any = None, **kw: Any) -> tuple[Any, Any]:
        self.path, self.materials, self.count = resources["path"], resources["materials"], 0
        chapter = element("section", data_name=self.path.name)
        for number, cell in enumerate(answers.settled(nb.cells, resources.get("exercise")), 1):
            self.place = chapters.place(self.path, cell.metadata.get("place") or number)
            if asides.TAG not in tags(cell) and cell.source.strip():
                parts = self.parts(cell, resources.get("code", "folded"))
                chapter.append(element("div", *filter(None, parts), data_place=self.place))
        return chapter, resources

    def parts(self, cell: NotebookNode, shown: str) -> list[Tag | None]:
        if cell.metadata.get("transient", {}).get("remove_source"):  # as nbconvert marks it
            return list(map(self.output, outputs.distinct(cell.get("outputs", []))))
        if cell.cell_type == "markdown":
            text = self.with_pictures(from_markdown(cell.source), cell.get("attachments", {}))
            if cell.get("is_answer"):
                without_sections(text)
            return [element("div", text, style=ANSWER) if cell.get("stands_out") else text]
        if cell.cell_type == "raw":
            text = cell.source.strip()
            return [page_break() if re.fullmatch(NEW_PAGE, text) else printed(cell.source)]
        code = element("pre", element("code", cell.source, class_="language-python"))
        is_the_answer = cell.get("is_answer") and not speaks_for_itself(cell)
        if not (shown == "listed" or SHOW_CODE in tags(cell) or is_the_answer):
            code = element("details", element("summary", _("Code")), code, class_="folded")
        return [code, *map(self.output, outputs.distinct(cell.outputs))]

    def output(self, output: NotebookNode) -> Tag | None:
        if output.output_type == "stream":
            return printed(output.text)
        if output.output_type == "error":
            return printed(f"{output.ename}: {output.evalue}")
        data, about = output.data, output.metadata.get("bp_lab", {})
        if about.get("kind") == "caption":
            return None
        if about.get("kind") == "table":
            if "csv" in about:
                content = about.pop("csv").encode("utf-8-sig")
                self.materials.add(f"tables/{about['key']}.csv", content, self.place)
            return self.captioned("table", about, from_html(data["text/html"]))
        if any(mime.startswith("image/") for mime in data):
            return self.figure(output, about)
        if "text/html" in data and "sk-top-container" not in data["text/html"]:  # not an estimator
            shown = self.with_pictures(from_html(data["text/html"]), {})
            if shown.get_text().strip() or shown.find("img") or "<script" not in data["text/html"]:
                return shown
            return element("p", self.missing(_("an interactive output")))
        for form in "text/markdown", "text/latex":
            if form in data:
                return self.with_pictures(from_markdown(data[form]), {})
        if re.search("javascript|mermaid|plotly|vega", " ".join(data)):
            return element("p", self.missing(_("an interactive output")))
        plain = data.get("text/plain", "")
        return None if PLOT_OBJECT.search(plain) else printed(plain)

    def captioned(self, kind: str, about: dict, content: Tag) -> Tag:
        text = about["caption"]
        if text.count("。") == 1:  # a Chinese caption of one phrase takes no full stop
            text = text.removesuffix("。")
        words = from_markdown(text)
        for paragraph in words.find_all("p"):
            paragraph.unwrap()
        caption = element("figcaption", *words.contents)
        parts = (caption, content) if kind == "table" else (content, caption)
        return element("figure", *parts, class_=kind, data_key=about["key"])

    def figure(self, output: NotebookNode, about: dict) -> Tag:
        forms = {mime: data for mime, data in output.data.items() if mime.startswith("image/")}
        width = next(filter(None, (output.metadata.get(m, {}).get("width") for m in forms)), None)
        drawing = forms.pop("image/svg+xml", "").encode()
        try:
            picture = self.read_picture(next(map(base64.b64decode, forms.values()), drawing))
        except (OSError, ValueError):
            return element("p", self.missing(_("a picture")))
        if forms and drawing:
            del output.data["image/svg+xml"]  # an untrusted notebook would show it as a blank
            points = re.search(rb'<svg[^>]* width="([\d.]+)pt"', drawing)
            width = points and f"{float(points[1]) / 72 * pictures.DPI}px"
            if len(drawing) < LARGEST_DRAWING:
                picture.forms["svg"] = drawing
        elif about and width:
            width = width / PIXELS * pictures.DPI
        image = self.image(picture, about.get("key"), width)
        if about:
            return self.captioned("figure", about, image)
        return element("figure", image, class_="picture")

    def image(self, picture: Picture, key: str | None, width: Any) -> Tag:
        """Store a picture's files. `width` is in pixels, or a percentage of the text's."""
        self.count += key is None
        stem = "figures/" + (key or re.sub(r"\W", "_", self.path.stem) + f"-{self.count}")
        for ending, content in picture.forms.items():
            self.materials.add(f"{stem}.{ending}", content, self.place)
        size = re.fullmatch(r"([\d.]+) *(%|px)?", str(width).strip())
        unit = WIDTH / 100 if size and size[2] == "%" else 1 / pictures.DPI
        inches = min(float(size[1]) * unit if size else picture.inches, WIDTH)
        bitmap = next(ending for ending in picture.forms if ending != "svg")
        drawing = f"{stem}.svg" if "svg" in picture.forms else None
        return element("img", src=f"{stem}.{bitmap}", data_svg=drawing, width=f"{inches:.3f}in")

    def with_pictures(self, root: Tag, attachments: dict) -> Tag:
        for tag in root.find_all(["iframe", "video", "audio"]):
            tag.replace_with(self.missing(_("an interactive output")))
        for tag in root.select("pre:has(> code.language-mermaid)"):
            tag.replace_with(element("p", self.missing(_("a Mermaid diagram"))))
        for tag in root.find_all("img"):
            source = str(tag.get("src", ""))
            try:
                picture = self.read_picture(self.content(source, attachments))
            except (OSError, ValueError, KeyError, HTTPException):
                name = re.split(r"[/\\:]", unquote(source.partition(",")[0]))[-1][:80]
                tag.replace_with(self.missing(_("the picture {name}").format(name=name)))
                continue
            image = self.image(picture, None, tag.get("width"))
            image["alt"] = str(tag.get("alt", ""))
            tag.replace_with(image)
        return root

    def content(self, source: str, attachments: dict) -> bytes:
        if source.startswith("attachment:"):
            name = source.removeprefix("attachment:")
            content = next(iter((attachments.get(name) or attachments[unquote(name)]).values()))
            return content.encode() if "<svg" in content else base64.b64decode(content)
        if re.match("(?i)data:|https?://", source):
            with urlopen(source, timeout=PATIENCE) as response:
                return response.read()
        path = self.path.parent / unquote(source)
        content = path.read_bytes()
        self.materials.used.add(path)
        return content

    def missing(self, what: str) -> Tag:
        text = _("{what} cannot be shown").format(what=what)
        self.materials.notes.append(f"{self.place}: {text}")
        return mark(text)


def without_sections(answer: Tag) -> None:
    """A large heading in an answer would end it, and so becomes a line in bold."""
    for heading in answer.find_all(["h1", "h2"]):
        heading.name = "strong"
        heading.wrap(element("p"))


def speaks_for_itself(cell: NotebookNode) -> bool:
    """Whether a code cell shows a picture, a table or a paragraph, and not just some numbers."""
    forms = {form for output in cell.outputs for form in output.get("data", {})}
    return bool(forms - {"text/plain"})


def printed(text: str) -> Tag | None:
    text = outputs.screen(text)
    return element("pre", element("code", text)) if text else None
