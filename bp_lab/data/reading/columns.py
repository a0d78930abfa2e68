"""What a column holds: ids, numbers or categories."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from bp_lab.data.reading.cells import LABEL_NAME, MISSING, NO_NUMBER, is_word, key, listing, quote
from bp_lab.data.reading.grid import Table
from bp_lab.errors import LabError
from bp_lab.language import _

ID_NAME = re.compile(
    r"id|unnamed: 0(\.\d)?|row[ _.]?(id|names?|no|number)|(样本)?[编序]号|学号|行号"
)
ID_HINT = re.compile(r".*(id|号)|(.*[ _.])?(no|nr|num|number|index|idx|code|row|sample|#)|样本")
WITH_UNIT = r"[$¥￥€£]?[-+]?\d[\d,. ]*(%|[^\W\d]{1,3}|[°℃].?)?"
DECIMAL_COMMA = re.compile(r",(?!\d{3}\b)|\b0,|\d{4},")  # a comma that cannot mark thousands


def where(cells: pd.Series) -> str:
    """The place and the text of the first of these cells, to begin a message."""
    file, line = cells.index[0]
    place = _("{}, line {}, column {}: {}")
    return place.format(file, line, quote(str(cells.name)), quote(str(cells.iloc[0])))


def those(cells: pd.Series, test: Callable[[str], object]) -> pd.Series:
    """The cells that pass the test, which is run once for each distinct text."""
    return cells[cells.isin([cell for cell in cells.unique() if test(str(cell))])]


def is_numeric(cells: pd.Series, values: pd.Series) -> bool:
    """Whether the column is meant to hold numbers, whatever has strayed into it."""
    words, found = those(cells[values.isna()], is_word), values.dropna()
    if words.empty:
        return not found.empty
    if found.nunique() <= 5 and len(words) >= max(5, 0.15 * len(cells)):
        return False  # grades such as 1, 2, 3, more
    return len(found) >= len(words) or found.nunique() > max(10, words.nunique())


def is_empty(table: Table, name: str) -> bool:
    """Whether the column holds nothing. Stops at a remark typed beside the table."""
    cells = table.cells[name]
    if table.has_header and name in table.unnamed and 0 < (cells != "").mean() < 0.5:
        said = _("{} stands in a column that has no name and few values. Name it, or --drop {}.")
        raise LabError(said.format(where(cells[cells != ""]), name))
    return not LABEL_NAME.fullmatch(key(name)) and all(key(str(cell)) in MISSING for cell in cells)


def is_id(table: Table, name: str) -> bool:
    """Whether the column only tells the rows apart."""
    if ID_NAME.fullmatch(key(name)):
        return True
    if LABEL_NAME.fullmatch(key(name)):
        return False
    cells, values = table.cells[name], table.numbers(name)
    first, unnamed = name == table.cells.columns[0], name in table.unnamed
    if values.isna().mean() > 0.5:  # names, or free text
        words = those(cells, is_word)
        distinct = words.nunique() > max(0.9 * len(words), len(cells) / 2, 4)
        return distinct and words.str.fullmatch(WITH_UNIT).mean() < 0.5 and values.nunique() < 10
    own = values.dropna()
    if table.is_typed or len(own) < 4 or not (own % 1 == 0).all():
        return False
    steps, distinct = own.diff().iloc[1:], own.nunique() >= 0.9 * len(own)
    if distinct and (ID_HINT.fullmatch(key(name)) or first and unnamed and table.has_header):
        return True
    if (steps == 1).all() and (first or len(own) >= 10):
        return True
    if len(own) >= 20 and own.is_unique and np.ptp(own) < 1.5 * len(own):
        return True  # row numbers, shuffled or with gaps
    counting = (steps == 1).mean() > 0.6 and own.nunique() > (7 if distinct else 24)
    serial = len(own) >= 20 and distinct and ((steps > 0).all() or own.median() >= 100_000)
    return first and (counting or unnamed and serial)


def has_decimal_commas(cells: pd.DataFrame, columns: list[str]) -> bool:
    """Whether numbers are written as 1,5. Stops at a 1,500 or 1.500 that could be either."""
    columns = [c for c in columns if cells[c].dtype != float]
    texts = (" ".join(cells[c].tolist()).replace("，", ",") for c in columns)
    certain = [bool(DECIMAL_COMMA.search(text)) for text in texts if "," in text]
    doubt = re.compile(r"[-+]?[1-9]\d{0,2}" + (r"\." if any(certain) else "[,，]") + r"\d{3}")
    for column in columns if certain else ():
        if not (doubtful := those(cells[column], doubt.fullmatch)).empty:
            said = _("{} may have a decimal mark or a thousands separator. Write 1.5 or 1500.")
            raise LabError(said.format(where(doubtful)))
    return bool(certain)


def to_categories(cells: pd.Series, notes: list[str]) -> pd.Series:
    """The column as text, with NaN for a missing value and one spelling for each category."""
    counts = cells.value_counts()
    keys = {cell: key(cell) for cell in counts.index}
    letters = [k for k in keys.values() if len(k) == 1]
    if len(letters) - len(set(letters)) > 5:  # an alphabet, in which A is not a
        keys |= {cell: cell for cell in keys if len(cell) == 1}
    words = counts[[keys[cell] not in MISSING for cell in counts.index]]
    codes = len(words) > 0 and all(re.fullmatch("[A-Z]{2,4}", word) for word in words.index)
    if codes and 2 * counts.get("NA", 0) >= words.min():  # as in EU, AS, NA
        keys["NA"] = "NA"
        note = _('In {column}, "NA" is taken as a name, not as a missing value.')
        notes.append(note.format(column=quote(str(cells.name))))
    usual: dict[str, str] = {}
    spelling = {
        cell: usual.setdefault(k, " ".join(unicodedata.normalize("NFC", cell).split()))
        for cell, k in keys.items()
        if k not in MISSING
    }
    if merged := [f"{quote(a)} → {quote(b)}" for a, b in spelling.items() if quote(a) != quote(b)]:
        note = _("In {column}, other spellings are merged: {spellings}.")
        notes.append(note.format(column=quote(str(cells.name)), spellings=listing(merged, 4)))
    return cells.map(spelling).astype(object).infer_objects()


def to_feature(table: Table, name: str, train_rows: int, notes: list[str]) -> pd.Series:
    """The column as numbers, if either file has numbers in it, or else as categories."""
    cells, values = table.cells[name], table.numbers(name)
    parts = [slice(train_rows), slice(train_rows, None)]
    numeric = any(is_numeric(cells.iloc[part], values.iloc[part]) for part in parts)
    if numeric and name not in table.nominal:
        strays = those(cells[~np.isfinite(values)], lambda cell: key(cell) not in NO_NUMBER)
        if strays.empty:
            return values
        said = _("{} is not a finite number. Correct or empty that cell, or --drop the column.")
        raise LabError(said.format(where(strays)))
    measures = those(cells[values.isna()], re.compile(WITH_UNIT).fullmatch)
    if measures.nunique() > 10 and 2 * len(measures) > len(cells):
        said = _(
            "{} is a number with a unit or a thousands separator. Take those off, or --drop it."
        )
        raise LabError(said.format(where(measures)))
    return to_categories(cells, notes)
