"""Read a labelled table from a file, as people really save it.

`containers` opens a file, `layout` finds the table among its rows, and `labels`
and `columns` say what its columns mean. Where a reading is in doubt, they stop.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bp_lab.data.reading.cells import key, listing, quote
from bp_lab.data.reading.columns import has_decimal_commas, is_empty, is_id, to_feature
from bp_lab.data.reading.containers import read_table
from bp_lab.data.reading.grid import MAX_FEATURES, Table, check_size
from bp_lab.data.reading.labels import check_classes, find_label, from_one_hot, to_labels
from bp_lab.data.table import Data
from bp_lab.errors import LabError, suggestion
from bp_lab.language import _

RARE = 5  # a class with fewer rows is pointed out


def read(
    path: str | Path,
    *,
    test: str | Path | None = None,
    label: str | Iterable[str] | None = None,
    drop: str | Iterable[str] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Data:
    """The table in a file, followed by the rows of the `test` file if there is one."""
    table = read_table(Path(path), sheet, encoding)
    other = read_table(Path(test), sheet, encoding) if test else None
    return labelled(table, other, label, drop)


def labelled(
    table: Table,
    other: Table | None,
    label: str | Iterable[str] | None,
    drop: str | Iterable[str],
) -> Data:
    """The features and the labels of a table, and of the test table `other` if there is one."""
    notes = table.notes + (other.notes if other else [])
    chosen, columns = choose_columns(table, label, drop, notes)
    both = replace(table, cells=join(table, other, chosen, columns, notes)) if other else table
    cells, rows = both.cells, len(table.cells)
    texts = cells[chosen].map(str).astype(object)
    labels = from_one_hot(texts) if chosen[1:] else to_labels(texts[chosen[0]], table.name, notes)
    check_classes(labels, rows, table.name, other.name if other else None)
    found = {c: to_feature(both, c, rows, notes).reset_index(drop=True) for c in columns}
    features = pd.DataFrame(found, copy=False)
    if has_decimal_commas(cells, [c for c in columns if features[c].dtype == float]):
        notes.append(_("Commas in numbers are read as decimal marks."))
    has_label = labels.notna().to_numpy()
    if not has_label.all():
        file, line = cells.index[has_label.argmin()]
        note = _("Rows left out for having no label: {count}, starting at line {line} of {file}.")
        notes.append(note.format(count=(~has_label).sum(), line=line, file=file))
        features = features[has_label].reset_index(drop=True)
    labels = labels[has_label].astype(str).reset_index(drop=True)
    check_width(features, table.name)
    train_rows = int(has_label[:rows].sum()) if other else None
    name = f"{table.name} + {other.name}" if other else table.name
    return Data(name, features, labels, (*notes, *remarks(features, labels)), train_rows)


def resolve(names: str | Iterable[str] | None, table: Table, option: str) -> list[str]:
    """The columns that an option names: as spelt, in any letter case, or as c1, c2, …"""
    columns = list(table.cells.columns)
    known = {f"c{n}": c for n, c in enumerate(columns, 1)} | {key(c): c for c in columns}
    known |= {c: c for c in columns}
    found = []
    for given in map(str, [names] if isinstance(names, str | int) else names or ()):
        for name in [given] if key(given) in known else given.split(","):
            if name not in known and key(name) not in known:
                near, there = suggestion(name, columns), listing(map(quote, columns), 12)
                said = _("{} has no column {} for {}.{} It has {}.")
                raise LabError(said.format(table.name, quote(name), option, near, there))
            found.append(known.get(name) or known[key(name)])
    return list(dict.fromkeys(found))


def choose_columns(
    table: Table, label: str | Iterable[str] | None, drop: str | Iterable[str], notes: list[str]
) -> tuple[list[str], list[str]]:
    """The label's columns and the features' columns."""
    chosen, dropped = resolve(label, table, "--label"), resolve(drop, table, "--drop")
    rest = [c for c in table.cells if c not in chosen + dropped]
    empty = [c for c in rest if is_empty(table, c)]
    ids = [c for c in rest if c not in empty and is_id(table, c)]
    rest = [c for c in rest if c not in empty + ids]
    if rest and not chosen:
        chosen = [find_label(table, rest)]
    if not (columns := [c for c in rest if c not in chosen]):
        raise LabError("{} has no column left to use as a feature.", table.name)
    for note, names in (
        (_("The label is the column {columns}."), chosen if len(chosen) == 1 else []),
        (_("The label is one-hot, in the columns {columns}."), chosen if len(chosen) > 1 else []),
        (_("Left out as row numbers, ids or names: {columns}."), ids),
        (_("Left out as asked: {columns}."), [c for c in dropped if c not in chosen]),
        (_("Left out as empty: {columns}."), empty),
    ):
        if names:
            notes.append(note.format(columns=listing(map(quote, names))))
    return chosen, columns


def join(
    train: Table, test: Table, chosen: list[str], columns: list[str], notes: list[str]
) -> pd.DataFrame:
    """The test file's rows below the training file's, with their columns matched."""
    ours, theirs = list(train.cells.columns), list(test.cells.columns)
    advice = _("A test file needs the same columns as the training file, label included.")
    if train.has_header and test.has_header:
        known = {key(c): c for c in ours} | {c: c for c in ours}
        cells = test.cells.rename(columns=lambda c: known.get(c) or known.get(key(c), c))
        if lacking := [quote(c) for c in chosen + columns if c not in cells]:
            raise LabError("{} has no column {}. {}", test.name, listing(lacking), advice)
        extra = [c for c in cells if c not in ours and not (is_empty(test, c) or is_id(test, c))]
        if extra := extra or list(cells.columns[cells.columns.duplicated()]):
            raise LabError("Only {} has {}. {}", test.name, listing(map(quote, extra)), advice)
    elif len(ours) == len(theirs):
        cells = test.cells.set_axis(ours, axis=1)
    else:
        said = _("{} has {} columns, but {} has {}. {}")
        raise LabError(said.format(test.name, len(theirs), train.name, len(ours), advice))
    check_size(f"{train.name} with {test.name}", len(train.cells) + len(cells), margin=0)
    parts = [train.cells[chosen + columns], cells[chosen + columns]]
    if not parts[0][columns].dtypes.equals(parts[1][columns].dtypes):  # MATLAB's numbers, and text
        parts = [part.map(str).astype(object) for part in parts]
    if parts[0].reset_index(drop=True).equals(parts[1].reset_index(drop=True)):
        notes.append(_("The test file repeats the training file, so it tests nothing new."))
    return pd.concat(parts)


def check_width(features: pd.DataFrame, name: str) -> None:
    widths = pd.Series({c: 1 if x.dtype == float else x.nunique() for c, x in features.items()})
    if widths.sum() > MAX_FEATURES:
        said = _("{} has {:,} features once text is one-hot encoded; the limit is {:,}. {}")
        advice = _("Leave some columns out with --drop, such as {}.").format(quote(widths.idxmax()))
        raise LabError(said.format(name, widths.sum(), MAX_FEATURES, advice))


def remarks(features: pd.DataFrame, labels: pd.Series) -> Iterator[str]:
    """What a reader of the report should know about the data."""
    gaps, sizes = features.isna().sum(), labels.value_counts()
    text = [quote(c) for c in features if features[c].dtype != float]
    missing = [f"{quote(c)} ({gaps[c]})" for c in features if gaps[c]]
    constant = [quote(c) for c in features if features[c].nunique() <= 1]
    rare = [f"{quote(str(c))} ({size})" for c, size in sizes.items() if size < RARE]
    for note, items in (
        (_("Features read as categories: {items}."), text),
        (_("Values are missing in {items}."), missing),
        (_("Features that never vary, and so carry no information: {items}."), constant),
        (_("Classes with fewer than five rows: {items}."), rare),
    ):
        if items:
            yield note.format(items=listing(items))
    if sizes.max() >= 5 * sizes.min():
        note = _("The classes are unbalanced: their sizes range from {fewest} to {most} rows.")
        yield note.format(fewest=sizes.min(), most=sizes.max())
