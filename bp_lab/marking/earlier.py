"""Taking over a marks/ folder of bp-lab 0.3, which had no ledger and kept no hand-ins.

Its rows and its columns of marks become ours. What it had said of each student stays where it is,
since the teacher may have typed there, and today's columns are added on the right.
"""

from pathlib import Path

from bp_lab.errors import LabError
from bp_lab.language import translations
from bp_lab.marking import workbook
from bp_lab.marking.entries import Entry
from bp_lab.marking.handout import Question
from bp_lab.marking.ledger import HandIn, Ledger, Row, is_same_place
from bp_lab.marking.spreadsheet import Address, Book, Sheet
from bp_lab.marking.workbook import CODE, LABEL, NAME, NUMBER, PREFIX, TOTAL

HEADINGS = {NUMBER: "Student number", NAME: "Name", "files": "File", TOTAL: "Total", CODE: "Code"}
OLD_STATUS = "File", "Functions passed (as stated)", "Questions answered", "Results", "Flags"
OLD_PAGE = "answers-earlier.html"


def is_earlier(book: Book) -> bool:
    return not any(name.startswith(PREFIX) for name in book.named_cells())


def take_over(book: Book, ledger: Ledger, questions: list[Question]) -> None:
    title, places = marks_sheet(book)
    sheet = book.sheet(title)
    for count, question in enumerate(questions, 1):
        place = headed(sheet, "Question {}", count)
        if place:
            places[workbook.key_of(question)] = place
    places |= {f"earlier_{n}": headed(sheet, heading) for n, heading in enumerate(OLD_STATUS)}

    places[LABEL] = 1 + max(place for place, _line in sheet.filled())
    sheet.set_text(places[LABEL], 1, workbook.columns_for([])[0].heading)
    sheet.copy_look((places[NUMBER], 1), (places[LABEL], 1))
    for line in sorted(sheet.lines.keys() - {1}):
        number, name, files = (sheet.text(places[key], line) for key in (NUMBER, NAME, "files"))
        if files or any(map(str.isdigit, number)):
            row = row_for(ledger, number, name, files.split("\n") if files else [])
            sheet.set_text(places[LABEL], line, row.label)

    del places["files"]
    for key, place in places.items():
        if place:
            book.name_cell(PREFIX + key, Address(title, place, 1))


def row_for(ledger: Ledger, number: str, name: str, paths: list[str]) -> Row:
    """The ledger may have it already, from a run that could not write the workbook."""
    for row in ledger.rows:
        if (row.number, row.name, row.earlier_paths) == (number, name, paths):
            return row
    return ledger.entered(Row(number, name, is_doubt=not number, earlier_paths=paths))


def marks_sheet(book: Book) -> tuple[str, dict[str, int]]:
    for title in book.sheet_parts():
        places = {key: headed(book.sheet(title), heading) for key, heading in HEADINGS.items()}
        if all(place for key, place in places.items() if key != CODE):
            return title, places
    raise LabError("{} is not a workbook of marks. Move it away, or use --out.", workbook.FILE)


def headed(sheet: Sheet, heading: str, number: int = 0) -> int:
    """The first column under this heading in either language, or 0."""
    wordings = [text.format(number) for text in (heading, translations("zh")[heading])]
    places = [
        place for place, line in sheet.cells if line == 1 and sheet.text(place, 1) in wordings
    ]
    return min(places, default=0)


def keep_page(out: Path) -> None:
    """Until the hand-ins are given again, only it has their answers."""
    if (out / "answers.html").exists() and not (out / OLD_PAGE).exists():
        (out / "answers.html").rename(out / OLD_PAGE)


def had(row: Row, hand_in: HandIn) -> bool:
    return any(is_same_place(path, hand_in.path) for path in row.earlier_paths)


def credit_marks_to(entry: Entry) -> None:
    """The marks that came with the old workbook were given to this very work."""
    if entry.row.earlier_paths and not entry.row.shown:
        entry.row.shown = entry.fingerprint
        for mark in entry.row.marks.values():
            mark.work = entry.fingerprint
