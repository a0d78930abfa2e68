"""Data by name or from a file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from bp_lab.data import packed, reading
from bp_lab.data.reading.frames import read_frame
from bp_lab.data.table import Data
from bp_lab.errors import LabError, suggestion
from bp_lab.language import WORDS, _, later, translations
from bp_lab.project import folder, usage
from bp_lab.project.config import BUNDLED, FILE_KEYS, Settings, as_list, settings

IRIS = later("sepal length"), later("sepal width"), later("petal length"), later("petal width")


def load(
    source: str | Path | pd.DataFrame | None = None,
    *,
    test_data: str | Path | pd.DataFrame | None = None,
    label: str | Sequence[str] | None = None,
    drop: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Data:
    """Read a file, a DataFrame, one of scikit-learn's sets, or else what lab.toml names."""
    if isinstance(source, pd.DataFrame):
        return from_frames(source, test_data, label, drop)
    if not isinstance(source, str | Path | None):
        raise LabError("lab.load takes a file, a name or a DataFrame.")
    if isinstance(test_data, pd.DataFrame):
        raise LabError("The data and test_data must be two DataFrames, or two files.")
    given = dict(zip(FILE_KEYS, (test_data, label, as_list(drop), sheet, encoding), strict=True))
    options: dict[str, Any] = {name: value for name, value in given.items() if value}
    s = None if source else settings()
    if s and not options:
        return load_named(s)
    name = packed.name_for(source or packed.shown(settings().data), options)
    if (folder.current() / name).is_file():  # this lab came out of a zip
        return packed.load(folder.current() / name)
    if s:
        options = file_options(s) | options | {"drop": as_list(s.drop) + as_list(drop)}
    source = source or settings().data
    data = read(source, **options)
    if folder.STATE in os.environ and source not in BUNDLED:
        usage.notes[-1].tables[name] = packed.dumps(data)
    return data


def from_frames(
    frame: pd.DataFrame,
    test_frame: object,
    label: str | Sequence[str] | None,
    drop: str | Sequence[str],
) -> Data:
    """The zip needs no copy of these, since it has the cell that made them."""
    if not isinstance(test_frame, pd.DataFrame | None):
        raise LabError("The data and test_data must be two DataFrames, or two files.")
    name = str(frame.attrs.get("name", "DataFrame"))
    test_table = None if test_frame is None else read_frame(test_frame, "test_data")
    data = reading.labelled(read_frame(frame, name), test_table, label, as_list(drop))
    return replace(data, name=name, source=name)


def load_named(s: Settings) -> Data:
    return read(s.data, **file_options(s))


def file_options(s: Settings) -> dict[str, Any]:
    return {name: getattr(s, name) for name in FILE_KEYS}


def read(source: str | Path, drop: str | Sequence[str] = (), **options: Any) -> Data:
    options = {name: value for name, value in options.items() if value}
    if source in BUNDLED:
        if options:
            raise LabError("test_data, label, sheet and encoding are for files, not {}.", source)
        data = bundled(str(source), as_list(drop))
    elif str(source).endswith(packed.ENDING):
        if options or drop:
            raise LabError("{} has been read already. Options need the original file.", source)
        data = packed.load(folder.pinned(locate(source)))
    else:
        files = [locate(name) for name in (source, options.pop("test_data", "")) if name]
        usage.notes[-1].loaded += [(str(file.resolve()), as_list(drop)) for file in files]
        train, *test = map(folder.pinned, files)
        with usage.unnoted():  # the zip gets the table, not the file
            data = reading.read(train, test=next(iter(test), None), drop=as_list(drop), **options)
    return replace(data, source=described(source, drop))


def described(source: str | Path, drop: str | Sequence[str]) -> str:
    """As in "trees.csv − height"."""
    return " − ".join([packed.shown(str(source)), *dict.fromkeys(as_list(drop))])


def locate(name: str | Path) -> Path:
    """A file beside the notebook or in the lab folder."""
    path = Path(name).expanduser()
    for place in path, folder.current() / path:
        if folder.pinned(place).exists():
            return place
    others = [file.name for file in path.parent.glob("*.*") if file.is_file()]
    raise LabError("There is no file {}.{}", path, suggestion(path.name, [*BUNDLED, *others]))


def bundled(name: str, drop: list[str]) -> Data:
    found = getattr(datasets, f"load_{name}")()
    columns = [str(column) for column in found.feature_names]
    classes = np.array([str(label) for label in found.target_names])
    names = [{column} for column in columns]  # what `drop` may call each column
    if name == "iris":
        columns = list(map(_, IRIS))
        for own, short in zip(names, IRIS, strict=True):
            own |= {short, translations("zh")[short]} if drop else set()
    for column in sorted(set(drop).difference(*names)):
        raise LabError('drop: no column "{}".{}', column, suggestion(column, columns))
    kept = [own.isdisjoint(drop) for own in names]
    features = pd.DataFrame(found.data, columns=columns).loc[:, kept]
    notes = _("This is the copy that comes with scikit-learn."), _(WORDS["credits"][name])
    title = name.replace("_", " ").title()
    return Data(title, features, pd.Series(classes[found.target], name=_("class")), notes)


def is_iris(data: Data) -> bool:
    """Whether this is the Iris data, in any order and allowing for the UCI copy's slips."""
    iris, numbers = datasets.load_iris().data, data.features.select_dtypes("number")
    if data.features.shape != iris.shape or numbers.shape != iris.shape or len(data.classes) != 3:
        return False
    return bool(np.abs(np.sort(numbers, axis=0) - np.sort(iris, axis=0)).mean() < 0.01)


def toy(name: str) -> Data:
    """Two-dimensional problems that no line separates: "xor" (four points, twice) or "moons"."""
    if name == "xor":
        X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]] * 2)
        y, train_rows = (X[:, 0] != X[:, 1]).astype(int), 4
    elif name == "moons":
        (X, y), train_rows = datasets.make_moons(200, noise=0.2, random_state=0), None
    else:
        raise LabError('name must be "xor" or "moons", not {!r}.', name)
    labels = pd.Series(y.astype(str), name=_("class"))
    return Data(name, pd.DataFrame(X, columns=["x1", "x2"]), labels, train_rows=train_rows)
