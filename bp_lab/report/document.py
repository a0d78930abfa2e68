"""An nbconvert exporter that turns executed notebooks into the blocks of one document.

assets/report.lua reads the blocks into pandoc. Each is parsed alone, so that a slip in one cell,
such as an unclosed code fence, cannot swallow the next.
"""

import base64
import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nbconvert.exporters import Exporter
from nbformat import NotebookNode

from bp_lab.errors import LabError
from bp_lab.language import _
from bp_lab.language.editions import tags
from bp_lab.project.chapters import FIRST, LAST, number
from bp_lab.project.config import Settings
from bp_lab.report import answers
from bp_lab.report.execute import ANSI

Block = dict[str, Any]
# Jupyter allows spaces inside $...$ and blank lines inside $$...$$; pandoc does not. Code and
# escaped dollars are matched only to skip them.
LOOSE_MATHS = re.compile(
    r"```.*?```|`[^`\n]*`|\\\$|\$\$(?P<shown>.*?)\$\$|\$\d(?:[^$\n]*\S)?\$(?!\d)"
    r"|\$(?P<inline>[^\d$\n][^$\n]*)\$(?!\d)",
    re.DOTALL,
)
# What a plotting call returns. Any other value that ends a cell is printed.
PLOT_OBJECT = re.compile(r"<(matplotlib|seaborn|Axes|Figure|\w+Container|a list of)|\bText\(")
JUPYTER_ONLY, SHOW_CODE = "jupyter-only", "show-code"  # cell tags
COLUMNS = 104  # of printed text, across the page
PICTURES = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpg"}


class ChapterExporter(Exporter):
    """Gives a notebook's blocks as JSON, and its figures and tables in resources["outputs"]."""

    def from_notebook_node(self, nb: Any, resources: Any = None, **kw: Any) -> tuple[Any, Any]:
        self.name, self.files = resources["unique_key"], resources["outputs"]
        blocks: list[Block] = []
        for cell in answers.settled(nb.cells):
            own: list[Block] = []
            if JUPYTER_ONLY in tags(cell):
                del cell.metadata["place"]
                continue
            if cell.cell_type == "markdown":
                own += self.markdown(cell)
            elif cell.cell_type == "raw":
                own.append(printed(cell.source))
            elif SHOW_CODE in tags(cell):
                own.append({"kind": "listing", "text": cell.source})
                own += filter(None, map(self.output, distinct(cell.outputs)))
            elif cell.source.strip():
                joins = blocks and blocks[-1]["kind"] == "code"  # after a cell with no output
                earlier = blocks.pop()["text"] + "\n\n" if joins else ""
                own.append({"kind": "code", "text": earlier + cell.source})
                own += filter(None, map(self.output, distinct(cell.outputs)))
            place = cell.metadata.pop("place")
            blocks += [block | {"cell": place} for block in own]
        return json.dumps(blocks), resources

    def markdown(self, cell: NotebookNode) -> Iterator[Block]:
        text = cell.source
        for name, bundle in cell.get("attachments", {}).items():
            for path in self.save(bundle).values():
                text = re.sub(
                    f"attachment:({re.escape(name)}|{re.escape(quote(name))})", path, text
                )
        yield prose(text)

    def output(self, output: NotebookNode) -> Block | None:
        if output.output_type != "display_data" and output.output_type != "execute_result":
            return printed(output.get("text", ""))
        data, about = output.data, output.metadata.get("bp_lab", {})
        if about.get("kind") == "caption":
            return None
        if about.get("kind") == "table":
            self.add(f"tables/{about['key']}.csv", about.pop("csv").encode("utf-8-sig"))
            return about | {"text": data["text/html"]}
        if pictures := self.save(data, about.get("key")):
            if "png" in pictures:  # an untrusted notebook would show the SVG as a blank
                data.pop("image/svg+xml", None)
            sizes = [output.metadata.get(mime, {}).get("width") for mime in PICTURES]
            return {"kind": "figure", "pixels": next(filter(None, sizes), None)} | about | pictures
        if "text/html" in data and "sk-top-container" not in data["text/html"]:  # not an estimator
            return {"kind": "table", "text": data["text/html"]}
        for form in "text/markdown", "text/latex":
            if form in data:
                return prose(data[form])
        plain = data.get("text/plain", "")
        return None if PLOT_OBJECT.search(plain) else printed(plain)

    def save(self, bundle: dict[str, str], key: str | None = None) -> dict[str, str]:
        """Store a picture in each form it comes in, and give the paths by form."""
        count = len({name.rsplit(".", 1)[0] for name in self.files if self.name in name})
        paths = {}
        for mime, form in PICTURES.items():
            if mime in bundle:
                paths[form] = f"figures/{key or f'{self.name}-{count + 1}'}.{form}"
                content = bundle[mime]
                self.add(
                    paths[form], content.encode() if form == "svg" else base64.b64decode(content)
                )
        return paths

    def add(self, path: str, content: bytes) -> None:
        if path.casefold() in map(str.casefold, self.files):
            raise LabError(f'{self.name}: the key "{Path(path).stem}" is used twice. Rename one.')
        self.files[path] = content


def distinct(outputs: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Outputs with printing joined up, and without the repeat that a cell ending in `fig` gives."""
    pictures = set()
    for is_stream, group in groupby(outputs, lambda output: output.output_type == "stream"):
        if is_stream:
            yield NotebookNode(output_type="stream", text="".join(output.text for output in group))
            continue
        for output in group:
            picture = output.get("data", {}).get("image/png")
            if picture is None or picture not in pictures or "bp_lab" in output.metadata:
                yield output
            pictures.add(picture)


def printed(text: str) -> Block:
    """Text as a terminal would leave it: overwritten after a carriage return, and wrapped."""
    lines = [line.rstrip().split("\r")[-1] for line in ANSI.sub("", text).rstrip().split("\n")]
    cut = [line[i : i + COLUMNS] for line in lines for i in range(0, len(line) or 1, COLUMNS)]
    return {"kind": "text", "text": "\n".join(cut)}


def prose(text: str) -> Block:
    def tighten(match: re.Match) -> str:
        if match["shown"]:
            return re.sub(r"\n\s*\n", "\n", match[0])
        return f"${match['inline'].strip()}$" if match["inline"] else match[0]

    return {"kind": "markdown", "text": LOOSE_MATHS.sub(tighten, text)}


def assemble(
    notebooks: dict[Path, NotebookNode], s: Settings, credit: str
) -> tuple[Block, dict[str, bytes]]:
    """The whole document, and the files of its figures and tables."""
    files: dict[str, bytes] = {}
    chapters: list[Block] = []
    for path, notebook in notebooks.items():
        resources = {"unique_key": re.sub(r"\W", "_", path.stem), "outputs": files}
        blocks = json.loads(ChapterExporter().from_notebook_node(notebook, resources)[0])
        experiment = number(path) not in (FIRST, LAST)
        if experiment and not any(chapter["shift"] for chapter in chapters):
            heading = prose("# " + _("Experiments and results"))
            chapters.append({"name": "", "shift": 0, "blocks": [heading]})
        chapters.append({"name": path.name, "shift": int(experiment), "blocks": blocks})
    return {"chapters": chapters, **front_matter(s, credit)}, files


def front_matter(s: Settings, credit: str) -> Block:
    cover = [
        [_("Name"), s.name],
        [_("Student number"), s.student_number],
        [_("Course"), s.course],
        [_("Teacher"), s.teacher],
        [_("Date"), s.date],
    ]
    title = _("Training a Single-Hidden-Layer Network by Back-Propagation")
    if isinstance(s.hidden, tuple) and len(s.hidden) > 1:
        title = _("Training a Feed-Forward Network by Back-Propagation")
    words = {
        "title": s.title or title,
        "kind": _("Laboratory Report"),
        "draft": _("Draft: few runs and epochs") if s.quick else "",
        "credit": credit,
        "contents": _("Contents"),
        "code": _("Code"),
    }
    names = {
        "figure": _("Figure {number}"),
        "table": _("Table {number}"),
        "equation": _("Equation ({number})"),
        "section": _("Section {number}"),
    }
    filled = [row for row in cover if row[1].strip()]
    return {"language": s.language, "cover": filled, "words": words, "names": names}
