"""Formulas as people type them, in all three formats."""

from pathlib import Path

import docx
import pytest
from conftest import exported, pdf_text
from pypdf import PdfReader

from bp_lab.report.document.maths.tex import Reader
from bp_lab.report.formats.word.layout import for_word

FORMULAS = Path(__file__).with_name("formulas.txt").read_text("utf-8").splitlines()


def test_every_formula_is_typeset_but_the_two_broken_ones(tmp_path):
    notes = exported(tmp_path, *FORMULAS)
    assert [note.split(": ")[-1] for note in notes] == [r"\nosuchmacro", r"\frac{a}{b"]
    assert str(len(FORMULAS)) in notes[-1]
    text, html = pdf_text(tmp_path / "report.pdf"), (tmp_path / "report.html").read_text("utf-8")
    assert text.count("\\") == 2 and "(3-1)" in text and "(3-2)" in text and "(3-3)" in text
    assert "color: #ff0000" in html and "⟪" not in html + text
    word = docx.Document(tmp_path / "report.docx").element.xml
    assert word.count("<m:oMath>") == html.count("<math") and "⟪" not in word
    assert '<w:color w:val="0000ff"/>' in word


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (r"{\rm d}x", r"{{\mathrm{d}}}x"),
        (r"\bf{W}", "{𝐖}"),
        (r"{a+b \over c}", r"{\frac{a+b}{c}}"),
        (r"||u||_2", r"\|u\|_2"),
        (r"a\\b", r"\begin{gathered}a\\b\end{gathered}"),
        (r"\left({\it a}\rm b\right)", r"\left({{\mathit{a}}}{\mathrm{b}}\right)"),
        (r"\def\f#1#2{#2/#1}\f a{bc}", "bc/a"),
        (r"\text{a \rm b % c", r"\text{a\rm}"),
        (r"\def\a{\a}\a", r"\a"),
    ],
)
def test_tex_is_respelt_by_its_structure(typed, read):
    assert Reader(typed, {}).formula().replace(" ", "").startswith(read[:-1])


def test_word_gets_its_brackets_in_pairs():
    assert for_word("f(x|y)^2+|w|").replace(" ", "") == r"f\left(x\midy\right)^2+\left|w\right|"


def test_a_reference_gives_the_equations_number(tmp_path):
    exported(tmp_path, "$$a$$", r"\begin{equation}b\label{b}\end{equation}", r"See $\eqref{b}$.")
    assert "See(2)." in pdf_text(tmp_path / "report.pdf")


def test_a_reference_needs_no_dollars(tmp_path):
    exported(tmp_path, r"$$a\tag{7}\label{a}$$", r"See \eqref{a}, [\ref{a}] and `\ref{a}`.")
    assert r"See(7),[7]and\ref{a}." in pdf_text(tmp_path / "report.pdf")


def test_a_row_that_ends_in_a_space_is_still_a_row(tmp_path):
    exported(tmp_path, r"$$\begin{pmatrix}\text{up }\\\text{down}\end{pmatrix}$$")
    page = PdfReader(tmp_path / "report.pdf").pages[0]
    lines = page.extract_text(extraction_mode="layout").splitlines()
    assert [("up" in line) + ("down" in line) for line in lines].count(1) == 2


def test_a_star_is_an_operator_and_not_a_footnote_mark(tmp_path):
    exported(tmp_path, r"$a * b \ast c^* \text{d*}$")
    html = (tmp_path / "report.html").read_text("utf-8").split("<main>")[1]
    for text in html, pdf_text(tmp_path / "report.pdf"):
        assert (text.count("∗"), text.count("*")) == (3, 1)
