"""What JupyterLab shows in a cell is what each format shows."""

import base64
import copy
import io
import logging
import re
import subprocess
import sys
from pathlib import Path

import docx
import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from conftest import exported, pdf_text, squeezed, word_text
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from pypdf import PdfReader
from traitlets.config import Config

import bp_lab as lab
from bp_lab.report.document import pictures
from bp_lab.report.document.assembly import assemble
from bp_lab.report.document.cover import cover
from bp_lab.report.document.markup import HEADINGS
from bp_lab.report.formats.exporters import PageExporter

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><circle r="9"/></svg>'


def shown(data):
    return new_code_cell("x", outputs=[new_output("display_data", data)])


def texts(folder):
    html = (folder / "report.html").read_text("utf-8").split("<main>")[1]
    page = squeezed(re.sub("<[^>]*>", "", html))
    return pdf_text(folder / "report.pdf"), word_text(folder / "report.docx"), page


def headings_in_a_report(root: Path, text: str) -> str:
    notebooks = {root / "00_mine.ipynb": new_notebook(cells=[new_markdown_cell(text)])}
    body = assemble(notebooks, lab.Settings(), cover(root, lab.Settings())).body
    return "|".join(" ".join(h.get_text().split()) for h in body.find_all(HEADINGS))


def test_headings_of_one_size_are_siblings(tmp_path):
    text = "# Fruit\n### Apples\n### Pears\n#### Ripe\n## Plums"
    numbered = "1 Fruit|1.1 Apples|1.2 Pears|1.2.1 Ripe|1.3 Plums"
    assert headings_in_a_report(tmp_path, text) == numbered


def test_a_notebook_on_its_own_keeps_its_authors_headings(tmp_path):
    exported(tmp_path, "# Facts\n# Step one\n## Notes\n### 2 Training\n[Above](#Notes)")
    assert all(text.startswith("FactsSteponeNotes2TrainingAbove") for text in texts(tmp_path))


def test_an_equation_in_a_list_stands_on_its_own_line(tmp_path):
    exported(tmp_path, "- First\n$$a=b$$\n- Second\n$$d=2$$")
    assert all(re.search(r"First.*\(1\).*Second.*\(2\)", text) for text in texts(tmp_path))


def test_any_picture_that_a_browser_shows(tmp_path):
    kinds = {"a.gif": "GIF", "b.webp": "WEBP", "c.bmp": "BMP", "d.tiff": "TIFF", "e e.jpg": "PNG"}
    for size, (name, kind) in enumerate(kinds.items(), 5):
        Image.new("RGB", (size, size), "red").save(tmp_path / name, kind)
    Image.new("CMYK", (20, 20)).save(tmp_path / "f.jpg")
    (tmp_path / "g.svg").write_text(SVG, "utf-8")
    links = " ".join(f"![](<{name}>)" for name in [*kinds, "f.jpg", "g.svg"])
    pasted = {
        "a b.png": {"image/png": base64.b64encode((tmp_path / "e e.jpg").read_bytes()).decode()}
    }
    links = new_markdown_cell(links + " ![](attachment:a%20b.png)", attachments=pasted)
    assert exported(tmp_path, links, SVG, shown({"image/svg+xml": SVG})) == []
    assert len(docx.Document(tmp_path / "report.docx").inline_shapes) == 10
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == 10
    assert len(PdfReader(tmp_path / "report.pdf").pages[0].images) >= 6


@pytest.mark.parametrize(
    "source", ["images/gone.png", r"C:\Users\me\gone.png", "attachment:gone.png", "gone.png"]
)
def test_a_picture_that_cannot_be_shown_leaves_a_mark(tmp_path, source):
    (tmp_path / "gone.png").write_text("not a picture", "utf-8")
    notes = exported(tmp_path, "Before.", f"![sketch]({source})\n\nAfter.")
    assert notes == ["mine.ipynb, cell 2: the picture gone.png cannot be shown"]
    assert all("[thepicturegone.pngcannotbeshown]After." in text for text in texts(tmp_path))


def test_a_character_that_no_font_has_is_marked_in_the_pdf_alone(tmp_path):
    stream = new_code_cell("x", outputs=[new_output("stream", text="ab\bc\x07\nold\rnew")])
    notes = exported(tmp_path, "Done 🌟 ✓ 김 \uf0b7", stream)
    pdf, word, page = texts(tmp_path)
    assert len(notes) == 1 and notes[0].startswith("mine.ipynb, cell 1: ")
    assert "Done[U+1F31F]✓[U+AE40][U+F0B7]" in pdf and "🌟✓김" in word and "🌟✓김" in page
    assert all("acnew" in text for text in (pdf, word, page))


def test_a_styled_table_keeps_its_caption_and_colours(tmp_path):
    style = pd.DataFrame({"a": [0.1, 0.9]}).style.format("{:.0%}").highlight_max(color="yellow")
    exported(
        tmp_path,
        shown({"text/html": style.set_caption("Best in yellow").to_html()}),
        '<font color="red">Mind</font>',
    )
    assert all("Bestinyellow" in text and "90%" in text for text in texts(tmp_path))
    html, typst = ((tmp_path / name).read_text("utf-8") for name in ("report.html", "report.typ"))
    word = docx.Document(tmp_path / "report.docx").styles.element.xml
    assert all("ffff00" in text and "ff0000" in text.lower() for text in (html, typst, word))


@pytest.mark.parametrize("name", ["a_long_name_", "隐藏层单元较多时的平均测试错误率"])
def test_a_wide_table_is_cut_into_parts_that_keep_the_row_names(tmp_path, name):
    frame = pd.DataFrame(1.5, index=["first", "last"], columns=[f"{name}{n}" for n in range(11)])
    exported(tmp_path, shown({"text/html": frame.to_html()}))
    tables = docx.Document(tmp_path / "report.docx").tables
    assert len(tables) > 1 and all(table.cell(2, 0).text == "last" for table in tables)
    assert [cell.text for table in tables for cell in table.rows[0].cells[1:]] == list(frame)


def test_a_colour_out_of_range_and_text_that_looks_like_a_plots(tmp_path):
    cells = '<span style="color: rgb(300,0,0)">warm</span>', shown({"text/plain": "Text(s): 3"})
    exported(tmp_path, *cells, shown({"text/plain": "Text(0.5, 1.0, 'title')"}))
    assert all("warm" in t and "Text(s):3" in t and "title" not in t for t in texts(tmp_path))


def test_a_mistyped_link_to_a_figure_is_named(tmp_path):
    (note,) = exported(tmp_path, "See [mine](#figure-typo) and [that](05_momentum.ipynb).")
    assert note.startswith("mine.ipynb, cell 1: the link to #figure-typo leads nowhere")


def test_scripts_do_not_reach_the_page(tmp_path):
    html = '[y](javascript:go()) <a href="javascript:go()" onclick="go()">x</a>'
    html += '<script>go()</script><img src=x onerror="go()">'
    notes = exported(tmp_path, html, shown({"text/html": "<div></div><script>go()</script>"}))
    assert "go()" not in (tmp_path / "report.html").read_text("utf-8")
    assert notes[-1] == "mine.ipynb, cell 2: an interactive output cannot be shown"


@pytest.mark.parametrize(("form", "read"), [("pdf", pdf_text), ("docx", word_text)])
def test_nbconvert_exports_one_notebook(tmp_path, form, read):
    Image.new("RGB", (9, 9)).save(tmp_path / "dot.png")
    cell = new_code_cell("print(6 * 7)", outputs=[new_output("stream", text="42")])
    nbformat.write(
        new_notebook(cells=[new_markdown_cell("# 实验\n![](dot.png) $x^2$"), cell]), "a.ipynb"
    )
    for options, code in ([], True), (["--no-input"], False):
        command = [sys.executable, "-m", "nbconvert", "--to", f"bp_{form}", *options, "a.ipynb"]
        subprocess.run(command, check=True, capture_output=True)
        text = read(tmp_path / f"a.{form}")
        assert "实验" in text and "42" in text and "无法" not in text and ("6*7" in text) == code


@pytest.mark.parametrize(
    ("cells", "headings"),
    [
        ("## A\n## B\n### C\n## D", "1 A|2 B|2.1 C|3 D"),
        ("### A\n### B\n# C", "1 A|2 B|3 C"),
        ("# 实验\n## 一、目的\n## 2. 步骤\n### 2.1 准备", "1 实验|一、目的|2. 步骤|2.1 准备"),
        ("# 1 Aim\n## 1.1 tanh\n# 2 Method\n# (3) End", "1 Aim|1.1 tanh|2 Method|(3) End"),
        ("# 1.读入\n# 2 训练\n# 3 测试", "1.读入|2 训练|3 测试"),
        ("# 10 runs\n# 3 Hidden Units\n# 0.5 Wins", "1 10 runs|2 3 Hidden Units|3 0.5 Wins"),
        ("# 1 layer\n# 2 个隐层\n# 2.5 times\n# 1-D", "1 1 layer|2 2 个隐层|3 2.5 times|4 1-D"),
    ],
)
def test_a_heading_has_one_number_and_all_its_words(tmp_path, cells, headings):
    assert headings_in_a_report(tmp_path, cells) == headings


def test_a_link_reaches_an_anchor_wherever_it_stands(tmp_path):
    anchors = [
        "<a id='a'></a>\n## Results",
        "## More <a name='b'></a>",
        "<h2 id='c'>Own</h2>",
        "<table><tr><td id='d'>cell</td></tr></table>",
        "<ul><li id='e'>item</li></ul>",
        "<a id='f'></a>\n$$x$$",
    ]
    exported(tmp_path, "# Top\n" + " ".join(f"[to $x$](#{name})" for name in "abcdef"), *anchors)
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert [bool(page.select(a["href"]) and a.math) for a in page.select("main a")] == [True] * 6
    word = docx.Document(tmp_path / "report.docx").element
    links = set(word.xpath("//w:hyperlink/@w:anchor"))
    assert len(links) == 6 and links <= set(word.xpath("//w:bookmarkStart/@w:name"))
    assert len(PdfReader(tmp_path / "report.pdf").pages[0]["/Annots"]) >= 6
    assert not any("Section" in text for text in texts(tmp_path))


def test_a_link_prefers_its_own_chapter(tmp_path):
    text = "# Mine\n[here](#Results) [there](1.ipynb#Results)\n## Results"
    notebooks = {
        tmp_path / f"{n}.ipynb": new_notebook(cells=[new_markdown_cell(text)]) for n in "12"
    }
    links = assemble(notebooks, lab.Settings(), None).body.find_all("a")
    assert [link["href"] for link in links[2:]] == ["#section-2-1", "#section-1-1"]


def test_what_needs_javascript_leaves_a_mark(tmp_path):
    plot = shown({"application/vnd.plotly.v1+json": {}})
    assert exported(tmp_path, "```mermaid\ngraph LR\n```", plot) == [
        "mine.ipynb, cell 1: a Mermaid diagram cannot be shown",
        "mine.ipynb, cell 2: an interactive output cannot be shown",
    ]
    assert all("[aMermaiddiagramcannotbeshown]" in text for text in texts(tmp_path))


def test_a_page_break_starts_a_page(tmp_path):
    styled = 'two\n\n<div style="page-break-after: always"></div>\n\nthree\n\n\\pagebreak\n\nfour'
    listed = '- item <p style="break-before: page">five</p>\n\n```\n\\newpage\n```'
    exported(tmp_path, "one", nbformat.v4.new_raw_cell("\\newpage"), styled, listed)
    pages = [squeezed(page.extract_text()) for page in PdfReader(tmp_path / "report.pdf").pages]
    assert pages[:3] == ["one1", "two2", "three3"] and "five\\newpage" in pages[4]
    assert len(docx.Document(tmp_path / "report.docx").element.xpath("//w:br[@w:type]")) == 4


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"TagRemovePreprocessor": {"remove_input_tags": ["hide"]}}, "outputother"),
        ({"TagRemovePreprocessor": {"remove_cell_tags": ["hide"]}}, "other"),
        ({"TagRemovePreprocessor": {"remove_all_outputs_tags": ["hide"]}}, "secretother"),
        ({"TemplateExporter": {"exclude_input": True}}, "output"),
    ],
)
def test_nbconverts_options_leave_things_out(options, left):
    outputs = [new_output("stream", text="output")]
    cells = [new_code_cell("secret", outputs=outputs, metadata={"tags": ["hide"]})]
    notebook = new_notebook(cells=[*cells, new_code_cell("other")])
    html = PageExporter(config=Config(options)).from_notebook_node(notebook)[0]
    assert squeezed(BeautifulSoup(html, "html.parser").main.get_text()) == left


def test_a_key_that_is_used_twice_names_its_cell(tmp_path):
    about = {"bp_lab": {"kind": "table", "key": "rates", "caption": "Rates.", "csv": "a"}}
    shown = nbformat.v4.new_output("display_data", {"text/html": "<table></table>"}, metadata=about)
    cells = [nbformat.v4.new_code_cell("x", outputs=[copy.deepcopy(shown)]) for _n in range(2)]
    with pytest.raises(ValueError, match='cell 2: the key "rates" is used twice'):
        exported(tmp_path, *cells)


@pytest.mark.parametrize("kind", ["uint16", "float32"])
def test_a_deep_grey_picture_is_shown(kind):
    file = io.BytesIO()
    Image.fromarray(np.array([[1000, 2000, 5000]], kind)).save(file, "TIFF")
    shown = Image.open(io.BytesIO(pictures.read(file.getvalue()).forms["png"]))
    assert np.asarray(shown.convert("L")).tolist() == [[0, 64, 255]]


@pytest.mark.parametrize("place", [30, -14, -20])
def test_a_png_with_a_broken_chunk_gets_a_mark(tmp_path, place):
    Image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[place] ^= 0xFF
    (tmp_path / "a.png").write_bytes(content)
    told = exported(tmp_path, "![](a.png)")
    assert told == ["mine.ipynb, cell 1: the picture a.png cannot be shown"]


def test_a_long_output_is_marked_in_the_notebooks_language_and_its_cell_is_named(caplog):
    printing = new_code_cell("x", outputs=[new_output("stream", text="line\n" * 300)])
    notebook = new_notebook(cells=[new_markdown_cell("训练记录"), printing, new_code_cell("y")])
    exporter = PageExporter(log=logging.getLogger("export"))
    html = exporter.from_notebook_node(notebook)[0]
    assert "中间部分从略" in html.decode("utf-8")
    (warning,) = caplog.messages
    assert "2" in warning and "输出" in warning
