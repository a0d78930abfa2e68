"""Which column is the label, and what its classes are."""

import numpy as np
import pandas as pd

from bp_lab.data.reading.cells import LABEL_NAME, MISSING, is_word, key, listing, numbers, quote
from bp_lab.data.reading.columns import is_numeric, those, to_categories, where
from bp_lab.data.reading.grid import MAX_CLASSES, Table
from bp_lab.errors import LabError
from bp_lab.language import _, later

ADVICE = later(
    "The labels must be a column of this file: name it with --label, or add it if they are kept"
    " in another file or sheet. In a notebook, you can join them with pandas and call"
    " lab.load(frame)."
)
CONTINUOUS = later("is a continuous quantity, with {:,} values, and this lab predicts classes")
ANSWERS = {"yes", "no", "y", "n", "true", "false", "是", "否", "好", "坏", "好瓜", "坏瓜"}


def find_label(table: Table, columns: list[str]) -> str:
    """The likeliest column, unless it is only a part of the label."""
    label = likeliest_label(table, columns)
    group = is_zero_or_one(table, label) and one_hot_group(table, columns, member=label)
    if group:
        raise LabError(
            "{file}: the label seems to be one-hot, in several columns. If so, pass --label"
            " {group}. If it is the column {label} alone, name that with --label.",
            file=table.name,
            group=",".join(group),
            label=quote(label),
        )
    return label


def likeliest_label(table: Table, columns: list[str]) -> str:
    """The column named like a label, or else the last, if no other column is as likely."""
    cells, values = table.cells, {c: table.numbers(c) for c in columns}
    named = [c for c in columns if LABEL_NAME.fullmatch(key(c))]
    if len(named) == 1:
        return named[0]
    classes = {c: found for c in columns if (found := likely_classes(cells[c], values[c]))}
    last = columns[-1]
    if not classes and not named:
        if len(found := values[last].dropna().unique()) > 20:
            raise unfit(table.name, last, _(CONTINUOUS).format(len(found)))
        return last  # `to_labels` says what is wrong with it, if anything
    if table.has_header and not named and list(classes) == table.unnamed:
        return table.unnamed[0]
    if last in classes and not named:
        text = [c for c in classes if not is_numeric(cells[c], values[c])]
        few = [c for c in classes if len(classes[c]) <= max(10, len(classes[last]))]
        runs = {c: (cells[c] != cells[c].shift()).sum() for c in few}
        sorted_by = [c for c in few if runs[c] == len(classes[c]) and runs[last] > 2 * runs[c]]
        rivals = {*text, *sorted_by} if last in text else {*text, *few}
        answer = table.has_header and (classes[last] <= ANSWERS or key(last) == "y")
        if rivals == {last} or answer and not sorted_by:
            return last
    candidates = named or sorted(classes, key=lambda c: (c != last, len(classes[c]) > 10))
    counted = listing((f"{quote(c)} ({cells[c].nunique()})" for c in candidates), 10)
    said = _(
        "{}: it is not clear which column is the label. With their numbers of values, it could"
        " be: {}. {}"
    )
    message = said.format(table.name, counted, _(ADVICE))
    group = one_hot_group(table, columns)
    if group:
        raise LabError("{} For a one-hot label, pass --label {}.", message, ",".join(group))
    raise LabError(message)


def one_hot_group(table: Table, columns: list[str], member: str | None = None) -> list[str]:
    """Columns of 0 and 1, of which nearly every row has just one set. Empty if there are none."""
    ones = {c: table.numbers(c) == 1 for c in columns if is_zero_or_one(table, c)}
    binary = list(ones)[-MAX_CLASSES:] if member is None else list(ones)
    for start in range(len(binary) - 1):
        count = np.zeros(len(table.cells), int)
        for end, column in enumerate(binary[start : start + MAX_CLASSES], start + 1):
            count += ones[column].to_numpy()
            if (count > 1).mean() > 0.1:
                break
            group = binary[start:end]
            is_whole = len(group) > 1 and (count == 1).mean() > 0.9
            can_grow = end < len(binary) and not (ones[binary[end]] & (count > 0)).any()
            if is_whole and not can_grow and member in (None, *group):
                return group
    return []


def is_zero_or_one(table: Table, column: str) -> bool:
    values = table.numbers(column)
    return bool((values.isin([0, 1]) | (table.cells[column] == "")).all() and (values == 1).any())


def complete_header(header: list[str], cells: pd.DataFrame, name: str) -> list[str]:
    """The header with a gap for the column it leaves out: R's row names, or the label."""
    first, last = cells.iloc[:, 0], cells.iloc[:, -1]
    distinct = first.is_unique and all(cell.isdecimal() or is_word(cell) for cell in first)
    own = numbers(first)  # R's row numbers lie close together, or are drawn from 1 upwards
    measures = own.min() > 3 * own.max() / len(own) and np.ptp(own) >= 1.5 * len(own)
    if distinct and not measures or LABEL_NAME.fullmatch(key(header[-1])):
        return ["", *header]
    at_start = distinct or bool(likely_classes(first, own))
    at_end = all(map(is_word, last)) or bool(likely_classes(last, numbers(last)))
    if at_start == at_end or any(LABEL_NAME.fullmatch(key(cell)) for cell in header):
        said = _("{}: the header is one name short, and it is not clear where. Add the name.")
        raise LabError(said.format(name))
    return ["", *header] if at_start else [*header, ""]


def likely_classes(cells: pd.Series, values: pd.Series) -> set[str] | set[float]:
    """The column's classes if it could be a label, with a few words or whole numbers repeated."""
    if is_numeric(cells, values):
        whole = values.dropna().unique()
        if (whole != whole.round()).any() or len(whole) > 20 and np.ptp(whole) >= len(whole):
            return set()
        found = set(whole)
    else:
        found = {key(str(cell)) for cell in cells.unique()} - MISSING
    return found if 2 <= len(found) <= min(MAX_CLASSES, len(cells) / 2) else set()


def unfit(name: str, column: object, fault: str) -> LabError:
    return LabError("{}: the label column {} {}. {}", name, quote(str(column)), fault, _(ADVICE))


def to_labels(cells: pd.Series, name: str, notes: list[str]) -> pd.Series:
    """A class for each row, or NaN."""
    values = numbers(cells).replace([np.inf, -np.inf], np.nan)
    words, found = those(cells[values.isna()], is_word), values.dropna()
    if 0 < len(words) <= max(2, len(found) / 100) and len(found) >= 5 * len(words):
        raise LabError("{} is not a number, as the other labels are. Correct it.", where(words))
    if words.empty:
        count, fractions = found.nunique(), (found % 1 != 0).any()
        scattered = count > min(MAX_CLASSES, max(20, len(found) / 2)) and np.ptp(found) >= count
        if scattered or fractions and count > min(10, len(found) / 4):
            raise unfit(name, cells.name, _(CONTINUOUS).format(count))
        cells = cells.where(values.notna(), "")
    plain = {value: str(value + 0.0).removesuffix(".0") for value in found.unique()}
    labels = to_categories(cells.mask(values.notna(), values.map(plain)), notes)
    if marks := sorted(set(cells[labels.isna()]) - {"", "?"}):
        note = _("These are taken as a missing label, not as a class: {marks}.")
        notes.append(note.format(marks=listing(map(quote, marks))))
    return labels


def from_one_hot(cells: pd.DataFrame) -> pd.Series:
    """The name of the column that holds each row's 1, or NaN if none does."""
    truth = {"true": "1", "false": "0"} | dict.fromkeys(MISSING, "0")
    hot = cells.apply(lambda c: numbers(c.map({x: truth.get(key(x), x) for x in c.unique()})))
    for column in cells:
        if not (wrong := cells[column][~hot[column].isin([0, 1])]).empty:
            raise LabError("{} is not 0 or 1, as one-hot labels are. Check --label.", where(wrong))
    if (several := hot.sum(axis=1) > 1).any():
        file, line = several.idxmax()
        raise LabError("{}, line {}: several label columns hold a 1. Check --label.", file, line)
    return hot.idxmax(axis=1).where(hot.any(axis=1)).rename("class")


def check_classes(labels: pd.Series, rows: int, name: str, test: str | None) -> None:
    """Stop unless a classifier can be trained on the first `rows` labels and tested on the rest."""
    train, rest = labels.iloc[:rows].dropna(), labels.iloc[rows:].dropna()
    classes = train.unique()
    if len(classes) == 0:
        raise unfit(name, labels.name, _("is empty"))
    if len(classes) == 1:
        fault = _("has only one class, {}, and a classifier needs at least two")
        raise unfit(name, labels.name, fault.format(quote(classes[0])))
    if len(classes) > MAX_CLASSES:
        fault = _("has {:,} classes; the limit is {}")
        raise unfit(name, labels.name, fault.format(len(classes), MAX_CLASSES))
    if len(classes) == len(train) > 4:
        raise unfit(name, labels.name, _("has a different value in every row"))
    if test and rest.empty:
        raise LabError("{} has no labels, so it cannot be scored. Leave out --test-data.", test)
    if not (new := rest[~rest.isin(classes)]).empty:
        said = _("{} is not a class in {}, which has {}. Use the same labels in both files.")
        raise LabError(said.format(where(new), name, listing(map(quote, classes))))
