"""A file's rows, the table that is found among them, and the limits on their size."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import pandas as pd

from bp_lab.data.reading.cells import numbers
from bp_lab.errors import LabError

MAX_BYTES = 100 * 2**20
MAX_ROWS = 100_000
MAX_FEATURES = 1_000
MAX_CLASSES = 100
MARGIN = 200  # room for titles and footnotes, and for id and label columns
MAX_COLUMNS = MAX_FEATURES + MARGIN

Rows = dict[int, list[str]]  # the cells of each row that is not empty, by line number


@dataclass
class Grid:
    name: str
    rows: Rows
    notes: list[str]
    spaced: bool = False  # split at spaces, so a title falls into any number of cells
    header: list[str] | None = None  # column names, where the format declares them
    nominal: tuple[str, ...] = ()  # columns declared to hold categories


@dataclass
class Table:
    name: str
    cells: pd.DataFrame  # text, or numbers if the file stores them so; indexed by file and line
    unnamed: list[str]  # the columns called c1, c2, … for want of a name
    notes: list[str]
    nominal: tuple[str, ...] = ()
    is_typed: bool = False  # made in code, so a column that counts 1, 2, 3 is meant as a feature

    def __post_init__(self) -> None:
        self.has_header = len(self.unnamed) < self.cells.shape[1]
        cells = self.cells
        self.numbers = cache(lambda column: numbers(cells[column]))


def name_columns(name: str, cells: pd.DataFrame, header: list[str], notes: list[str]) -> Table:
    """The table of these cells, which are indexed by line, with a distinct name for each column."""
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        column = " ".join(cell.split()) or f"c{position}"
        while column in names or not cell and column in header:
            column = f"{column} ({position})"
        names.append(column)
    cells.index, cells.columns = pd.MultiIndex.from_product([[name], cells.index]), names
    unnamed = [column for column, cell in zip(names, header, strict=True) if not cell]
    return Table(name, cells, unnamed, notes)


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise LabError("{} is, or unpacks to, more than 100 MB, the limit. Use a sample.", name)


def check_size(name: str, rows: int = 0, columns: int = 0, margin: int = MARGIN) -> None:
    if rows > MAX_ROWS + margin:
        raise LabError("{} has more than {:,} rows, the limit. Use a sample.", name, MAX_ROWS)
    if columns > MAX_COLUMNS:
        raise LabError("{} has {:,} columns; the limit is 1,000 features.", name, columns)


def usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))
