"""A student's tables beside those that the handout gives with their seed, and what they changed."""

import csv
import difflib
import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from zipfile import is_zipfile

from bs4 import BeautifulSoup
from docx.oxml import parse_xml
from nbformat import NotebookNode

from bp_lab.data import packed
from bp_lab.language import _
from bp_lab.marking.collecting import File, unpacked
from bp_lab.marking.handout import Handout, digest_of_table
from bp_lab.marking.reading import Lab
from bp_lab.marking.rerun import Request, Rerun, Table
from bp_lab.marking.work import Difference
from bp_lab.project import config
from bp_lab.project.config import FILE_KEYS, LOOKS, as_list, spelt
from bp_lab.report.running.reuse import code_cells

NUMBER = re.compile(r"[-−]?\d+\.?\d*(?:e[-+]?\d+)?")
ROUNDING = 0.006  # tables are printed with two decimals
STEADY = 0.01  # a number that a nudge moves by a larger share than this cannot be checked
NUDGES = 1e-4, -1e-4, 2e-4, -2e-4  # they move a run far more than another processor does
MOST_CHANGED_LINES = 200

Line = list[str]  # the cells of a table's row


class Grid(NamedTuple):
    head: Line
    rows: list[Line]


class Statement(NamedTuple):
    """One of the places where a hand-in has a table."""

    place: str
    rows: list[Line]
    is_printed: bool  # rounded, and with a mean and its SD in one cell
    has_our_head: bool = True


def differences(lab: Lab, handout: Handout, rerun: Rerun) -> tuple[list[Difference], int]:
    """Those of the handout's tables that differ or are missing, and how many it has."""
    seed, tongue = lab.settings["seed"], lab.settings["language"]
    config.check({"seed": seed, "language": tongue})
    in_word = word_tables(lab)

    found, count = [], 0
    for notebook in handout.notebooks:

        @cache
        def tables(nudge: float, notebook: str = notebook) -> dict[str, Table]:
            return rerun.tables(Request(notebook, seed, tongue, nudge))

        for key, table in tables(0).items():
            count += 1
            statements = list(stated(lab, key, table, in_word))
            told = "" if statements else _("The table {} is missing.").format(key)
            for statement in statements:
                nudged = (tables(nudge).get(key, table) for nudge in NUDGES)
                told = told or first_difference(key, statement, table, nudged)
            if told:
                found.append(Difference(told, changed_lines(lab, handout, notebook)))
    return found, count


def stated(lab: Lab, key: str, table: Table, in_word: list[list[Line]]) -> Iterator[Statement]:
    file = f"tables/{key}.csv"
    if file in lab.files:
        with lab.reading(file):
            grid = from_csv(lab.files[file].text())
            yield Statement(file, grid.rows, False, grid.head == from_csv(table.csv).head)

    for name, notebook in lab.notebooks.items():
        for output in (output for cell in code_cells(notebook) for output in cell.outputs):
            match output:
                case {"metadata": {"bp_lab": {"kind": "table", "key": own}}, "data": data}:
                    if own == key:
                        yield Statement(name, from_html(data.get("text/html", "")).rows, True)

    # Word's tables have no keys, so they are known by their heads, or else by their rows' names.
    head, right = head_rows(table.html), from_html(table.html).rows
    alike = [rows for rows in in_word if texts(rows[: len(head)]) == texts(head)]
    row_names = [row[:1] for row in right]
    renamed = [rows for rows in in_word if [row[:1] for row in rows[len(head) :]] == row_names]
    bodies = [rows[len(head) :] for rows in alike or renamed]
    if bodies:
        nearest = max(bodies, key=lambda rows: sum(map(is_same_line, rows, right)))
        yield Statement("report.docx", nearest, is_printed=True, has_our_head=bool(alike))


def first_difference(key: str, statement: Statement, table: Table, nudged: Iterator[Table]) -> str:
    """A row that a nudge moves is chaotic, or has a sample on a boundary, and is left out."""

    def grid(of: Table) -> Grid:
        return from_html(of.html) if statement.is_printed else from_csv(of.csv)

    head, right = grid(table)
    if not statement.has_our_head or list(map(len, statement.rows)) != list(map(len, right)):
        told = _("The table {} has other rows or columns than the handout's, in {}.")
        return told.format(key, statement.place)

    suspects = [n for n, row in enumerate(statement.rows) if not is_same_line(row, right[n])]
    while suspects and (other := next(nudged, None)):
        moved = dict(enumerate(grid(other).rows))
        suspects = [
            n
            for n in suspects
            if is_same_line(moved.get(n, []), right[n], STEADY)
            and not is_same_line(moved[n], statement.rows[n])
        ]
    if not suspects:
        return ""

    theirs, ours = statement.rows[suspects[0]], right[suspects[0]]
    column = next(n for n, cell in enumerate(theirs) if not is_same_cell(cell, ours[n]))
    told = _("The table {key} differs in {place}: at {row}, {column} is {theirs}, and not {ours}.")
    return told.format(
        key=key,
        place=statement.place,
        row=f"{head[0]} {ours[0]}",
        column=head[column],
        theirs=theirs[column][:40],
        ours=ours[column],
    )


def is_same_line(a: Line, b: Line, share: float = 0) -> bool:
    return len(a) == len(b) and all(is_same_cell(x, y, share) for x, y in zip(a, b, strict=True))


def is_same_cell(a: str, b: str, share: float = 0) -> bool:
    if "".join(NUMBER.sub("0", a).split()) != "".join(NUMBER.sub("0", b).split()):
        return False
    pairs = zip(numbers_in(a), numbers_in(b), strict=True)
    return all(abs(x - y) <= ROUNDING + share * abs(y) for x, y in pairs)


def numbers_in(cell: str) -> list[float]:
    return [float(number.replace("−", "-")) for number in NUMBER.findall(cell)]


def from_csv(text: str) -> Grid:
    head, *rows = [row for row in csv.reader(text.splitlines()) if row] or [[]]
    return Grid(head, rows)


def from_html(html: str) -> Grid:
    table = BeautifulSoup(html, "lxml")
    rows = [[cell.get_text() for cell in row("td")] for row in table("tr") if row("td")]
    levels = [
        [cell.get_text() for cell in row("th") for _column in range(span_of(cell.get("colspan")))]
        for row in table.select("thead tr")
    ]
    head = [" ".join(parts).strip() for parts in zip_longest(*levels, fillvalue="")]
    return Grid(head, rows)


def span_of(colspan: object) -> int:
    return min(int(str(colspan)), 100) if str(colspan).isdecimal() else 1


def head_rows(html: str) -> list[Line]:
    rows = BeautifulSoup(html, "lxml").select("thead tr")
    return [[cell.get_text() for cell in row("th")] for row in rows]


def texts(rows: list[Line]) -> list[str]:
    return ["".join("".join(row).split()) for row in rows]


def word_tables(lab: Lab) -> list[list[Line]]:
    if "report.docx" in lab.files:
        with lab.reading("report.docx"):
            return tables_in(lab.files["report.docx"])
    return []


def tables_in(word_file: File) -> list[list[Line]]:
    if not is_zipfile(io.BytesIO(word_file.read())):
        return []  # it has a password
    with unpacked(word_file) as parts:
        body = parse_xml(parts["word/document.xml"].read())
    return [
        [["".join(cell.xpath("w:p//w:t/text()")) for cell in row.tc_lst] for row in table.tr_lst]
        for table in body.xpath("//w:tbl")
    ]


def changed_lines(lab: Lab, handout: Handout, name: str) -> str:
    """In the settings, and in the notebook's code. Empty if there are none."""
    changes = [
        f"- {key} = {spelt(ours)}\n+ {key} = {spelt(theirs)}"
        for key, (ours, theirs) in changed_settings(lab, handout).items()
    ]
    if name in lab.notebooks:
        ours, theirs = code_lines(handout.notebooks[name]), code_lines(lab.notebooks[name])
        edits = list(difflib.unified_diff(ours, theirs, n=0, lineterm=""))[2:]
        changes += [f"{line[0]} {line[1:]}" for line in edits if not line.startswith("@@")]
    else:
        changes.append(f"- {name}")
    return "\n".join(changes[:MOST_CHANGED_LINES])


def code_lines(notebook: NotebookNode) -> list[str]:
    lines = (line.rstrip() for cell in code_cells(notebook) for line in cell.source.splitlines())
    return list(filter(None, lines))[:5000]


def changed_settings(lab: Lab, handout: Handout) -> dict[str, tuple[object, object]]:
    """Those that the results depend on, each with the handout's value and the student's."""
    ours, theirs = vars(handout.s), lab.settings
    compared = [key for key in ours if key not in (*LOOKS, *FILE_KEYS, "data", "language", "seed")]
    changed = {
        key: (ours[key], theirs[key])
        for key in compared
        if as_list(ours[key]) != as_list(theirs[key])
    }
    if not has_same_data(lab, handout):
        changed["data"] = packed.shown(handout.s.data), packed.shown(str(theirs["data"]))
    return changed


def has_same_data(lab: Lab, handout: Handout) -> bool:
    data = str(lab.settings["data"])
    if data.endswith(packed.ENDING):  # the table as it was read
        with lab.reading(data):
            return digest_of_table(lab.files[data].text()) == handout.data_digest
        return False
    same_columns = as_list(lab.settings["drop"]) == as_list(handout.s.drop)
    return packed.shown(data) == packed.shown(handout.s.data) and same_columns


def has_other_form(lab: Lab, handout: Handout) -> bool:
    """The zip has the form under a name of its own."""
    if not handout.s.template:
        return False
    form = lab.files.get(str(lab.settings["template"]))
    return form is None or form.read() != Path(handout.s.template).read_bytes()
