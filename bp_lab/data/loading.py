"""Data by name or from a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets

from bp_lab.data import packed, reading
from bp_lab.data.table import Data
from bp_lab.errors import LabError, suggestion
from bp_lab.language import _, later, translations
from bp_lab.project import folder
from bp_lab.project.config import BUNDLED, FILE_KEYS, Settings, settings

IRIS = later("sepal length"), later("sepal width"), later("petal length"), later("petal width")


def load(
    source: str | Path | None = None,
    *,
    test_data: str | Path | None = None,
    label: str | Sequence[str] | None = None,
    drop: str | Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Data:
    """Read a file, one of scikit-learn's bundled sets, or (with no source) what lab.toml names."""
    if source is None:
        given: dict[str, Any] = dict(
            zip(FILE_KEYS, (str(test_data or ""), label, drop, sheet, encoding), strict=True)
        )
        return load_named(replace(settings(), **{k: v for k, v in given.items() if v}))
    if not isinstance(source, str | Path):
        raise LabError("lab.load takes a file or a name. Save a DataFrame with to_csv first.")
    dropped = [drop] if isinstance(drop, str) else list(drop)
    if source in BUNDLED:
        if test_data or label or sheet or encoding:
            raise LabError("test_data, label, sheet and encoding are for files, not {}.", source)
        data = bundled(str(source), dropped)
    elif str(source).endswith(packed.ENDING):
        if test_data or label or dropped or sheet or encoding:
            raise LabError("{} has been read already. Options need the original file.", source)
        data = packed.load(locate(source))
    else:
        data = reading.read(
            locate(source),
            test=locate(test_data) if test_data else None,
            label=label or None,
            drop=dropped,
            sheet=sheet or None,
            encoding=encoding or None,
        )
    return replace(data, source=described(source, drop))


def described(source: str | Path, drop: str | Sequence[str]) -> str:
    """As in "trees.csv − height"."""
    return " − ".join([packed.shown(str(source)), *([drop] if isinstance(drop, str) else drop)])


def load_named(s: Settings) -> Data:
    return load(
        s.data,
        test_data=s.test_data,
        label=s.label,
        drop=s.drop,
        sheet=s.sheet,
        encoding=s.encoding,
    )


def locate(name: str | Path) -> Path:
    """A file beside the notebook or in the lab folder."""
    path = Path(name).expanduser()
    for place in path, folder.current() / path:
        if place.exists():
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
    credit = {
        "iris": _("The flowers were measured by Edgar Anderson, in centimetres (Fisher 1936)."),
        "wine": _("The wines were analysed by M. Forina and colleagues."),
        "breast_cancer": _("The data are by W. H. Wolberg, W. N. Street and O. L. Mangasarian."),
        "digits": _("The handwritten digits were collected by E. Alpaydin and C. Kaynak."),
    }
    notes = _("This is the copy that comes with scikit-learn."), credit[name]
    title = name.replace("_", " ").title()
    return Data(title, features, pd.Series(classes[found.target], name=_("class")), notes)


def is_iris(data: Data) -> bool:
    """Whether this is the Iris data, in any order and allowing for the UCI copy's slips."""
    iris, numbers = datasets.load_iris().data, data.features.select_dtypes("number")
    if data.features.shape != iris.shape or numbers.shape != iris.shape or len(data.classes) != 3:
        return False
    return bool(np.abs(np.sort(numbers, axis=0) - np.sort(iris, axis=0)).mean() < 0.01)


def toy(name: str, seed: int = 0) -> Data:
    """Two-dimensional problems that no line separates: "xor" (four points, twice) or "moons"."""
    if name == "xor":
        X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]] * 2)
        y, train_rows = (X[:, 0] != X[:, 1]).astype(int), 4
    elif name == "moons":
        (X, y), train_rows = datasets.make_moons(200, noise=0.2, random_state=seed % 2**32), None
    else:
        raise LabError('name must be "xor" or "moons", not {!r}.', name)
    labels = pd.Series(y.astype(str), name=_("class"))
    return Data(name, pd.DataFrame(X, columns=["x1", "x2"]), labels, train_rows=train_rows)
