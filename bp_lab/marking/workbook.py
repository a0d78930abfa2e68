"""marks.xlsx. Rows are only added, and a cell that the teacher has typed in is never changed.

Each of our columns is known by a name that is attached to its heading's cell, whatever that cell
says. Each of our rows is known by its label, such as #7.
"""

import io
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

import openpyxl
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName

from bp_lab.errors import LabError
from bp_lab.language import _, later
from bp_lab.marking.handout import Question
from bp_lab.marking.ledger import Ledger, Row
from bp_lab.marking.names import is_same_number
from bp_lab.marking.spreadsheet import Address, Book, coordinate
from bp_lab.project import authorship
from bp_lab.report.document.markup import CONTROL

FILE = "marks.xlsx"
PREFIX = "bp_lab."  # of the names
LABEL, NUMBER, NAME, CODE, TOTAL, OWNER = "label", "number", "name", "code", "total", "owner"
LONGEST_TEXT = 2000
LONGEST_GIST = 48


class Column(NamedTuple):
    key: str
    heading: str
    width: int
    takes_marks: bool = False


FIRST_COLUMNS = [
    Column(LABEL, later("Row"), 5),
    Column(NUMBER, later("Student number"), 12),
    Column(NAME, later("Name"), 12),
]
STATUS_COLUMNS = [  # kept up to date, unless the teacher has typed in them
    Column("flags", later("Flags"), 70),
    Column("results", later("Results"), 22),
    Column("passed", later("Functions passed (as stated)"), 12),
    Column("answered", later("Questions answered"), 11),
    Column("files", later("File"), 60),
]


def key_of(question: Question) -> str:
    return f"question_{authorship.fingerprint(question.key)}"


def columns_for(questions: list[Question]) -> list[Column]:
    marks = [Column(CODE, _("Code"), 8, takes_marks=True)]
    for number, question in enumerate(questions, 1):
        gist = question.gist if question.gist.isascii() else question.gist[: LONGEST_GIST // 2]
        gist = shorten(gist, LONGEST_GIST, placeholder="…")
        heading = f"{_('Question {}').format(number)}\n{CONTROL.sub('', gist)}"
        marks.append(Column(key_of(question), heading, 13, takes_marks=True))

    first, status = (
        [column._replace(heading=_(column.heading)) for column in group]
        for group in (FIRST_COLUMNS, STATUS_COLUMNS)
    )
    return [
        *first,
        *marks,
        Column(TOTAL, _("Total"), 8),
        Column(OWNER, _("Belongs to"), 12),
        *status,
    ]


def blank(columns: list[Column]) -> bytes:
    """A workbook with only the headings."""
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = _("Marks"), "D2"
    for place, column in enumerate(columns, 1):
        heading = sheet.cell(1, place, column.heading)
        heading.font = Font(bold=True)
        heading.alignment = Alignment(wrap_text=True, vertical="top")
        name = PREFIX + column.key
        book.defined_names[name] = DefinedName(
            name, attr_text=f"'{sheet.title}'!${heading.column_letter}$1"
        )

        look = sheet.column_dimensions[heading.column_letter]
        look.width = column.width
        look.alignment = Alignment(wrap_text=column.key in ("flags", "results"), vertical="top")
        if column.takes_marks:
            heading.fill = PatternFill("solid", fgColor="FFF2CC")
        if column.key in (NUMBER, OWNER):
            look.number_format = "@"  # so that a typed number keeps its leading zeros
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def opened(path: Path, columns: list[Column]) -> Book:
    content = path.read_bytes() if path.exists() else blank(columns)
    try:
        return Book(content)
    except Exception:  # zip and XML errors have no common base
        raise LabError("{} is damaged. Put back its last copy from backups/.", path) from None


class Workbook:
    def __init__(self, book: Book, columns: list[Column], ledger: Ledger) -> None:
        self.book, self.columns, self.ledger = book, columns, ledger
        named = book.named_cells()
        if PREFIX + LABEL not in named:
            raise LabError(
                "{} has lost the column that tells its rows apart. Put back its last copy from"
                " backups/, or use --out.",
                FILE,
            )
        self.title, _column, self.heading_line = named[PREFIX + LABEL]
        self.sheet = book.sheet(self.title)
        self.places = {
            name.removeprefix(PREFIX): address.column
            for name, address in named.items()
            if name.startswith(PREFIX) and address.sheet == self.title
        }
        self.added = [column for column in columns if column.key not in self.places]
        for column in self.added:
            self.add_column(column)
        self.lines = self.labelled_lines()  # by the row's id

    def add_column(self, column: Column) -> None:
        place = 1 + max([own for own, _line in self.sheet.filled()] + list(self.places.values()))
        self.sheet.set_text(place, self.heading_line, column.heading)
        self.sheet.copy_look((self.places[LABEL], self.heading_line), (place, self.heading_line))
        self.book.name_cell(PREFIX + column.key, Address(self.title, place, self.heading_line))
        self.places[column.key] = place

    def labelled_lines(self) -> dict[int, int]:
        rows = {row.label: row for row in self.ledger.rows}
        lines: dict[int, int] = {}
        for line in sorted(self.sheet.lines):
            self.require_unmerged(line)
            label = self.text(LABEL, line).strip()
            if label in rows:
                self.require_intact(rows[label], line)
                lines.setdefault(rows[label].id, line)
            elif label[:1] == "#" and label[1:].isdecimal():
                raise LabError("{} has the row {}, which ledger.json lacks.", FILE, label)
        return lines

    def require_unmerged(self, line: int) -> None:
        """Merging keeps only the first cell's text, so a row could lose its label."""
        if line > self.heading_line and self.text(LABEL, line).startswith("#"):
            for key in LABEL, NUMBER, NAME, *(column.key for column in STATUS_COLUMNS):
                cells = self.sheet.merged_over(self.places[key], line)
                if cells:
                    raise LabError("{}: the cells {} are merged. Unmerge them.", FILE, cells)

    def require_intact(self, row: Row, line: int) -> None:
        """If only some columns were sorted, nobody can tell whose marks a line holds."""
        if self.text(OWNER, line).startswith("="):
            raise LabError(
                '{}, line {}: there is a formula under "Belongs to". If a script has moved the'
                " columns, put back the last copy from backups/, and move them in a spreadsheet.",
                FILE,
                line,
            )
        number = self.text(NUMBER, line)
        is_anothers = any(is_same_number(number, other.number) for other in self.ledger.rows)
        if row.number and is_anothers and not is_same_number(number, row.number):
            raise LabError(
                "{file}, line {line}: the row {row} is that of {own}, but has the number {number}."
                " Undo the sorting or the typing, or put back the last copy from backups/.",
                file=FILE,
                line=line,
                row=row.label,
                own=row.title,
                number=number,
            )

    def text(self, key: str, line: int) -> str:
        return self.sheet.text(self.places[key], line)

    def owner_typed(self, row: Row) -> str:
        if row.id not in self.lines:
            return row.belongs_to
        return self.text(OWNER, self.lines[row.id]).strip()

    def marks_typed(self, row: Row) -> dict[str, str]:
        """What stands in our columns for marks, and in the teacher's own, by their headings."""
        if row.id not in self.lines:
            return {}
        for_marks = {self.places[own.key] for own in self.columns if own.takes_marks}
        not_marks = {self.places[own.key] for own in self.columns} - for_marks
        line = self.lines[row.id]
        marks: dict[str, str] = {}
        for place in sorted(place for place, own in self.sheet.cells if own == line):
            text = self.sheet.text(place, line)
            is_typed = place in for_marks or not (place in not_marks or text.startswith("="))
            if text and is_typed:
                heading = self.sheet.text(place, self.heading_line).partition("\n")[0]
                heading = heading or get_column_letter(place)
                marks[heading] = marks.get(heading, "") + text
        return marks

    def add_missing_rows(self, rows: list[Row]) -> None:
        line = max(line for _place, line in self.sheet.filled())
        for row in rows:
            if row.id not in self.lines:
                line += 1
                texts = {LABEL: row.label, NUMBER: row.number, NAME: row.name}
                for key, text in (texts | {OWNER: row.belongs_to}).items():
                    self.sheet.set_text(self.places[key], line, text)
                self.add_total(line)
                self.lines[row.id] = line

    def add_total(self, line: int) -> None:
        """The formula of the other rows, which the teacher may have changed."""
        with_formula = [own for own in self.lines.values() if len(self.text(TOTAL, own)) > 1]
        with_formula = [own for own in with_formula if self.text(TOTAL, own).startswith("=")]
        if with_formula:
            self.sheet.copy_formula(self.places[TOTAL], with_formula[-1], line)
            return
        places = [self.places[column.key] for column in self.columns if column.takes_marks]
        cells = f"{coordinate(min(places), line)}:{coordinate(max(places), line)}"
        if min(places) < self.places[TOTAL] < max(places):
            cells = ",".join(coordinate(place, line) for place in places)
        self.sheet.set_formula(self.places[TOTAL], line, f'IF(COUNT({cells})=0,"",SUM({cells}))')

    def show(self, row: Row, key: str, text: str) -> bool:
        """Put the text in a status column. False if it is new, but the cell is the teacher's."""
        place, line = self.places[key], self.lines[row.id]
        text = CONTROL.sub("", text)[:LONGEST_TEXT].strip()
        there = self.sheet.text(place, line).strip()
        ours = row.written.setdefault(key, [])
        is_new = bool(text) and text not in ours
        if is_new:
            ours.append(text)

        is_teachers = (there and there not in ours) or self.sheet.has_struck_words(place, line)
        if is_teachers:
            return not is_new
        if there != text:
            self.sheet.set_text(place, line, text)
        return True

    def address(self, row: Row, key: str) -> str:
        return coordinate(self.places[key], self.lines[row.id])
