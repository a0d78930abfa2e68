"""Code, pictures and tables fit the page, as each format's reader lays it out."""

import re
import shutil
import subprocess

import docx
import pandas as pd
import pytest
from conftest import exported, launch, needs_browser, pdf_text
from docx.enum.text import WD_ALIGN_PARAGRAPH
from nbformat.v4 import new_markdown_cell, new_notebook
from PIL import Image
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from bp_lab import Settings
from bp_lab.language import width
from bp_lab.report.document.assembly import assemble
from bp_lab.report.formats.exporters import WRITERS
from bp_lab.report.formats.paper import WRAP, wrapped

WORDS = [f"rate_{n}=1e-0{n % 9}," for n in range(30)]
CODE = f"```python\nif x:\n        {' '.join(WORDS)}\n```"
LONG_NAMES = "number_of_units_in_each_of_the_hidden_layers_of_the_network=12, a=1, b=2, " * 5
NESTED = "- item\n\n" + re.sub("(?m)^", "  ", CODE)
# The lines of text that the browser has made of the last listing, each with its left edge.
LINES = """() => {
  const lines = new Map(), range = new Range(), pre = [...document.querySelectorAll("pre")].pop();
  for (const walk = document.createTreeWalker(pre, NodeFilter.SHOW_TEXT); walk.nextNode();)
    [...walk.currentNode.data].forEach((letter, at) => {
      range.setStart(walk.currentNode, at);
      range.setEnd(walk.currentNode, at + 1);
      const box = range.getBoundingClientRect(), y = Math.round(box.y);
      if (letter.trim()) lines.set(y, lines.get(y) ?? [Math.round(box.x), ""]).get(y)[1] += letter;
    });
  return [...lines.values()];
}"""


def lines_of(path):
    text = PdfReader(path).pages[0].extract_text()
    return [line.split() for line in text.splitlines() if "rate" in line]


def check_wrapped_once(lines):
    assert sum(lines, []) == WORDS and all(len(line) >= 5 for line in lines[:-1])


@pytest.mark.parametrize("cell", [CODE, NESTED])
def test_code_wraps_once_at_a_space_in_the_pdf(tmp_path, cell):
    assert exported(tmp_path, cell, "```\n" + "误差 " * 40 + "\n```") == []
    check_wrapped_once(lines_of(tmp_path / "report.pdf"))


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice on the PATH")
def test_code_wraps_once_at_a_space_in_word(tmp_path):
    exported(tmp_path, NESTED)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = "soffice", profile, "--convert-to", "pdf", "--outdir", "word", "report.docx"
    subprocess.run(command, check=True, capture_output=True)
    check_wrapped_once(lines_of(tmp_path / "word/report.pdf"))


def test_chinese_counts_double_and_only_a_run_longer_than_a_line_is_cut():
    assert wrapped("  误差 误差 误差", 12).split(WRAP) == ["  误差 误差", "  误差"]
    pieces = wrapped("    # " + "误" * 60, 40).split(WRAP)
    assert all(piece.startswith("    ") and width(piece) <= 40 for piece in pieces)
    assert "".join(pieces).count("误") == 60


def test_a_wide_picture_neither_stretches_its_words_nor_passes_the_margin(tmp_path):
    Image.new("RGB", (2000, 100)).save(tmp_path / "a.png")
    exported(tmp_path, "It looks like this:\n![](a.png)", "- a\n  - b\n![](a.png)")
    edges, gaps = [], []

    def visit(operator, operands, matrix, _text):
        if operator == b"Do":
            edges.append(matrix[0] + matrix[4])
        if operator == b"TJ":
            gaps.extend(gap for gap in operands[0] if isinstance(gap, int | float))

    PdfReader(tmp_path / "report.pdf").pages[0].extract_text(visitor_operand_before=visit)
    assert len(edges) == 2 and max(edges) < 525 and min(gaps, default=0) > -500
    word = docx.Document(tmp_path / "report.docx")
    assert word.paragraphs[1].style.name == "Compact" and word.inline_shapes[1].width.cm < 13.5


def test_a_tall_picture_fits_on_one_page(tmp_path):
    Image.new("RGB", (1080, 2400)).save(tmp_path / "phone.png")
    exported(tmp_path, "![](phone.png)")
    assert 20 < docx.Document(tmp_path / "report.docx").inline_shapes[0].height.cm < 24


@pytest.fixture
def browse(tmp_path):
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 390, "height": 800})

        def show(*cells):
            exported(tmp_path, *cells)
            page.goto((tmp_path / "report.html").as_uri())
            return page

        yield show


@needs_browser
@pytest.mark.parametrize("media", ["screen", "print"])
def test_code_wraps_at_a_space_and_keeps_its_indentation_in_a_browser(browse, media):
    page = browse(CODE)
    page.emulate_media(media=media)
    (margin, _first), *lines = page.evaluate(LINES)
    assert len(lines) > 5 and all(text.endswith(",") for _left, text in lines)
    assert all(left > margin + 30 and abs(left - lines[0][0]) <= 1 for left, _text in lines)


@needs_browser
def test_a_printed_page_has_every_column_and_does_not_shrink(browse, tmp_path):
    frame = pd.DataFrame(1.5, index=["row"], columns=[f"measurement_{n}_" for n in range(13)])
    long_word = pd.DataFrame({"address": ["x" * 200]}).to_html()
    page = browse(frame.to_html(), long_word, "$$" + "a_i+" * 40 + "b$$")
    assert page.locator("table:visible").count() == 2
    page.pdf(path=tmp_path / "printed.pdf", format="A4")
    assert all(pdf_text(tmp_path / "printed.pdf").count(name) == 1 for name in frame)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


@needs_browser
def test_a_chinese_table_keeps_its_words_whole_on_a_phone(browse):
    frame = pd.DataFrame({f"测试错误率{n}": ["自适应学习率"] for n in "甲乙丙丁戊己"})
    rows = browse(frame.to_html()).locator("tr:visible").all()
    assert all(row.bounding_box()["height"] < 40 for row in rows)


@needs_browser
@pytest.mark.parametrize("heading", ["References", "参考文献", "Sources"])
def test_references_hang_in_every_format(tmp_path, heading):
    entry = "Author " + "word " * 40
    text = f"# {heading}\n{entry}\n\n- listed\n\n# Appendix\nPlain " + "text " * 40
    notebooks = {tmp_path / "mine.ipynb": new_notebook(cells=[new_markdown_cell(text)])}
    s = Settings(language="zh", headings={"references": "Sources"})
    for write in WRITERS.values():
        write(assemble(notebooks, s, None), tmp_path)
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        page.goto((tmp_path / "report.html").as_uri())
        indents = "all => all.map(p => getComputedStyle(p).textIndent)"
        assert page.locator("main p").evaluate_all(indents) == ["-32px", "32px"]
    word = {p.text.split()[0]: p.style for p in docx.Document("report.docx").paragraphs[1:]}
    hanging = word["Author"].paragraph_format
    assert hanging.left_indent == -hanging.first_line_indent > 0
    assert word["Author"] not in (word["listed"], word["Plain"])
    lines = PdfReader("report.pdf").pages[0].extract_text(extraction_mode="layout").splitlines()
    left = {line.split()[0]: len(line) - len(line.lstrip()) for line in lines if line.strip()}
    assert left["Author"] == left["text"] < left["word"]


def test_a_tables_foot_is_printed_once_and_its_head_on_each_page(tmp_path):
    rows = "<tr><td>run</td></tr>" * 70
    head, foot = "<thead><tr><th>Error</th></tr></thead>", "<tfoot><tr><td>Mean</td></tr></tfoot>"
    exported(tmp_path, f"<table>{head}<tbody>{rows}</tbody>{foot}</table>")
    text = pdf_text(tmp_path / "report.pdf")
    assert text.count("Error") == 2
    assert text.count("Mean") == 1


@needs_browser
def test_a_printed_page_holds_the_whole_of_a_tall_picture(browse, tmp_path):
    Image.new("RGB", (1080, 4000)).save(tmp_path / "phone.png")
    browse("![](phone.png)").pdf(path=tmp_path / "printed.pdf", format="A4")
    assert len(PdfReader(tmp_path / "printed.pdf").pages) == 1


@needs_browser
@pytest.mark.parametrize(("media", "window"), [("screen", 360), ("print", 700)])
def test_a_long_formula_in_a_line_does_not_widen_the_page(browse, media, window):
    formula = "$" + "a_i+" * 40 + "b$"
    page = browse(f"So {formula} holds.", f"- {formula}")
    page.emulate_media(media=media)
    page.set_viewport_size({"width": window, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= window


@needs_browser
def test_code_can_be_searched_for_and_copied(browse):
    line = "def backward(net, rate=1e-5): return a < b"
    page = browse(f"```python\n{line}\n```")
    assert page.evaluate("line => find(line)", line)
    assert page.evaluate("getSelection().toString()") == line


@pytest.mark.parametrize("marker", ["", "- "])
def test_long_names_do_not_stretch_the_lines_of_the_pdf(tmp_path, marker):
    exported(tmp_path, marker + LONG_NAMES)
    gaps = []

    def visit(operator, operands, _matrix, _text):
        if operator == b"TJ":
            gaps.extend(gap for gap in operands[0] if isinstance(gap, int | float))

    PdfReader(tmp_path / "report.pdf").pages[0].extract_text(visitor_operand_before=visit)
    assert min(gaps, default=0) > -500


@needs_browser
def test_only_a_paragraph_with_long_names_is_ragged_in_word_and_in_a_browser(browse, tmp_path):
    page = browse(LONG_NAMES, "Plain words.")
    page.evaluate("document.documentElement.lang = 'zh-Hans'")
    sides = page.locator("main p").evaluate_all(
        "all => all.map(p => getComputedStyle(p).textAlign)"
    )
    assert sides == ["start", "justify"]
    ragged, plain = docx.Document(tmp_path / "report.docx").paragraphs[1:]
    assert (ragged.alignment, plain.alignment) == (WD_ALIGN_PARAGRAPH.LEFT, None)
