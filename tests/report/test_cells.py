"""What JupyterLab shows in a cell is what each format shows."""

import base64
import re
import subprocess
import sys

import docx
import nbformat
import pandas as pd
import pytest
from conftest import exported, pdf_text, squeezed, word_text
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from pypdf import PdfReader

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><circle r="9"/></svg>'


def shown(data):
    return new_code_cell("x", outputs=[new_output("display_data", data)])


def texts(folder):
    html = (folder / "report.html").read_text("utf-8").split("<main>")[1]
    page = squeezed(re.sub("<[^>]*>", "", html))
    return pdf_text(folder / "report.pdf"), word_text(folder / "report.docx"), page


def test_headings_of_one_size_are_siblings(tmp_path):
    exported(tmp_path, "# Fruit\n### Apples\n### Pears\n#### Ripe\n## Plums")
    assert all("1.1Apples1.2Pears1.2.1Ripe1.3Plums" in text for text in texts(tmp_path))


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
