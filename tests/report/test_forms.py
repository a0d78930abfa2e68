"""The school's cover, and the teacher's Word file."""

import zipfile

import docx
import pytest
from bs4 import BeautifulSoup
from conftest import bp_lab, pdf_text, small_lab, squeezed, word_text
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image

import bp_lab as lab
from bp_lab.report.document.assembly import assemble
from bp_lab.report.document.cover import Cover
from bp_lab.report.formats.page import write_html
from bp_lab.report.formats.word import write_word

SETTINGS = """name = "<王> & {{喆}}"
school = "某某大学"
logo = "logo.png"
headings = { experiments = "实验步骤" }
[cover]
班级 = 2301
"""
CELLS = "# Mine\n$$a=b$$\n\n- one", "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"

INSIDE = "<w:txbxContent><w:p><w:r><w:t>{{report}}</w:t></w:r></w:p></w:txbxContent>"
TEXT_BOX = f"""<w:r {nsdecls("w", "wp", "a")} xmlns:v="urn:schemas-microsoft-com:vml"
  xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"
  xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape">
<mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wp:inline>
  <wp:extent cx="3600000" cy="7200000"/><wp:docPr id="1" name="Box"/><a:graphic>
  <a:graphicData uri="http://schemas.microsoft.com/office/word/2010/wordprocessingShape">
  <wps:wsp><wps:cNvSpPr txBox="1"/><wps:spPr><a:prstGeom prst="rect"/></wps:spPr>
  <wps:txbx>{INSIDE}</wps:txbx><wps:bodyPr/></wps:wsp>
</a:graphicData></a:graphic></wp:inline></w:drawing></mc:Choice><mc:Fallback><w:pict>
  <v:shape style="width:283.5pt;height:567pt"><v:textbox>{INSIDE}</v:textbox></v:shape>
</w:pict></mc:Fallback></mc:AlternateContent></w:r>"""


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


def report(root):
    Image.new("RGB", (2000, 100)).save(root / "wide.png")
    text = "# Rate $x^2$\n![](wide.png)\n```\n" + "word " * 40 + "\n```\n\n|a|b|\n|-|-|\n"
    notebook = new_notebook(cells=[new_markdown_cell(text + f"|{'cell ' * 9}" * 2 + "|")])
    fields = {"name": "Wang", "title": "R&D"}
    cover = Cover("R&D", "Report", "", None, [("Name", "Wang")], "", "Credit", fields)
    document = assemble({root / "1_mine.ipynb": notebook}, lab.Settings(), cover)
    document.write_files(root)
    return document


def filled_in(form, root):
    form.save(root / "form.docx")
    write_word(report(root), root, str(root / "form.docx"))
    return docx.Document(root / "report.docx")


def test_the_form_keeps_its_order(tmp_path):
    form = docx.Document()
    line = form.add_paragraph("{{name}} Work: {{rep")
    line.add_run("ort}} After")
    form.add_table(1, 1).cell(0, 0).text = "Marks"
    form.add_paragraph("Signature")
    filled_in(form, tmp_path)
    text = word_text(tmp_path / "report.docx")
    assert text.startswith("WangWork:Credit") and text.endswith("cellAfterMarksSignature")


@pytest.mark.parametrize("words", ["School", "School {{report}}"])
def test_a_form_that_asks_for_no_details_gets_the_covers(tmp_path, words):
    form = docx.Document()
    form.add_paragraph(words)
    filled_in(form, tmp_path)
    assert word_text(tmp_path / "report.docx").startswith("SchoolR&DNameWangCredit")


def test_the_report_fits_the_section_that_it_is_in(tmp_path):
    form = docx.Document()
    form.add_paragraph("{{report}}")
    form.add_section()
    form.sections[0].page_width = Cm(16.35)  # 10 cm between its margins
    filled = filled_in(form, tmp_path)
    assert 9.9 < filled.inline_shapes[0].width.cm < 10.01
    assert sum(column.width.cm for column in filled.tables[0].columns) < 10.01
    (code,) = (paragraph.text for paragraph in filled.paragraphs if "word" in paragraph.text)
    assert max(map(len, code.splitlines())) < 63


def test_both_copies_of_a_text_box_get_the_report(tmp_path):
    form = docx.Document()
    form.add_paragraph()
    form.element.body[0].append(parse_xml(TEXT_BOX))
    body = filled_in(form, tmp_path).element.body
    assert len(body.xpath(".//w:txbxContent[contains(., 'Rate')]")) == 2
    assert all(int(cx) < Cm(10) for cx in body.xpath(".//w:txbxContent//wp:extent/@cx"))


def test_a_field_in_a_property_is_filled_in(tmp_path):
    form = docx.Document()
    form.core_properties.title = "On {{title}}"
    assert filled_in(form, tmp_path).core_properties.title == "On R&D"


def test_the_contents_keep_a_headings_mathematics(tmp_path):
    for write in write_word, write_html:
        write(report(tmp_path), tmp_path)
    assert docx.Document(tmp_path / "report.docx").element.xpath("//w:hyperlink//m:sSup")
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert page.select("nav a msup")


SECTIONS = """Summary. [See](#Method)
# Aims
Aimed.
# Principles
Reasoned.
# Method
## Steps
Stepped. ![](wide.png)
# Thanks
Thanked.
# References
Cited. ![](wide.png)"""


def boxed(root, *boxes, **labels):
    """The report in a form that has a 9 cm box for each of these texts."""
    form = docx.Document()
    form.add_paragraph("{{name}}")
    for cell, text in zip(form.add_table(len(boxes), 1).columns[0].cells, boxes, strict=True):
        cell.text, cell.width = text, Cm(9)
    form.add_paragraph("Signature")
    form.save(root / "form.docx")
    Image.new("RGB", (2000, 100)).save(root / "wide.png")
    notebooks = {root / "00_mine.ipynb": new_notebook(cells=[new_markdown_cell(SECTIONS)])}
    cover = Cover("Title", "Report", "", None, [], "", "Credit", {"name": "Wang", **labels})
    document = assemble(notebooks, lab.Settings(headings={"aims": "Purpose"}), cover)
    document.write_files(root)
    write_word(document, root, str(root / "form.docx"))
    return word_text(root / "report.docx")


def test_each_section_goes_into_its_own_box_and_the_rest_at_the_end(tmp_path):
    text = boxed(tmp_path, "M:{{method}}", "A:{{aims}}", "X:{{appendix}}!", "S:{{abstract}}")
    assert text == (
        "WangM:3.1StepsStepped.A:Aimed.X:!S:Summary.SeeSignature"
        "Credit2PrinciplesReasoned.4ThanksThanked.5ReferencesCited."
    )
    filled = docx.Document(tmp_path / "report.docx")
    assert filled.tables[0].cell(2, 0).text == "X:!"
    assert filled.inline_shapes[0].width < Cm(9) < filled.inline_shapes[1].width
    (link,) = filled.element.xpath("//w:hyperlink/@w:anchor")
    assert link in filled.element.xpath("(//w:tc)[1]//w:bookmarkStart/@w:name")


def test_no_section_is_printed_twice_and_a_label_of_the_cover_wins(tmp_path):
    boxes = "{{references}}+{{aims}}+{{aims}}", "{{method}}{{aims}}", "R:{{report}}", "{{report}}"
    assert boxed(tmp_path, *boxes, method="Online") == (
        "WangCited.+Aimed.+OnlineR:CreditSummary.See2PrinciplesReasoned."
        "3Method3.1StepsStepped.4ThanksThanked.Signature"
    )


@pytest.mark.parametrize(("field", "counted"), [("{{report}}", True), ("{{abstract}}", False)])
def test_word_renumbers_no_table_that_a_box_may_have_moved(tmp_path, field, counted):
    form = docx.Document()
    form.add_paragraph(field)
    form.save(tmp_path / "form.docx")
    about = {"bp_lab": {"kind": "table", "key": "a", "caption": "Mine."}}
    table = new_output("display_data", {"text/html": "<table><tr><td>x"}, metadata=about)
    notebooks = {tmp_path / "00.ipynb": new_notebook(cells=[new_code_cell("x", outputs=[table])])}
    cover = Cover("Title", "Report", "", None, [], "", "Credit", {})
    write_word(assemble(notebooks, lab.Settings(), cover), tmp_path, str(tmp_path / "form.docx"))
    assert "Table1Mine." in word_text(tmp_path / "report.docx")
    assert ("SEQ table" in docx.Document(tmp_path / "report.docx").element.xml) == counted


def chinese_form(path):
    """As Chinese Word saves one: Normal's id is "a", few styles, and headings that count."""
    form = docx.Document()
    for style in list(form.styles):
        if style.name not in ("Normal", "Heading 1"):
            style.delete()
    form.styles["Normal"].style_id = "a"
    heading = form.styles["Heading 1"].element
    heading.basedOn_val = "a"
    heading.pPr.get_or_add_numPr().get_or_add_numId().val = 5
    form.add_table(1, 1).cell(0, 0).text = "{{report}}"
    form.save(path)


def test_our_styles_and_lists_join_the_forms(tmp_path):
    chinese_form(tmp_path / "form.docx")
    two_lists = "<table><tr><td><ol><li>a</li></ol></td><td><ol><li>b</li></ol></td></tr></table>"
    notebook = new_notebook(cells=[new_markdown_cell(f"# Mine\n\nText.\n\n1. one\n\n{two_lists}")])
    front = Cover("", "", "", None, [], "", "Credit.", {})
    document = assemble({tmp_path / "01.ipynb": notebook}, lab.Settings(), front)
    write_word(document, tmp_path, str(tmp_path / "form.docx"))
    filled = docx.Document(tmp_path / "report.docx")

    styles = filled.styles.element
    assert set(styles.xpath("//w:basedOn/@w:val")) <= set(styles.xpath("//w:style/@w:styleId"))
    body_text = filled.styles["Body Text"]
    assert body_text.base_style.style_id == "a" and body_text.font.name is None

    numbers = filled.part.numbering_part.element.xpath("w:num")
    assert max(len(number.xpath("w:lvlOverride")) for number in numbers) <= 9
    assert len({number.numId for number in numbers}) == len(numbers)
    heading, subheading, *lists = filled.element.xpath("//w:p//w:numId/@w:val")
    assert (heading, subheading) == ("0", "0") and len(set(lists)) == 3
