"""What a report was made with."""

import platform
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from bp_lab.language import _
from bp_lab.project.config import Settings, spelt

PACKAGES = "numpy", "pandas", "scipy", "scikit-learn", "matplotlib", "seaborn", "nbconvert"
COVER = "title", "name", "student_number", "course", "teacher", "date"
NOT_EXPERIMENTAL = *COVER, "language", "chapters", "quick"


def versions() -> dict[str, str]:
    return {"Python": platform.python_version()} | {name: version(name) for name in PACKAGES}


def settings_table(s: Settings) -> pd.DataFrame:
    """The settings that bear on the results, in two pairs of columns. Files go by name alone."""
    values = vars(s) | {"data": Path(s.data).name, "test_data": Path(s.test_data).name}
    shown = {k: v for k, v in values.items() if k not in NOT_EXPERIMENTAL and v not in ("", (), [])}
    rows = [[k, v if isinstance(v, str) else spelt(v)] for k, v in shown.items()] + [["", ""]]
    half = len(rows) // 2
    pairs = [left + right for left, right in zip(rows[:half], rows[half:], strict=False)]
    return pd.DataFrame(pairs, columns=[_("Setting"), _("Value")] * 2)
