"""Made-up hand-ins, and a teacher who marks them."""

import io
import json
import os
import shutil
import subprocess
import zipfile
from itertools import count

import openpyxl
import pytest

from bp_lab.marking import mark, roster

LONG = (
    "When my rate was tiny the curve crept downward like a glacier and never wobbled, whereas the"
    " huge one threw the weights across the valley so that everything saturated and froze for good."
)
SETTINGS = "chapters = [3, 4]\nruns = 3\nepochs = 60\n"
needs_calc = pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")


def zipped(files, encoding="utf-8"):
    class Entry(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):  # as Windows writes it: without the mark for UTF-8
            return self.filename.encode(encoding), self.flag_bits

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(Entry(name), content)
    return file.getvalue()


def tiny_lab(number="", name="", version=""):
    """Enough of a hand-in to tell whose it is."""
    return zipped(
        {
            "lab.toml": f'student_number = "{number}"\nname = "{name}"\n',
            "notebooks/01.ipynb": json.dumps({"cells": [], "metadata": {}}),
            "bp_core.py": f"# {version}\n",
            "report.pdf": f"%PDF of {number} {name} {version}",
        }
    )


class Teacher:
    """Marks one batch of uploads after another, each an hour later than the last."""

    def __init__(self, top, handout):
        self.top, self.handout, self.hours = top, handout, count(1)
        self.out = top / "marks"
        self.file = self.out / "marks.xlsx"
        self.out.mkdir()

    def mark(self, uploads, listed=""):
        hour = next(self.hours)
        given = self.top / f"batch{hour}"
        given.mkdir()
        for name, content in uploads.items():
            (given / name).parent.mkdir(parents=True, exist_ok=True)
            (given / name).write_bytes(content)
            os.utime(given / name, (1.8e9 + 3600 * hour,) * 2)
        enrolled = []
        if listed:
            (self.top / "roster.csv").write_text(listed, "utf-8")
            enrolled = roster.read(self.top / "roster.csv")
        self.marked = mark.mark_into(self.out, self.handout, given, enrolled)
        return self.rows()

    def rows(self):
        return rows_of(self.file)

    def edit(self, change):
        book = openpyxl.load_workbook(self.file, rich_text=True)
        change(marks_sheet(book))
        book.save(self.file)

    def type(self, student, heading, value):
        def change(sheet):
            line = 2 + list(self.rows()).index(student)
            sheet.cell(line, column_of(sheet, heading)).value = value

        self.edit(change)


def marks_sheet(book):
    return next(book[title] for title in ("Marks", "成绩") if title in book)


def column_of(sheet, heading):
    """A heading that is not there is added, as a teacher would."""
    headings = [str(cell.value).partition("\n")[0] for cell in sheet[1]]
    if heading in headings:
        return 1 + headings.index(heading)
    return sheet.cell(1, len(headings) + 1, heading).column


def rows_of(file, **options):
    """By the student's number, or else by the row's label."""
    head, *lines = marks_sheet(openpyxl.load_workbook(file, **options)).values
    head = [str(heading).partition("\n")[0] for heading in head]
    rows = [dict(zip(head, line, strict=True)) for line in lines]
    keys = [row["Student number"] or row.get("Row") for row in rows]
    return {
        key if key not in keys[:place] else row["Row"]: row
        for place, (key, row) in enumerate(zip(keys, rows, strict=True))
    }


def saved_by_calc(file, scratch):
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", scratch, file]
    subprocess.run(command, check=True, capture_output=True, timeout=200)
    shutil.move(scratch / file.name, file)
