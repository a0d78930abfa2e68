"""The rows of a file before anything is known about them, and the limits on their size."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from bp_lab.errors import LabError

MAX_BYTES = 100 * 2**20
MAX_ROWS = 100_000
MAX_FEATURES = 1_000
MAX_CLASSES = 100
MARGIN = 200  # room for titles and footnotes, and for id and label columns

Rows = dict[int, list[str]]  # the cells of each row that is not empty, by line number


@dataclass
class Grid:
    name: str
    rows: Rows
    notes: list[str]
    spaced: bool = False  # split at spaces, so a title falls into any number of cells
    header: list[str] | None = None  # column names, where the format declares them
    nominal: list[str] = field(default_factory=list)  # columns declared to hold categories


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise LabError("{} is larger than 100 MB, the limit. Use a sample of it.", name)


def check_size(name: str, rows: int = 0, columns: int = 0, margin: int = MARGIN) -> None:
    if rows > MAX_ROWS + margin:
        raise LabError(
            "{} has more than {:,} rows, the limit. Use a sample of them.", name, MAX_ROWS
        )
    if columns > MAX_FEATURES + margin:
        raise LabError(
            "{} has {:,} columns; the limit is {:,} features.", name, columns, MAX_FEATURES
        )


def usual_width(rows: Iterable[list[str]]) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(counts.items(), key=lambda item: item[::-1], default=(0, 0))
