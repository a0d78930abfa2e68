"""Rows from an Excel workbook."""

import re
import zlib
from functools import lru_cache
from io import BytesIO
from itertools import pairwise
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from bp_lab.data.reading.cells import key, listing, quote
from bp_lab.data.reading.grid import MARGIN, MAX_COLUMNS, MAX_ROWS, Grid, Rows, check_size
from bp_lab.errors import LabError
from bp_lab.language import _

XLSX, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how the files begin
MAX_UNPACKED = 250 * 2**20
MAX_CELLS = 10_000_000
FILLED_CELL = re.compile(rb"""r=["']([A-Z]+)(\d+)["'][^<>/]*>(?!</)""")
TEXT = re.compile(rb"[^<]+|$")


def read_workbook(content: bytes, name: str, wanted: str | int | None) -> Grid:
    try:
        if content.startswith(XLSX):
            check_archive(ZipFile(BytesIO(content)), name)
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        sheet = book.get_sheet_by_name(choose_sheet(book, name, wanted), load_merged_cells=True)
    except (CalamineError, BadZipFile, zlib.error, RuntimeError) as error:
        raise LabError(
            "{} cannot be opened as a workbook: it is damaged, has a password or is another kind"
            " of file. Save the table again as xlsx or CSV.",
            name,
        ) from error
    check_size(name, sheet.height, sheet.width)
    note = _("{file} is read as a workbook, from the sheet {sheet}.")
    return Grid(name, sheet_rows(sheet), [note.format(file=name, sheet=quote(sheet.name))])


def check_archive(archive: ZipFile, name: str) -> None:
    """Refuse a huge workbook unopened: a sheet is loaded as one rectangle, empty cells and all."""
    too_large = LabError("{} unpacks to over 250 MB, the limit. Save the table as CSV.", name)
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
        raise too_large
    longest = uses = 0  # a shared text is stored once, and copied into every cell that uses it
    for part in archive.namelist():
        if part.endswith("sharedStrings.xml"):
            longest = max(text.end() - text.start() for text in TEXT.finditer(archive.read(part)))
        if "worksheets/" not in part:
            continue
        rows, letters, chunk = 0, b"", b""
        with archive.open(part) as xml:
            while more := xml.read(2**22):
                chunk = chunk[-200:] + more
                uses += more.count(b't="s"')
                if cells := FILLED_CELL.findall(chunk):
                    rows = max(rows, int(cells[-1][1]))
                    letters = max({letters, *dict(cells)}, key=column_number)
                    check_extent(name, rows, letters)
    if longest * uses > 4 * MAX_UNPACKED:
        raise too_large


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def check_extent(name: str, rows: int, letters: bytes) -> None:
    columns = column_number(letters)
    if rows > MAX_ROWS + MARGIN or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise LabError(
            "{} has values as far as row {:,} and column {}. The limits are 100,000 rows, 1,000"
            " features and 10 million cells a sheet. Delete any cells far from the table, or use a"
            " smaller table.",
            name,
            rows,
            letters.decode(),
        )


def choose_sheet(book: CalamineWorkbook, name: str, wanted: str | int | None) -> str:
    """The sheet with this name or number, or else the only visible sheet that holds a table."""
    names = book.sheet_names
    choices = listing(map(quote, names), 12)
    advice = _("Pass --sheet with one of: {}.").format(choices)
    if wanted is not None:
        known = {str(n): s for n, s in enumerate(names, 1)} | {key(s): s for s in names}
        if key(str(wanted)) not in known:
            raise LabError("{} has no sheet {}. {}", name, quote(str(wanted)), advice)
        return known[key(str(wanted))]
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(shown) <= 1:
        return (shown or names)[0]
    sheets = (book.get_sheet_by_name(s, load_merged_cells=False) for s in shown)
    heights = {s.name: s.height for s in sheets if s.width > 1 and s.height > 2}
    if len(heights) <= 1:
        return next(iter(heights), names[0])
    differences = (taller - shorter for shorter, taller in pairwise(sorted(heights.values())))
    if min(differences) <= 1:  # one of the two may have a header
        raise LabError(
            "{} has tables of the same length on more than one sheet. If one holds the features"
            " and another the labels, copy them side by side onto one sheet, or join them with"
            " pandas in a notebook and call lab.load(frame). Otherwise pass --sheet with one of:"
            " {}.",
            name,
            choices,
        )
    raise LabError("{} has a table on more than one sheet. {}", name, advice)


def sheet_rows(sheet: CalamineSheet) -> Rows:
    top, left = sheet.start or (0, 0)
    text = lru_cache(2**15, typed=True)(
        lambda value: str(value).removesuffix(".0") if type(value) is float else str(value).strip()
    )
    cells = (list(map(text, row)) for row in sheet.to_python())
    rows = {line: row for line, row in enumerate(cells, top + 1) if any(row)}
    # A cell merged down a column, as a class name often is, holds for each of its rows.
    for (first, column), (last, end) in sheet.merged_cell_ranges or []:
        if column == end and first + 1 in rows and 0 <= column - left < sheet.width:
            for line in filter(rows.__contains__, range(first + 2, last + 2)):
                rows[line][column - left] = rows[first + 1][column - left]
    return rows
