"""The list of a class, as a school's or a platform's system writes it."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

from bp_lab.data.reading.cells import key
from bp_lab.data.reading.text import read_text
from bp_lab.data.reading.workbook import XLS, XLSX, read_workbook
from bp_lab.errors import LabError
from bp_lab.marking.ledger import Row

# The first of these that heads a column wins. Platforms also have ids of their own.
NUMBER_HEADINGS = [
    re.compile(r".*学号.*|student(number|no|id)|idnumber|sisuserid"),
    re.compile(r"number|id|userid|identifier"),
]
NAME_HEADINGS = [
    re.compile(r".*姓名|student|(student|full)?name"),
    re.compile(r"(first|given|last|family|sur)name|姓|名"),
]
STUDENT_NUMBER = re.compile(r"(?=.*\d)(?!\d{4}-\d\d-\d\d)[A-Za-z\d][A-Za-z\d ._-]*", re.ASCII)
LINES_OF_TITLE = 20  # at most, above the headings
SHORTEST_ALIAS = 5  # letters; a shorter text could stand in a file's name by chance

Line = dict[int, str]  # the cells, by column


def plain_number(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip(" '*")


def read(path: Path) -> list[Row]:
    content = path.read_bytes()
    reader = read_workbook if content.startswith((XLS, XLSX)) else read_text
    lines = [dict(enumerate(cells)) for cells in reader(content, path.name, None).rows.values()]
    number_columns, name_columns = columns_of(lines, path.name)

    entries = []
    for line in lines:
        numbers = (plain_number(line.get(column, "")) for column in number_columns)
        number = next(filter(None, numbers), "")
        name = " ".join(" ".join(line.get(column, "") for column in name_columns).split())
        if STUDENT_NUMBER.fullmatch(number):
            others = [cell for column, cell in line.items() if column not in name_columns]
            entries.append(Row(number, name, on_roster=True, aliases=aliases_in(others)))
    entries = without_notes(entries)
    if not entries:
        raise LabError("{} needs one column headed Student number, and one headed Name.", path.name)

    uses = Counter(alias for entry in entries for alias in entry.aliases)
    for entry in entries:
        entry.aliases = [alias for alias in entry.aliases if uses[alias] == 1]
    return entries


def without_notes(entries: list[Row]) -> list[Row]:
    """A line with no name is a student's if its number is like the others, unlike "Page 1"."""
    shapes = {shape_of(entry.number) for entry in entries if entry.name}
    return [entry for entry in entries if not shapes or shape_of(entry.number) in shapes]


def shape_of(number: str) -> tuple[bool, ...]:
    return tuple(map(str.isdigit, number))


def columns_of(lines: list[Line], file: str) -> tuple[list[int], list[int]]:
    """The columns of numbers, the best first, and those of names. A bare list has just two."""
    for line in lines[:LINES_OF_TITLE]:
        numbers = headed(line, NUMBER_HEADINGS)
        if len(numbers) == 1:
            return numbers + headed(line, NUMBER_HEADINGS[1:]), headed(line, NAME_HEADINGS)
        if numbers:
            break
    else:
        if all(len(line) <= 2 for line in lines):
            counts = [sum(map(has_number_in, lines, [column] * len(lines))) for column in (0, 1)]
            has_names = any(len(line) == 2 for line in lines)
            return ([1], [0]) if counts[1] > counts[0] else ([0], [1] if has_names else [])
    raise LabError("{} needs one column headed Student number, and one headed Name.", file)


def has_number_in(line: Line, column: int) -> bool:
    return bool(STUDENT_NUMBER.fullmatch(plain_number(line.get(column, ""))))


def headed(line: Line, patterns: list[re.Pattern]) -> list[int]:
    headings = {column: re.sub(r"[\s_.-]", "", key(cell)) for column, cell in line.items()}
    for pattern in patterns:
        columns = [column for column, heading in headings.items() if pattern.fullmatch(heading)]
        if columns:
            return columns
    return []


def aliases_in(cells: list[str]) -> list[str]:
    """Such as a user name, the start of an e-mail address, or the digits of "Participant 71002"."""
    texts = [cell.partition("@")[0] for cell in cells]
    texts += [digits for cell in cells for digits in re.findall(r"\d+", cell)]
    return list(dict.fromkeys(text for text in texts if len(text) >= SHORTEST_ALIAS))
