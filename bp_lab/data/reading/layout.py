"""Where the table lies among a file's rows: titles, header, data and footnotes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, zip_longest

import numpy as np
import pandas as pd

from bp_lab.data.reading.cells import LABEL_NAME, is_number, is_word, key, listing, quote, to_number
from bp_lab.data.reading.grid import (
    MARGIN,
    Grid,
    Rows,
    Table,
    check_size,
    name_columns,
    usual_width,
)
from bp_lab.data.reading.labels import complete_header
from bp_lab.errors import LabError
from bp_lab.language import _

TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|合计|总计|总和|平均值?|均值):?")
MOST_LINES_A_SAMPLE = 40


class Pattern:
    """What the columns usually hold, against which a row at the top or the foot is judged."""

    def __init__(self, rows: Rows) -> None:
        width = usual_width(rows.values())[0]
        whole = [row for row in rows.values() if len(row) == width]
        self.width = width
        while self.width and not any(row[self.width - 1] for row in whole):
            self.width -= 1  # a separator at the end of every row
        sample = whole[:: len(whole) // 500 + 1]
        self.numbers: dict[int, np.ndarray] = {}  # a sample of each numeric column
        self.counts: dict[int, Counter[str]] = {}  # each column of categories
        self.filled = 0
        for i in range(self.width):
            cells = [row[i] for row in sample if row[i]]
            values = np.array([to_number(cell) for cell in cells if is_number(cell)])
            self.filled += 2 * len(cells) > len(sample)
            if len(values) >= max(sum(map(is_word, cells)), 1):
                self.numbers[i] = values[np.isfinite(values)]
            elif len(set(cells)) <= len(cells) / 2 + 1:
                self.counts[i] = Counter()
                for cell, count in Counter(row[i] for row in whole).items():
                    self.counts[i][key(cell)] += count

    def votes(self, row: list[str]) -> tuple[int, int, int, int]:
        """How many cells are numbers and words among numbers, known and new among categories."""
        numeric = [cell for i, cell in enumerate(row) if i in self.numbers and cell]
        own = self.width <= len(row)  # then the row itself is among those counted
        known = [self.counts[i][key(c)] > own for i, c in enumerate(row) if i in self.counts and c]
        words = sum(map(is_word, numeric))
        return len(numeric) - words, words, sum(known), len(known) - sum(known)

    def is_full(self, row: list[str]) -> bool:
        fits = len(row) >= self.width - 1 and not any(row[self.width :])
        return fits and 2 * sum(map(bool, row)) > max(self.filled, 2)

    def is_header(self, row: list[str]) -> bool:
        if len(row) == self.width - 1:  # the name of the first or the last column is missing
            return all(map(is_word, row)) and not self.votes(row)[2] + self.votes(["", *row])[2]
        numbers, words, known, new = self.votes(row)
        if words + new > numbers + known and (words or not numbers):
            return True
        if known:
            return False
        if any(LABEL_NAME.fullmatch(key(cell)) for cell in row):
            return True
        if new and all(cell == str(n) for n, cell in enumerate(filter(None, row))):
            return True
        # Names such as 1, 2, 3 or 400, 410, 420 rise in even steps, and are odd in their columns.
        named = [(to_number(row[i]), v) for i, v in self.numbers.items() if row[i].isdecimal()]
        steps = set(np.diff([name for name, _values in named][: max(3, len(named) - 1)]))
        if len(named) < 3 or len(steps) > 1 or not min(steps) >= 1:
            return False
        odd = [len(v) > 9 and (v == n).sum() <= 1 and len(set(v)) < len(v) / 4 for n, v in named]
        whole = all(n % 1 == 0 and np.mean(v != v.round()) > 0.5 for n, v in named[:3])
        return bool(words or new or odd[-1] or whole and len(named) > 4)

    def is_note(self, row: list[str]) -> bool:
        """Whether the row is a title or a footnote, and so no data row, not even a broken one."""
        numbers, words, known, new = self.votes(row)
        first = next(filter(None, row))
        if len(row) >= self.width and self.is_full(row):
            return not known and words > max(numbers, 1)
        piece = any(c != key(first) and c.startswith(key(first)) for c in self.counts.get(0, ()))
        ends = self.counts.get(self.width - 1, Counter())
        piece |= any(n > 1 and c.endswith(key(row[-1]) or "\n") for c, n in ends.items())
        return is_word(first) and not piece and not known and words + new >= numbers

    def is_total(self, row: list[str]) -> bool:
        words = [key(cell) for cell in row if is_word(cell)]
        return len(words) == 1 and bool(TOTAL.fullmatch(words[0])) and not self.votes(row)[2]

    def is_far_out(self, row: list[str]) -> bool:
        """Whether nearly all its numbers are, like years or sums, far beyond their columns."""
        far = []
        for i, values in self.numbers.items():
            if len(values) >= 20:
                low, high = np.percentile(values, [10, 90])
                far.append(high > low and to_number(row[i]) > high + 10 * (high - low))
        return sum(far) >= max(2, len(far) - 1) and len(set(row)) > 2

    def is_counts(self, row: list[str], rows: int) -> bool:
        """Whether the row gives the number of rows and of features, and perhaps the classes."""
        row = list(filter(None, row))
        if not row[0].isdecimal() or row[1:2] not in ([], [f"{self.width - 1}"], [f"{self.width}"]):
            return False
        _numbers, words, known, _new = self.votes(row)
        names = len(row) > 3 and not known and all(map(is_word, row[2:]))
        if names and (words or len(row) > self.width):
            return True
        return len(row) < min(self.width, 4) and int(row[0]) == rows


def find_table(grid: Grid) -> Table:
    notes = list(grid.notes)
    if grid.header is None:
        grid.rows = without_side_notes(grid.rows, notes)
    rows = dict(grid.rows)
    header, width = grid.header, len(grid.header or ())
    if header is None and usual_width(rows.values())[0]:
        pattern = Pattern(rows)
        header, width = trim(grid, rows, pattern, notes), pattern.width
    if not rows or width < 2:
        check_one_line_a_sample(grid)
        raise LabError("{} holds no table: it needs rows with features and a label.", grid.name)
    check_size(grid.name, len(rows), width, margin=0)
    cells = np.empty((len(rows), width), object, order="F")
    for i, (line, row) in enumerate(rows.items()):
        if len(row) < width or any(row[width:]):
            check_one_line_a_sample(grid)
            said = _("{}, line {}: {} values are expected, but {} has {}. Correct or delete it.")
            raise LabError(said.format(grid.name, line, width, quote(", ".join(row)), len(row)))
        cells[i] = row[:width]
    frame = pd.DataFrame(cells, list(rows), dtype=object, copy=False)
    if header and len(header) < width:
        header = complete_header(header, frame, grid.name)
    table = name_columns(grid.name, frame, header or [""] * width, notes)
    table.nominal = grid.nominal
    return table


def check_one_line_a_sample(grid: Grid) -> None:
    """Lines whose lengths go round in a cycle are samples that each take several lines."""
    lengths = [len(row) for row in grid.rows.values()]
    margin = len(lengths) // 4  # for titles and footnotes
    middle = lengths[margin : len(lengths) - margin]
    if len(set(middle)) == 1:
        return
    for cycle in range(2, min(len(middle) // 3, MOST_LINES_A_SAMPLE) + 1):
        if middle[cycle:] == middle[:-cycle]:
            raise LabError(
                "{}: each sample seems to take {} lines, but a table has one line for each. Join"
                " each sample's lines, or build a DataFrame from them in a notebook and call"
                " lab.load(frame).",
                grid.name,
                cycle,
            )


def without_side_notes(rows: Rows, notes: list[str]) -> Rows:
    """Columns that an empty one parts from the table, and that fill fewer rows, are notes."""
    filled = [any(column) for column in zip_longest(*rows.values())]
    runs = (list(run) for full, run in groupby(range(len(filled)), filled.__getitem__) if full)
    blocks = [slice(run[0], run[-1] + 1) for run in runs]
    heights = [sum(any(row[block]) for row in rows.values()) for block in blocks]
    aside = [block for i, block in enumerate(blocks) if heights[i] < 0.8 * max(heights)]
    if not aside:
        return rows
    texts = (quote(cell) for row in rows.values() for block in aside for cell in row[block] if cell)
    notes.append(_("Left out as notes beside the table: {items}.").format(items=listing(texts, 4)))
    kept = [block for block in blocks if block not in aside]
    cut = {line: [cell for block in kept for cell in row[block]] for line, row in rows.items()}
    return {line: row for line, row in cut.items() if any(row)}


def trim(grid: Grid, rows: Rows, pattern: Pattern, notes: list[str]) -> list[str] | None:
    """Take all that is not data out of `rows`, say so in `notes`, and return the header."""
    for line in list(rows)[:0:-1]:
        if not (pattern.is_note(rows[line]) or pattern.is_total(rows[line])):
            break
        del rows[line]
    for line, row in list(rows.items()):
        if row[0] == "#" and len(row) == pattern.width + 1 and all(map(is_word, row)):
            rows[line] = row[1:]  # a header as NumPy writes it
        elif row[0].startswith(("#", "//")) and not pattern.is_full(row) and pattern.is_note(row):
            del rows[line]
    if rows and pattern.is_counts(rows[min(rows)], len(rows) - 1):
        del rows[min(rows)]
    at = find_header(grid, rows, pattern)
    header = rows.pop(at)[: pattern.width] if at else None
    if header and len(header) == pattern.width:  # files joined end to end repeat it
        for line in [line for line, row in rows.items() if row[: pattern.width] == header]:
            del rows[line]
    for line in [max(rows), *([] if at else [min(rows)])] if rows else []:
        if len(rows[line]) >= pattern.width and pattern.is_far_out(rows[line]):
            raise LabError(
                "{}, line {}: these numbers are far larger than the rest. If they are column"
                " names, put a letter before each; if totals, delete the line; if a sample, move"
                " it to the middle of the table.",
                grid.name,
                line,
            )
    notes += describe(grid.rows, rows, at)
    return header


def describe(every: Rows, data: Rows, header: int) -> Iterator[str]:
    if header:
        yield _("Line {line} holds the column names.").format(line=header)
    else:
        yield _("There is no header, so the columns are called c1, c2 and so on.")
    if skipped := sorted(every.keys() - data.keys() - {header}):
        lines = (f"{line} ({quote(' '.join(every[line]))})" for line in skipped)
        yield _("Lines skipped as not data: {lines}.").format(lines=listing(lines, 4))


def find_header(grid: Grid, rows: Rows, pattern: Pattern) -> int:
    """The line of the header, or 0. Titles above it and units below it are taken out of `rows`."""
    top: list[int] = []  # the lines above the first whole data row
    headers: list[int] = []
    for line in list(rows)[:MARGIN]:
        if pattern.is_full(row := rows[line]):
            numbers, words, known, _new = pattern.votes(row)
            sparse = not headers or sum(map(bool, rows[headers[-1]])) < sum(map(bool, row)) - 1
            if pattern.is_header(row) and (sparse or words > numbers and not known):
                headers.append(line)
            elif len(row) >= pattern.width:
                break
        top.append(line)
    # Group names above the header and units below it have gaps or repeats.
    at = max(headers, key=lambda line: len(set(rows[line]) - {""}), default=0)
    for line in top:
        row = rows[line]
        if not at and not grid.spaced and len(row) > 2 and all(map(is_word, row)):
            said = _("{}, line {}: the header has {} names for {} columns. Correct or delete it.")
            raise LabError(said.format(grid.name, line, len(row), pattern.width))
        if line != at and (line < at or line in headers or pattern.is_note(row)):
            del rows[line]
    return at
