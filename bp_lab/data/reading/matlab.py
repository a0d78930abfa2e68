"""Rows from a MATLAB file that holds one table, or the features and the labels as two arrays."""

from io import BytesIO
from math import prod

import numpy as np
from scipy.io import loadmat, whosmat

from bp_lab.data.reading.grid import MAX_BYTES, Grid, check_bytes, check_size
from bp_lab.errors import LabError
from bp_lab.language import _


def read_matlab(content: bytes, name: str, wanted: str | int | None) -> Grid:
    try:
        shapes = {key: shape for key, shape, _kind in whosmat(BytesIO(content))}
        size = 8 * sum(map(prod, shapes.values()))
        found = loadmat(BytesIO(content), simplify_cells=True) if size <= MAX_BYTES else {}
    except Exception:  # SciPy raises many kinds, and NotImplementedError for version 7.3
        raise LabError(
            "{} is damaged, or was saved with -v7.3. In MATLAB, save it with -v7.", name
        ) from None
    check_bytes(name, size)
    for value in list(found.values()):  # a struct's fields count as variables
        found |= value if isinstance(value, dict) else {}
    named = {k: v for k, v in found.items() if k[0] != "_" and isinstance(v, np.ndarray)}
    arrays = {k: v for k, v in named.items() if v.ndim in (1, 2) and not v.dtype.names}
    longest = max((max(a.shape) for a in arrays.values()), default=0)
    keys = [k for k, v in arrays.items() if max(v.shape) == longest]
    if wanted:
        keys = [key.strip() for key in str(wanted).split(",")]
    if not 1 <= len(keys) <= 2 or not set(keys) <= arrays.keys():
        raise LabError(
            "{} needs one array, or one of features and one of labels. Name them as in --sheet"
            " X,y; it has: {}. For a MATLAB table, use writetable.",
            name,
            ", ".join(arrays) or "-",
        )
    parts = sorted((arrays[key] for key in keys), key=lambda a: (a.ndim == 1, is_one_hot(a)))
    # The samples lie along the axis that both arrays share, or else along the longer one.
    count = max(set(parts[0].shape) & set(parts[-1].shape), default=0)
    if not count:
        raise LabError(
            "{}: the arrays {} do not have the same number of samples.", name, ", ".join(keys)
        )
    parts = [(a if len(a) == count else a.T).reshape(count, -1) for a in parts]
    check_size(name, count, sum(a.shape[1] for a in parts))
    if len(parts) == 2 and parts[1].shape[1] > 1 and is_one_hot(parts[1]):
        parts[1] = parts[1].argmax(axis=1)[:, None] + 1
    cells = np.hstack([np.char.strip(a.astype(str)) for a in parts]).tolist()
    header = [""] * (len(cells[0]) - 1) + ["class" * (len(parts) == 2 and parts[1].shape[1] == 1)]
    note = _("{file} is read as a MATLAB file, from {arrays}.").format(
        file=name, arrays=", ".join(keys)
    )
    return Grid(name, dict(enumerate(cells, 1)), [note], header=header)


def is_one_hot(a: np.ndarray) -> bool:
    binary = a.ndim == 2 and a.dtype.kind in "biuf" and bool(np.isin(a, [0, 1]).all())
    return binary and any((a.sum(axis) == 1).all() for axis in (0, 1))
