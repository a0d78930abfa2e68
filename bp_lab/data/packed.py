"""A table exactly as it was read, for the zip: without what was left out."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from bp_lab.data.table import Data
from bp_lab.errors import LabError
from bp_lab.project.config import BUNDLED
from bp_lab.show.tables import inert

ENDING = ".as-read.json"


def shown(name: str) -> str:
    """The name of the file that the table came from."""
    return Path(name).name.removesuffix(ENDING)


def files(data: Data, source: str) -> dict[str, str]:
    """The table for the zip: once for a spreadsheet and, if it is a file, once for bp-lab."""
    table = pd.concat([data.features, data.labels], axis=1).map(inert).rename(columns=inert)
    found = {f"data/{Path(shown(source)).stem}.csv": "\ufeff" + table.to_csv(index=False)}
    return found if source in BUNDLED else found | {f"data/{shown(source)}{ENDING}": dumps(data)}


def dumps(data: Data) -> str:
    columns = [
        [name, str(values.dtype), [None if pd.isna(value) else value for value in values.tolist()]]
        for name, values in [*data.features.items(), (data.labels.name, data.labels)]
    ]
    about = {"name": data.name, "notes": data.notes, "train_rows": data.train_rows}
    return json.dumps(about | {"columns": columns}, ensure_ascii=False)


def load(path: Path) -> Data:
    try:
        found = json.loads(path.read_bytes())
        *features, labels = (
            pd.Series([np.nan if v is None else v for v in values], name=name, dtype=kind)
            for name, kind, values in found["columns"]
        )
        return Data(
            found["name"],
            pd.concat(features, axis=1),
            labels,
            tuple(found["notes"]),
            found["train_rows"],
        )
    except (ValueError, KeyError, TypeError):
        raise LabError("{} is damaged. Unpack the zip again.", path.name) from None
