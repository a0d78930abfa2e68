"""The school's cover, and the teacher's Word file."""

import zipfile

import docx
import pytest
from conftest import bp_lab, pdf_text, small_lab, squeezed, word_text
from docx.shared import Cm
from PIL import Image

SETTINGS = """name = "<王> & {{喆}}"
school = "某某大学"
logo = "logo.png"
headings = { experiments = "实验步骤" }
[cover]
班级 = 2301
"""
CELLS = "# Mine\n$$a=b$$\n\n- one", "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"


def make_form(path, report="{{report}}"):
    form = docx.Document()
    form.sections[0].left_margin = Cm(5)
    form.sections[0].header.paragraphs[0].text = "Head {{ school }}"
    line = form.add_paragraph("Name: ")
    for part in "{", "{na", "me}", "} end":
        line.add_run(part).bold = True
    table = form.add_table(2, 1)
    table.cell(0, 0).text, table.cell(1, 0).text = "Class {{班级}}{{teacher}}", f"Work: {report}"
    form.add_paragraph("Signature")
    form.save(path)


@pytest.fixture
def root(tmp_path):
    small_lab(tmp_path, *CELLS, settings='template = "form.docx"\n' + SETTINGS)
    Image.new("RGB", (30, 30), "blue").save(tmp_path / "logo.png")
    return tmp_path


def test_the_cover_takes_the_schools_own_fields(root):
    small_lab(root, *CELLS, settings=SETTINGS)
    bp_lab("report", cwd=root)
    out = root / "exported"
    for text in pdf_text(out / "report.pdf"), word_text(out / "report.docx"):
        assert all(part in text for part in ("某某大学", "班级2301", "<王>&{{喆}}", "1实验步骤"))
    assert len(docx.Document(out / "report.docx").inline_shapes) == 2


@pytest.mark.parametrize("place", ["{{report}}", ""])
def test_the_report_goes_into_the_form(root, place):
    make_form(root / "form.docx", place)
    bp_lab("report", cwd=root)
    path = root / "exported/report.docx"
    filled, text = docx.Document(path), word_text(path)
    assert (
        filled.paragraphs[0].text == "Name: <王> & {{喆}} end" and filled.paragraphs[0].runs[1].bold
    )
    assert filled.sections[0].header.paragraphs[0].text == "Head 某某大学"
    assert filled.sections[0].left_margin == pytest.approx(Cm(5), abs=1000)
    assert (
        text.index("Class2301Work:") < text.index(squeezed("made with bp-lab")) < text.index("Mine")
    )
    assert (text.index("Mine") < text.index("Signature")) == bool(place)
    assert "<m:oMath" in filled.element.xml and filled.inline_shapes[0].width < Cm(13.5)
    with zipfile.ZipFile(root / "exported/report.zip") as archive:
        assert {"template/form.docx", "logo/logo.png"} <= set(archive.namelist())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no file"),
        (b"\xd0\xcf\x11\xe0 and so on", "is an old .doc file"),
        (b"PK\x03\x04 cut short", "is damaged"),
        ("{{room}}", "the unknown field {{room}}"),
    ],
)
def test_a_bad_form_is_refused_before_any_cell_runs(root, content, message):
    if isinstance(content, str):
        make_form(root / "form.docx", content)
    elif content:
        (root / "form.docx").write_bytes(content)
    output = bp_lab("report", cwd=root, status=1)
    assert message in output and "[1/1]" not in output
