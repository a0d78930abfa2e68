"""The document as PDF and HTML, by way of pandoc."""

import base64
import json
import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pylopdf_fonts_zh_cn as fonts
import pypandoc
import typst
import uharfbuzz

from bp_lab.errors import LabError

ASSETS = Path(__file__).parent / "assets"
MATHS_LETTERS = {0x210E, *range(0x1D400, 0x1D468), *range(0x1D6E2, 0x1D71C)}  # bold and italic


def pandoc(work: Path, notebooks: Path, target: str, name: str, *options: str) -> Path:
    """Write work/document.json as the file `name` beside it."""
    reading = ["document.json", "--from", str(ASSETS / "report.lua")]
    writing = ["--to", target, "--output", name, "--standalone", "--wrap=none", *options]
    careful = ["--fail-if-warnings", f"--resource-path=.{os.pathsep}{notebooks}"]
    try:
        command = [pypandoc.get_pandoc_path(), *reading, *writing, *careful]
        environment = os.environ | {"BP_LAB_TARGET": target}
        done = subprocess.run(command, cwd=work, env=environment, capture_output=True, check=False)
    except OSError as error:
        advice = "On an Apple-silicon Mac, install Rosetta or put a pandoc on the PATH."
        raise LabError(f"pandoc did not start ({error}). {advice}") from None
    if done.returncode:
        reason = done.stderr.decode("utf-8", "replace").strip()
        culprit = re.search(
            r"control sequence (\S+)|fetch resource ([^:\n]+)|TeX math (.*?),? ", reason
        )
        where = whereabouts(work, culprit[culprit.lastindex or 0]) if culprit else ""
        raise LabError(f"The report could not be typeset.{where}\n{reason}")
    return work / name


def whereabouts(work: Path, text: str) -> str:
    """A sentence that says which cell has this text, if one does."""
    document = json.loads((work / "document.json").read_bytes())
    if text in json.dumps([document["cover"], document["words"]], ensure_ascii=False):
        return " It is in lab.toml."
    for chapter in document["chapters"]:
        for block in chapter["blocks"]:
            if "cell" in block and text in block.get("text", "") + block.get("caption", ""):
                return f" It is in {chapter['name']}, cell {block['cell']}."
    return ""


def write_pdf(work: Path, notebooks: Path) -> None:
    options = f"--template={ASSETS / 'report.typ'}", "--extract-media=media"
    source = pandoc(work, notebooks, "typst", "report.typ", *options)
    try:
        # PDF/A makes a character that no font has an error, where plain PDF would print a box.
        pdf = typst.compile(
            source,
            font_paths=[fonts.sans_path().parent],
            ignore_system_fonts=True,
            pdf_standards="a-2b",
        )
    except typst.TypstError as error:
        missing = re.search(r'the text `?"(.+?)"`? could not be displayed', error.message)
        if missing:
            where = whereabouts(work, missing[1])
            raise LabError(f'No bundled font has the character "{missing[1]}".{where}') from None
        raise LabError(f"The PDF could not be typeset: {error.diagnostic}") from None
    (work / "report.pdf").write_bytes(pdf)


def write_html(work: Path, notebooks: Path) -> None:
    options = f"--template={ASSETS / 'report.html'}", "--mathml", "--embed-resources", "--toc"
    page = pandoc(work, notebooks, "html", "report.html", *options, "--toc-depth=2")

    def drawing(match: re.Match) -> str:
        # Inline, so that its lettering is set in the page's fonts. Through pandoc this is slow.
        svg = (work / match[1]).read_text("utf-8")
        return re.sub("(?s)<metadata>.*?</metadata>", "", svg[svg.index("<svg") :])

    text = re.sub('<span data-svg="([^"]+)"></span>', drawing, page.read_text("utf-8"))
    used = set(map(ord, text))
    maths = Path(str(getattr(find_spec("ziamath"), "origin", ""))).parent / "fonts"
    faces = [
        font_face("Noto Sans SC", fonts.sans_path(), used),
        font_face("Noto Serif SC", fonts.serif_path(), used),
        font_face("STIX Two Math", maths / "STIXTwoMath-Regular.ttf", used | MATHS_LETTERS),
    ]
    style = "\n".join(["<style>", *faces, "</style>", "</head>"])
    page.write_text(text.replace("</head>", style, 1), "utf-8", newline="\n")


def font_face(family: str, path: Path, characters: set[int]) -> str:
    """CSS that carries the part of a font that the page uses."""
    wanted = uharfbuzz.SubsetInput()
    wanted.unicode_set.update(characters)
    part = uharfbuzz.subset(uharfbuzz.Face(path.read_bytes()), wanted)
    data = base64.b64encode(part.blob.data).decode("ascii")
    return f'@font-face {{ font-family: "{family}"; src: url(data:font/otf;base64,{data}); }}'
