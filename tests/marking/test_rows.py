"""Whose each hand-in is, and what becomes of the workbook. No results are recomputed here."""

import io
import random
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pytest
from classes import SETTINGS, Teacher, column_of, marks_sheet, needs_calc, saved_by_calc, tiny_lab
from classes import rows_of as rows_in
from conftest import bp_lab
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.datavalidation import DataValidation

from bp_lab.errors import LabError
from bp_lab.marking import examining, excerpts
from bp_lab.marking.handout import Handout

ROSTER = "学号,姓名\n20271,王伟\n20272,李明\n20273,Ann Lee\n"
WANG, LI, ANN = tiny_lab("20271", "王伟"), tiny_lab("20272", "李明"), tiny_lab("20273", "Ann Lee")
CLASS = {"a.zip": WANG, "b.zip": LI}


@pytest.fixture(scope="module")
def handout(tmp_path_factory):
    root = tmp_path_factory.mktemp("handout")
    bp_lab("init", ".", "--exercise", cwd=root)
    (root / "lab.toml").write_text(SETTINGS, "utf-8")
    return Handout.read(root)


@pytest.fixture
def teacher(tmp_path, handout, monkeypatch):
    known = {}

    def works_of(ledger, _handout, _given):
        for own in ledger.hand_ins:
            if own.digest not in known:
                known[own.digest] = examining.examined(own, ledger.copy_of(own), ledger.out)
        return known

    monkeypatch.setattr(examining, "works_of", works_of)
    monkeypatch.setattr(examining, "rerun", SimpleNamespace(handout=handout), raising=False)
    monkeypatch.setattr(examining, "check_results", lambda work, lab: None)
    monkeypatch.setattr(excerpts, "add_excerpts", lambda *given: None)
    monkeypatch.setattr(excerpts, "question_as_html", lambda *given: "")
    return Teacher(tmp_path, handout)


def files(rows):
    return {key: row["File"] for key, row in rows.items() if row["File"]}


# ---- Whose it is ----


@pytest.mark.parametrize(
    ("listed", "upload"),
    [
        ("20279,Mary-Jane O'Neil", "oneilmaryjane_LATE_71002_880012_report-1.zip"),
        ("20279,Mary-Jane O'Neil", "Mary Jane ONeil_71002_assignsubmission_file_/report.zip"),
        ("20279,José Núñez", "nunez_jose.zip"),
        ("20279,张\u3000三", "张三实验报告.zip"),
        ("20279,张三", "三 张_4411_report.zip"),
        ("20279,王伟东", "王伟东.zip"),
        ("0020279,Bo", "20279.zip"),
    ],
)
@pytest.mark.parametrize("content", [tiny_lab(), b"%PDF"], ids=["unsigned", "pdf"])
def test_an_uploads_name_tells_the_student(teacher, listed, upload, content):
    upload = upload.replace(".zip", ".pdf") if content == b"%PDF" else upload
    rows = teacher.mark({upload: content}, ROSTER + listed)
    assert files(rows) == {listed.partition(",")[0]: upload}


def test_any_column_of_the_roster_may_name_the_student(teacher):
    listed = "id,last_name,first_name,email\n20271,Lee,Ann,alee77@x.test\n20272,Wu,Bo,bwu42@x.test"
    assert files(teacher.mark({"alee77.pdf": b"%PDF"}, listed)) == {"20271": "alee77.pdf"}


def test_a_folder_of_the_whole_class_names_nobody(teacher):
    uploads = {"20271收齐/1.zip": WANG, "20271收齐/2.zip": LI, "20271收齐/3.pdf": b"%PDF"}
    rows = teacher.mark(uploads, ROSTER)
    assert files(rows) == dict(zip(["20271", "20272", "#4"], uploads, strict=True))
    assert rows["20273"]["Flags"] == "Some hand-ins have no student yet: #4."


def test_a_pdf_goes_with_the_lab_that_made_it_or_lies_beside_it(teacher):
    uploads = {"x/r.zip": WANG, "x/王伟.pdf": b"%PDF", "y.zip": LI}
    rows = teacher.mark(uploads | {"z.pdf": "%PDF of 20272 李明 ".encode()})
    assert files(rows) == {"20271": "x/r.zip; x/王伟.pdf", "20272": "y.zip; z.pdf"}


def test_a_classmates_zip_is_no_second_attempt(teacher):
    rows = teacher.mark({"20271.zip": WANG, "20272.zip": WANG}, ROSTER)
    assert files(rows) == {"20271": "20271.zip", "#4": "20272.zip"}
    assert "The very same work was also handed in as 20272.zip" in rows["20271"]["Flags"]
    assert rows["20272"]["Flags"] == "Row #4 may be theirs: 20272.zip."


def test_the_teacher_decides_a_doubt_and_may_think_again(teacher):
    teacher.mark({"20272.zip": WANG}, ROSTER)
    teacher.type("#4", "Code", 7)
    teacher.type("#4", "Belongs to", 20272)
    rows = teacher.mark({})
    assert files(rows) == {"20272": "20272.zip"} and rows["#4"]["Code"] == 7
    assert "marked in row #4" in rows["20272"]["Flags"] and not rows["20271"]["Flags"]

    teacher.type("#4", "Belongs to", "#1")
    assert files(teacher.mark({})) == {"20271": "20272.zip"}
    teacher.type("#4", "Belongs to", "somebody")
    assert "names no one student" in teacher.mark({})["#4"]["Flags"]


@pytest.mark.parametrize("listed", ["", ROSTER], ids=["no roster", "roster"])
def test_a_mistyped_number_gives_a_classmate_no_marks(teacher, listed):
    rows = teacher.mark({"a.zip": tiny_lab("20272", "王伟")}, listed)
    (first,) = files(rows)
    teacher.type(first, "Code", 9)
    rows = teacher.mark({"a.zip": WANG, "b.zip": LI}, listed)
    assert [row["Name"] for row in rows.values() if row["Code"]] == ["王伟"]
    assert [row["File"] for row in rows.values() if row["Name"] == "李明"] == ["b.zip"]


def test_attempts_with_one_date_are_flagged_and_the_later_name_is_marked(teacher):
    second = tiny_lab("20271", "王伟", "again")
    row = teacher.mark({"report.zip": WANG, "report (1).zip": second})["20271"]
    assert row["File"] == "report (1).zip; report.zip"
    assert "The dates do not tell" in row["Flags"]


def test_namesakes_are_two_students(teacher):
    rows = teacher.mark({"a.zip": WANG, "b.zip": tiny_lab("20275", "王伟")})
    assert files(rows) == {"20271": "a.zip", "20275": "b.zip"}


def test_a_second_lab_with_one_number_may_be_a_missing_namesakes(teacher):
    uploads = {"王伟_501_/r.zip": WANG, "王伟_502_/r.zip": tiny_lab("20271", "王伟", "other")}
    rows = teacher.mark(uploads, ROSTER + "20275,王伟")
    assert files(rows) == {"20271": "王伟_501_/r.zip", "#5": "王伟_502_/r.zip"}
    assert "Row #5 may be theirs" in rows["20275"]["Flags"]


@pytest.mark.parametrize("wrong", ["20273,Ann Lie", "20237,Ann Lee"])
def test_a_corrected_roster_is_flagged_until_the_rows_are_joined(teacher, wrong):
    old = wrong.partition(",")[0]
    teacher.mark({f"{old}.zip": tiny_lab()}, wrong)
    first, second = teacher.mark({}, "20273,Ann Lee").values()
    assert "Belongs to" in first["Flags"] and "is also that of" in second["Flags"]
    teacher.type(old, "Belongs to", "#2")
    first, second = teacher.mark({}).values()
    assert second["File"] == f"{old}.zip" and "also" not in f"{first} {second}"


def test_a_middle_name_on_the_roster_makes_no_second_row(teacher):
    teacher.mark({"a.zip": ANN})
    assert list(teacher.mark({}, "20273,Ann Mary Lee")) == ["20273"]


def test_a_decision_outlives_its_row(teacher):
    teacher.mark({"who.pdf": b"%PDF"}, ROSTER)
    teacher.type("#4", "Belongs to", 20272)
    teacher.mark({})
    teacher.edit(lambda sheet: sheet.delete_rows(5))
    assert files(teacher.mark({})) == files(teacher.mark({})) == {"20272": "who.pdf"}


def test_a_zip_beside_its_unpacked_copy_is_no_twin(teacher):
    with zipfile.ZipFile(io.BytesIO(WANG)) as lab:
        unpacked = {f"x/r/{name}": lab.read(name) for name in lab.namelist()}
    assert not teacher.mark({"x/r.zip": WANG} | unpacked)["20271"]["Flags"]


# ---- Running again ----


def test_going_back_to_an_earlier_attempt_counts(teacher):
    for attempt in WANG, tiny_lab("20271", "王伟", "second"), WANG:
        teacher.mark({"a.zip": attempt})
    marked = teacher.marked.entries[0].hand_ins
    assert marked[0].digest == marked[-1].digest


def test_late_work_alone_only_adds(teacher):
    before = teacher.mark(CLASS, ROSTER)
    assert before["20273"]["Results"] == "not handed in"
    after = teacher.mark({"c.zip": ANN}, ROSTER)
    assert files(after) == files(before) | {"20273": "c.zip"}
    assert [after[number] for number in files(before)] == [before[n] for n in files(before)]


def test_the_same_download_again_changes_nothing(teacher):
    teacher.mark(CLASS | {"who.pdf": b"%PDF"})
    teacher.type("20271", "Code", 9)
    before = teacher.rows()
    assert teacher.mark(CLASS | {"who.pdf": b"%PDF"}) == before


def test_work_that_changed_says_so_until_it_is_marked_again(teacher):
    teacher.mark(CLASS)
    teacher.type("20271", "Code", 9)
    teacher.type("20272", "Code", 8)
    rows = teacher.mark({"a.zip": tiny_lab("20271", "王伟", "better")})
    assert rows["20271"]["Flags"] == "Changed since marked: Code." and not rows["20272"]["Flags"]
    assert teacher.mark({})["20271"]["Flags"] == "Changed since marked: Code."
    teacher.type("20271", "Code", 10)
    assert not teacher.mark({})["20271"]["Flags"]


def test_a_teachers_heading_cannot_imitate_ours(teacher):
    teacher.mark(CLASS)
    teacher.type("20271", "Code", 9)
    teacher.edit(lambda sheet: sheet.cell(1, column_of(sheet, "Code"), "Results"))
    teacher.mark({"c.zip": ANN})
    assert marks_sheet(openpyxl.load_workbook(teacher.file))["D2"].value == 9


def test_nothing_of_the_teachers_is_lost(teacher):
    def decorate(sheet):
        chart = BarChart()
        chart.add_data(Reference(sheet, 4, 2, 4, 3))
        sheet.add_chart(chart, "B9")
        sheet.add_data_validation(DataValidation(type="list", formula1='"1,2"', sqref="D2:D9"))
        struck = CellRichText(TextBlock(InlineFont(strike=True), "not recomputed"))
        sheet.cell(3, column_of(sheet, "Results"), struck)
        sheet.parent.create_sheet("Mine", 0)["A1"] = "first"

    teacher.mark(CLASS)
    teacher.type("20271", "Code", 9)
    teacher.type("20271", "Flags", "spoke to him")
    teacher.edit(decorate)
    with zipfile.ZipFile(teacher.file) as book:
        before = {name: book.read(name) for name in book.namelist()}
    rows = teacher.mark({"a.zip": tiny_lab("20271", "王伟", "better"), "c.zip": ANN})

    assert rows["20271"]["Flags"] == "spoke to him" and "20273" in rows
    assert "Changed since marked" in teacher.marked.remarks[0]
    with zipfile.ZipFile(teacher.file) as book:
        changed = {name for name in before if book.read(name) != before[name]}
        assert changed == {"xl/workbook.xml", "xl/worksheets/sheet2.xml"}
        assert b"<dataValidation " in book.read("xl/worksheets/sheet2.xml")
    sheet = marks_sheet(openpyxl.load_workbook(teacher.file, rich_text=True))
    assert sheet.cell(3, column_of(sheet, "Results")).value[0].font.strike
    assert rows_in(max(teacher.out.glob("backups/*/marks.xlsx"))).keys() == {"20271", "20272"}


def swap_numbers(sheet):
    sheet["B2"], sheet["B3"] = sheet["B3"].value, sheet["B2"].value


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda sheet: sheet.merge_cells("A2:A3"), "A2:A3 are merged"),
        (swap_numbers, "Undo the sorting"),
        (lambda sheet: sheet.cell(5, 1, "#99"), "ledger.json lacks"),
        (lambda sheet: sheet.insert_cols(4), "moved the columns"),
    ],
)
def test_a_workbook_in_doubt_is_left_alone(teacher, change, message):
    teacher.mark(CLASS)
    teacher.edit(change)
    before = teacher.file.read_bytes()
    with pytest.raises(LabError, match=message):
        teacher.mark({"c.zip": ANN})
    assert teacher.file.read_bytes() == before


@pytest.mark.parametrize("name", ["marks.xlsx", "ledger.json"])
def test_a_damaged_file_is_not_replaced(teacher, name):
    teacher.mark(CLASS)
    (teacher.out / name).write_bytes(b"spoilt")
    with pytest.raises(LabError, match="is damaged"):
        teacher.mark({})
    assert (teacher.out / name).read_bytes() == b"spoilt"


@needs_calc
def test_through_libreoffice(teacher, tmp_path):
    teacher.mark(CLASS | {"c.zip": tiny_lab("0020274", "=1+1")})
    teacher.type("20271", "Code", 9)
    teacher.type("20271", "Question 1", 4)
    saved_by_calc(teacher.file, tmp_path)
    teacher.mark({"d.zip": ANN})
    stored = rows_in(teacher.file, data_only=True)
    assert stored["20271"]["Total"] == 13 and not stored["20272"]["Total"]

    teacher.type("20273", "Question 2", 5)
    saved_by_calc(teacher.file, tmp_path)
    stored = rows_in(teacher.file, data_only=True)
    assert stored["20273"]["Total"] == 5 and stored["0020274"]["Name"] == "=1+1"


@pytest.mark.parametrize("seed", range(12))
def test_no_typed_cell_is_lost_and_no_row_changes_hands(teacher, seed):
    rng = random.Random(seed)
    people = {f"2027{n}": name for n, name in enumerate(["王伟", "李明", "Ann Lee", "Bo", "张三"])}
    listed = "".join(f"{number},{name}\n" for number, name in people.items())
    typed, students, uploaded = {}, {}, set()

    def upload(step):
        number, name = rng.choice(list(people.items()))
        stated = rng.choice([number, number, rng.choice(list(people)), "", number + "0"])
        path = f"{rng.choice([number, name, 'report'])} v{step}x{rng.randrange(999)} by{number[-1]}"
        return f"{path}.zip", tiny_lab(stated, name, path)

    def work_on(sheet):
        lines = [list(line) for line in sheet.iter_rows(min_row=2, values_only=True)]
        rng.shuffle(lines)
        for place, line in enumerate(lines, 2):
            for column, value in enumerate(line, 1):
                sheet.cell(place, column).value = value
            heading = rng.choice(["Code", "Question 1", "Flags", "Results", "Oral"])
            typed[line[0], heading] = f"typed {rng.random()}"
            sheet.cell(place, column_of(sheet, heading)).value = typed[line[0], heading]

    for step in range(5):
        uploads = dict(upload(step) for _count in range(rng.randint(1, 3)))
        uploaded |= uploads.keys()
        teacher.mark(uploads, rng.choice(["", listed]))

        rows = {row["Row"]: row for row in teacher.rows().values()}
        assert {(label, heading): rows[label][heading] for label, heading in typed} == typed
        now = {label: (row["Student number"], row["Name"]) for label, row in rows.items()}
        assert now.items() >= students.items()
        students = now
        entries = teacher.marked.entries
        assert sorted(own.path for entry in entries for own in entry.hand_ins) == sorted(uploaded)
        for entry in entries:
            authors = {people[f"2027{own.path[-5]}"] for own in entry.hand_ins}
            assert authors <= {entry.row.name}
        teacher.edit(work_on)


# ---- A marks/ folder of release 3 ----


@pytest.mark.parametrize(("tongue", "code"), [("en", "Code"), ("zh", "代码")])
@pytest.mark.parametrize("again", [True, False], ids=["all again", "late work alone"])
def test_a_released_folder_opens_with_all_that_was_typed(teacher, tongue, code, again):
    with zipfile.ZipFile(Path(__file__).with_name("released-marks.zip")) as archive:
        archive.extractall(teacher.top)
    for part in (teacher.top / tongue).iterdir():
        part.rename(teacher.out / part.name)
    old_page = (teacher.out / "answers.html").read_bytes()

    def cells():
        sheet = marks_sheet(openpyxl.load_workbook(teacher.file))
        return {cell.coordinate: cell.value for line in sheet for cell in line if cell.value}

    def type_marks(sheet):
        for line in range(2, sheet.max_row + 1):
            sheet.cell(line, column_of(sheet, code), line)
            sheet.cell(line, column_of(sheet, "Oral"), "good")
        sheet["G2"] = "a note under Flags"

    teacher.edit(type_marks)
    before = cells()
    teacher.rows = lambda: None  # the headings may be Chinese
    first = CLASS | {"who.pdf": b"%PDF"} if again else {}
    teacher.mark(first | {"c.zip": ANN}, ROSTER)
    assert cells().items() >= before.items()
    assert (teacher.out / "answers-earlier.html").read_bytes() == old_page

    teacher.mark({"a.zip": WANG, "b.zip": tiny_lab("20272", "李明", "better")})
    assert cells().items() >= before.items()
    entries = teacher.marked.entries
    assert [entry.row.number for entry in entries] == ["20271", "20272", "20273", ""]
    changed = ["Changed since marked" in " ".join(entry.flags) for entry in entries]
    assert changed == [False, True, True, False]
    assert bool(entries[3].hand_ins) == again
