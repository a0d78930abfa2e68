import pytest

from bp_lab.errors import LabError
from bp_lab.marking import roster
from bp_lab.marking.names import is_same_name


@pytest.mark.parametrize(
    "text",
    [
        "No.,Student ID,Name\n1,020271,Ann Lee\n",
        "软件2301班名单\n序号,学 号,学生姓名\n1,020271*,Ann Lee\n",
        "Student,ID,SIS User ID\nAnn Lee,551,020271\n",
        "First name,Last name,ID number\nAnn,Lee,０２０２７１\n",
        "020271\tAnn Lee\n",
        "id,last_name,first_name,email\n020271,Lee,Ann,ann@x.test\n",
        "Identifier,Full name,Status\n020271,Ann Lee,Submitted\n",
        "学号,姓名\n020271,Ann Lee\n合计,12 人\n",
        "Exported on 2027-01-04 by the registry\nStudent number,Name\n020271,Ann Lee\n",
        "Student number,Name\n020271,Ann Lee\nExported on 2027-01-04\n",
    ],
)
def test_rosters_as_they_come(tmp_path, text):
    (tmp_path / "r.csv").write_text(text, "gbk")
    (student,) = roster.read(tmp_path / "r.csv")
    assert student.number == "020271" and is_same_name(student.name, "Ann Lee")


@pytest.mark.parametrize("text", ["1,20271,Ann\n2,20272,Bo\n", "学号,姓名,学号,姓名\n1,a,2,b\n"])
def test_a_roster_in_doubt_is_refused(tmp_path, text):
    (tmp_path / "r.csv").write_text(text, "utf-8")
    with pytest.raises(LabError, match="needs one column headed"):
        roster.read(tmp_path / "r.csv")


def test_a_student_may_lack_a_name(tmp_path):
    (tmp_path / "r.csv").write_text("id,name\n20271,Ann\n20272,\nPage 1,\n", "utf-8")
    assert [student.number for student in roster.read(tmp_path / "r.csv")] == ["20271", "20272"]


def test_the_platforms_id_stands_in_for_a_missing_number(tmp_path):
    (tmp_path / "r.csv").write_text("Student,ID,SIS User ID\nAnn,551,20271\nBo,552,\n", "utf-8")
    assert [student.number for student in roster.read(tmp_path / "r.csv")] == ["20271", "552"]
