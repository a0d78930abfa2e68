"""A small class, made from one real hand-in, and marked by the command."""

import base64
import io
import json
import re
import shutil
import zipfile
from pathlib import Path

import docx
import nbformat
import pytest
from bs4 import BeautifulSoup
from classes import LONG, SETTINGS, rows_of, zipped
from conftest import bp_lab, launch, needs_browser, snapshot
from PIL import EpsImagePlugin
from playwright.sync_api import sync_playwright

from bp_lab.marking import excerpts
from bp_lab.marking.handout import Handout
from bp_lab.marking.rerun import Rerun
from bp_lab.project import folder

RATES = "notebooks/04_learning_rate.ipynb"
TRAP = 'open("ran", "w")\ndef update(w, step, gradient, rate, momentum):\n    return (\n'
HOSTILE = (
    "<script>alert(1)</script> <img src='http://localhost:9/a.png' onerror='x()'>"
    " ![](../../lab.toml) ![](plot.eps)"
    r" $\def\a#1{\a{#1#1}}\a b$ and $x^2$"
)
EPS = b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 10 10\nshowpage\n"
ROSTER = "序号,姓名,学号\n1,王喆,0020271\n2,李明,20276\n3,张伟,20277\n"


def edited(files, change, name=RATES):
    notebook = nbformat.reads(files[name], 4)
    change(notebook.cells)
    return files | {name: json.dumps(notebook)}


def answered(files, text, *more):
    def change(cells):
        place = next(n for n, cell in enumerate(cells) if cell.id == "04-a1")
        cells[place].source = text
        cells[place + 1 : place + 1] = map(nbformat.v4.new_markdown_cell, more)

    return edited(files, change)


def with_other_rates(root):
    notebook = nbformat.read(root / RATES, 4)
    cell = next(cell for cell in notebook.cells if "s.rates" in cell.source)
    cell.source = cell.source.replace("=s.rates", "=[0.02, 0.7, 4]")
    notebook.cells.append(nbformat.v4.new_code_cell("print('This is no answer.')"))
    nbformat.write(notebook, root / RATES)


def with_word_cell(files, row, column, text):
    word = docx.Document(io.BytesIO(files["report.docx"]))
    runs = next(table for table in word.tables if table.rows[-1].cells[0].text == "Variance")
    runs.rows[row].cells[column].text = text
    word.save(forged := io.BytesIO())
    return files | {"report.docx": forged.getvalue()}


def with_forged_rates(files):
    def add_line(cells):
        next(cell for cell in cells if cell.cell_type == "code").source += "\nharmless = 1"

    table = files["tables/rates.csv"].decode().splitlines()
    table[1] = table[1].rpartition(",")[0] + ",77"
    return edited(files, add_line) | {"tables/rates.csv": "\n".join(table)}


def with_own_chapter(files):
    question = nbformat.v4.new_markdown_cell("Why me?", metadata={"tags": ["question"]})
    answer = nbformat.v4.new_markdown_cell("An extra answer.", metadata={"tags": ["answer"]})
    return files | {"notebooks/07_x.ipynb": json.dumps({"cells": [question, answer]})}


def uploads_from(real):
    def student(number, name="", **settings):
        text = real["lab.toml"].decode().replace("0020271", number).replace("王喆", name)
        for key, value in settings.items():
            text = re.sub(f"(?m)^{key} = .*", f"{key} = {value}", text)
        return real | {"lab.toml": text}

    macro = nbformat.v4.new_markdown_cell(r"$\newcommand{\mine}{\omega}$")
    long_answer = r"$\mine$, see [the figure](#figure-rates).", *(f"Cell {n}." for n in range(35))
    wordy = edited(answered(student("20279"), *long_answer), lambda cells: cells.insert(1, macro))
    damaged = edited(answered(student("20280"), "Still here."), lambda own: own[0].pop("cell_type"))
    damaged["lab.toml"] += "\nname = “Curly”\n"
    damaged["lab.toml"] = damaged["lab.toml"].replace('\nname = ""', "")
    damaged["notebooks/03_ten_runs.ipynb"] = b'{"cells": ['
    copied = answered(student("20272", "=1+1"), f"Well. {LONG}")
    verdicts = json.loads(real["check.json"]) | {"update": "wrong"}
    return {
        "一班/王喆/作业.zip": zipped(answered(real, LONG)),
        "一班/王喆/报告.pdf": real["report.pdf"],
        "copy.dat": zipped({"a/b.zip": zipped(copied)}),
        "word.zip": zipped(with_word_cell(student("20273"), 2, 4, "77.00")),
        "seed.zip": zipped(
            answered(student("20274", seed=20274), HOSTILE) | {"notebooks/plot.eps": EPS}
        ),
        "other.zip": zipped(student("20275", seed=20275, epochs=10**6, hidden=1000)),
        "20276.pdf": b"%PDF",
        "line.zip": zipped(with_word_cell(with_forged_rates(student("20278")), 1, 0, "Run no.")),
        "wordy.zip": zipped(with_own_chapter(wordy) | {"check.json": json.dumps(verdicts)}),
        "damaged.zip": zipped(damaged),
        "broken.zip": zipped(real)[:5000],
    }


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    top = tmp_path_factory.mktemp("class")
    bp_lab("init", "handout", "--exercise", cwd=top)
    (top / "handout/lab.toml").write_text(SETTINGS, "utf-8")
    with_other_rates(top / "handout")
    own = shutil.copytree(top / "handout", top / "own")
    shutil.copy(folder.shipped("bp_core.py"), own)
    (own / "lab.toml").write_text(SETTINGS + 'student_number = "0020271"\nname = "王喆"', "utf-8")
    bp_lab("report", cwd=own)
    with zipfile.ZipFile(own / "exported/report.zip") as archive:
        real = {name: archive.read(name) for name in archive.namelist() if "bp_lab/" not in name}
    real["bp_core.py"] = TRAP.encode()

    (top / "class.zip").write_bytes(zipped(uploads_from(real), "gbk"))
    (top / "roster.csv").write_text(ROSTER, "gbk")
    before = snapshot(top)
    bp_lab("mark", "../class.zip", "--roster", "../roster.csv", cwd=top / "handout")
    assert {n: c for n, c in snapshot(top).items() if "handout/marks/" not in n} == before
    return top / "handout/marks"


@pytest.fixture(scope="module")
def rows(marked):
    return rows_of(marked / "marks.xlsx")


@pytest.fixture(scope="module")
def page(marked):
    return BeautifulSoup((marked / "answers.html").read_text("utf-8"), "lxml")


def part(page, kind, row):
    return page.find(id=f"{kind}-{row['Row'][1:]}")


def test_each_student_has_one_row_and_so_has_what_cannot_be_read(rows):
    assert {number: row["Results"].partition(":")[0] for number, row in rows.items()} == {
        "0020271": "agree",
        "20272": "agree",
        "20273": "differ",
        "20274": "differ",
        "20275": "differ",
        "20276": "no lab, so not recomputed",
        "20277": "not handed in",
        "20278": "differ",
        "20279": "agree",
        "20280": "agree",
        "#11": "cannot be read",
    }
    first = rows["0020271"]
    assert first["File"] == "class.zip/一班/王喆/作业.zip; class.zip/一班/王喆/报告.pdf"
    assert (first["Functions passed (as stated)"], first["Questions answered"]) == ("10 / 10", "1")


def test_the_flags(rows):
    flags = {number: row["Flags"] for number, row in rows.items()}
    assert flags["0020271"] == "Question 2: nearly the same as 20272 =1+1."
    assert "Seed 20271 is also that of 0020271 王喆" in flags["20272"]
    assert "ten-runs differs in report.docx" in flags["20273"] and "77.00" in flags["20273"]
    assert "Settings differ from the handout's: hidden, epochs." in flags["20275"]
    assert flags["20276"] is None and "no student yet: #11" in flags["20277"]


def test_a_forged_table_of_the_teachers_own_stands_beside_the_changed_lines(rows, page):
    assert "rates differs in tables/rates.csv" in rows["20278"]["Flags"]
    assert "ten-runs has other rows or columns" in rows["20278"]["Flags"]
    assert part(page, "student", rows["20278"]).pre.get_text() == "+ harmless = 1"
    assert "+ hidden = 1000" in part(page, "student", rows["20275"]).pre.get_text()


def test_all_that_can_be_read_of_a_damaged_lab_is(rows, page):
    row = rows["20280"]
    assert row["Name"] == "Curly" and "03_ten_runs.ipynb cannot be read" in row["Flags"]
    answer = part(page, "answer-2", row)
    assert "Still here." in answer.get_text() and answer.select("a[href$='.pdf']")


def test_everyone_stands_under_every_question_with_the_cell_for_the_mark(rows, page):
    for number, column in enumerate("EFG", 1):
        articles = page.select(f"#question-{number} > article")
        assert articles == [part(page, f"answer-{number}", row) for row in rows.values()]
        cells = [article.select_one(".cell").get_text() for article in articles]
        assert cells == [f"{column}{line}" for line in range(2, 2 + len(rows))]
    assert not page.select("#question-4")
    assert "An extra answer." in part(page, "student", rows["20279"]).get_text()


def test_an_answer_reads_as_in_the_pdf_with_its_figure_at_hand(marked, rows, page):
    answer = part(page, "answer-2", rows["20279"])
    assert "ω" in answer.math.get_text() and "Cell 34." in answer.get_text()
    assert re.search(r"see Figure\s\d", answer.get_text()) and not answer.select("a[href^='#fig']")
    assert (marked / answer.select_one("details.exhibit img")["src"]).is_file()
    assert answer.select_one(".wrong").get_text() == "Not right: update"


def test_identical_code_is_shown_once_even_if_it_does_not_run(page):
    (version,) = page.select("#function-1 > article")
    assert len(version.select("h3 a")) == 8 and "def update" in version.pre.get_text()


def test_the_page_has_nothing_that_runs_or_is_fetched(marked, page):
    assert not page.select("script, [onerror], iframe")
    assert all((marked / image["src"]).is_file() for image in page("img"))
    assert len(page.select(".alike mark")) == 2


def test_postscript_is_not_run(monkeypatch):
    ran = []
    monkeypatch.setattr(EpsImagePlugin, "Ghostscript", lambda *given, **named: ran.append(1))
    source = f"![](data:image/eps;base64,{base64.b64encode(EPS).decode()})"
    html = excerpts.question_as_html(excerpts.Question("q", source, []), Path())
    assert not ran and "<img" not in html


def test_a_second_run_examines_nothing_again(marked, rows, tmp_path):
    root = shutil.copytree(marked.parent, tmp_path / "handout")
    kept = {path: path.stat().st_mtime_ns for path in root.glob("marks/.cache/*")}
    bp_lab("mark", marked.parent.parent / "class.zip", cwd=root)
    assert {path: path.stat().st_mtime_ns for path in root.glob("marks/.cache/*")} == kept
    assert rows_of(root / "marks/marks.xlsx") == rows


def test_workers_share_no_core(marked, monkeypatch):
    rerun = Rerun(Handout.read(marked.parent), Path(), Path(), aside=set())
    first = rerun.root
    monkeypatch.setattr("os.getpid", lambda: 0)
    assert rerun.root != first


@needs_browser
def test_in_half_a_screen_anything_is_one_click_away(marked, rows):
    with sync_playwright() as playwright:
        tab = launch(playwright).new_page(viewport={"width": 683, "height": 650})
        tab.goto((marked / "answers.html").as_uri())
        targets = [link.get_attribute("href") for link in tab.locator("nav a").all()]
        assert {"#question-3", "#function-1"} < set(targets)
        assert sum(target.startswith("#student") for target in targets) == len(rows)
        for target in reversed(targets):
            tab.click(f"nav a[href='{target}']")
            assert -1 < tab.locator(target).bounding_box()["y"] < 400
        tab.click("#student-2 a[href='#answer-2-2']")
        question = tab.locator("#question-2 .asked").bounding_box()
        assert tab.locator("#answer-2-2").bounding_box()["y"] > question["y"] + question["height"]
        assert tab.evaluate("document.documentElement.scrollWidth") <= 683
