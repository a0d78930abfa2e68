"""A DataFrame as a table, whose columns are then read as a file's are."""

import numpy as np
import pandas as pd

from bp_lab.data.reading.grid import Table, check_size, name_columns
from bp_lab.errors import LabError


def read_frame(frame: pd.DataFrame, name: str) -> Table:
    """Its index is left out, and its rows count from 1."""
    rows, width = frame.shape
    if not rows or width < 2:
        raise LabError("{} holds no table: it needs rows with features and a label.", name)
    check_size(name, rows, width, margin=0)

    columns = [frame.iloc[:, place] for place in range(width)]
    cells = pd.DataFrame({place: as_cells(column) for place, column in enumerate(columns)})
    cells.index += 1
    table = name_columns(name, cells, list(map(heading, frame.columns)), notes=[])

    table.is_typed = True
    table.nominal = tuple(
        column_name
        for column_name, column in zip(table.cells.columns, columns, strict=True)
        if isinstance(column.dtype, pd.CategoricalDtype)
    )
    return table


def heading(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def as_cells(column: pd.Series) -> pd.Series:
    """Numbers stay numbers. All else becomes text, in which a missing value is empty."""
    if column.dtype.kind in "iuf":
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    present = column.notna().to_numpy()
    texts = np.where(present, column.astype(object).map(str), "")
    return pd.Series(texts, dtype=object)
