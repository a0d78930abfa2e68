"""Real builds of the shipped notebooks."""

import csv
import re
import shutil
import zipfile

import docx
import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from conftest import bp_lab, pdf_text, snapshot, squeezed, word_text
from pypdf import PdfReader

import bp_lab as lab
from bp_lab.findings.arms import mean_sd

AWKWARD = ["<b>x</b>", "$5_$", "#let", "_a", "=1+1", "- y", "1. z", "a--b *c*"]


def new_lab(root, settings, language="en"):
    bp_lab("init", root, "--language", language, cwd=root.parent)
    (root / "lab.toml").write_text(f'language = "{language}"\n{settings}', "utf-8")
    return root


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    root = new_lab(tmp_path_factory.mktemp("full") / "lab", 'name = "王喆"\nseed = 5')
    before = snapshot(root / "notebooks")
    output = bp_lab("report", cwd=root)
    assert snapshot(root / "notebooks") == before
    assert "] 04_learning_rate" in output and "Warning" not in output
    return root / "exported"


def test_the_pdf_holds_the_computed_numbers(full, iris):
    text, runs = pdf_text(full / "report.pdf"), lab.sweep(iris, seed=5).runs
    assert squeezed(f"the test error was {mean_sd(runs.test_error)}%") in text
    table = pd.read_csv(full / "tables/ten-runs.csv")
    assert table["Test error (%): Same split"][:10].tolist() == pytest.approx(
        runs.test_error.tolist(), rel=1e-5
    )
    assert "王喆" in text and "Teacher" not in text and "Reflections" not in text
    assert "defbackward(" in text and "sns.lineplot" not in text
    assert "\\frac" not in text and "seethefigure" not in text and "seethetable" not in text


def test_the_pdf_keeps_figures_and_tables_under_their_headings(full):
    page = BeautifulSoup((full / "report.html").read_text("utf-8"), "lxml")
    parts = [squeezed(tag.get_text())[:20] for tag in page.select("main :is(h3, h4, figcaption)")]
    parts = [part for part in parts if not part.startswith("Figure3")]  # it is tall, and floats
    text = pdf_text(full / "report.pdf")
    assert len(parts) > 50 and all(part in text for part in parts)
    assert parts == sorted(parts, key=text.rindex)


def test_the_html_is_one_file_whose_links_all_land(full):
    html = (full / "report.html").read_text("utf-8")
    assert not re.search(r'<script|<link|src="(?!data:)|url\((?!#|data:)', html)
    assert set(re.findall(r'<a href="#([^"]+)"', html)) <= set(re.findall(r' id="([^"]+)"', html))
    assert (
        "<svg" in html
        and "<details" in html
        and "<math" in html
        and 'font-family: "STIX Two Math"; src' in html
    )


def test_the_word_file_has_native_parts(full):
    document = docx.Document(full / "report.docx")
    xml = document.element.xml
    assert (
        "<m:oMathPara" in xml and "TOC \\o" in xml and "SEQ figure" in xml and "w:tblBorders" in xml
    )
    assert "PAGE" in document.sections[0].footer._element.xml


def test_the_export_gives_away_no_path(full):
    with zipfile.ZipFile(full / "report.zip") as archive:
        assert [n for n in archive.namelist() if str(full.parent).encode() in archive.read(n)] == []


def test_a_chinese_lab_with_an_edited_core_and_chosen_chapters(tmp_path):
    root = new_lab(tmp_path / "我的 实验", "chapters = [4, 6, 9]\nquick = true", "zh")
    core = root / "bp_core.py"
    own = "def frozen(epoch):\n    return 0 * epoch.rate, False\n"
    core.write_text(core.read_text("utf-8") + own, "utf-8")
    path = root / "notebooks/04_learning_rate.ipynb"
    path.write_text(path.read_text("utf-8").replace('\\"constant\\"', '\\"frozen\\"'), "utf-8")
    path = root / "notebooks/09_conclusions.ipynb"
    notebook = nbformat.read(path, 4)
    next(
        c for c in notebook.cells if "reflections" in c.metadata.tags
    ).source += "\n\nI learnt much."
    nbformat.write(notebook, path)
    bp_lab("report", cwd=root)

    text = pdf_text(root / "exported/report.pdf")
    for part in (
        "草稿",
        "图1",
        "学习率的影响。",
        "心得体会",
        "Ilearntmuch.",
        "0*epoch.rate",
        "与提供的代码不同：frozen",
        "与随意猜测相差无几",
    ):
        assert part in text
    assert "要求2" not in text and "Goh" not in text.title()
    prose = (
        (root / "exported/report.html").read_text("utf-8").split("<main>")[1].split("参考文献")[0]
    )
    assert not re.search(r"\b(the|of|and)\b", re.sub(r"(?s)<pre.*?</pre>|<[^>]*>", "", prose))
    table = root / "exported/tables/rates.csv"
    assert table.read_bytes().startswith("学习率".encode("utf-8-sig"))
    assert pd.read_csv(table).iloc[:, 1].nunique() == 1  # no rate moves the frozen weights


@pytest.mark.parametrize(("language", "appendix"), [("en", "7Appendix"), ("zh", "7附录")])
def test_a_new_lab_has_the_assignment_on_twelve_full_pages(tmp_path, language, appendix):
    bp_lab("init", ".", "--language", language, cwd=tmp_path)
    output = bp_lab("report", cwd=tmp_path)
    assert re.findall(r"(?m)^\[\d/(\d+)", output) == ["7"] * 7

    pages = PdfReader(tmp_path / "exported/report.pdf").pages[2:]  # past the cover and the contents
    last = next(n for n, page in enumerate(pages) if appendix in squeezed(page.extract_text()))
    assert last <= 12 and max(map(empty_share, pages[:last])) < 0.2


def empty_share(page):
    """Of the text's height, under the last line."""
    heights = []

    def note(text, outer, inner, *_font):
        if text.strip():
            heights.append(inner[5] * outer[3] + outer[5])

    page.extract_text(visitor_text=note)
    bottom, height = 62, 714  # points
    return (min(own for own in heights if own > bottom - 5) - bottom) / height


def test_a_report_that_only_fits_a_function_speaks_of_no_classifier_run(tmp_path):
    root = new_lab(tmp_path / "lab", 'chapters = [0, "fit_a_function", 9]')
    bp_lab("report", cwd=root)
    text = pdf_text(root / "exported/report.pdf")
    errors = pd.read_csv(root / "exported/tables/fits.csv", index_col=0)["Held-out points"]
    assert text.count(squeezed(f"size of {errors.idxmin()}, at {errors.min():.3f}")) == 3
    assert "underfits" in text and "overfits" in text
    assert not re.search("4-10-3|Iris|requirement[1-4]|fiverequirements", text)


def test_xors_four_rows_get_no_meaningless_split(tmp_path):
    root = new_lab(
        tmp_path / "lab", 'data = "x.csv"\ntest_data = "x.csv"\nchapters = [3, 5]\nquick = true'
    )
    (root / "x.csv").write_text("a,b,class\n0,0,n\n0,1,y\n1,0,y\n1,1,n\n", "utf-8")
    bp_lab("report", cwd=root)
    assert pdf_text(root / "exported/report.pdf").count("newsplitsshownothing") == 2


def test_own_data_with_awkward_names_and_the_zip_that_rebuilds_it(tmp_path):
    root = new_lab(
        tmp_path / "lab", 'title = "/ <i>T</i>: $x$ #y"\nquick = true\nruns = 2\nepochs = 30'
    )
    wine = lab.load("wine")
    table = wine.features.iloc[:, :4].set_axis(["$a_$", "<i>b</i>", "loss", "@c"], axis=1)
    table = table.assign(site=["north", "south"] * 89, label=(AWKWARD * 23)[:178])
    table.iloc[3, 0] = None
    table["phone"] = [f"555{n}" for n in range(178)]
    table[:100].to_csv(tmp_path / "train.csv", index=False)
    table[100:].to_csv(tmp_path / "test.csv", index=False)
    bp_lab(
        "report",
        "--data",
        "../train.csv",
        "--test-data",
        "../test.csv",
        "--seed",
        3,
        "--drop",
        "phone",
        cwd=root,
    )

    out = root / "exported"
    html = (out / "report.html").read_text("utf-8")
    assert "<b>x" not in html and "<i>" not in html and "&lt;b&gt;x&lt;/b&gt;" in html
    assert not re.search("flower|petal|Tang", re.sub('base64,[^)"]*', "", html))
    for text in pdf_text(out / "report.pdf"), word_text(out / "report.docx"):
        assert [name for name in AWKWARD if text.count(squeezed(name)) < 2] == []
        assert "/<i>T</i>:$x$#y" in text and "Draft" in text
    assert "$a_$" in pdf_text(out / "report.pdf") and "<i>b</i>" in pdf_text(out / "report.pdf")
    with (out / "tables/split.csv").open(encoding="utf-8-sig") as file:
        assert "'=1+1" in [row[0] for row in csv.reader(file)]

    shutil.unpack_archive(out / "report.zip", tmp_path / "unpacked")
    assert not any(b"555177" in text for text in snapshot(tmp_path / "unpacked").values())
    (tmp_path / "train.csv").unlink()
    bp_lab("report", cwd=tmp_path / "unpacked")
    assert snapshot(tmp_path / "unpacked/exported/tables") == snapshot(out / "tables")


@pytest.mark.parametrize(
    "settings",
    [
        'rate = 1000\nepochs = 1\nruns = 2\nhidden = 1\nactivation = "tanh"\nscaling = "none"',
        'data = "digits"\nepochs = 12\nruns = 2\nbatch_size = 300\nchapters = [0, 1, 2, 4, 5, 9]',
    ],
)
def test_extreme_settings_still_give_whole_sentences(tmp_path, settings):
    root = new_lab(tmp_path / "lab", settings + "\nquick = true")
    assert "Warning" not in bp_lab("report", cwd=root)
    html = (root / "exported/report.html").read_text("utf-8")
    paragraphs = re.sub("(?s)<math.*?</math>", "", " ".join(re.findall("(?s)<p>.*?</p>", html)))
    assert len(paragraphs) > 5000 and not re.search(r"\b(nan|inf|None)\b|[{}]", paragraphs)


def test_own_ideas_on_a_dataframe_are_reported_and_rebuilt_from_the_zip(tmp_path):
    root = new_lab(tmp_path / "lab", "chapters = [9, 10]\nepochs = 100\nrate = 3")
    notebook = nbformat.read(root / "notebooks/own_ideas.ipynb", 4)
    first = next(cell for cell in notebook.cells if "lab.load()" in cell.source)
    reading = "lab.load(pd.read_json('../mine.json'), label='kind')"
    first.source = "import pandas as pd\n" + first.source.replace("lab.load()", reading)
    nbformat.write(notebook, root / "notebooks/10_own_ideas.ipynb")
    moons = lab.toy("moons")
    moons.features.assign(kind=moons.labels).to_json(root / "mine.json")

    assert "one network at a time" not in bp_lab("report", cwd=root)
    text = pdf_text(root / "exported/report.pdf")
    there = "def xavier(", "momentum of 0.9 and the optimiser nesterov", "set against Baseline"
    assert [part for part in there if squeezed(part) not in text] == []

    with zipfile.ZipFile(root / "exported/report.zip") as archive:
        archive.extractall(tmp_path / "again")
    bp_lab("report", cwd=tmp_path / "again")
    assert snapshot(tmp_path / "again/exported/tables") == snapshot(root / "exported/tables")
